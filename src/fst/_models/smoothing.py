"""The smoothing of Naive Bayes: tuned on held-out rows, or else estimated from the counts."""

from numbers import Integral
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.training import Rows, Training
from fst._models.folds import splits
from fst._models.golden import minimise
from fst._models.rules import Linear, Rule
from fst._models.screened import cross_validation
from fst._models.table import Table
from fst._models.tuner import tune
from fst._util import sparse

_MOST_SCORES, _LEAST_ROWS = 2**27, 10_000  # rows x classes past which a sample of rows is held out


def best_smoothing(
    rule: Rule, training: Training, cv: Any = 10, scoring: str = "neg_log_loss"
) -> float | None:
    """None if the data cannot tell the values apart."""
    counts, own = training.counts, training.rows
    if not training.can_judge:
        return estimated(rule, counts)
    groups = own.groups if own else None
    may_sample = isinstance(cv, Integral) and groups is None
    most = max(_MOST_SCORES // len(counts.classes), _LEAST_ROWS) if may_sample else None
    judges = training.judges(most)
    copies = own.copies if own and judges.X is own.X else None  # a sample holds each row once
    judges = judges._replace(X=sparse.csr_array(judges.X))
    folds = splits(cv, Rows(*judges[:3], groups, copies), counts.classes)
    return tune(cross_validation(rule, counts, judges, folds, training.n_jobs), scoring)


def estimated(rule: Rule, counts: ClassCounts) -> float | None:
    """That under which the counts best predict each row's part of a cell, once that is left out.

    They predict the feature from the class, or for the linear rule the class from the feature.
    """
    table, rows = Table.of(counts, rule.binary), counts.cells.presence
    own = table.counts / rows.clip(min=1)
    wholes, size = table.lengths[table.classes], table.n_features
    if isinstance(rule, Linear):
        wholes, size = np.asarray(table.for_cells(table.totals)), len(table.rows)

    def loss(smoothing: float) -> tuple[float]:
        shares = (table.counts - own + smoothing) / (wholes - own + smoothing * size)
        return (-float((rows * np.log(shares)).sum()),)

    return minimise(loss)
