"""`Scaling`: how a model turns a row's counts into the values that its weights multiply."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fst._util.arrays import check_entries
from fst._util.types import Matrix, Sparse


@dataclass(frozen=True)
class Scaling:
    """Its fields are a part of the saved format."""

    damping: str = "none"
    threshold: float | None = None
    """If set, presence means a value above this, and values may be negative."""

    @property
    def binary(self) -> bool:
        return self.damping == "presence"

    def for_kernels(self, X: Matrix) -> Matrix:
        """All of the scaling of ``as_matrix(X)`` but what the kernels do if they are `binary`."""
        if self.threshold is None:
            return X
        values = X.data if sparse.issparse(X) else X
        return X if not self.threshold and values.min(initial=0) >= 0 else _above(X, self.threshold)

    def values(self, X: Matrix) -> Sparse:
        """Those of checked rows, as CSR without duplicates or stored zeros."""
        X = sparse.csr_array(self.for_kernels(X)).astype(np.float64)
        X.sum_duplicates()
        X.eliminate_zeros()
        return X.sign() if self.binary else X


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
