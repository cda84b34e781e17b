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

_MOST_SCORES, _LEAST_ROWS = 2**27, 10_000  # rows x classes past which a sample of rows is held out


def best_smoothing(
    rule: Rule, training: TrainingData, cv: Any = 10, scoring: str = "neg_log_loss"
) -> float | None:
    """None if the data cannot tell the values apart."""
    counts, own = training.counts, training.rows
    if not training.has_rows:
        return estimated(rule, counts)
    may_sample = isinstance(cv, Integral) and (own is None or own.groups is None)
    most = max(_MOST_SCORES // len(counts.classes), _LEAST_ROWS) if may_sample else None
    rows = training.sampled(most)
    rows = replace(rows, X=sparse.csr_array(rows.X))
    folds = splits(cv, rows, counts.classes)
    return tune(smoothing_folds(rule, counts, rows, folds, training.n_jobs), scoring)


def estimated(rule: Rule, counts: ClassCounts) -> float | None:
    """That under which the counts best predict each row's part of a cell, once that is left out.

    They predict the feature from the class, or for the linear rule the class from the feature.
    """
    table, rows = CountTable.of(counts, rule.binary), counts.cells.presence
    own = table.counts / rows.clip(min=1)
    wholes, size = table.lengths[table.classes], table.n_features
    if isinstance(rule, Linear):
        wholes, size = np.asarray(table.for_cells(table.totals)), len(table.rows)

    def loss(smoothing: float) -> tuple[float]:
        shares = (table.counts - own + smoothing) / (wholes - own + smoothing * size)
        return (-float((rows * np.log(shares)).sum()),)

    return minimise(loss)
