"""The classifiers' numbers, at a fixed smoothing."""

import multiprocessing
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn import naive_bayes
from sklearn.base import clone

import bayes_twins
import fst
from support import FORMS, TOLERANCE, arrays_of, corpus, reference, tables

pytestmark = pytest.mark.kernel

STANDARD = [
    fst.MultinomialNB(),
    fst.MultinomialNB(alpha=0.01, fit_prior=False),
    fst.ComplementNB(alpha=0.3),
    fst.ComplementNB(norm=True),
    fst.BernoulliNB(),
    fst.BernoulliNB(alpha=0.2, binarize=1.5),
]
LINEAR = [
    fst.LinearNB(sigma=0.3, binarize=binarize, always_on_as_prior=prior)
    for binarize in (True, False)
    for prior in (False, True)
]
FOUR = [fst.MultinomialNB(), fst.ComplementNB(), fst.BernoulliNB(), fst.LinearNB(sigma=0.3)]
ATTRIBUTES = [
    "class_count_",
    "class_log_prior_",
    "feature_count_",
    "feature_log_prob_",
    "feature_all_",
]


def each(models):
    """Run a test on a fresh copy of each model."""
    return pytest.mark.parametrize("model", models, ids=repr, indirect=True)


@pytest.fixture
def model(request):
    return clone(request.param)


def peer_of(model):
    settings = {k: v for k, v in model.get_params().items() if k not in ("cv", "scoring", "n_jobs")}
    return getattr(naive_bayes, type(model).__name__)(**settings)


def assert_like_peer(model, X, y, weights=None, X_test=None):
    X_test = X if X_test is None else X_test
    peer = peer_of(model).fit(X, y, weights)
    model.fit(X, y, weights)
    assert_array_equal(model.classes_, peer.classes_)
    for name in ATTRIBUTES:
        assert hasattr(model, name) == hasattr(peer, name)
        if hasattr(peer, name):
            assert_allclose(getattr(model, name), getattr(peer, name), **TOLERANCE)
    for method in ("predict_joint_log_proba", "predict_log_proba", "predict_proba"):
        assert_allclose(getattr(model, method)(X_test), getattr(peer, method)(X_test), 1e-9, 1e-9)


@pytest.mark.parametrize("fit", reference("linear_nb")["fits"])
def test_linear_matches_corenlp(fit):
    X, y = (reference("linear_nb")[key] for key in "Xy")
    model = fst.LinearNB(**{key: fit[key] for key in ("sigma", "always_on_as_prior", "binarize")})
    assert_allclose(model.fit(X, y).coef_, fit["weights"], **TOLERANCE)
    assert_allclose(model.predict_log_proba(X), fit["log_proba"], **TOLERANCE)


@each(LINEAR)
@given(table=tables(scales=(1, 0.37)))
def test_linear_equals_its_twin(model, table):
    X, y, weights = table
    w, n_classes = np.ones(len(y)) if weights is None else weights, y.max() + 1
    settings = model.sigma, model.always_on_as_prior, model.binarize
    model.fit(X, y, weights)
    coef = bayes_twins.linear_weights(X, y, w, n_classes, *settings)[0]
    assert_allclose(model.coef_, coef, **TOLERANCE)
    X_test = np.vstack([X, np.ones(X.shape[1])])
    scores = bayes_twins.scores(model, model.sigma, X, y, w, n_classes, X_test)
    assert_allclose(model.predict_proba(X_test), softmax(scores, axis=1), **TOLERANCE)


def test_linear_ignores_unseen_features_and_masks_empty_classes():
    model = fst.LinearNB(sigma=1).fit([[1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0]], list("abac"))
    assert_array_equal(model.predict_proba([[0, 0, 5]]), [[0.5, 0.5, 0]])
    assert model.predict([[0, 0, 5]]) == ["a"]
    assert_allclose(model.fit(np.zeros((3, 2)), [0, 1, 1]).predict_proba([[1, 1]]), 0.5)


@each(STANDARD)
@given(table=tables(scales=(1, 0.37)))
def test_equals_scikit_learn(model, table):
    assert_like_peer(model, *table)


