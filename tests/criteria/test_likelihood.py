import time
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import MultinomialNB

import fst
import twins
from fst import Subset
from fst._data.subset import toggled
from fst._util.checks import as_matrix
from fst._util.sparse import by_columns
from fst.criteria import Criterion, Likelihood
from support import FORMS, arrays_of, corpus, tables

pytestmark = pytest.mark.kernel

settings = st.sampled_from([{}, {"alpha": 0.05, "beta": 9.0, "epsilon": 1e-6}])


@given(tables(max_classes=45, scales=(1, 1, 0.37, 500, 1e9)), settings, st.integers(0, 99))
def test_values_equal_their_twin_along_any_path(table, options, seed):
    X, y, weights = table
    n, rng = X.shape[1], np.random.default_rng(seed)
    criterion = Likelihood(X, y, sample_weight=weights, **options)
    for _ in range(20):
        criterion.value(Subset(n, rng.integers(0, n, rng.integers(1, n))))
    first, *more = rng.permutation(n).tolist()
    path = list(accumulate(more, toggled, initial=Subset(n, [first])))
    plain = [twins.likelihood(X, y, weights, subset, **options) for subset in path]
    close = {"rel": 1e-9 * max(1, X.max() ** 0.5 / 1e3), "abs": 1e-12}
    assert criterion._valuer.along(path, more) == pytest.approx(plain[1:], **close)
    assert criterion._valuer.along(path[::-1], more[::-1]) == pytest.approx(plain[-2::-1], **close)
    assert criterion.value(path[-1]) == pytest.approx(plain[-1], **close)


def test_rounding_does_not_pile_up():
    X, y = corpus()
    criterion, small = Likelihood(X * np.geomspace(0.01, 1e12, 60), y), Subset(60, range(5))
    fresh, rng = criterion.value(small), np.random.default_rng(0)
    for _ in range(500):
        criterion.value(Subset(60, rng.integers(0, 60, 20)))
    assert criterion.value(small) == pytest.approx(fresh, rel=1e-13)


@pytest.mark.parametrize("search", ["forward", "floating", "backward", "floating-backward"])
@pytest.mark.parametrize("damping", [np.asarray, np.log1p])
def test_every_reported_value_is_exact(search, damping):
    X, y = corpus(rows=300, features=100)
    found = fst.select(X := damping(X), y, 50, search=search, criterion_params={"alpha": 1})
    for size in list(found.values)[::7]:
        plain = twins.likelihood(X, y, None, found.subsets[size])
        assert found.values[size] == pytest.approx(plain, 1e-12)


def gains_and_estimates(criterion, subset, most, others=0):
    n = subset.n_features
    gains = np.array(criterion._values_if_toggled(subset, range(n))) - criterion.value(subset)
    estimates = np.empty(n)
    criterion._valuer.sketch(subset)
    for features in map(np.asarray, (subset, ~subset)):
        estimates[features] = criterion._valuer.estimate(features, most, others)
    return gains, estimates


@pytest.mark.parametrize("size", [3, 60])
@pytest.mark.parametrize(("classes", "most"), [(150, 9999), (300, 9999), (30, 150)])
def test_estimates_from_some_rivals_or_rows_follow_them_too(classes, most, size):
    X, y = corpus(rows=2000, features=120, classes=classes, length=15)
    gains, estimates = gains_and_estimates(Likelihood(X, y), Subset(120, range(size)), most)
    assert np.corrcoef(estimates[size:], gains[size:])[0, 1] > 0.95


def test_estimates_follow_the_true_gains():
    X, y = corpus(rows=600, features=120, classes=10, length=40)
    weights = np.random.default_rng(0).uniform(0.5, 2, 600)
    criterion, subset = Likelihood(X, y, sample_weight=weights), Subset(120, range(0, 120, 2))
    gains, estimates = gains_and_estimates(criterion, subset, 600)
    rare = X.sum(axis=0) < 50  # these barely shift a class's length, so first order is enough
    np.testing.assert_allclose(estimates[rare], gains[rare], rtol=0.05, atol=5e-5)
    assert np.corrcoef(estimates, gains)[0, 1] > 0.98


def test_estimates_from_all_rows_and_classes_are_the_true_gains():
    criterion = Likelihood(*corpus(rows=300, classes=12))
    gains, estimates = gains_and_estimates(criterion, Subset(60, range(4)), 300, others=300)
    np.testing.assert_allclose(estimates, gains, atol=2e-4)


@pytest.mark.parametrize("classes", [6, 50])
def test_a_run_knows_what_its_earlier_moves_gained(classes):
    X, y = corpus(rows=3000, features=150, classes=classes)
    valuer, subset = Likelihood(X.repeat(2, axis=1), y)._valuer, Subset(300, range(120))
    valuer.sketch(subset)
    features = np.flatnonzero(X.mean(axis=0).repeat(2) < 0.1)  # they barely shift M
    hopes = valuer.estimate(features := features[features >= 120], 3000)
    places = valuer.choose(features, hopes, np.zeros(len(features)), 12)
    path = list(accumulate(moves := features[places].tolist(), toggled, initial=subset))
    gains = np.diff(valuer.along(path, moves), prepend=valuer.value(subset))
    assert gains.sum() == pytest.approx(hopes[places].sum(), rel=0.15)


