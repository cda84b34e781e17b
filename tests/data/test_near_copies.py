"""The kernel that finds near-copies, against a plain twin that compares every pair of rows."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from fstcore import minhash

pytestmark = pytest.mark.kernel


def leaders(X, weights, threshold, by_chance):
    X = sparse.csr_array(X.astype(float))
    arrays = X.indptr.astype(np.int64), X.indices, X.data, weights.astype(np.float32)
    return minhash.leaders(*arrays, threshold, by_chance)


def are_alike(a, b, weights, threshold, by_chance):
    first, second = ({(f, row[f]) for f in np.flatnonzero(row)} for row in (a, b))
    shared, either = (
        sum(weights[f] for f, _ in pairs) for pairs in (first & second, first | second)
    )
    least = threshold if shared > by_chance else 0.99
    apart = min(sum(weights[f] for f, _ in pairs) for pairs in (first - second, second - first))
    if apart <= 0.01 * shared and shared > by_chance / 3:
        least = 0.5
    return 2 * len(first & second) > max(len(first), len(second)) and shared >= least * either


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 12), st.sampled_from([0, 5.5]))
def test_a_row_joins_only_an_earlier_leader_that_it_is_like(seed, n_rows, width, by_chance):
    rng = np.random.default_rng(seed)
    X = rng.poisson(0.7, (n_rows, width))
    weights = rng.integers(1, 4, width)
    found = leaders(X, weights, 0.61, by_chance)
    assert (found <= np.arange(n_rows)).all()
    assert (found[found] == found).all()
    for row, leader in enumerate(found):
        assert row == leader or are_alike(X[row], X[leader], weights, 0.61, by_chance)


def test_a_short_row_that_lacks_a_word_is_a_near_copy_but_not_one_with_another_word():
    X = np.array([[1, 1, 1, 1, 0], [1, 1, 1, 0, 0], [1, 1, 0, 1, 1]])
    assert leaders(X, np.full(5, 3), 0.6, 18).tolist() == [0, 0, 2]


@pytest.mark.parametrize("n_changed", [0, 1, 3])
def test_nearly_all_that_the_twin_finds_are_found(n_changed):
    rng = np.random.default_rng(0)
    X = np.zeros((600, 4000), int)
    for row in range(300):
        words = rng.permutation(4000)[: 20 + n_changed]
        X[row, words[:20]] = X[row + 300, words[n_changed:]] = 1
    weights = rng.uniform(2, 6, 4000)
    expected = [are_alike(X[row], X[row + 300], weights, 0.6, 10) for row in range(300)]
    found = leaders(X, weights, 0.6, 10)
    assert found[:300].tolist() == list(range(300))
    assert np.mean(expected) > 0.99
    assert np.mean((found[300:] == np.arange(300)) == expected) > 0.99