@pytest.mark.parametrize("kind", [fst.MultinomialNB, fst.ComplementNB])
def test_an_alpha_for_each_feature_and_given_priors(kind):
    assert_like_peer(kind(alpha=np.linspace(0.1, 2, 60), class_prior=[4, 3, 2, 1]), *corpus())


@each(STANDARD)
def test_one_class(model):
    assert_like_peer(model, corpus()[0], np.full(200, "only"))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.csc_array])
def test_bernoulli_takes_values_as_scikit_learn_does(form):
    X, y = corpus()
    assert_like_peer(fst.BernoulliNB(), form(X - 1.0), y)
    assert_like_peer(fst.BernoulliNB(binarize=None), form(X / X.max()), y)


def test_a_tiny_alpha_is_raised_unless_forced():
    with pytest.warns(UserWarning, match="alpha too small"):
        assert fst.MultinomialNB(alpha=0, force_alpha=False).fit(*corpus()).alpha_ == 1e-10


@pytest.mark.parametrize("name", ["newsgroups", "reuters52", "banking77", "cells"])
def test_equals_scikit_learn_on_the_corpora(name, shared):
    X, y, X_test, _ = bayes_twins.real_corpus(shared, name)
    for model in FOUR[:3]:
        expected = peer_of(model).fit(X, y).predict_proba(X_test)
        assert_allclose(clone(model).fit(X, y).predict_proba(X_test), expected, atol=1e-8)


def test_alpha_zero():
    X = [[1, 0], [1, 1]]
    model = fst.MultinomialNB(alpha=0).fit(X, [0, 1])
    assert_allclose(model.predict_proba(X), [[2 / 3, 1 / 3], [0, 1]])
    assert_allclose(np.exp(model.feature_log_prob_), [[1, 0], [0.5, 0.5]])
    assert_allclose(np.exp(model.predict_joint_log_proba(X)), [[0.5, 0.25], [0, 0.125]])
    assert_array_equal(model.predict(X), [0, 1])


@pytest.mark.parametrize("kind", [fst.MultinomialNB, fst.ComplementNB, fst.BernoulliNB])
@given(table=tables(scales=(1, 0.5)), form=st.sampled_from([np.array, sparse.csr_array]))
def test_alpha_zero_is_the_limit(kind, table, form):
    X_test = form(np.vstack([table[0], np.ones(table[0].shape[1]), table[0][::-1, ::-1]]))
    limit, near = (kind(alpha=alpha).fit(*table) for alpha in (0, 1e-200))
    assert_allclose(limit.predict_proba(X_test), near.predict_proba(X_test), atol=1e-7)
    assert not np.isnan(limit.feature_log_prob_).any()


def test_alpha_zero_for_some_features_and_with_norm():
    X, y = corpus(rows=20)
    some = np.arange(60) % 2
    limit, near = (fst.MultinomialNB(alpha=some + least).fit(X, y) for least in (0, 1e-200))
    assert_allclose(limit.predict_proba(X + 1), near.predict_proba(X + 1), atol=1e-7)
    normed = fst.ComplementNB(alpha=0, norm=True).fit([[1, 1, 1], [1, 3, 0]], [0, 1])
    assert_allclose(normed.feature_log_prob_, [[0, 0, 1], [1 / 3] * 3])
    assert_allclose(normed.predict_joint_log_proba([[1, 1, 4]]), [[4, 2]])


@each(STANDARD + LINEAR)
@given(table=tables())
def test_extreme_counts_give_probabilities(model, table):
    assert_allclose(model.fit(*table).predict_proba(table[0]).sum(axis=1), 1)


@each([*FOUR, STANDARD[-1], fst.LinearNB(), fst.MultinomialNB(alpha=0)])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix(model, form):
    X, y = corpus(rows=60, features=30)
    given = FORMS[form](X)
    before = [array.copy() for array in arrays_of(given)]
    expected = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(model.fit(given, y).predict_proba(given), expected, **TOLERANCE)
    for array, copy in zip(arrays_of(given), before, strict=True):
        assert_array_equal(array, copy)


def test_narrow_types_do_not_overflow():
    for column, total in (np.uint8([200, 200]), 400), (np.float32([2**24, 1, 1]), 2**24 + 2):
        assert fst.MultinomialNB().fit(column[:, None], [0] * len(column)).feature_count_ == total


