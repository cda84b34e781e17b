import time
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB

import fst
from fst._search.search import SEARCHES
from fst._util.ties import ranked
from fst.criteria import Function
from support import FORMS, TOLERANCE, corpus, reference, tables

pytestmark = pytest.mark.kernel

SIZED = [name for name in SEARCHES if name != "dynamic"]
RUNS = [(case, run) for case in reference("searches") for run in case["results"]]
SMALL = corpus(rows=60, features=9)


def pairs_with(criteria):
    return [
        (criterion, search)
        for criterion in criteria
        for search in (SEARCHES if criterion == "likelihood" else SIZED)
    ]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("case", "run"), RUNS)
def test_reference(case, run, compiled):
    model = fst.MultinomialModel.learn(case["X"], case["y"])

    def distance(subset):
        model.narrow_to(subset)
        return model.bhattacharyya()

    options = {"search": run["search"], "delta": run.get("delta")}
    criterion = "bhattacharyya" if compiled else distance
    found = fst.select(case["X"], case["y"], case["k"], criterion=criterion, **options)
    assert found.finished
    assert found.features.tolist() == run["features"]
    assert_allclose(found.value, run["value"], **TOLERANCE)


@pytest.mark.parametrize(
    ("criterion", "search"), pairs_with(["likelihood", "bhattacharyya", "chi2"])
)
class TestEverySearch:
    def test_equal_columns_give_the_lowest(self, criterion, search):
        X, y = np.tile(SMALL[0][:, :1], 20 if search == "exhaustive" else 100), SMALL[1]
        found = fst.select(X, y, 3, criterion=criterion, search=search)
        assert found.features.tolist() == ([0] if search == "dynamic" else [0, 1, 2])

    @settings(max_examples=10)
    @given(table=tables(max_features=7))
    def test_ends_on_tied_and_extreme_data(self, criterion, search, table):
        X, y, weights = table
        found = fst.select(X, y, 2, criterion=criterion, search=search, sample_weight=weights)
        assert found.finished
        assert np.isfinite(found.value)
        assert len(found.features) == 2 or search == "dynamic"

    def test_constraints_hold_at_every_step(self, criterion, search):
        X, y = SMALL[0].copy(), SMALL[1]
        X[:, 4] = 0
        best = fst.select(X, y, 2, criterion=criterion).features
        steps = []
        found = fst.select(
            X,
            y,
            4,
            criterion=criterion,
            search=search,
            keep=[4],
            barred=best,
            progress=steps.append,
        )
        assert 4 in found.features
        assert all(4 in subset and not set(best) & set(subset) for subset, _ in steps)
        assert set(found.subsets) == set(found.values) == {len(subset) for subset, _ in steps}
        for size, value in found.values.items():
            assert (found.subsets[size], value) in steps
            assert value == pytest.approx(max(v for s, v in steps if len(s) == size), rel=1e-11)

    def test_stops_on_request_and_resumes(self, criterion, search):
        def stop(step):
            raise StopIteration

        options = {"criterion": criterion, "search": search}
        first = fst.select(*SMALL, 4, progress=stop, **options)
        assert not first.finished
        assert first.values == {len(first.features): first.value}
        steps = []
        resumed = fst.select(*SMALL, 4, start=first, progress=steps.append, **options)
        assert resumed.finished
        assert list(steps[0].subset) == first.features.tolist()

    def test_all_features(self, criterion, search):
        found = fst.select(SMALL[0][:, :3], SMALL[1], 3, criterion=criterion, search=search)
        assert found.features.tolist() == [0, 1, 2] or search == "dynamic"
        found = fst.select(*SMALL, 8, criterion=criterion, search=search, barred=[8])
        assert found.features.tolist() == list(range(8)) or search == "dynamic"


@pytest.mark.parametrize("search", SEARCHES)
def test_classifier_as_criterion(search):
    X, y = SMALL[0][:, :4], SMALL[1]
    folds = KFold(2)
    criterion = fst.criteria.Estimator(MultinomialNB(), X, y, cv=folds.split(X))
    found = fst.search(criterion, 2, search)
    assert found.value == cross_val_score(MultinomialNB(), X[:, found.features], y, cv=folds).mean()


def test_select_takes_a_classifier_and_weights():
    X, y = SMALL[0][:, :3], SMALL[1]
    found = fst.select(X, y, 2, criterion=MultinomialNB(), sample_weight=np.ones(60))
    assert found.value == cross_val_score(MultinomialNB(), X[:, found.features], y).mean()


def test_exhaustive_finds_the_best_of_any_function():
    values = dict(zip(combinations(range(7), 3), np.random.default_rng(0).random(35), strict=True))
    found = fst.search(Function(lambda subset: values[tuple(subset)], 7), 3, "exhaustive")
    assert tuple(found.features) == max(values, key=values.get)


@pytest.mark.parametrize(("k", "start", "size"), [(8, None, 3), (2, None, 2), (8, range(8), 3)])
def test_dynamic_finds_the_smallest_best_size(k, start, size):
    criterion = Function(lambda subset: len({2, 5, 7} & set(subset)), 10)
    found = fst.search(criterion, k, "dynamic", start=start)
    assert found.features.tolist() == [2, 5, 7][:size]


