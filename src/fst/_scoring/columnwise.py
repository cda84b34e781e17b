"""Runs a compiled score over every feature of some counts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._util.threads import ranges, run, thread_count
from fst._util.types import Floats
from fstcore.counting import Table
from fstcore.scores import Score

_MOST_FRACTIONAL_CLASSES = 20
"""More fractional labels than this, most of them of one row, are taken for measurements."""


def require_two_classes(counts: ClassCounts) -> None:
    """Scores and selection compare classes, so refuse counts that do not hold two or more."""
    filled = counts.classes[counts.rows > 0].tolist()
    if len(filled) < 2:
        found = f"one class, {filled[0]!r}" if filled else "no rows, or none with weight"
        raise ValueError(
            f"scores and selection need at least two classes, but the data has {found}"
        )
    labels = counts.classes
    are_fractions = labels.dtype.kind == "f" and (labels % 1 > 0).any()
    if are_fractions and len(labels) > _MOST_FRACTIONAL_CLASSES and np.median(counts.rows) <= 1:
        raise ValueError(f"the labels are {len(labels):,} different measurements, not classes")


def score_columns(
    counts: ClassCounts, kernel: Callable[[], Score], n_jobs: int | None, cost: int = 4
) -> Floats:
    """The value of a kernel, made anew for each thread, at each feature. `cost` is steps a cell."""
    require_two_classes(counts)
    cells = counts.packed
    held = counts.held
    if held is not None:
        cells = cells.and_empty()  # This last feature stands for every empty one.
    table = Table(*cells)
    values = np.empty(cells.n_features)
    threads = thread_count(n_jobs, cost * (len(cells.tokens) + cells.n_features))

    def fill(span: tuple[int, int]) -> None:
        first, last = span
        kernel().fill(table, first, values[first:last])

    run(fill, ranges(cells.indptr, threads), threads)
    if held is None:
        return values
    whole = np.full(counts.n_features, values[-1]) if values[-1] else np.zeros(counts.n_features)
    whole[held] = values[:-1]
    return whole


def as_counts(data: Any, caller: str, n_jobs: int | None) -> ClassCounts:
    """Counts as they are, or those of a Dataset."""
    if isinstance(data, Dataset):
        return ClassCounts.from_data(data, n_jobs=n_jobs)
    if not isinstance(data, ClassCounts):
        raise ValueError(
            f"{caller} takes ClassCounts or a Dataset; "
            "for X and y, pass ClassCounts.from_data(X, y)"
        )
    return data
