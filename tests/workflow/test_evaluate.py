"""`fst.evaluate`: groups, other classifiers and measures, and the folds' votes."""

from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, KFold

import bayes_twins
import fst
from fst._fitting import smoothing
from fst._fitting.rows import Rows
from fst._fitting.splits import splits
from support import corpus

X, y = corpus()
pytestmark = pytest.mark.filterwarnings("ignore:the tuned")


def subjects():
    """Five like rows for each of 60 subjects, whose labels are random."""
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.arange(300) % 60)
    return (
        rng.poisson(rng.gamma(0.3, 3, (60, 300))[groups]),
        rng.permutation(np.arange(60) % 2)[groups],
        groups,
    )


def test_like_rows_flatter_the_result_unless_their_group_stays_together():
    X, y, groups = subjects()
    names = [f"subject {group}" for group in groups]
    assert fst.evaluate(X, y, 50).results[0]["accuracy"] > 0.85
    assert fst.evaluate(X, y, 50, groups=names).results[0]["accuracy"] == pytest.approx(
        0.5, abs=0.12
    )
    selector = fst.FeatureSelector(criterion="chi2").fit(X, y, groups=groups)
    assert selector.cv_results_["accuracy"].max() < 0.7
    sure = [
        fst.train(X, y, calibrate=True, groups=g).predict_proba(X).max(axis=1).mean()
        for g in (groups, None)
    ]
    assert sure[0] < 0.8 < sure[1]


@pytest.mark.parametrize(
    "job",
    [
        lambda X, y, groups: fst.evaluate(X, y, 9, groups=groups, classifier="complement"),
        lambda X, y, groups: fst.train(X, y, 9, groups=groups, classifier="linear"),
        lambda X, y, groups: fst.MultinomialNB(alpha="auto").fit(X, y, groups=groups),
        lambda X, y, groups: fst.LinearNB(cv=GroupKFold(3)).fit(X, y, groups=groups),
    ],
)
def test_a_group_stays_in_one_fold_in_tuning_too(job, monkeypatch):
    seen = []

    def watched(cv, rows, classes):
        for train, test in splits(cv, rows, classes):
            seen.append(np.intersect1d(rows.groups[train], rows.groups[test]).size)
            yield train, test

    monkeypatch.setattr(smoothing, "splits", watched)
    job(*subjects())
    assert set(seen) == {0}


def test_groups_are_dealt_by_class_and_single_rows_as_without_groups():
    X, y, groups = subjects()
    for _, test in splits(5, Rows(X, y, np.ones(300), groups), np.arange(2)):
        assert np.bincount(y[test]).tolist() == [30, 30]
    folds = [
        splits(7, Rows(X, y, np.ones(300), own), np.arange(2)) for own in (None, np.arange(300))
    ]
    assert all(np.array_equal(a[1], b[1]) for a, b in zip(*folds, strict=True))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": np.arange(200) % 3}, r"3 groups.*--cv\) to 3 or less"),
        ({"groups": np.zeros(200)}, "1 group, but"),
        ({"groups": [1, 2]}, "200 rows"),
        ({"groups": [None, *range(199)]}, "each row needs a group"),
        ({"groups": "patient"}, "fst.read"),
        ({"groups": np.arange(200) % 9, "cv": KFold(3)}, "both sides"),
        ({"scoring": "f1"}, "accuracy or macro_f1"),
        ({"classifier": "forest"}, "multinomial, complement"),
        ({"keep": fst.select(X, y, 2)}, "held-out"),
        ({"class_weight": {9: 2}}, "no classes"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        fst.evaluate(X, y, 5, **options)


def test_a_class_in_one_group_gets_a_warning():
    with pytest.warns(UserWarning, match=r"lies in one group.*'3'"):
        result = fst.evaluate(X, y, 9, groups=np.where(y == 3, 99, np.arange(200) % 9))
    assert result.report.per_class[3]["recall"] == 0


@pytest.mark.parametrize(
    "options",
    [
        {"classifier": "complement", "alpha": 0.1},
        {"classifier": "linear"},
        {},
        {"class_weight": "balanced", "alpha": "auto"},
    ],
)
def test_it_equals_training_a_model_in_each_fold(options):
    labels, predicted, votes = y.clip(max=2), np.empty_like(y), Counter()
    for train, test in bayes_twins.dealt(labels, 3):
        model = fst.train(X[train], labels[train], 8, **options)
        predicted[test] = model.predict(X[test])
        votes.update(model.selection_.features.tolist())
    result = fst.evaluate(X, labels, 8, cv=3, **options)
    assert result.report.accuracy == pytest.approx(np.mean(predicted == labels))
    assert result.results[0]["macro_f1"] == pytest.approx(
        f1_score(labels, predicted, average="macro")
    )
    assert dict(zip(result.terms["feature"], result.terms["folds"], strict=True)) == votes
    assert result.terms["folds"] == sorted(votes.values(), reverse=True)


def test_macro_f1_asks_for_the_terms_of_a_rare_class():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [500, 500, 10])
    rows = rng.poisson(np.array([[3, 0.1, 0], [0.1, 3, 0], [1, 1, 9]])[labels])
    rows[:400:4] = rows[500:900:4]  # errors, which make accuracy vary between the folds
    sizes = [
        fst.evaluate(rows, labels, [2, 3], keep=[0, 1], scoring=s).best_k
        for s in ("accuracy", "macro_f1")
    ]
    assert sizes[1] == 3 >= sizes[0]
