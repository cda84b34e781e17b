"""The smoothing of Naive Bayes: tuned on held-out rows, or else estimated from the counts."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._fitting.golden_section import minimise
from fst._fitting.screened import smoothing_folds
from fst._fitting.smoothing_folds import tune
from fst._fitting.splits import splits
from fst._fitting.training_data import TrainingData
from fst._models.naive_bayes import CountTable, Linear, Rule
from fst._util import sparse

_MOST_SCORES = 2**27
"""Past so many rows x classes, only a sample of the rows is held out."""
_LEAST_SAMPLE = 10_000


def best_smoothing(
    rule: Rule, training: TrainingData, cv: Any = 10, scoring: str = "neg_log_loss"
) -> float | None:
    """The smoothing that does best, or None if the data cannot tell the values apart."""
    counts = training.counts
    if not training.has_rows:
        return estimated(rule, counts)
    has_groups = training.rows is not None and training.rows.groups is not None
    most_rows = None
    if isinstance(cv, Integral) and not has_groups:
        most_rows = max(_MOST_SCORES // len(counts.classes), _LEAST_SAMPLE)
    rows = training.sampled(most_rows)
    rows = replace(rows, X=sparse.csr_array(rows.X))
    folds = splits(cv, rows, counts.classes)
    return tune(smoothing_folds(rule, counts, rows, folds, training.n_jobs), scoring)


def estimated(rule: Rule, counts: ClassCounts) -> float | None:
    """The smoothing with the best leave-one-out likelihood, from the counts alone.

    Each row's part of a cell is left out in turn. The other counts then predict the feature from
    the class, or for the linear rule the class from the feature.
    """
    table = CountTable.of(counts, rule.binary)
    presence = counts.cells.presence
    left_out = table.counts / presence.clip(min=1)
    if isinstance(rule, Linear):
        totals = np.asarray(table.for_cells(table.totals))
        n_outcomes = len(table.rows)
    else:
        totals = table.lengths[table.classes]
        n_outcomes = table.n_features

    def loss(smoothing: float) -> tuple[float]:
        shares = (table.counts - left_out + smoothing) / (
            totals - left_out + smoothing * n_outcomes
        )
        return (-float((presence * np.log(shares)).sum()),)

    return minimise(loss)
