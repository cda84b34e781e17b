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


class Variety(NamedTuple):
    """How many different known terms each row has, and how many with their repeats."""

    types: Floats
    tokens: Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """Temperature scaling, which makes probabilities mean what they say and changes no label.

    A row's scores are multiplied by ``trust * scale / (2 + length) ** power``. The power is for
    Naive Bayes, which is the more overconfident the longer the row. The trust is 1, unless the row
    has no known term or repeats a few: held-out rows have too few of that kind for a fit to
    notice. The defaults change no score.
    """

    scale: float = 1.0
    power: float = 0.0
    usual: float = 1.0
    """So many different terms are always enough for full trust."""
    growth: float = 0.0
    """A row with n tokens is expected to have at least ``n ** growth`` different terms."""
    fewest: float = 1.0
    """The different terms that a row without any is credited with."""
    offsets: Floats | None = None
    """With several labels a row, what `Model.calibrated` moves into each one's intercept."""

    def values(self) -> dict[str, float]:
        """The five numbers that files hold, in their order."""
        return {
            name: getattr(self, name) for name in ("scale", "power", "usual", "growth", "fewest")
        }

    def factors(self, lengths: Floats) -> Floats:
        return self.scale / (PADDING + lengths) ** self.power

    def trust(self, variety: Variety) -> Floats:
        expected = (variety.tokens.clip(min=1) ** self.growth).clip(max=self.usual)
        return ((variety.types.clip(min=self.fewest) / expected) ** 2).clip(LEAST_TRUST, 1)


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
