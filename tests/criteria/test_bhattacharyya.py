import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fst
import twins
from fst import ClassCounts, Subset
from fst.criteria import Bhattacharyya, Criterion
from support import corpus, tables

pytestmark = pytest.mark.kernel


def wander(counts, rng, steps, alpha=1.0):
    """Move at random, checking that each pruned scan equals trying every candidate."""
    n = counts.n_features
    fast, plain = Bhattacharyya(counts, alpha=alpha), Bhattacharyya(counts, alpha=alpha)
    closed = Subset(n, rng.integers(0, n, n // 6))
    subset, growth = Subset(n), 0.8
    for i in range(steps):
        growth = 1 - growth if i % 40 == 39 else growth
        if rng.random() < 0.05:
            subset ^= Subset(n, rng.integers(0, n, 3))
        moves = ["best_addition"] * (len(subset | closed) < n)
        moves += ["best_removal"] * (len(subset) > 1 and len(subset - closed) > 0)
        if moves:
            move = moves[0 if rng.random() < growth else -1]
            step = getattr(fast, move)(subset, closed)
            assert step == getattr(Criterion, move)(plain, subset, closed)
            subset = step.subset
            yield fast, step


@given(tables(), st.sampled_from([1.0, 0.01, 30.0]), st.integers(0, 99))
def test_scans_are_exact_on_extreme_tables(table, alpha, seed):
    X, y, weights = table
    rows, tokens, _ = twins.counts(X, y, weights)
    counts = ClassCounts.from_data(X, y, sample_weight=weights)
    for _, (subset, value) in wander(counts, np.random.default_rng(seed), 30, alpha):
        noise = 1e-14 * max(1, tokens[:, subset].sum() if len(subset) > 1 else tokens.sum())
        assert value == pytest.approx(twins.bhattacharyya(rows, tokens, subset, alpha), 1e-9, noise)


@pytest.mark.parametrize(("classes", "length"), [(2, 30), (7, 10), (25, 200)])
def test_scans_are_exact_on_corpora(classes, length):
    X, y = corpus(classes, rows=400, features=300, classes=classes, length=length)
    steps = list(wander(ClassCounts.from_data(X, y), np.random.default_rng(0), 200))
    assert max(len(step.subset) for _, step in steps) > 15


@pytest.mark.parametrize("search", ["forward", "backward"])
def test_long_one_way_search_equals_trying_every_candidate(search):
    counts = ClassCounts.from_data(*corpus(rows=600, features=250, classes=6, length=50))
    plain = fst.criteria.Function(Bhattacharyya(counts).value, 250)
    k = 250 if search == "forward" else 1
    fast, slow = (fst.search(criterion, k, search) for criterion in (Bhattacharyya(counts), plain))
    assert fast.values == slow.values
    assert dict(fast.subsets) == dict(slow.subsets)


def test_rounding_does_not_pile_up():
    X, y = corpus()
    counts = ClassCounts.from_data(X * np.geomspace(0.01, 1e12, 60), y)
    criterion, small, rng = Bhattacharyya(counts), Subset(60, range(5)), np.random.default_rng(0)
    fresh = criterion.value(small)
    for _ in range(2000):
        criterion.value(Subset(60, rng.integers(0, 60, 20)))
    assert criterion.value(small) == pytest.approx(fresh, rel=1e-13)


def test_too_many_classes_are_refused_at_once():
    counts = ClassCounts.from_data(np.ones((5001, 2)), range(5001))
    with pytest.raises(ValueError, match="5,001 classes"):
        Bhattacharyya(counts)
