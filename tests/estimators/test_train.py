"""`fst.train`, and what its models do: predict, explain, calibrate and leave fst."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes
from sklearn.utils.class_weight import compute_sample_weight

import fst
import twins
from cli_support import TERMS, write_texts
from support import PLAIN, SENTENCES, SEQUENCES, corpus

X, y = corpus()
X[0] += 1
TEXTS = [" ".join(np.repeat(TERMS, row)) for row in X]
CLASSIFIERS = ["refined", "multinomial", "complement", "bernoulli", "linear"]
pytestmark = pytest.mark.filterwarnings("ignore:the tuned")


@pytest.fixture(params=["fresh", "loaded", "pickled"])
def kept(request, tmp_path):
    def keep(model):
        fst.save(model, tmp_path / "model")
        copies = {
            "loaded": fst.load(tmp_path / "model"),
            "pickled": pickle.loads(pickle.dumps(model)),
        }
        return copies.get(request.param, model)

    return keep


def test_a_model_predicts_from_all_that_it_was_trained_on(kept, tmp_path):
    model, columns = (
        kept(fst.train(TEXTS, y, k=9, terms="words", **PLAIN)),
        fst.select(X, y, 9, criterion="likelihood").features,
    )
    expected = naive_bayes.MultinomialNB().fit(X[:, columns], y).predict_proba(X[:, columns])
    assert model.feature_names_in_.tolist() == model.selection_.names == [TERMS[f] for f in columns]
    write_texts(tmp_path / "a.csv", X, y)
    write_texts(tmp_path / "b.csv", X[:3], y[:3])
    frame = pd.DataFrame(X, columns=TERMS)
    forms = [
        TEXTS,
        iter(TEXTS),
        pd.Series(TEXTS),
        X,
        sparse.csc_array(X),
        X[:, columns],
        frame.iloc[:, ::-1],
    ]
    for rows in (*forms, fst.read(tmp_path / "a.csv"), fst.read(tmp_path / "a.csv", like=model)):
        assert_allclose(model.predict_proba(rows), expected)
    assert_allclose(model.predict_proba(fst.read(tmp_path / "b.csv")), expected[:3])
    with pytest.raises(ValueError, match=r"X has 10 features.*9 features.*60 of its training"):
        model.predict(X[:, :10])
    assert_allclose(model.predict_proba(fst.read(tmp_path / "a.csv", terms="chars")), expected)
    with pytest.raises(ValueError, match="one string"):
        model.predict(TEXTS[0])


def test_min_df_and_k_narrow_a_matrix_together(kept):
    common = np.flatnonzero((X > 0).sum(axis=0) >= 30)
    columns = common[fst.select(X[:, common], y, 5, criterion="likelihood", barred=[0]).features]
    model = kept(fst.train(X, y, 5, min_df=30, barred=[common[0]], **PLAIN))
    assert_allclose(
        model.predict_proba(X),
        fst.MultinomialNB().fit(X[:, columns], y).predict_proba(X[:, columns]),
    )
    model.set_params(k=None, barred=None)
    assert not hasattr(model.fit(X[:, :7], y), "selection_")


def test_class_weights_are_row_weights_for_the_search_and_the_classifier():
    own, labels, weight = X, y, {0: 9.0, 3: 0.5}
    weights = compute_sample_weight(dict.fromkeys(range(4), 1) | weight, labels)
    expected = fst.train(own, labels, 8, sample_weight=weights, **PLAIN)
    assert_allclose(
        fst.train(own, labels, 8, class_weight=weight, **PLAIN).predict_proba(X),
        expected.predict_proba(X),
    )
    for found in (
        fst.select(own, labels, 8, criterion="likelihood", class_weight=weight),
        fst.FeatureSelector(8, criterion="likelihood", class_weight=weight)
        .fit(own, labels)
        .selection_,
        fst.select(
            fst.ClassCounts.from_data(own, labels, sample=999),
            k=8,
            criterion="likelihood",
            class_weight=weight,
        ),
    ):
        assert found.value == pytest.approx(expected.selection_.value)


def test_balanced_classes_have_one_say_half_way_counts_and_nearer_priors(kept):
    rows = np.flatnonzero((y != 0) | (np.arange(200) < 30))
    own, labels = X[rows], y[rows]
    says, priors = compute_sample_weight("balanced", labels), np.bincount(labels) ** (2 / 3)
    priors /= priors.sum()
    weights = np.sqrt(says) / np.sqrt(says).mean()
    model = kept(fst.train(own, labels, 8, class_weight="balanced", **PLAIN))
    chosen = model.selection_.features
    expected = naive_bayes.MultinomialNB(class_prior=priors).fit(own[:, chosen], labels, weights)
    assert_allclose(model.predict_proba(X), expected.predict_proba(X[:, chosen]))
    value = twins.likelihood(own, labels, weights, chosen, says=says, priors=priors)
    assert model.selection_.value == pytest.approx(value)
    counts = fst.ClassCounts.from_data(own, labels, sample=999)
    found = fst.select(counts, k=8, criterion="likelihood", class_weight="balanced", test=(X, y))
    assert (found.value, found.report.accuracy) == pytest.approx((value, model.score(X, y)))
    ranked = fst.select(own, labels, 8, criterion="chi2", class_weight="balanced")
    assert ranked.value == pytest.approx(
        fst.select(own, labels, 8, criterion="chi2", sample_weight=says).value
    )
    for data in ((own, labels), (counts,)):
        calibrated = fst.train(*data, k=8, class_weight="balanced", **PLAIN | {"calibrate": True})
        assert_array_equal(calibrated.predict(X), model.predict(X))


@pytest.mark.parametrize("calibrate", [False, True])
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_the_weights_of_an_explanation_add_up_to_the_log_odds(classifier, calibrate):
    model = fst.train(
        TEXTS[20:], y[20:], 30, terms="words", classifier=classifier, calibrate=calibrate
    )
    rows = [*TEXTS, ""]
    logs = model.predict_log_proba(rows)
    for why, text, own in zip(model.explain(rows), rows, logs, strict=True):
        first, second = np.argsort(-own, kind="stable")[:2]
        weights = list(why["terms"].values())
        assert why["label"] == first != why["runner_up"]
        assert own[why["runner_up"]] == pytest.approx(own[second], abs=1e-9)
        assert why["log_odds"] == pytest.approx(own[first] - own[second], abs=1e-9)
        assert why["prior"] + sum(weights) == pytest.approx(why["log_odds"], abs=1e-9)
        assert set(why["terms"]) == set(text.split()) & set(model.feature_names_in_)
        assert weights == sorted(weights, reverse=True)


def test_calibration_mends_overconfidence_and_keeps_the_labels(kept):
    X, y = corpus(rows=6000, length=6)
    X = np.tile(X, 4)  # each term is counted four times, which Naive Bayes takes as more evidence
    plain, model = (
        fst.train(X[:3000], y[:3000], **PLAIN | {"calibrate": on}) for on in (False, True)
    )
    model = kept(model)
    assert_array_equal(model.predict(X), plain.predict(X))
    assert_array_equal(model.predict_proba(X).argmax(axis=1), plain.predict(X))
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    before, after = (own.report(X[3000:], y[3000:]).calibration_error for own in (plain, model))
    assert after < 0.03 < 0.08 < before


def test_calibration_does_not_trust_terms_that_were_chosen_on_the_same_rows():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.3, (200, 5000)), rng.permutation(200) % 2
    plain, model = (
        fst.train(X[:100], y[:100], 30, **PLAIN | {"calibrate": on}) for on in (False, True)
    )
    assert (
        model.predict_proba(X[100:]).max(axis=1).mean()
        < 0.65
        < plain.predict_proba(X[100:]).max(axis=1).mean()
    )


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("terms", ["words:1-2", "chars:2-4", "dna:3", "dna-canonical:2-4", None])
def test_to_sklearn_predicts_the_same(terms, classifier):
    rows, labels = (X, y) if terms is None else SEQUENCES if "dna" in terms else SENTENCES
    model = fst.train(rows, labels, 25, terms=terms, classifier=classifier)
    pipeline = model.to_sklearn()
    assert all(type(step).__module__.startswith("sklearn.") for step in pipeline)
    assert_allclose(pipeline.predict_proba(rows), model.predict_proba(rows), atol=1e-12)


def test_to_sklearn_needs_no_fst_to_unpickle(tmp_path):
    models = [fst.train(*SENTENCES, 12), fst.train(*SEQUENCES, 20, terms="dna:3")]
    (tmp_path / "pipelines").write_bytes(pickle.dumps([model.to_sklearn() for model in models]))
    code = "import pickle, sys; sys.modules['fst'] = None;"
    code += "a, b = pickle.load(open('pipelines', 'rb'));"
    code += "print(*a.predict(['prune the roses']), *b.predict(['GCGCGGCC']))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.split() == [
        *models[0].predict(["prune the roses"]),
        *models[1].predict(["GCGCGGCC"]),
    ]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: fst.train(X, y, alpha=0).to_sklearn(), "above 0"),
        (lambda: fst.train(X, y, alpha=0).explain(X), "above 0"),
        (lambda: fst.train(X, y, alpha=0, calibrate=True), "above 0"),
        (lambda: fst.train(X, y * 0).explain(X), "one class"),
        (lambda: fst.train(X, y, terms="chars"), "holds counts, not text"),
        (lambda: fst.train(TEXTS), "y is missing"),
        (lambda: fst.train(TEXTS, y[1:]), "length 199"),
        (lambda: fst.train(X, y, class_weight={7: 2}), "no classes: '7'"),
        (lambda: fst.train(X, y, class_weight={0: 0}), "above 0"),
        (lambda: fst.train(X, y, class_weight="even"), '"balanced" or a mapping'),
        (lambda: fst.train(X, y, 3, criterion_params={"gamma": 1}), "'gamma'"),
        (lambda: fst.train(X, y, 3, criterion="chi2", criterion_params={"alpha": 1}), "takes none"),
        (lambda: fst.train(X, y, 3, criterion="chi2", sample=9), "no use"),
        (lambda: fst.train(X, y, "most"), '"auto"'),
        (lambda: fst.train(X, y, penalty=0), "above 0"),
        (lambda: fst.train(X, y, blend=-1), "blend"),
        (lambda: fst.train(X, y, damping="root"), "log, presence, none"),
        (lambda: fst.train(X, y, classifier="refined", alpha=0), "above 0"),
        (lambda: fst.train(X, y, classifier="complement", penalty=1), "no use"),
        (lambda: fst.train(X, y, classifier="linear", damping="log"), "no use"),
        (lambda: fst.train(X[:2], [0, 1], calibrate=True), "at least two rows"),
        (lambda: fst.train(X, y, sample_weight=0), "all rows are zero"),
        (lambda: fst.train(X, y, keep=[1]), "no use without k"),
        (lambda: fst.train(fst.ClassCounts.from_data(X, y), calibrate=True), "--sample"),
        (lambda: fst.train(fst.ClassCounts.from_data(X, y), groups=y), "needs rows"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_of_two_balanced_classes_the_rare_one_is_found():
    rng = np.random.default_rng(0)
    rare = rng.random(4000) < 0.05
    counts = rng.poisson(np.where(rare[:, None], [2, 1, 1, 1], [1, 1, 1, 2]))
    plain = fst.train(counts, rare, class_weight="balanced", **PLAIN)
    assert_allclose(np.exp(plain.class_log_prior_), 0.5)
    for model in (plain, refined := fst.train(counts, rare, class_weight="balanced")):
        assert model.predict(counts)[rare].mean() > 0.6
    assert fst.train(counts, rare).predict(counts)[rare].mean() < 0.3
    assert refined.validation_.notes == ()


@pytest.mark.parametrize("classifier", ["multinomial", "linear"])
def test_a_pipeline_never_takes_a_frame_s_columns_by_position(classifier):
    frame = pd.DataFrame(X, columns=TERMS)
    model = fst.train(frame, y, 5, classifier=classifier)
    assert_array_equal(model.to_sklearn().predict(frame.iloc[:, ::-1]), model.predict(frame))
    model = fst.train(frame, y, classifier=classifier)
    assert_array_equal(model.to_sklearn().predict(frame), model.predict(frame))
    assert_array_equal(model.to_sklearn().predict(frame.iloc[:, ::-1]), model.predict(frame))


def test_features_that_test_data_may_have_lost_get_a_warning(tmp_path):
    texts, table = tmp_path / "texts.csv", tmp_path / "table.csv"
    pd.DataFrame({"text": TEXTS, "label": y}).to_csv(texts, index=False)
    data, pruned = fst.read(texts), fst.read(texts, min_df=40)
    assert fst.train(data).score(pruned) == fst.train(data).score(data)  # texts are cut anew
    pd.DataFrame(X, columns=TERMS).assign(label=y).to_csv(table, index=False)
    with pytest.warns(UserWarning, match="lacks .* like .* not min_df"):
        fst.select(fst.read(table), k=5, test=fst.read(table, min_df=40))
    frame = pd.DataFrame(X, columns=TERMS)
    frame.iloc[:, 2:].assign(label=y).to_csv(table, index=False)
    with pytest.warns(UserWarning, match="lacks 2 of the 60 training features"):
        fst.train(frame, y).predict(fst.read(table))


def test_a_term_below_min_df_may_be_kept_or_barred():
    texts = [f"{TEXTS[0]} rarity", *TEXTS[1:]]
    assert "rarity" in fst.train(texts, y, 3, min_df=5, keep=["rarity"]).feature_names_in_
    assert "rarity" not in fst.train(texts, y, 3, min_df=5, barred=["rarity"]).feature_names_in_


def test_no_texts_get_no_labels():
    model = fst.train(TEXTS, y)
    assert (len(model.predict([])), model.explain(pd.Series([], dtype=str))) == (0, [])


def test_a_column_s_name_is_not_the_labels():
    with pytest.raises(ValueError, match="give the column 'label' as y"):
        fst.train(pd.DataFrame({"text": TEXTS, "label": y}), "label")


def test_a_threshold_gives_the_accuracy_of_the_labels_that_remain(tmp_path):
    pd.DataFrame({"text": TEXTS, "label": y}).to_csv(path := tmp_path / "texts.csv", index=False)
    notes = []
    rows = fst.predict(fst.train(TEXTS, y, 5), path, threshold=0.7, notify=notes.append)
    hits = [
        row["label"] == own for row, own in zip(rows, y, strict=True) if row["label"] is not None
    ]
    assert rows.report.precision == pytest.approx(np.mean(hits))
    assert rows.report.coverage == pytest.approx(len(hits) / len(y)) == rows.coverage
    assert f"left {len(y) - len(hits)} rows without a label" in notes[-1]


@pytest.mark.parametrize("terms", ["words", "chars+words"])
def test_a_frame_of_one_column_in_scikit_learn(terms):
    frame = pd.DataFrame({"text": ["red wine", "blue sky", "white wine"] * 6})
    y = ["drink", "view", "drink"] * 6
    assert fst.train(frame, y, terms=terms).to_sklearn().predict(frame).tolist() == y
    expected = fst.Vectorizer(terms).fit_transform(frame)
    with sklearn.config_context(transform_output="pandas"):
        assert (fst.Vectorizer(terms).fit(frame).transform(frame) != expected).nnz == 0
