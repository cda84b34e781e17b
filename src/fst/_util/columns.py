"""Making sparse matrices, and renumbering their columns at a cost that follows the entries."""

import numpy as np
from scipy import sparse

from fst._util.types import Array, Ints, Matrix, Sparse

WIDE = 2**18
"""From this many columns on, it pays to see which of them are empty."""


def csr(values: Array, indices: Array, indptr: Array, width: int) -> Sparse:
    """A CSR array on these arrays, with 32-bit indices where they suffice."""
    kind = np.int32 if len(values) < 2**31 else np.int64
    parts = values, indices.astype(kind, copy=False), indptr.astype(kind, copy=False)
    return sparse.csr_array(parts, (len(indptr) - 1, width))


def tidy(X: Matrix) -> Sparse:
    """A checked matrix as float64 CSR without duplicates or stored zeros. It may share arrays."""
    X = X if isinstance(X, sparse.csr_array) else sparse.csr_array(X)
    is_tidy = X.has_canonical_format and X.data.all()
    X = csr(X.data.astype(np.float64, copy=False), X.indices, X.indptr, X.shape[1])
    if not is_tidy:
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    X.has_canonical_format = True
    return X


def renumbered(X: Sparse, indices: Array, width: int) -> Sparse:
    """CSR X with a new column for each entry. An entry whose new column is -1 is dropped."""
    values, indptr = X.data, X.indptr
    if len(dropped := np.flatnonzero(indices < 0)):
        kept = indices >= 0
        values, indices, indptr = values[kept], indices[kept], indptr - dropped.searchsorted(indptr)
    X = csr(values, indices, indptr, width)
    return X if X.has_sorted_indices else X.sorted_indices()


def in_use(indices: Array, width: int) -> tuple[Ints, Array]:
    """The distinct values among `indices`, ascending, and the position of each index among them."""
    if 64 * len(indices) < width:
        used, places = np.unique(indices, return_inverse=True)
        return used.astype(np.int64), places.astype(np.int32)
    mask, places = np.zeros(width, bool), np.empty(width, np.int32)
    mask[indices] = True
    used = np.flatnonzero(mask)
    places[used] = np.arange(len(used))
    return used, places.take(indices)


def packed(X: Matrix) -> tuple[Ints | None, Matrix]:
    """The columns in use of a checked, wide, sparse matrix, and those alone. Else None, and X."""
    if X.shape[1] < WIDE or not sparse.issparse(X):
        return None, X
    if X.format == "csc":
        used = np.flatnonzero(X.indptr[1:] > X.indptr[:-1])
        parts = X.data, X.indices, np.append(X.indptr[used], X.indptr[-1])
        return used, sparse.csc_array(parts, (X.shape[0], len(used)))
    used, indices = in_use(X.indices, X.shape[1])
    return used, csr(X.data, indices, X.indptr, len(used))


def places_in(values: Array, ascending: Array) -> Ints:
    """The position of each of `values` in an ascending array, or -1."""
    if not len(ascending):
        return np.full(len(values), -1)
    at = ascending.searchsorted(values).clip(max=len(ascending) - 1)
    return np.where(ascending[at] == values, at, -1)


def take_columns(X: Matrix, features: Array) -> Matrix:
    """``X[:, features]`` of a checked matrix, for distinct features."""
    if X.shape[1] < WIDE or not sparse.issparse(X) or X.format == "csc":
        return X[:, features]
    used, X = packed(X)
    at = places_in(features, used)  # type: ignore[arg-type]
    places = np.full(X.shape[1], -1, np.int32)
    places[at[at >= 0]] = np.flatnonzero(at >= 0)
    return renumbered(X, places.take(X.indices), len(features))
