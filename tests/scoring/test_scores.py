import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import xlogy
from sklearn.feature_selection import chi2, mutual_info_classif

import fst
import twins
from fst._results.terms import describe
from fst._scoring.scores import SCORES
from support import TOLERANCE, corpus, tables

pytestmark = pytest.mark.kernel

count = fst.ClassCounts.from_data


@pytest.mark.parametrize("name", SCORES)
@given(tables())
def test_equals_twin_and_has_the_same_bits_on_any_threads(eager_threads, name, table):
    X, y, weights = table
    counts = count(X, y, sample_weight=weights)
    values = fst.score(counts, name, n_jobs=1)
    assert (values >= 0).all()
    plain = twins.SCORES[name](*twins.counts(X, y, weights))
    scale = X.sum() / 1e4 if name in ("chi2", "bhattacharyya") else 1
    assert_allclose(values, plain, rtol=1e-9, atol=1e-12 * max(1, scale))
    for n_jobs in (2, 5):
        assert_array_equal(fst.score(counts, name, n_jobs=n_jobs), values)


@pytest.mark.parametrize("name", SCORES)
def test_equals_twin_on_a_wide_corpus(name):
    X, y = corpus(rows=3000, features=1500, classes=9, length=60)
    assert_allclose(
        fst.score(count(X, y), name), twins.SCORES[name](*twins.counts(X, y)), 1e-9, 1e-16
    )


def test_equals_scikit_learn():
    X, y = corpus()
    counts = count(X, y)
    assert_allclose(fst.score(counts, "chi2"), np.nan_to_num(chi2(X, y)[0]), **TOLERANCE)
    information = mutual_info_classif(X > 0, y, discrete_features=True)
    assert_allclose(fst.score(counts, "information-gain"), information, **TOLERANCE)


@pytest.mark.parametrize("weights", [None, np.linspace(0.1, 3, 200)])
def test_constant_and_empty_columns(weights):
    X, y = corpus()
    X[:, 0], X[:, 1] = 3, 0
    counts = count(X, y, sample_weight=weights)
    assert fst.score(counts, "information-gain")[:2].tolist() == [0, 0]
    for name in ("chi2", "bi-normal-separation", "document-frequency"):
        assert fst.score(counts, name)[1] == 0


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize(
    "X", [np.zeros((4, 3)), np.ones((4, 1)), np.eye(4) * 1e90, np.eye(4) / 1e200]
)
@pytest.mark.parametrize("weights", [None, [1, 1, 0, 1]])
def test_extremes_are_finite(name, X, weights):
    assert np.isfinite(fst.score(count(X, [0, 1, 2, 0], sample_weight=weights), name)).all()


def test_points_to():
    X, y = corpus()
    _, tokens, _ = twins.counts(X, y)
    expected = np.outer(twins.shares(tokens), tokens.sum(axis=0))
    excess = xlogy(tokens, tokens) - xlogy(tokens, expected)
    assert_array_equal(
        describe(count(X, y + 10), np.arange(X.shape[1]))["class"], excess.argmax(axis=0) + 10
    )


def test_bad_arguments():
    with pytest.raises(ValueError, match="choose from chi2"):
        fst.score(count(*corpus()), "chi")
    with pytest.raises(ValueError, match="one class, 'a'"):
        fst.score(count(np.eye(2), ["a", "a"]), "chi2")