def test_rank_maximises_a_sum_of_scores():
    scores = fst.score(fst.ClassCounts.from_data(*SMALL), "information-gain")
    for search in SIZED:
        found = fst.select(*SMALL, 4, criterion="information-gain", search=search)
        assert found.features.tolist() == sorted(np.argsort(-scores)[:4])
        assert found.value == pytest.approx(np.sort(scores)[-4:].sum())


def test_near_ties_rank_the_lowest_first():
    values = np.array([1, 1 + 1e-13, 1 + 1e-9, -np.inf, 0, -np.inf, 0])
    assert ranked(values).tolist() == [2, 0, 1, 4, 6, 3, 5]


@pytest.mark.parametrize("criterion", ["likelihood", "bhattacharyya"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_selects_alike(criterion, form):
    clean, other = (
        fst.select(X, SMALL[1], 6, criterion=criterion) for X in (SMALL[0], FORMS[form](SMALL[0]))
    )
    assert other.values == clean.values


@pytest.mark.parametrize("criterion", ["likelihood", "bhattacharyya"])
def test_same_bits_on_any_threads(eager_threads, criterion):
    X, y = corpus(rows=1500, features=400)
    one, *more = (
        fst.select(X * 0.37, y, 20, criterion=criterion, search="floating", n_jobs=n_jobs)
        for n_jobs in (1, 2, 5)
    )
    for found in more:
        assert (found.values, dict(found.subsets)) == (one.values, dict(one.subsets))


def test_time_limit_reaches_into_a_slow_step(monkeypatch):
    calls = []
    monkeypatch.setattr(time, "monotonic", lambda: len(calls))
    found = fst.search(Function(lambda s: calls.append(s) or 1, 100), 50, time_limit=250)
    assert (found.finished, found.features.tolist(), len(calls)) == (False, [0, 1], 251)
    found = fst.search(Function(lambda s: calls.append(s) or 1, 100), 50, time_limit=5)
    assert found.features.size == 0
    assert np.isnan(found.value)


def test_ctrl_c_carries_the_best_so_far():
    def interrupt(step):
        if len(step.subset) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        fst.select(*SMALL, 6, progress=interrupt, feature_names=list("abcdefghi"))
    assert not caught.value.selection.finished
    assert (
        caught.value.selection.names == fst.select(*SMALL, 3, feature_names=list("abcdefghi")).names
    )


def test_features_by_name_follow_the_columns():
    frame = pd.DataFrame(SMALL[0], columns=list("abcdefghi"))
    first = fst.select(frame, SMALL[1], 3, keep="e", barred=["a", "b"])
    assert "e" in first.names
    assert not {"a", "b"} & set(first.names)
    assert fst.select(frame.iloc[:, ::-1], SMALL[1], 3, start=first).names == first.names[::-1]


def test_counts_alone_use_bhattacharyya():
    found = fst.select(fst.ClassCounts.from_data(*SMALL), k=4)
    assert found.values == fst.select(*SMALL, 4, criterion="bhattacharyya").values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"barred": range(9)}, "all are barred"),
        ({"k": 0}, "k must be"),
        ({"k": 2.5}, "k must be"),
        ({"k": None}, "k is missing"),
        ({"y": [1] * 60}, "one class"),
        ({"y": [1] * 60, "criterion": len}, "one class"),
        ({"keep": [0, 1, 2, 3]}, "4 features must stay"),
        ({"keep": [1], "barred": [1]}, "both keep and barred"),
        ({"start": [1], "barred": [1]}, "both start and barred"),
        ({"start": [9]}, "out of range"),
        ({"start": range(5)}, "more than k"),
        ({"start": [1], "search": "backward"}, "fewer than k"),
        ({"start": [1], "search": "exhaustive"}, "start of exactly k"),
        ({"keep": ["a"]}, "no feature names"),
        ({"keep": ["z"], "feature_names": list("abcdefghi")}, "no feature named 'z'"),
        ({"delta": 2}, "forward search does not use delta"),
        ({"delta": 0, "search": "oscillating"}, "delta must be"),
        ({"time_limit": -1}, "time_limit"),
        ({"search": "best"}, "unknown search"),
        ({"criterion": "best"}, "unknown criterion"),
        ({"criterion": "chi2", "search": "dynamic"}, "use the likelihood"),
        ({"criterion": "bhattacharyya", "search": "dynamic"}, "use the likelihood"),
        ({"criterion": lambda subset: np.nan}, "NaN"),
        ({"criterion": lambda subset: None}, "must return a number"),
        ({"criterion": LinearRegression()}, "must be a classifier"),
        ({"criterion": Function(len, 5)}, "for 5 features"),
        ({"X": np.ones((60, 100)), "k": 10, "search": "exhaustive"}, "17,310,309,456,440 subsets"),
        ({"X": np.ones((60, 1000)), "k": 500, "search": "exhaustive"}, r"about 10\^299 subsets"),
        (
            {"X": fst.ClassCounts.from_data(*SMALL), "y": None, "criterion": "likelihood"},
            "needs rows.*use 'bhattacharyya'",
        ),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        fst.select(**{"X": SMALL[0], "y": SMALL[1], "k": 3, **arguments})
