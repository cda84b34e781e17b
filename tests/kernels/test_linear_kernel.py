"""The prediction kernel against a dense product, in every build."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import log_softmax, softmax

from fstcore import linear
from support import TOLERANCE

pytestmark = pytest.mark.kernel


def random_model(rng, n_classes, n_features):
    """A model, with its dense weights and its intercepts. Some features have many cells."""
    held = rng.random((n_classes, n_features)) < rng.choice([0, 0.03, 0.9], n_features)
    cells = sparse.csc_array(held * rng.normal(size=held.shape))
    by_feature, active = rng.normal(size=n_features), rng.random(n_features) < 0.8
    by_class, scales, intercepts = rng.normal(size=(3, n_classes))
    intercepts[1:][rng.random(n_classes - 1) < 0.2] = -np.inf
    parts = cells.indptr.astype(np.int64), cells.indices.astype(np.int32), cells.data
    model = linear.WeightTable(*parts, by_feature, active, by_class, scales, intercepts)
    weights = scales[:, None] * (cells.toarray() + by_feature + by_class[:, None] * active)
    return model, weights, intercepts


def check(seed, n_classes, n_features, binary):
    rng = np.random.default_rng(seed)
    model, weights, intercepts = random_model(rng, n_classes, n_features)
    X = rng.integers(0, 4, (5, n_features)) * (rng.random((5, n_features)) < rng.random((5, 1)))
    rows, truth = sparse.csr_array(X), rng.integers(0, n_classes, 5, np.int32)
    scores = (X > 0 if binary else X) @ weights.T + intercepts
    expected = {
        linear.LABELS: scores[:, :0],
        linear.SCORES: scores,
        linear.LOG_PROBA: log_softmax(scores, axis=1),
        linear.PROBA: softmax(scores, axis=1),
        linear.LOSS: -log_softmax(scores, axis=1)[np.arange(5), truth, None],
    }
    for output, values in expected.items():
        for dense in (True, False):
            labels, out = np.empty(5, np.int32), np.empty(values.shape)
            job = linear.ScoringJob(model, binary, 1e100, output, labels, out, truth)
            assert (
                job.score_dense(X) if dense else job.score_csr(rows.indptr, rows.indices, rows.data)
            )
            assert_array_equal(labels, scores.argmax(axis=1))
            assert_allclose(out, values, **TOLERANCE)


@given(st.integers(0, 999), st.integers(1, 60), st.sampled_from([1, 7, 256, 700]), st.booleans())
def test_equals_a_dense_product(seed, n_classes, n_features, binary):
    check(seed, n_classes, n_features, binary)


@pytest.mark.parametrize("binary", [False, True])
def test_a_model_too_large_to_write_out(binary):
    check(0, 530, 4000, binary)


@pytest.mark.parametrize(
    ("index", "value"), [(3, 1), (-1, 1), (3, 0), (0, -1), (0, np.nan), (0, np.inf), (0, 11)]
)
def test_stops_at_a_bad_entry(index, value):
    model = random_model(np.random.default_rng(0), 2, 3)[0]
    labels = np.zeros(1, np.int32)
    job = linear.ScoringJob(model, False, 10, linear.LABELS, labels, np.empty((1, 0)), labels)
    assert not job.score_csr(np.array([0, 1]), np.array([index]), np.array([value], float))
