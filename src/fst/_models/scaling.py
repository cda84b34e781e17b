"""`Scaling`: how a model turns a row's counts into the values that its weights multiply."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from fst._data.cells import DUST
from fst._data.counts import ClassCounts
from fst._fitting.training_data import TrainingData
from fst._util import sparse
from fst._util.checks import MAX_COUNT, check_entries
from fst._util.sparse import csr, tidy
from fst._util.types import Floats, Matrix, Sparse
from fstcore.cells import damp

Damping: TypeAlias = Literal["log", "presence", "none"]
DAMPINGS = get_args(Damping)
PADDING = 2
"""Added to a row's length, so that a row with few terms is not blown up."""

_LOW = 0.1  # the quantile that `unit_of` takes


@dataclass(frozen=True)
class Scaling:
    """Its fields are a part of the saved format."""

    damping: str = "none"
    unit: float = 1.0
    """What counts as one occurrence. Values are divided by it before they are damped."""
    by_length: bool = False
    """Whether a damped row is divided by the square root of its padded sum."""
    threshold: float | None = None
    """If set, presence means a value above this, and values may be negative."""

    @property
    def binary(self) -> bool:
        """Whether the kernels are to take presence, which spares a copy of the rows."""
        return self.damping == "presence" and not self.by_length

    def for_kernels(self, X: Matrix) -> Matrix:
        """All of the scaling of ``as_matrix(X)`` that `binary` kernels do not do themselves."""
        if self.by_length or self.damping == "log" or self.unit != 1:
            check_entries(X)
            return self.values(X)
        if self.threshold is None:
            return X
        values = X.data if sparse.issparse(X) else X
        return X if not self.threshold and values.min(initial=0) >= 0 else _above(X, self.threshold)

    def values(self, X: Matrix) -> Sparse:
        """What the weights multiply, for checked rows."""
        return per_length(self.damped(X)) if self.by_length else self.damped(X)

    def damped(self, X: Matrix) -> Sparse:
        """Checked rows as float64 CSR, without duplicates or stored zeros."""
        X = tidy(X if self.threshold is None else _above(X, self.threshold))
        return csr(self.damp(X.data), X.indices, X.indptr, X.shape[1])

    def damp(self, counts: Floats) -> Floats:
        """Of counts above 0."""
        if self.damping == "presence":
            return np.ones(len(counts))
        if self.damping == "none":
            return counts if self.unit == 1 else counts / self.unit
        damp(counts, self.unit, damped := np.empty(len(counts)))
        return damped

    def applied(self, training: TrainingData) -> TrainingData:
        """The training data with its rows damped.

        Counts do not say how a cell's tokens are spread over its rows, so each gets the mean.
        """
        if self.damping == "none" and self.unit == 1:
            return training
        training = replace(training, is_damped=self.damping != "none")
        counts, rows = training.counts, training.rows
        if rows is not None:
            rows = replace(rows, X=self.damped(rows.X))
            return replace(training, counts=training.counted(rows), rows=rows)
        cells, sample = counts.packed, counts.sample
        cells = cells._replace(tokens=cells.presence * self.damp(_means(counts)))
        sample = sample and replace(sample, X=self.damped(sample.X))
        parts = counts.classes, counts.rows, cells, counts.vocabulary, counts.held, sample
        return replace(training, counts=ClassCounts(*parts))


def per_length(X: Sparse) -> Sparse:
    """Damped rows, each divided by the square root of its padded sum."""
    factors = np.repeat((PADDING + X.sum(axis=1)) ** -0.5, np.diff(X.indptr))
    return csr(np.multiply(X.data, factors, out=factors), X.indices, X.indptr, X.shape[1])


def unit_of(counts: ClassCounts) -> float:
    """A value that is low among those that are not 0. For words and k-mers it is 1."""
    means = _means(counts)
    if counts.vocabulary.terms or not means.any():
        return 1.0
    return float(np.quantile(means[means > 0], _LOW, method="lower").clip(1 / MAX_COUNT))


def as_whole(counts: ClassCounts) -> Scaling:
    """For plain Naive Bayes: counts stay as they are, and fractions are raised to their size."""
    unit = unit_of(counts)
    return Scaling(unit=unit if unit < 1 - DUST else 1.0)


def _means(counts: ClassCounts) -> Floats:
    """Each cell's mean value, over the rows that hold its feature."""
    cells = counts.packed
    return cells.tokens / np.where(cells.presence, cells.presence, 1)


def _above(X: Matrix, threshold: float) -> Matrix:
    """1 where ``as_matrix(X)``, whose values must be finite, is above the threshold, else 0."""
    check_entries(X, signed=True)
    if not sparse.issparse(X):
        return (threshold < X).astype(np.int32)
    X = X.copy()
    if X.dtype.kind == "i":
        X.data = X.data.astype(np.float64)  # repeated entries are summed, and must not overflow
    X.sum_duplicates()
    X.data = (X.data > threshold).astype(np.int32)
    return X
