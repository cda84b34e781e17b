"""`FeatureSelector`, and the cross-validation of selection."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import bayes_twins
import fst
from fst import evaluate
from fst._search.search import SEARCHES
from fst._workflow.folds import best_size
from support import FORMS, corpus

X, y = corpus()
FRAME = pd.DataFrame(X).add_prefix("w")
NAIVE = {"classifier": "multinomial", "alpha": 1}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"criterion": "chi2", "search": "rank"},
        {"criterion": "bhattacharyya", "search": "floating", "delta": 2, "start": [5]},
        {"keep": ["w1"], "barred": ["w2", "w3"]},
    ],
)
def test_it_keeps_what_select_chooses(options):
    found = fst.select(FRAME, y, 8, **options)
    selector = fst.FeatureSelector(8, **options).fit(FRAME, y)
    assert selector.selection_.value == found.value
    assert_array_equal(selector.get_support(indices=True), found.features)
    assert_array_equal(selector.get_feature_names_out(), found.names)
    pd.testing.assert_frame_equal(
        selector.set_output(transform="pandas").transform(FRAME), FRAME[found.names]
    )


def test_weights_and_counts():
    weights = np.where(y == 0, 9, 0.1)
    counts = fst.ClassCounts.from_data(FRAME, y, sample_weight=weights)
    expected = fst.select(counts, k=8)
    selector = fst.FeatureSelector(8, criterion="bhattacharyya")
    assert selector.fit(X, y, row_weight=weights).selection_.value == expected.value
    assert_array_equal(selector.fit(counts).get_feature_names_out(), expected.names)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_matrix(form):
    selector = fst.FeatureSelector(criterion="bhattacharyya", cv=2)
    expected = selector.fit_transform(X, y)
    result = selector.fit_transform(FORMS[form](X), y)
    assert_array_equal(result.toarray() if sparse.issparse(result) else result, expected)


@pytest.mark.parametrize("search", sorted(SEARCHES.keys() - {"dynamic"}))
def test_too_large_a_k_keeps_all_that_are_not_barred(search):
    selector = fst.FeatureSelector(100, criterion="bhattacharyya", search=search, barred=[0])
    with pytest.warns(UserWarning, match="k is 100, but there are only 9"):
        selector.fit(X[:, :10], y)
    assert_array_equal(selector.transform(X[:, :10]), X[:, 1:10])
    assert selector.k_ == 9


@pytest.mark.parametrize(
    ("options", "labels", "fault"),
    [
        ({"k": 0}, y, "k, unless"),
        ({"k": "most"}, y, "k, unless"),
        ({"k": 5}, y * 0, "one class"),
        ({}, y * 0, "one class"),
        ({}, np.arange(200) == 0, "at least two rows"),
        ({"delta": 2}, y, "does not use delta"),
        ({"k": 100, "delta": 2}, y, "does not use delta"),
        ({"criterion": fst.criteria.Bhattacharyya(fst.ClassCounts.from_data(X, y))}, y, "held-out"),
    ],
)
@pytest.mark.filterwarnings("ignore:k is")
def test_refusals(options, labels, fault):
    with pytest.raises(ValueError, match=fault):
        fst.FeatureSelector(**options).fit(X, labels)


def test_transform_checks_its_input():
    bad = sparse.csr_array(X)
    bad.indices[0] = 60
    with pytest.raises(ValueError, match="out of range"):
        fst.FeatureSelector(3).fit(X, y).transform(bad)


@pytest.mark.parametrize("search", ["forward", "backward", "rank", "oscillating"])
@pytest.mark.parametrize("criterion", ["bhattacharyya", "likelihood"])
def test_evaluation_equals_a_search_for_each_fold_and_size(search, criterion):
    X, y = corpus(rows=90, features=20)
    y[np.flatnonzero(y == 1)[1:]] = 0  # a class that one fold's training rows lack
    w, folds = np.linspace(0.5, 2, 90), bayes_twins.dealt(y, 3)
    options, steps = {"search": search, "criterion": criterion}, []
    results = evaluate(
        X, y, [9, 4], sample_weight=w, cv=3, progress=lambda *s: steps.append(s), **options, **NAIVE
    )
    assert steps == [(done + 1, 12) for done in range(12)]
    for k, result in zip([4, 9], results.results, strict=True):
        subsets, predicted = [], np.empty_like(y)
        for train, test in folds:
            chosen = fst.select(X[train], y[train], k, sample_weight=w[train], **options).features
            model = MultinomialNB().fit(X[train][:, chosen], y[train], w[train])
            predicted[test] = model.predict(X[test][:, chosen])
            subsets.append(set(chosen))
        scores = [accuracy_score(y[t], predicted[t], sample_weight=w[t]) for _, t in folds]
        f1 = f1_score(y, predicted, average="macro", sample_weight=w)
        jaccard = np.mean([len(a & b) / len(a | b) for a, b in combinations(subsets, 2)])
        mean = accuracy_score(y, predicted, sample_weight=w)
        error = max(np.std(scores, ddof=1) / 3**0.5, (mean * (1 - mean) / len(y)) ** 0.5)
        assert_allclose([*result.values()], [k, mean, error, f1, jaccard])


def test_random_labels_score_near_chance():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.3, (100, 10_000)), rng.permutation(np.arange(100) % 2)
    pipeline = make_pipeline(fst.FeatureSelector(20), fst.MultinomialNB())
    assert pipeline.fit(X, y).score(X, y) > 0.85  # what a leak would report
    assert 0.35 < cross_val_score(pipeline, X, y).mean() < 0.65
    assert 0.35 < evaluate(X, y, [20]).results[0]["accuracy"] < 0.65


def test_the_smallest_size_within_one_standard_error():
    rows = [(10, 0.70, 0.2), (20, 0.78, 0.0), (50, 0.80, 0.02), (100, 0.79, 0.2)]
    outcomes = {
        k: SimpleNamespace(score=lambda _, a=a: a, standard_error=lambda _, e=e: e)
        for k, a, e in rows
    }
    assert best_size(outcomes, "accuracy") == 20


def test_auto():
    folds = bayes_twins.dealt(y, 4)
    selector = fst.FeatureSelector(cv=iter(folds)).fit(X, y)
    results = pd.DataFrame(selector.cv_results_).set_index("k")
    assert results.index.tolist() == [10, 20, 50, 60]
    best = results.loc[results["accuracy"].idxmax()]
    assert (
        selector.k_ == (results["accuracy"] >= best["accuracy"] - best["standard_error"]).idxmax()
    )
    assert_array_equal(selector.selection_.features, fst.select(X, y, selector.k_).features)
    assert not hasattr(selector.set_params(k=3).fit(X, y), "cv_results_")


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({"keep": range(12)}, [20, 50, 60]),
        ({"start": range(20)}, [20, 50, 60]),
        ({"start": range(30), "search": "backward"}, [10, 20, 60]),
        ({"barred": range(53)}, [7]),
    ],
)
def test_auto_tries_the_sizes_that_the_constraints_allow(options, sizes):
    selector = fst.FeatureSelector(criterion="chi2", **options).fit(X, y)
    assert_array_equal(selector.cv_results_["k"], sizes)


def test_sizes_that_time_does_not_allow_are_left_out():
    options = {"criterion": "bhattacharyya", "time_limit": 1e-9}
    assert [result["k"] for result in evaluate(X, y, [1, 50], **options).results] == [1]
    with pytest.raises(ValueError, match="time_limit"):
        evaluate(X, y, [50], **options)
