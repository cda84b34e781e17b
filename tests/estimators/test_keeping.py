"""Words, stable selection, substitutes, retraining, and each row's held-out label."""

import json
import pickle
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import fst
from fst._cli.commands import invoke
from support import SENTENCES, SEQUENCES


def table(seed, n_rows=80, n_classes=2, width=400):
    """The first ten features tell the classes apart."""
    random, y = np.random.default_rng(seed), np.arange(n_rows) % n_classes
    rates = np.full((n_classes, width), 0.5)
    rates[np.arange(10) % n_classes, np.arange(10)] = 2
    return random.poisson(rates[y]), y


@pytest.mark.parametrize("classifier", ["refined", "multinomial", "bernoulli"])
@pytest.mark.parametrize("terms", ["words", "words:1-3", "chars", "chars+words:1-2"])
def test_the_words_add_up_to_the_log_odds(terms, classifier):
    texts = [*SENTENCES[0], "", "RICE, rice-the\u00a0the the \u00b4saw", "unknown"]
    model = fst.train(*SENTENCES, terms=terms, classifier=classifier)
    for text, why in zip(texts, model.explain(texts), strict=True):
        assert list(why["words"]) == list(dict.fromkeys(text.split()))
        assert why["prior"] + sum(why["words"].values()) == pytest.approx(why["log_odds"])


def test_a_word_gets_its_own_terms_and_half_of_each_pair():
    texts = ["not good", "good", "not bad", "bad day"]
    model = fst.train(texts, [*"abba"], terms="words:1-2", classifier="multinomial")
    [why] = model.explain(["Not good, today"])
    terms, half = why["terms"], why["terms"]["not good"] / 2
    expected = {"Not": terms["not"] + half, "good,": terms["good"] + half, "today": 0}
    assert why["words"] == pytest.approx(expected)
    assert "words" not in fst.train(*SEQUENCES).explain(SEQUENCES[0][:1])[0]


def test_the_words_behind_a_substring_are_saved_only_on_request(tmp_path):
    texts = ["a Terrible day", "terrible!", "terror", "terrible rain", "sun", "a warm day", "tea"]
    options = {"terms": "chars:4", "keep": ["terr"]}
    model = fst.train(texts, [*"aaaabbb"], 1, **options)
    words = {"terr": ["terrible", "terror"]}
    assert model.selection_.words == words
    assert model.selection_.to_frame()["words"].tolist() == [words["terr"]]
    assert b"terrible" not in pickle.dumps(model)
    for wanted in (False, True):
        fst.save(model, path := tmp_path / "model", words=wanted)
        assert fst.load(path).selection_.words == (words if wanted else None)


def test_votes_agree_more_than_single_searches():
    def overlap(stable):
        sets = [set(fst.select(*table(seed), 10, stable=stable).features) for seed in range(5)]
        return np.mean([len(a & b) / len(a | b) for a, b in combinations(sets, 2)])

    assert overlap(True) > overlap(False) + 0.03


def test_a_stable_selection_has_votes_and_heeds_the_other_options(tmp_path):
    X, y = table(0)
    X[:, 399], X[0, 399] = 0, 500
    options = {"stable": True, "keep": [300], "barred": [0]}
    found = fst.select(X, y, 12, **options)
    votes = dict(zip(found.features.tolist(), found.details["votes"], strict=True))
    assert (len(votes), votes[300], found.finished) == (12, 1, True)
    assert not {0, 399} & votes.keys()
    assert set(votes.values()) <= {i / 10 for i in range(1, 11)}
    selector = fst.FeatureSelector(12, n_jobs=1, **options).fit(X, y)
    assert selector.get_support(indices=True).tolist() == list(votes)
    fst.save(found, tmp_path / "found")
    assert fst.load(tmp_path / "found").details["votes"] == found.details["votes"]
    counts = fst.ClassCounts.from_data(X, y)
    with pytest.raises(ValueError, match="needs rows"):
        fst.select(counts, k=3, stable=True)
    assert not fst.select(X, y, 200, stable=True, time_limit=1e-6).finished