@pytest.mark.parametrize(
    ("move", "start"), [("best_addition", range(3)), ("best_removal", range(70))]
)
def test_steps_lose_little_to_trying_every_candidate(move, start):
    criterion, none = Likelihood(*corpus(rows=500, features=150, classes=6)), Subset(150)
    subset, regret = Subset(150, start), 0
    for _ in range(60):
        best = getattr(Criterion, move)(criterion, subset, none)
        subset, value = getattr(criterion, move)(subset, none)
        regret += best.value - value
    assert -1e-12 < regret < 0.02 * abs(value - criterion.value(Subset(150, start)))


@given(tables(max_features=10))
def test_few_candidates_are_all_tried(table):
    X, y, weights = table
    criterion, none = (
        Likelihood(np.c_[X, X[:, :2]], y, sample_weight=weights),
        Subset(X.shape[1] + 2),
    )
    subset = Subset(none.n_features, range(3))
    for move in ("best_addition", "best_removal"):
        ours, plain = (
            getattr(kind, move)(criterion, subset, none) for kind in (Likelihood, Criterion)
        )
        assert ours == (plain.subset, pytest.approx(plain.value, 1e-12))


def test_a_row_of_weight_zero_is_no_row():
    X, y = corpus()
    kept = (y != 2) & (np.arange(200) % 5 > 0)
    weighted, cut = fst.select(X, y, 8, sample_weight=kept), fst.select(X[kept], y[kept], 8)
    assert weighted.features.tolist() == cut.features.tolist()
    assert weighted.value == pytest.approx(cut.value)


@pytest.mark.usefixtures("eager_threads")
def test_many_classes_are_valued_exactly_at_any_number_of_threads():
    rng = np.random.default_rng(0)
    y = rng.permutation(700) % 230
    X = rng.poisson((rng.random((230, 80)) < 0.03)[y] + np.r_[1, 0.3, [0.002] * 78])
    found, other = (fst.select(X, y, 30, criterion="likelihood", n_jobs=n) for n in (1, 3))
    assert (found.values, found.features.tolist()) == (other.values, other.features.tolist())
    for size in (2, 30):
        assert found.values[size] == pytest.approx(
            twins.likelihood(X, y, None, found.subsets[size]), 1e-12
        )


def test_the_time_limit_counts_from_the_call_and_holds_within_a_step(monkeypatch):
    clock, count = [0.0], fst.ClassCounts.of_rows.__func__

    def slow(cls, *arguments):
        clock[0] += 5
        return count(cls, *arguments)

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(fst.ClassCounts, "of_rows", classmethod(slow))
    assert len(fst.select(*corpus(), 9, time_limit=6).features) == 9
    monkeypatch.setattr(time, "monotonic", lambda: clock.append(clock.pop() + 1e-6) or clock[0])
    assert len(fst.select(*corpus(), 9, time_limit=4).features) == 1


def test_the_smoothing_does_not_drown_small_values():
    X, y = corpus(rows=900, features=200, length=200)
    shares = X / X.sum(axis=1, keepdims=True)
    found = fst.select(shares, y, 10, test=(shares, y))
    assert found.value > 0 > fst.select(shares, y, 10, criterion_params={"alpha": 1}).value + 0.5
    smaller = fst.select(shares / 1024, y, 10, test=(shares / 1024, y))
    assert smaller.features.tolist() == found.features.tolist()
    assert smaller.report.accuracy == found.report.accuracy > 0.9


def test_beats_a_ranking_that_repeats_itself():
    X, y = corpus(rows=2000, features=100, classes=6)
    X = X.repeat(4, axis=1)

    def accuracy(criterion):
        chosen = X[:, fst.select(X[:1000], y[:1000], 12, criterion=criterion).features]
        return MultinomialNB().fit(chosen[:1000], y[:1000]).score(chosen[1000:], y[1000:])

    assert accuracy("likelihood") > accuracy("information-gain") + 0.05


@pytest.mark.parametrize("form", ["untidy csr", "untidy csc"])
def test_callers_arrays_are_left_alone(form):
    X, y = corpus()
    held, twin = FORMS[form](X.astype(float)), FORMS[form](X.astype(float))
    fst.select(held, y, 3)
    assert all(map(np.array_equal, arrays_of(held), arrays_of(twin)))


@pytest.mark.usefixtures("eager_threads")
@given(tables(scales=(1,)), st.sampled_from(list(FORMS)), st.integers(1, 4))
def test_columns_equal_scipys(table, form, n_jobs):
    columns = by_columns(as_matrix(FORMS[form](table[0])), n_jobs)
    assert (columns.format, columns.data.all(), columns.has_sorted_indices) == ("csc", True, True)
    assert np.array_equal(columns.toarray(), table[0])


def test_refusals():
    with pytest.raises(ValueError, match="epsilon"):
        Likelihood(*corpus(), epsilon=0)
