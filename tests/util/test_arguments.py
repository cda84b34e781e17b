"""An argument of the wrong kind is refused with a ValueError, and none is silently passed over."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

import fst
from support import corpus

X, y = corpus()
COUNTS = fst.ClassCounts.from_data(X, y)
NAMES = [f"t{i}" for i in range(X.shape[1])]
FOUND = fst.select(COUNTS, k=30)
WEIGHTS = np.full(len(y), 2)


def select(**options):
    return fst.select(X, y, 2, **options)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: select(progress=True), "progress must be a function"),
        (lambda: select(search=["forward"]), "unknown search"),
        (lambda: select(feature_names=5), "list of names"),
        (lambda: select(sample_weight={0: 1}), "must hold numbers"),
        (lambda: select(criterion=fst.MultinomialNB), "classifier object"),
        (lambda: select(criterion=KNeighborsClassifier(), sample_weight=WEIGHTS), "does not take"),
        (lambda: select(criterion=len, sample_weight=WEIGHTS), "no use"),
        (lambda: select(barred=["none"], feature_names=NAMES), "no feature named"),
        (lambda: fst.select(X, np.linspace(0, 1, len(y)), 2), "measurements"),
        (lambda: fst.MultinomialModel(COUNTS, priors={0: 1}), "lacks the classes"),
        (lambda: fst.score(COUNTS, ["chi2"]), "unknown score"),
        (lambda: fst.score(COUNTS, len), "unknown score"),
        (lambda: fst.read("a.csv", encoding=None), "encoding"),
        (lambda: fst.read("a.csv", ignore=3), "name of a column"),
        (lambda: fst.save(COUNTS, None), "path"),
        (lambda: fst.FeatureSelector(start=FOUND, search="backward").fit(X, y), "held-out"),
        (
            lambda: clone(fst.FeatureSelector(2, criterion=fst.criteria.Likelihood(X, y))).fit(
                X, y
            ),
            "held-out",
        ),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_stop_list_may_hold_words_that_the_data_lacks():
    best = select(feature_names=NAMES)
    others = select(feature_names=NAMES, barred={*best.names, "absent"})
    assert others.features.tolist() == select(barred=best.features).features.tolist()


def test_a_model_s_names_cannot_be_changed_through_its_attribute():
    model = fst.MultinomialNB().fit(fst.ClassCounts.from_data(X, y, feature_names=NAMES))
    with pytest.raises(ValueError, match="read-only"):
        model.feature_names_in_[0] = "other"


def test_the_two_bhattacharyya_criteria_have_different_names():
    summed = fst.search(fst.criteria.ScoreSum(COUNTS, "bhattacharyya"), 2)
    assert (summed.criterion, FOUND.criterion) == ("individual-bhattacharyya", "bhattacharyya")
