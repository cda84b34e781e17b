"""How a model scales a row's counts on their way in, and its scores on their way out."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from fst._util import sparse
from fst._util.checks import check_entries
from fst._util.sparse import csr, tidy
from fst._util.types import Floats, Matrix, Sparse
from fstcore.cells import damp

Damping: TypeAlias = Literal["log", "presence", "none"]
DAMPINGS = get_args(Damping)
PADDING = 2
"""Added to a row's length, so that a row with few terms is not blown up."""
LEAST_TRUST = 1e-3


@dataclass(frozen=True)
class Scaling:
    """What turns a row's counts into the values that the weights multiply.

    Its fields are a part of the saved format.
    """

    damping: Damping = "none"
    unit: float = 1.0
    """What counts as one occurrence. Values are divided by it before they are damped."""
    by_length: bool = False
    """Whether a damped row is divided by the square root of its padded sum."""
    threshold: float | None = None
    """If set, presence means a value above this, and values may be negative."""
    target_sum: float | None = None
    """If set, a row is first scaled to this sum, so that its units and its depth do not count."""
    by_rarest: bool = False
    """Whether a row is first divided by its least count, so that a repeated text counts once."""

    @property
    def keeps_counts(self) -> bool:
        """Whether `damped` changes no value."""
        return self.damping == "none" and self.unit == 1 and not self._normalizes

    @property
    def binary(self) -> bool:
        """Whether the kernels are to take presence, which spares a copy of the rows."""
        return self.damping == "presence" and not self.by_length

    def for_kernels(self, X: Matrix) -> Matrix:
        """All of the scaling of ``as_matrix(X)`` that `binary` kernels do not do themselves."""
        if self.by_length or not (self.binary or self.keeps_counts):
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
        return csr(self.damp(self.normalized(X)), X.indices, X.indptr, X.shape[1])

    def normalized(self, X: Sparse) -> Floats:
        """The entries of `tidy` rows, once each row is scaled as a whole."""
        if self.target_sum is not None:
            return X.data / np.repeat(X.sum(axis=1), np.diff(X.indptr)) * self.target_sum
        if self.by_rarest:
            least = least_of_rows(X)
            if (least != 1).any():
                return X.data / np.repeat(least, np.diff(X.indptr))
        return X.data

    @property
    def _normalizes(self) -> bool:
        return self.target_sum is not None or self.by_rarest

    def damp(self, counts: Floats) -> Floats:
        """The damped values of counts above 0."""
        if self.damping == "presence":
            return np.ones(len(counts))
        if self.damping == "none":
            return counts if self.unit == 1 else counts / self.unit
        damped = np.empty(len(counts))
        damp(counts, self.unit, damped)
        return damped


class Variety(NamedTuple):
    """How many different known terms each row has, and how many with their repeats."""

    types: Floats
    tokens: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """What makes probabilities mean what they say. It changes no label.

    A row's scores are multiplied by ``trust * scale / (2 + length) ** power``: temperature scaling.
    The power is for Naive Bayes, which is the more overconfident the longer the row. After the
    softmax, the probabilities are `adjusted`. The defaults change nothing.
    """

    scale: float = 1.0
    power: float = 0.0
    usual: float = 1.0
    growth: float = 0.0
    fewest: float = 1.0
    """These three give the `trust`. It is 1, except in models that release 1.2 trained."""
    ceiling: float = 1.0
    """The highest probability that the held-out rows can show."""
    offsets: Floats | None = None
    """What each class's log probability gains, to undo class weights.

    With several labels a row, they are on the scale of the scores, and `Model.calibrated` moves
    them into the intercepts.
    """

    @property
    def adjusts(self) -> bool:
        return self.ceiling < 1 or self.offsets is not None

    def adjusted(self, probabilities: Floats) -> Floats:
        """Rows x classes with the offsets, and drawn in below the ceiling. It works in place."""
        if self.offsets is not None:
            probabilities *= np.exp(self.offsets)
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        floor = self.floor(probabilities.shape[1])
        probabilities *= self.ceiling - floor
        probabilities += floor
        return probabilities

    def floor(self, n_classes: int) -> float:
        """The probability of each other class, where one is at the ceiling."""
        return (1 - self.ceiling) / max(n_classes - 1, 1)

    def values(self) -> dict[str, float]:
        """The numbers that files hold, in their order."""
        names = "scale", "power", "usual", "growth", "fewest", "ceiling"
        return {name: getattr(self, name) for name in names}

    def factors(self, lengths: Floats) -> Floats:
        return self.scale / (PADDING + lengths) ** self.power

    def trust(self, variety: Variety) -> Floats:
        expected = (variety.tokens.clip(min=1) ** self.growth).clip(max=self.usual)
        return ((variety.types.clip(min=self.fewest) / expected) ** 2).clip(LEAST_TRUST, 1)


def least_of_rows(X: Sparse) -> Floats:
    """The least entry of each `tidy` row, or 1 if it has none."""
    least = np.ones(X.shape[0])
    is_filled = np.diff(X.indptr) > 0
    least[is_filled] = np.minimum.reduceat(X.data, X.indptr[:-1][is_filled])
    return least


def per_length(X: Sparse) -> Sparse:
    """Damped rows, each divided by the square root of its padded sum."""
    factors = np.repeat((PADDING + X.sum(axis=1)) ** -0.5, np.diff(X.indptr))
    return csr(np.multiply(X.data, factors, out=factors), X.indices, X.indptr, X.shape[1])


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