def test_train_votes_by_itself_on_a_small_wide_table():
    model = fst.train(*table(0), 5)
    assert model.settings_["stable"]
    again = fst.train(*table(0), **model.settings_)
    assert again.selection_.details["votes"] == model.selection_.details["votes"]
    for own in fst.train(*table(0), 5, stable=False), fst.train(*table(0, width=20), 5):
        assert "votes" not in own.selection_.details


def test_substitutes_cost_what_the_criterion_loses():
    X, y = table(1, 200, width=60)
    X = np.column_stack([X, X[:, :10]])
    found, criterion = fst.select(X, y, 3, criterion="likelihood"), fst.criteria.Likelihood(X, y)
    chosen, *rest = found.features.tolist()
    others = found.substitutes(chosen, 5)
    costs = [found.value - criterion.value([*rest, own["feature"]]) for own in others]
    assert_allclose([own["cost"] for own in others], sorted(costs), atol=1e-9)
    assert (chosen + 60) % 120 in [own["feature"] for own in others if abs(own["cost"]) < 1e-9]
    with pytest.raises(ValueError, match="not among the chosen"):
        found.substitutes("Sst")
    with pytest.raises(ValueError, match="needs the data"):
        pickle.loads(pickle.dumps(found)).substitutes(chosen)


def test_a_note_says_when_features_stop_gaining():
    X, y = table(0, 600, width=40)
    assert fst.select(X, y, 8).notes == ()
    assert "stopped gaining after the first" in fst.select(X, y, 38).notes[0]


def test_retraining_keeps_features_that_are_about_as_good(tmp_path):
    X, y = table(2, 1100, 5, 100)
    old = fst.train(X[:1000], y[:1000], 15, penalty=2)
    new = fst.train(X, y, previous=old)
    assert new.selection_.features.tolist() == old.selection_.features.tolist()
    assert new.settings_ == old.settings_
    changed = np.mean(old.predict(X) != new.predict(X))
    assert new.changes_ == {"came": [], "went": [], "changed": changed}
    fst.save(new, tmp_path / "model")
    assert fst.load(tmp_path / "model").changes_ == new.changes_
    assert len(fst.train(X, y, 20, previous=old).changes_["came"]) == 5
    assert len(fst.train(X, y, 12, previous=old).changes_["went"]) == 3
    assert not hasattr(new.fit(X, y), "changes_")


def test_retraining_takes_features_that_are_clearly_better():
    X, y = table(2, 1000, 5, 100)
    old = fst.train(X, y, 12)
    X[:, 99] = 5 * (y == 0)
    assert "99" in old.fit(X, y, previous=old).changes_["came"]


def test_a_new_class_gets_terms_however_few_its_rows():
    texts, labels = (list(own) * 10 for own in SENTENCES)
    old = fst.train(texts, labels, 9, terms="words")
    more = ["kayak paddle", "the kayak", "kayak trip"]
    new = fst.train(texts + more, labels + ["boats"] * 3, previous=old)
    assert "kayak" in new.changes_["came"]
    assert len(new.changes_["came"]) == len(new.changes_["went"])
    assert new.predict(["kayak"]).tolist() == ["boats"]