@each([*FOUR, STANDARD[-1], fst.MultinomialNB(alpha=0)])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_a_bad_value_is_placed(model, form, value):
    X, y = corpus()
    bad = X.astype(float)
    bad[7, 3] = -np.inf if value < 0 and isinstance(model, fst.BernoulliNB) else value
    for call in (model.fit(X, y).predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match="row 7, column 3"):
            call(form(bad))


@each([*FOUR, STANDARD[-1], fst.MultinomialNB(alpha=0)])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array])
@pytest.mark.parametrize(
    ("part", "value", "fault"),
    [("indices", 999, "out of range"), ("indices", -1, "out of range"), ("indptr", 0, "falls")],
)
def test_a_damaged_matrix_is_refused(model, form, part, value, fault):
    X, y = corpus()
    bad = form(X)
    getattr(bad, part)[20] = value
    for call in (model.fit(X, y).predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match=fault):
            call(bad)


def test_a_count_that_would_overflow_is_refused():
    with pytest.raises(ValueError, match="past the limit"):
        fst.MultinomialNB().fit([[1, 0], [0, 1]], [0, 1]).predict_proba([[1e308, 1e308]])


@each(STANDARD + LINEAR)
def test_batches_with_different_classes_equal_one_fit(model):
    X, y = corpus()
    X[:, 0], weights = 1, np.random.default_rng(0).uniform(0.1, 2, len(y))
    expected = clone(model).fit(X, y, weights).predict_proba(X)
    batches = [y == 3, (y < 2) & (weights < 1), (y == 2) | ((y < 2) & (weights >= 1))]
    for order in (batches, batches[::-1]):
        model = clone(model)
        for rows in order:
            model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
        assert_allclose(model.predict_proba(X), expected, **TOLERANCE)


@each(STANDARD)
def test_declared_classes_are_as_in_scikit_learn(model):
    X, y = corpus()
    ours, theirs = (m.partial_fit(X, y, classes=range(6)) for m in (model, peer_of(model)))
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), **TOLERANCE)


@each(FOUR)
def test_counts_serve_in_place_of_rows(model):
    X, y = corpus()
    names = np.array([f"w{i:02}" for i in range(60)])
    X[y < 2, 40:] = X[y >= 2, :20] = 0
    parts = [
        fst.ClassCounts.from_data(X[rows][:, some], y[rows], feature_names=names[some])
        for rows, some in ((y < 2, slice(40)), (y >= 2, slice(20, 60)))
    ]
    expected = model.fit(X, y).predict_proba(X)
    for a, b in (parts, parts[::-1]):
        for fitted in (clone(model).fit(a + b), clone(model).partial_fit(a).partial_fit(b)):
            assert_array_equal(fitted.feature_names_in_, names)
            assert_array_equal(fitted.predict_proba(X), expected)


@each([*FOUR, fst.LinearNB(), fst.BernoulliNB(alpha="auto")])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_threads_change_no_bit(model, form, eager_threads):
    X, y = corpus(features=300, classes=7)
    X, weights = form(X * 0.37), np.linspace(0.1, 2, len(y))
    first, *others = (
        model.set_params(n_jobs=n).fit(X, y, weights).predict_proba(X) for n in (1, 2, 5)
    )
    for other in others:
        assert_array_equal(other, first)


def tuned_sigma():
    X, y = corpus()
    model = fst.LinearNB(n_jobs=3).fit(X, y)
    return model.sigma_, model.score(X, y)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_child_finishes(eager_threads):
    expected = tuned_sigma()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(tuned_sigma).get(60) == expected


@each(FOUR)
def test_memory_follows_the_non_zeros(model):
    y = np.arange(2000)
    X = sparse.csr_array((np.ones(2000), y * 50, np.arange(2001)), (2000, 100_000))
    tracemalloc.start()
    try:
        assert_array_equal(model.fit(X, y).predict(X), y)
        assert tracemalloc.get_traced_memory()[1] < 16e6  # rows x classes would take 32 MB
    finally:
        tracemalloc.stop()
