"""A precision for one class, its curve, and predictions as a frame."""

import pickle

import numpy as np
import pandas as pd
import pytest

import fst
import recipes
from cli_support import ok, refusal
from read_support import empty_folder  # noqa: F401

TOPICS = {
    "spam": ["win", "cash", "free"],
    "ham": ["lunch", "noon", "call"],
    "news": ["vote", "law"],
}


def made_up(n_rows, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(TOPICS), n_rows).tolist()
    told = [
        [c if rng.random() < 0.5 else rng.choice(list(TOPICS)) for _ in range(7)] for c in labels
    ]
    texts = [" ".join(rng.choice(TOPICS[topic]) for topic in topics) for topics in told]
    return texts, labels


@pytest.fixture(scope="module")
def model():
    texts, labels = made_up(6000, 0)
    return fst.train(texts, labels, groups=np.arange(6000), precision={"spam": 0.97}, terms="words")


def test_only_that_class_has_a_threshold_and_its_precision_holds(model):
    texts, labels = made_up(6000, 1)
    given = model.predict(texts)
    likeliest = model.classes_[model.predict_proba(texts).argmax(axis=1)]
    assert (model.threshold_ > 0).tolist() == [False, False, True]
    assert set(likeliest[given != likeliest]) == {"spam"}
    assert set(given[given != likeliest]) == {None}
    is_right = np.array(labels)[given == "spam"] == "spam"
    assert is_right.mean() >= 0.97 > np.mean(np.array(labels)[likeliest == "spam"] == "spam")

    [curve] = [c for c in model.report(texts, labels).class_curves if c["class"] == "spam"]
    [point] = [point for point in curve["points"] if point[0] == model.threshold_[2]]
    assert point[1:] == pytest.approx([is_right.sum() / labels.count("spam"), is_right.mean()])


def test_it_is_saved_pickled_and_exported(model):
    texts, _ = made_up(200, 2)
    expected = model.predict(texts).tolist()
    fst.save(model, "a.fst")
    fst.export(model, "weights.json")
    assert fst.load("a.fst").predict(texts).tolist() == expected
    assert pickle.loads(pickle.dumps(model)).predict(texts).tolist() == expected
    assert next(recipes.answers("python", texts)) == expected
    assert None not in [row["label"] for row in fst.predict(model, texts, threshold=0)]
    figure = fst.load("a.fst").validation_.plot_coverage(class_="spam")
    assert "recall of spam" in figure.texts[0].get_text()
    with pytest.raises(ValueError, match="no curve for 'ham'; it has them for 'spam'"):
        model.validation_.plot_coverage(class_="ham")


def test_one_of_several_labels_can_have_a_precision():
    texts, labels = made_up(3000, 3)
    lists = [[label] for label in labels]
    usual = fst.train(texts, lists, terms="words").threshold_
    strict = fst.train(texts, lists, terms="words", precision={"spam": 0.93}).threshold_
    assert np.sign(strict - usual).tolist() == [0, 0, 1]


def test_the_commands_take_a_class(tmp_path):
    for name, seed in ("train", 4), ("test", 5):
        texts, labels = made_up(3000, seed)
        pd.DataFrame({"text": texts, "label": labels}).to_csv(f"{name}.csv", index=False)
    line = "train train.csv --test test.csv --terms words -o a.fst --precision"
    printed = ok(line, "spam=0.93", "--plot-coverage", "a.svg").out
    assert "spam has a precision of 0.9" in printed
    assert " --precision spam=0.93\n" in printed
    ok("predict a.fst test.csv --class ham --plot-coverage b.svg")
    assert "no classes: 'Spam'" in refusal(line, "Spam=0.9")
    assert "for 'spam': the most" in refusal(line, "spam=0.9999")
    assert "only once, and alone" in refusal(line, "spam=0.9", "--precision", "0.8")
    assert "threshold" in ok("evaluate train.csv -k 5 --cv 2 --precision spam=0.7").out


def test_a_frame_of_predictions_has_the_rows_own_index(model):
    texts = pd.Series(made_up(4, 6)[0], index=list("wxyz"))
    frame = fst.predict(model, texts, class_="spam", top=1).to_frame()
    assert frame.columns.tolist() == ["prediction", "probability_spam", "class_1", "probability_1"]
    assert frame.index.tolist() == list("wxyz")
    np.testing.assert_allclose(frame["probability_spam"], model.predict_proba(texts)[:, 2])
    kept = fst.predict(model, ["lunch", "win cash", "law"], class_="spam", at_least=0.5).to_frame()
    assert kept.index.tolist() == [1]


def test_a_frame_of_predictions_joins_to_obs():
    anndata = pytest.importorskip("anndata")
    y = np.array(["a", "b"] * 15)
    counts = np.random.default_rng(0).poisson(np.where(y[:, None] == "a", [9, 1, 2], [1, 9, 2]))
    cells = anndata.AnnData(
        np.log1p(counts), pd.DataFrame({"kind": y}, [f"c{i}" for i in range(30)])
    )
    cells.var_names = ["g1", "g2", "g3"]
    cells.layers["counts"] = counts
    model = fst.train(pd.DataFrame(counts, columns=cells.var_names), y)
    joined = cells.obs.join(fst.predict(model, cells[::-1], layer="counts").to_frame())
    assert joined["prediction"].tolist() == y.tolist()
