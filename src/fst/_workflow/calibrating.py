"""Held-out predictions of the training rows, on which a temperature is fitted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.sample import Judges
from fst._data.training import Rows, Training
from fst._models.bayes import Bayes
from fst._models.calibration import HeldOut, Temperature, fit_temperature
from fst._models.fitting import Recipe, rule_for
from fst._models.folds import splits
from fst._scoring.columnwise import require_two_classes
from fst._search.plan import Plan
from fst._search.selection import Interrupted
from fst._util.columns import take_columns
from fst._util.types import Ints, Sparse
from fst._workflow.validation import Validation
from fstcore import linear

FOLDS = 5
_MOST_ROWS = 10_000  # of a fold; two numbers are fitted

_Fold = tuple[Bayes, Sparse, Ints]
"""A classifier, held-out rows with its features, and which of the judges they are."""


def temperature(
    final: Bayes, training: Training, class_weight: Any, plan: Plan, features: Ints | None
) -> Temperature:
    """For `final`, which has the `features` of `training` that `plan` chose, or all of them."""
    final.model.require_finite("calibration")
    require_two_classes(training.counts)
    judges = training.by_rows().judges()
    if training.rows is None:
        folds = _of_sample(final, training.weighted(class_weight).judges(), features)
    else:
        folds = _of_rows(final, training, judges, class_weight, plan, features)

    def predictions() -> Iterator[HeldOut]:
        for bayes, X, test in folds:
            model = bayes.model
            known = training.counts.classes.searchsorted(model.classes)
            truth, says = judges.codes[test], judges.says[test]
            for rows, best, logs in model.in_blocks(X, linear.LOG_PROBA, training.n_jobs):
                yield HeldOut(logs, model.lengths(X[rows]), known[best] == truth[rows], says[rows])

    try:
        return fit_temperature(predictions())
    except Interrupted:
        raise KeyboardInterrupt from None  # a fold's subset is no answer for the whole


def _of_rows(
    final: Bayes,
    training: Training,
    judges: Judges,
    class_weight: Any,
    plan: Plan,
    features: Ints | None,
) -> Iterator[_Fold]:
    """Features are selected anew in each fold, as those of `final` have seen every row."""
    assert training.rows is not None
    groups = training.rows.groups
    cv = FOLDS if groups is None else min(FOLDS, max(len(np.unique(groups)), 2))
    for part, test in Validation(training, cv, Recipe(), class_weight).parts():
        test, counts = test[:: -(-len(test) // _MOST_ROWS)], part.counts
        X = judges.X[test]
        if features is not None:
            own = plan.run(part, len(features)).features
            counts, X = counts._take(own), take_columns(X, own)
        yield replace(final, rule=rule_for(final.rule, part), counts=counts), X, test


def _of_sample(final: Bayes, judges: Judges, features: Ints | None) -> Iterator[_Fold]:
    X, counts = judges.X if features is None else take_columns(judges.X, features), final.counts
    for _, test in splits(FOLDS, Rows(X, judges.codes, judges.weights), counts.classes):
        test = test[np.bincount(judges.codes)[judges.codes[test]] > 1]  # so that every class stays
        own = X[test], counts.classes, judges.codes[test], judges.weights[test]
        rest = counts - ClassCounts._of(*own, counts._vocabulary, None)
        yield replace(final, counts=rest), own[0], test
