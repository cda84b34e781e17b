"""The counts that a classifier's formula reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fst._data.cells import less
from fst._data.counts import ClassCounts
from fst._util.types import Array, Codes, Floats, Ints


@dataclass
class Layout:
    """Which cells of a classes x features table there are, as in `Cells`."""

    indptr: Ints
    classes: Codes

    def for_cells(self, values: Array | float) -> Array | float:
        """A value of each feature, repeated for each of its cells. One for all stays as it is."""
        return np.repeat(values, np.diff(self.indptr)) if np.ndim(values) else values

    def dense(self, values: Array, n_classes: int) -> Array:
        """A value of each cell, as classes x features."""
        dense = np.zeros((n_classes, len(self.indptr) - 1), values.dtype)
        dense[self.classes, self.for_cells(np.arange(dense.shape[1]))] = values  # type: ignore[index]
        return dense


@dataclass
class Table(Layout):
    """The tokens or presence of each cell.

    A fold's table may have the cells of only some features. `lengths` and `n_features` are still
    those of all.
    """

    counts: Floats
    presence: Floats | None
    """Of each cell. A fold has it only where the formula reads it."""
    rows: Floats
    lengths: Floats
    n_features: int

    @classmethod
    def of(cls, counts: ClassCounts, binary: bool) -> "Table":
        """The presence of `counts` if `binary`, else its tokens."""
        cells = counts.cells
        values = cells.presence if binary else cells.tokens
        lengths = cells.by_class(values, len(counts.classes))
        parts = cells.indptr, cells.classes, values, cells.presence
        return cls(*parts, counts.rows, lengths, counts.n_features)

    @cached_property
    def totals(self) -> Floats:
        """The sum of each feature's counts."""
        return self.by_feature(self.counts)

    @cached_property
    def always_on(self) -> Array:
        """Whether each feature is present in every row."""
        assert self.presence is not None
        rows = self.rows[self.classes]
        in_all = (rows > 0) & (less(rows, self.presence) == 0)
        return self.by_feature(in_all) == np.count_nonzero(self.rows)

    def by_feature(self, values: Array) -> Floats:
        """The sum of a value of each cell, for each feature."""
        sums = np.zeros(len(self.indptr) - 1)
        held = np.flatnonzero(np.diff(self.indptr))
        sums[held] = np.add.reduceat(values, self.indptr[held], dtype=np.float64)
        return sums

    def by_class(self, values: Array) -> Array:
        """The sum of a value of each cell, real or complex, for each class."""
        sums = np.zeros(len(self.rows), values.dtype)
        np.add.at(sums, self.classes, values)
        return sums
