"""Several labels, unsure rows and lineages."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import minimize
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import fst
from fst._fitting.multilabel import LabelScores
from fst._models.decision import REACH, ramp

TOPICS = {
    "rain": "cloud storm drizzle wet",
    "food": "rice soup bread salt",
    "cars": "wheel brake engine road",
}
FILLER = ["the", "and", "some", "very", "more", "this", "that", "other", "thing", "with"]


def made_up(n, seed, shares=(0.4, 0.4, 0.2), noise=0.1):
    random, texts, lists = np.random.default_rng(seed), [], []
    for _ in range(n):
        if shares:
            own = [t for t, share in zip(TOPICS, shares, strict=True) if random.random() < share]
        else:
            own = [str(random.choice(list(TOPICS)))]
        told = [t if random.random() > noise else random.choice(list(TOPICS)) for t in own * 2]
        words = [*(random.choice(TOPICS[t].split()) for t in told), *random.choice(FILLER, 4)]
        texts.append(" ".join(random.permutation(words)))
        lists.append(sorted(own) if shares else own[0])
    return texts, lists


TEXTS, LISTS = made_up(400, 0)
NEW, TRUTH = made_up(200, 1)
MARKS = MultiLabelBinarizer().fit(LISTS)
NOISY = made_up(1500, 2, None, 0.4)


def copies(model, tmp_path):
    fst.save(model, tmp_path / "model.fst")
    return fst.load(tmp_path / "model.fst"), pickle.loads(pickle.dumps(model))


@pytest.fixture(scope="module")
def tagger():
    return fst.train(TEXTS, LISTS, 12, terms="words")


def test_each_label_gets_its_words_and_a_row_may_have_none(tagger):
    assert all(len(set(own.split()) & {*tagger.feature_names_in_}) >= 3 for own in TOPICS.values())
    texts = ["soup and salt with storm cloud", "brake road", "the thing", "", "?!"]
    assert tagger.predict(texts) == [["food", "rain"], ["cars"], [], [], []]
    chosen = tagger.predict_proba(NEW) >= tagger.threshold_
    assert np.array_equal(chosen, MARKS.transform(tagger.predict(NEW)))


def test_the_measures_of_several_labels_are_scikit_learn_s(tagger):
    weights = np.random.default_rng(0).random(len(NEW))
    truth = [[*own, *["new"] * (i % 50 == 0)] for i, own in enumerate(TRUTH)]
    report, marks = tagger.report(NEW, truth, weights), MultiLabelBinarizer().fit(truth)
    both = marks.transform(truth), marks.transform(tagger.predict(NEW))
    own = {"sample_weight": weights, "zero_division": 0}
    assert report.micro_f1 == pytest.approx(metrics.f1_score(*both, average="micro", **own))
    assert report.macro_f1 == pytest.approx(metrics.f1_score(*both, average="macro", **own))
    assert report.precision == pytest.approx(metrics.precision_score(*both, average="micro", **own))
    assert report.accuracy == pytest.approx(metrics.accuracy_score(*both, sample_weight=weights))
    frame = report.to_frame().sort_values("class")[["precision", "recall", "f1", "rows"]]
    assert_allclose(frame.T, metrics.precision_recall_fscore_support(*both, **own))
    assert "'new'" in report.notes[0]
    assert report.micro_f1 > 0.85


FORMS = {
    "matrix": lambda marks: marks,
    "sparse": sparse.csr_array,
    "frame": lambda marks: pd.DataFrame(marks, columns=["z", "b", "m"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_predictions_come_in_the_form_of_the_labels(form, tmp_path):
    expected = FORMS[form](MARKS.transform(fst.train(TEXTS, LISTS).predict(NEW)))
    model = fst.train(TEXTS, FORMS[form](MARKS.transform(LISTS)))
    for own in (model, *copies(model, tmp_path)):
        found = own.predict(NEW)
        assert type(found) is type(expected)
        assert np.sum(np.asarray((found != expected).sum())) == 0
        assert own.score(NEW, expected) == 1


def test_a_separator_in_python(tagger):
    joined = ["; ".join(own) for own in LISTS]
    with pytest.raises(ValueError, match=r"several labels a row.*label_separator"):
        fst.train(TEXTS, joined)
    model = fst.train(TEXTS, joined, 12, terms="words", label_separator=";")
    assert model.predict(NEW) == tagger.predict(NEW)
    assert "food; rain" in fst.train(TEXTS, joined, label_separator="none").classes_


def test_the_reasons_of_each_label_add_up(tagger):
    odds = tagger.predict_joint_log_proba(NEW)
    assert_allclose(1 / (1 + np.exp(-odds)), tagger.predict_proba(NEW))
    for why, labels, own in zip(tagger.explain(NEW), tagger.predict(NEW), odds, strict=True):
        assert why["label"] == labels
        assert list(why["reasons"]) == (labels or [tagger.classes_[own.argmax()]])
        for label, reason in why["reasons"].items():
            assert reason["log_odds"] == pytest.approx(own[tagger.classes_.searchsorted(label)])
            for key in "terms", "words":
                total = reason["prior"] + sum(reason[key].values())
                assert total == pytest.approx(reason["log_odds"])


def test_selecting_and_evaluating_several_labels():
    X = (words := fst.Vectorizer()).fit_transform(TEXTS)
    found = fst.select(X, LISTS, 12, feature_names=words.get_feature_names_out())
    assert all(
        n in TOPICS[c]
        for n, c in zip(found.names, found.details["class"], strict=True)
        if n not in FILLER
    )
    assert fst.select(X, LISTS, 12, test=(words.transform(NEW), TRUTH)).report.micro_f1 > 0.85
    selector = fst.FeatureSelector(12).fit(X, MARKS.transform(LISTS))
    assert selector.get_support(indices=True).tolist() == found.features.tolist()
    result = fst.evaluate(TEXTS, LISTS, [3, 12], terms="words", class_weight="balanced")
    assert (result.scoring, result.best_k, result.predictions["label"]) == ("micro_f1", 12, LISTS)
    both = map(MARKS.transform, (LISTS, result.predictions["prediction"]))
    assert result.report.micro_f1 == pytest.approx(metrics.f1_score(*both, average="micro"))
    assert fst.train(TEXTS, LISTS, "auto", terms="words").validation_.micro_f1 > 0.85


def test_retraining_from_one_label_to_several():
    old = fst.train(*NOISY, 12, terms="words", classifier="multinomial")
    new = fst.train(TEXTS, LISTS, previous=old)
    assert (new.n_features_in_, new.settings_["terms"]) == (12, "words")
    assert new.report(NEW, TRUTH).micro_f1 > 0.85


def test_a_handful_of_rows_with_several_labels():
    texts, lists = ["so happy, love it", "furious", "a chair"], [["joy", "love"], ["anger"], []]
    assert fst.train(texts, lists).predict(texts) == lists


@pytest.mark.parametrize("y", [LISTS, MARKS.transform(LISTS)], ids=["lists", "matrix"])
def test_what_cannot_take_several_labels_says_so(y, tagger):
    X = fst.Vectorizer().fit_transform(TEXTS)
    for job in (
        lambda: fst.MultinomialNB().fit(X, y),
        lambda: fst.ClassCounts.from_data(X, y),
        lambda: fst.train(X, y, classifier="multinomial"),
        lambda: fst.select(X, y, 3, criterion=fst.MultinomialNB()),
        lambda: fst.train(X, y, class_weight={"food" if y is LISTS else 1: 2}),
        lambda: fst.train(*NOISY).report(TEXTS, y),
        tagger.to_sklearn,
    ):
        with pytest.raises(ValueError, match=r"one label a row|gives only one"):
            job()


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([[], [], []], "no row has a label"),
        ([["a"], "b", []], "row 1 is 'b'"),
        (pd.Series(["b", ["a"], []]), "mixes labels and lists"),
        ([["a", None], ["b"], []], "missing"),
        (np.array([[0, 2], [1, 0], [0, 1]]), "only 0 and 1"),
        ([["a", "b"], []], "length 2"),
    ],
)
def test_unsound_lists_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        fst.train(["aa", "bb", "cc"], y)


def test_the_fit_of_several_labels_agrees_with_a_general_solver():
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(300, 4)), random.random(300)
    truth = X + random.normal(size=X.shape) > 1

    def loss(point):
        shares, shifts = ramp(point[0] * X + point[1:]), point[1:]
        losses = -np.log(np.where(truth, shares, 1 - shares) + 1e-9).sum(axis=1)
        pulls = 0.1 * (point[0] - REACH) ** 2 + 0.1 * shifts.mean() ** 2 + 4 * shifts.var()
        return weights @ losses / weights.mean() + pulls / 2

    best = minimize(loss, [5, 0, 0, 0, 0], method="Nelder-Mead", options={"maxiter": 5000})
    assert loss(np.append(*LabelScores(X, truth, weights).fitted())) <= best.fun + 0.05


def test_a_precision_holds_on_new_rows(tmp_path):
    model, (texts, truth) = fst.train(*NOISY, precision=0.85), made_up(3000, 4, None, 0.4)
    found = model.predict(texts)
    kept = np.array([label is not None for label in found])
    assert np.array_equal(kept, model.predict_proba(texts).max(axis=1) >= model.threshold_)
    report = model.report(texts, truth)
    assert report.coverage == pytest.approx(kept.mean())
    assert report.precision == pytest.approx(np.mean((found == truth)[kept]))
    assert report.accuracy < 0.8 < 0.83 < report.precision
    assert 0.3 < report.coverage < 0.8
    assert model.validation_.precision >= 0.85
    for own in copies(model, tmp_path):
        assert own.predict(texts).tolist() == found.tolist()
        assert own.validation_.curve == model.validation_.curve
    assert [row["label"] for row in fst.predict(model, texts)] == found.tolist()
    assert None not in [row["label"] for row in fst.predict(model, texts, threshold=0)]
    [line] = report.plot_coverage().axes[0].lines[:1]
    assert line.get_xdata().tolist() == [point["coverage"] for point in report.curve]


def test_each_point_of_the_curve_is_what_its_threshold_keeps():
    model, (texts, truth) = fst.train(*NOISY), made_up(500, 4, None, 0.4)
    top, is_right = model.predict_proba(texts).max(axis=1), model.predict(texts) == truth
    for point in model.report(texts, truth).curve:
        kept = top >= point["threshold"]
        assert_allclose(
            [point["coverage"], point["precision"]], [kept.mean(), is_right[kept].mean()]
        )


def test_a_precision_for_several_labels():
    model = fst.train(*made_up(1500, 5, noise=0.4), precision=0.92)
    assert model.report(*made_up(1500, 6, noise=0.4)).precision > 0.92
    assert len(set(model.threshold_)) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"precision": 0.999}, r"no threshold reaches.*the most that .* is 0\.\d+"),
        ({"precision": 95}, "between 0 and 1"),
        ({"precision": 0.9, "calibrate": False}, "calibrated"),
        ({"ranks": ";"}, "no label has two ranks"),
        ({"ranks": True}, "must be text"),
    ],
)
def test_what_cannot_be_promised_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        fst.train(*NOISY, **options)


def test_a_hierarchy_of_texts_is_cut_back_to_what_is_sure(tmp_path):
    above = {"rain": "Nature > ", "food": "Goods > ", "cars": "Goods > "}
    texts, labels = made_up(600, 7, None, 0.1)
    model = fst.train(texts, [above[label] + label for label in labels], ranks=">")
    new = ["some soup with the salt", "some soup with the wheel", "ЖЖЖ"]
    for own in (model, *copies(model, tmp_path)):
        rows = list(fst.predict(own, new, threshold=0.9))
        assert [row["label"] for row in rows] == ["Goods > food", "Goods", None]
    shares = model.predict_proba(new)[1]
    assert_allclose([r["probability"] for r in rows[1]["ranks"]], [shares[:2].sum(), shares.max()])
    ranks = model.report(new[:1] * 2, ["Goods > food", "Goods > toys"]).ranks
    assert [rank["accuracy"] for rank in ranks] == [1, 0.5]


def _mutated(sequence, rate, random):
    letters = np.array(list(sequence))
    at = random.random(len(letters)) < rate
    letters[at] = random.choice(list("ACGT"), at.sum())
    return "".join(letters)


def test_short_reads_stop_at_the_rank_that_they_support(tmp_path):
    random = np.random.default_rng(0)
    root, references, labels, absent = "".join(random.choice(list("ACGT"), 600)), [], [], []
    for family in range(8):
        ancestor = _mutated(root, 0.3, random)
        absent.append(_mutated(ancestor, 0.1, random))
        for genus in range(6):
            own, n = _mutated(ancestor, 0.1, random), 1 + 2 * (genus % 2)
            references += [_mutated(own, 0.01, random) for _ in range(n)]
            labels += [f"Life;F{family};G{genus};s__"] * n
    model = fst.train(references, labels, ranks=";")

    def found(reads, own=model):
        return [row["label"] for row in fst.predict(own, reads, threshold=0.8)]

    reads = [_mutated(text[300:450], 0.01, random) for text in references]
    assert np.mean(np.array(found(reads)) == [label[:-4] for label in labels]) > 0.9
    assert found([r[::-1].translate(str.maketrans("ACGT", "TGCA")) for r in reads]) == found(reads)
    assert found([text[100:300] for text in absent]) == [f"Life;F{i}" for i in range(8)]
    junk = ["A" * 200, "CA" * 100, "N" * 99, "ACG", root[:8] * 30, _mutated(root[:200], 1, random)]
    assert set(found(junk)) <= {None, "Life"}
    for own in copies(model, tmp_path):
        assert list(fst.predict(own, reads)) == list(fst.predict(model, reads))


def test_test_labels_are_split_as_the_training_labels_were(tagger):
    joined, truth = ([";".join(own) or None for own in lists] for lists in (LISTS, TRUTH))
    model = fst.train(TEXTS, joined, 12, terms="words", label_separator=";")
    assert model.score(NEW, pd.Series(truth)) == tagger.score(NEW, TRUTH)
    X = (words := fst.Vectorizer()).fit_transform(TEXTS)
    reports = (
        fst.select(X, joined, 12, label_separator=";", test=(words.transform(NEW), y)).report
        for y in (truth, TRUTH)
    )
    assert len({report.micro_f1 for report in reports}) == 1


@pytest.mark.parametrize("job", [fst.train, fst.select, fst.evaluate])
def test_joined_labels_in_another_order_are_refused(job):
    X = pd.DataFrame(fst.Vectorizer().fit_transform(TEXTS).toarray())
    with pytest.raises(ValueError, match="order"):
        job(X, pd.Series(map(";".join, LISTS))[::-1], 3, label_separator=";")


def test_lists_as_pandas_splits_them(tagger):
    y = pd.Series(map("; ".join, LISTS)).str.split(";")
    assert fst.train(TEXTS, y, 12, terms="words").predict(NEW) == tagger.predict(NEW)


def test_lists_of_0_and_1_are_a_matrix_unless_those_are_the_labels():
    marks = MARKS.transform(LISTS)
    expected = fst.train(TEXTS, marks).predict(NEW)
    assert np.array_equal(fst.train(TEXTS, pd.Series(marks.tolist())).predict(NEW), expected)
    model = fst.train(TEXTS, [np.flatnonzero(row).tolist() for row in marks])
    assert model.score(["wheel brake and rice soup"] * 2, [[0, 1], [1, 0]]) == 1
    assert model.score(["wheel brake and rice soup"], [[1, 1, 0]]) == 1


def test_the_spellings_of_a_lineage_are_one_class():
    texts, labels = ["red wine", "pale ale"] * 20, ["Drink > Wine", "Drink > Beer"] * 20
    odd = ["Drink>Wine", "Drink > Beer >", "Drink > Wine > s__", *labels[3:]]
    model = fst.train(texts, odd, ranks=">")
    assert model.classes_.tolist() == ["Drink > Beer", "Drink > Wine"]
    assert model.score(texts, odd) == 1
    counts = fst.ClassCounts.from_data(fst.Vectorizer().fit_transform(texts), odd)
    assert fst.train(counts, ranks=">").classes_.tolist() == model.classes_.tolist()


def test_only_independent_rows_vouch_for_a_precision():
    texts, labels = made_up(40, 8, None, 0)
    more, others = made_up(1000, 9, None, 0)
    references = [
        "".join(np.random.default_rng(i // 2).choice(list("ACGT"), 300)) for i in range(4)
    ]
    for X, y, options, n in [
        (texts * 25, labels * 25, {}, 40),
        (texts + more, labels + others, {"sample_weight": [1] * 40 + [1e-9] * 1000}, 40),
        (more, others, {"groups": np.arange(1000) % 5}, 48),
        (references, ["a;x", "a;x", "b;y", "b;y"], {"ranks": ";"}, 4),
    ]:
        with pytest.raises(ValueError, match=f"the most that {n} independent held-out rows"):
            fst.train(X, y, precision=0.99, **options)


def test_a_fold_may_lack_the_deepest_lineage():
    texts, labels = made_up(60, 7, None, 0)
    labels = ["all;rain;deep", *(f"all;{label}" for label in labels[1:])]
    assert len(fst.evaluate(texts, labels, [12], ranks=";", cv=3).report.ranks) == 3


def test_groups_that_differ_vouch_for_less_than_their_rows():
    random, groups = np.random.default_rng(0), np.arange(4000) // 100
    y = groups % 2
    X = random.poisson(np.where(y[:, None] == np.arange(4) % 2, 3, 0.1))
    X[groups % 20 == 0] = X[100:300][y[100:300] == 1].repeat(2, axis=0)  # like the other class
    assert fst.train(X, y, precision=0.85).threshold_ < 1
    with pytest.raises(ValueError, match=r"the most that \d\d? independent held-out rows"):
        fst.train(X, y, precision=0.85, groups=groups)