def test_what_cannot_be_retrained_is_refused():
    X, y = table(0)
    old = fst.train(X, y, 5)
    for data, options, cause in [
        ((X, y), {"previous": "model.fst"}, "fitted classifier"),
        ((X[:, :50], y), {"previous": old}, "trained on 400 columns"),
        (SENTENCES, {"previous": old}, "both name their features"),
        ((X, y), {"previous": old, "stable": True}, "its own search"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fst.train(*data, **options)


def test_held_out_rows_show_a_wrong_label_and_give_the_auc():
    X, y = table(3, 200, width=30)
    X[7, :10], weights = [9, 0] * 5, np.random.default_rng(0).random(200)
    result = fst.evaluate(X, y, [10], sample_weight=weights)
    rows = result.to_frame("predictions")
    assert (rows["row"].tolist(), rows["label"].tolist()) == (list(range(200)), y.tolist())
    assert 7 in rows["label_probability"].nsmallest(3).index
    accuracy = np.average(rows["label"] == rows["prediction"], weights=weights)
    assert accuracy == pytest.approx(result.report.accuracy)
    shares = np.where(y, rows["label_probability"], 1 - rows["label_probability"])
    assert result.auc == pytest.approx(roc_auc_score(y, shares, sample_weight=weights), abs=1e-4)
    assert fst.evaluate(*table(3, 90, 3, 30), [5]).auc is None


def test_the_commands(tmp_path, monkeypatch, capsys):
    def out(line):
        capsys.readouterr()
        invoke(line.split())
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    texts, labels = SENTENCES
    pd.DataFrame({"id": [f"r{i}" for i in range(60)], "text": texts, "label": labels}).to_csv(
        "a.csv", index=False
    )
    assert "as in" not in out("train a.csv -k 8 -o old")
    assert "as in" in out("train a.csv -k 8 --details -o old")
    assert fst.load("old").selection_.words is None
    result = json.loads(out("train a.csv --previous old --save-words --json -o new"))
    assert result["changes"] == {"came": [], "went": [], "changed": 0}
    assert fst.load("new").selection_.words == result["words"]
    assert "0 features came" in out("train a.csv --previous old -o new")
    result = json.loads(out("select a.csv -k 3 --stable --json"))
    assert len(result["votes"]) == 3
    assert "in place of" in out(f"select a.csv -k 3 --stable --substitutes {result['names'][0]}")
    out("select a.csv -k 3 --terms chars -o terms.json")
    assert "words" not in json.loads((tmp_path / "terms.json").read_text())
    out("evaluate a.csv -k 5 --predictions rows.csv")
    rows = pd.read_csv("rows.csv")
    assert rows[["row", "id", "label"]].iloc[1].tolist() == [2, "r1", labels[1]]


def test_a_row_with_several_labels_votes_as_one():
    random = np.random.default_rng(0)
    X = np.hstack([np.eye(100, dtype=int), random.poisson(1, (100, 5))])
    y = [random.choice(list("abcd"), 3, replace=False).tolist() for _ in X]
    assert fst.select(X, y, 3, stable=True).features.min() >= 100


def test_an_iterator_bars_its_features_everywhere():
    X, y = table(0, 200, width=30)
    listed, once = (fst.train(X, y, 3, barred=form(range(10))) for form in (list, iter))
    assert once.validation_.accuracy == listed.validation_.accuracy
    found = fst.select(X, y, 3, barred=iter(range(10)))
    assert min(own["feature"] for own in found.substitutes(found.features[0])) >= 10


def test_tiny_new_classes_take_few_places_and_the_validation_knows():
    X, y = table(4, 3000, width=30)
    X[:, 20:], rare = 0, np.eye(30, dtype=int)[[*range(20, 30), 29]]
    old = fst.train(X[:1000], y[:1000], 10)
    new = fst.train(np.vstack([X[:1000], rare]), [*y[:1000], *range(2, 12), 11], previous=old)
    assert new.changes_["came"] == ["20", "29"]
    assert new.validation_.accuracy == pytest.approx(new.score(X[1000:], y[1000:]), abs=0.02)


@pytest.mark.parametrize(
    "options",
    [
        {"barred": [0, 1, 2], "keep": ["g25"]},
        {"class_weight": {0: 20}},
        {"classifier": "multinomial", "calibrate": False},
        {"criterion": "bhattacharyya", "criterion_params": {"alpha": 2}},
    ],
)
def test_retraining_on_the_same_rows_in_other_columns_changes_nothing(options, tmp_path):
    X, y = table(0, 300, 3, 30)
    X = pd.DataFrame(X).add_prefix("g")
    fst.save(fst.train(X, y, 5, **options), tmp_path / "old")
    new = fst.train(X.iloc[:, ::-1], y, previous=(old := fst.load(tmp_path / "old")))
    assert (new.changes_["came"], new.settings_) == ([], old.settings_)
    assert np.array_equal(new.predict(X.iloc[:, ::-1]), old.predict(X))


def test_retraining_keeps_what_still_has_a_use():
    X, y = table(0, 600, 3, 30)
    labels = np.array(["a;x", "a;y", "b;z"])[y]
    old = fst.train(X, labels, 10, precision=0.9, ranks=";", class_weight={"a;x": 2, "b;z": 3})
    new = fst.train(X[:400], labels[:400], previous=old, classifier="multinomial")
    for name in "precision", "ranks", "class_weight":
        assert new.settings_[name] == old.settings_[name]
    assert fst.train(X, labels[:, None].tolist(), previous=old).settings_["precision"] == 0.9
    texts, topics = SENTENCES
    of_counts = fst.train(X[: len(topics)], topics)
    assert fst.train(texts, topics, previous=of_counts).changes_["changed"] is None


def test_retraining_a_model_of_release_1_1_keeps_its_size():
    old = fst.load(Path(__file__).parents[1] / "released" / "v2" / "frame-narrowed.fst")
    names = [*old.feature_names_in_, "more", "most"]
    X, y = table(0, 100, 3, 10)
    new = fst.train(pd.DataFrame(X[:, : len(names)], columns=names), old.classes_[y], previous=old)
    assert new.n_features_in_ == old.n_features_in_


@pytest.mark.parametrize(
    "options",
    ["--label topic", "--label-columns a:b", "--label tags --label-separator /", "--ranks >"],
)
def test_the_command_reads_as_the_earlier_model_did(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (texts, labels), rows = SENTENCES, np.arange(60)
    columns = {"subject": texts, "body": "not the text", "topic": labels, "a": rows % 2, "b": 1}
    columns |= {"tags": np.where(rows % 2, "x/y", ""), "category": np.where(rows % 2, "p>q", "p>r")}
    pd.DataFrame(columns).to_csv("a.csv", index=False)
    invoke(f"train a.csv -k 5 --text subject {options} -o old".split())
    invoke(["train", "a.csv", "--previous", "old", "-o", "new"])
    old, new = fst.load("old"), fst.load("new")
    assert (new.classes_.tolist(), new.settings_) == (old.classes_.tolist(), old.settings_)
    assert new.changes_ == {"came": [], "went": [], "changed": 0}


def test_inherited_settings_that_no_longer_fit(tmp_path):
    X, y = table(0, 300, 3, 30)
    X = pd.DataFrame(X).add_prefix("g")
    old = fst.train(X, y, 5, barred=["g0"], keep=["g1", "g2"], class_weight={2: 3})
    new = fst.train(X.drop(columns="g0"), y, previous=old)
    assert (new.settings_["barred"], new.settings_["class_weight"]) == (["g0"], {2: 3})
    fst.save(fst.train(X, y, 5, barred=old.selection_), tmp_path / "model")
    for options, cause in [
        ({"previous": old, "barred": ["g00"]}, "no feature named 'g00'"),
        ({"previous": old, "k": 1}, "2 features must stay"),
        ({"previous": fst.load(tmp_path / "model")}, r"barred .* cannot hold; give it again"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fst.train(X, y, **options)


def test_the_command_bars_a_substring_of_the_earlier_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(dict(zip(["text", "label"], SENTENCES, strict=True))).to_csv("a.csv", index=False)
    invoke(["train", "a.csv", "-k", "8", "-o", "old"])
    name = next(name for name in fst.load("old").feature_names_in_ if name[0] == "*")
    Path("barred.json").write_text(json.dumps([name]))
    invoke(["train", "a.csv", "--previous", "old", "--barred", "barred.json", "-o", "new"])
    assert fst.load("new").changes_["went"] == [name]
    assert fst.load("new").settings_["barred"] == [name]
