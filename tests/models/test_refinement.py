"""The refined model against a plain twin, which minimises the primal objective with SciPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize

import fst
from fst import _defaults
from fst._fitting import svm
from fst._models.model import Model
from support import FORMS, corpus, tables

pytestmark = pytest.mark.kernel
FIXED = {"damping": "log", "unit": 1, "alpha": 0.2, "calibrate": False}


def twin_scores(X, y, weights, penalty, blend, alpha, emphasis=1):
    """The formulas of docs/formulas.md."""
    weights = np.ones(len(y)) if weights is None else weights / weights[weights > 0].mean()
    damped = np.log2(1 + X)
    V = damped / np.sqrt(2 + damped.sum(axis=1, keepdims=True))
    tokens = np.array([weights[y == c] @ damped[y == c] for c in np.unique(y)])
    share = np.average(X > 0, axis=0, weights=weights)
    emphasis = emphasis * (1 + np.log((len(y) + 1) / (share * len(y) + 1)))
    mean = np.average(V, axis=0, weights=weights)
    variance = np.average(V**2, axis=0, weights=weights) - 0.99 * mean**2
    costs, seen, scores = weights / weights.mean() / penalty, tokens.any(axis=0), []
    for c, own in zip(np.unique(y), tokens, strict=True):
        inside, outside = own + 0.1, tokens.sum(axis=0) - own + 0.1
        spread = emphasis * (0.3 + abs(np.log(inside / inside.sum() / outside * outside.sum())))
        spread *= 1 / (spread @ variance) if variance.any() else 0
        rows = np.column_stack([(V - mean) * np.sqrt(spread), np.full(len(y), np.sqrt(0.2))])
        signs = np.where(y == c, 1, -1)
        start = np.average(signs, weights=weights)
        signed = rows * signs[:, None]

        def objective(w, signed=signed, needed=1 - signs * start):
            short = (needed - signed @ w).clip(min=0)
            return costs @ short**2 + w @ w / 2, w - 2 * (costs * short) @ signed

        best = minimize(objective, np.zeros(rows.shape[1]), jac=True, method="BFGS", tol=1e-8).x
        bayes = np.log((own + alpha) / (own.sum() + alpha * max(seen.sum(), 1))) * seen
        prior = np.log(weights[y == c].sum()) / np.sqrt(2 + tokens.sum() / weights.sum())
        scores.append(start + rows @ best + blend * (V @ bayes + prior))
    return np.transpose(scores)


def assert_same_odds(scores, expected, atol):
    assert_allclose(scores - scores[:, :1], expected - expected[:, :1], atol=atol)


@pytest.fixture
def exact(monkeypatch):
    """As near as single precision gets. A tolerance that it cannot reach only adds up rounding."""
    monkeypatch.setattr(_defaults, "tolerance", lambda **_: 1e-4)
    monkeypatch.setattr(svm, "MOST_PASSES", 20_000)
    monkeypatch.setattr(svm, "LEAST_WEIGHT", 0)
    monkeypatch.setattr(Model, "rounded", lambda model: model)


@pytest.mark.usefixtures("exact")
@settings(max_examples=40)
@given(tables(max_classes=20), st.sampled_from([0.2, 5]), st.sampled_from([0, 0.3]))
def test_it_reaches_the_twin_s_minimum(table, penalty, blend):
    X, y, weights = table
    model = fst.train(X, y, sample_weight=weights, penalty=penalty, blend=blend, **FIXED)
    expected = twin_scores(X, y, weights, penalty, blend, 0.2)
    has_terms = X.any(axis=1)  # The weights have no say in the other rows.
    assert_same_odds(model.predict_joint_log_proba(X)[has_terms], expected[has_terms], 1e-2)


@pytest.mark.usefixtures("exact")
@pytest.mark.parametrize("n_classes", [2, 5, 18])
def test_blocks_of_rows_reach_the_same_minimum(n_classes, monkeypatch):
    monkeypatch.setattr(_defaults, "is_large", lambda **_: True)
    monkeypatch.setattr(_defaults, "BLOCK_ENTRIES", 400)
    X, y = corpus(rows=150, features=25, classes=n_classes)
    order = np.argsort(y, kind="stable")
    X, y, weights = X[order], y[order], np.arange(150) % 3 + 0.5
    model = fst.train(X, y, sample_weight=weights, penalty=2, blend=0.1, **FIXED)
    expected = twin_scores(X, y, weights, 2, 0.1, 0.2)
    has_terms = X.any(axis=1)
    assert_same_odds(model.predict_joint_log_proba(X)[has_terms], expected[has_terms], 2e-2)


@pytest.mark.usefixtures("exact")
def test_words_count_for_more_than_their_substrings():
    texts, y = ["red wine", "red sky", "dry wine", "blue sky at last", "wine"], np.arange(5) % 2
    model = fst.train(texts, y, penalty=1, blend=0.1, **FIXED)
    X = fst.Vectorizer("chars+words:1-2").fit_transform(texts).toarray()
    emphasis = np.where([name[0] == "*" for name in model.feature_names_in_], 0.125, 1)
    expected = twin_scores(X, y, None, 1, 0.1, 0.2, emphasis)
    assert_same_odds(model.predict_joint_log_proba(texts), expected, 1e-3)


def test_the_usual_tolerance_and_pruning_stay_near_the_minimum():
    X, y = corpus(rows=300, features=80, classes=18)
    scores = fst.train(X, y, penalty=0.5, blend=0, **FIXED).predict_joint_log_proba(X)
    expected = twin_scores(X, y, None, 0.5, 0, 0.2)
    assert np.abs(scores - expected).mean() < 0.02


@pytest.mark.usefixtures("eager_threads")
def test_threads_and_the_matrix_s_form_change_no_bit():
    X, y = corpus(rows=400, classes=37)
    expected = fst.train(X, y, n_jobs=1).predict_proba(X)
    assert_array_equal(fst.train(X, y, n_jobs=3).predict_proba(X), expected)
    X, y = X[:60].clip(max=99), y[:60] % 3
    expected = fst.train(X, y, 9).predict_proba(X)
    for form in FORMS.values():
        assert_allclose(fst.train(form(X), y, 9).predict_proba(form(X)), expected)


def test_a_row_of_weight_0_takes_no_part():
    X, y = corpus()
    weights, options = np.arange(200) % 4 > 0, FIXED | {"penalty": 1, "blend": 0.1}
    model = fst.train(X, y, sample_weight=weights, **options)
    expected = fst.train(X[weights], y[weights], **options)
    assert_allclose(model.predict_proba(X), expected.predict_proba(X))


def test_the_weights_follow_the_non_zeros_and_not_classes_by_features():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 300
    texts = [" ".join(f"w{n}" for n in (c, *rng.integers(300, 9000, 4))) for c in y]
    model = fst.train(texts, y, terms="words", penalty=0.5, blend=0.01, **FIXED)
    assert model.score(texts, y) > 0.99
    assert len(model._model.weights.cells) < 5 * 15_000 < 300 * model.n_features_in_ / 10
