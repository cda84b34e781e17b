"""Making sparse matrices, and renumbering their columns at a cost that follows the entries.

Any other name, such as `sparse.csr_array`, is that of `scipy.sparse`. SciPy is imported on first
use, as it takes longer than all else that labels a text.
"""

import sys
from importlib import import_module
from typing import Any

import numpy as np

from fst._util.threads import ranges, run, shared_pool, thread_count
from fst._util.types import Array, Ints, Matrix, Sparse
from fstcore import copying


def _scipy() -> Any:
    return import_module("scipy.sparse")


def issparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and _scipy().issparse(X)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return globals().setdefault(name, getattr(_scipy(), name))


WIDE = 2**18
"""From this many columns on, it pays to see which of them are empty."""


def csr(values: Array, indices: Array, indptr: Array, width: int) -> Sparse:
    """A CSR array on these arrays, with 32-bit indices where they suffice."""
    kind = np.int32 if len(values) < 2**31 else np.int64
    parts = values, indices.astype(kind, copy=False), indptr.astype(kind, copy=False)
    return _scipy().csr_array(parts, (len(indptr) - 1, width))


def tidy(X: Matrix) -> Sparse:
    """A checked matrix as float64 CSR without duplicates or stored zeros. It may share arrays."""
    X = X if isinstance(X, _scipy().csr_array) else _scipy().csr_array(X)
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
    dropped = np.flatnonzero(indices < 0)
    if len(dropped):
        kept = indices >= 0
        values = values[kept]
        indices = indices[kept]
        indptr = indptr - dropped.searchsorted(indptr)
    X = csr(values, indices, indptr, width)
    return X if X.has_sorted_indices else X.sorted_indices()


def in_use(indices: Array, width: int) -> tuple[Ints, Array]:
    """The distinct values among `indices`, ascending, and the position of each index among them."""
    if 64 * len(indices) < width:
        used, places = np.unique(indices, return_inverse=True)
        return used.astype(np.int64), places.astype(np.int32)
    is_used = np.zeros(width, bool)
    is_used[indices] = True
    used = np.flatnonzero(is_used)
    places = np.empty(width, np.int32)
    places[used] = np.arange(len(used))
    return used, places.take(indices)


def without_empty_columns(X: Matrix) -> tuple[Ints | None, Matrix]:
    """The columns in use of a checked, wide, sparse matrix, and those alone. Else None, and X."""
    if X.shape[1] < WIDE or not issparse(X):
        return None, X
    if X.format == "csc":
        used = np.flatnonzero(X.indptr[1:] > X.indptr[:-1])
        parts = X.data, X.indices, np.append(X.indptr[used], X.indptr[-1])
        return used, _scipy().csc_array(parts, (X.shape[0], len(used)))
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
    if X.shape[1] < WIDE or not issparse(X) or X.format == "csc":
        return X[:, features]
    used, X = without_empty_columns(X)
    at = places_in(features, used)  # type: ignore[arg-type]
    places = np.full(X.shape[1], -1, np.int32)
    places[at[at >= 0]] = np.flatnonzero(at >= 0)
    return renumbered(X, places.take(X.indices), len(features))


def by_columns(X: Matrix, n_jobs: int | None) -> Sparse:
    """Our own float64 CSC copy of a checked matrix, without duplicates or stored zeros."""
    if not (issparse(X) and X.format == "csr" and X.has_canonical_format):
        X = tidy(X)
    threads = min(thread_count(n_jobs, 10 * X.nnz), X.nnz // X.shape[1] + 1)
    spans = ranges(X.indptr, threads)
    places = np.zeros((len(spans) + 1, X.shape[1]), np.int64)

    def tally(i: int) -> None:
        first, last = spans[i]
        entries = slice(X.indptr[first], X.indptr[last])
        copying.tally(X.indices[entries], X.data[entries], places[i + 1])

    def scatter(i: int) -> None:
        copying.scatter(X.indptr, X.indices, X.data, *spans[i], places[i], rows, values)

    with shared_pool():
        run(tally, range(len(spans)), threads)
        places.cumsum(axis=0, out=places)
        indptr = np.append(0, places[-1].cumsum())
        places += indptr[:-1]
        rows = np.empty(indptr[-1], np.int32)
        values = np.empty(indptr[-1])
        run(scatter, range(len(spans)), threads)
    return csr(values, rows, indptr, X.shape[0]).T


def side_by_side(parts: list[Sparse], columns: Array, width: int, n_jobs: int | None) -> Sparse:
    """CSR matrices of one type as one. `columns` has a new one for each of theirs, end to end."""
    indptr = np.array([part.indptr for part in parts], np.int64).sum(axis=0)
    indices = np.empty(indptr[-1], np.int32)
    values = np.empty(indptr[-1], parts[0].dtype)
    part_ends = np.cumsum([part.shape[1] for part in parts[:-1]])
    columns_by_part = np.split(columns.astype(np.int32), part_ends)

    def write(span: tuple[int, int]) -> None:
        first, last = span
        places = indptr[first:last].copy()
        for X, new_columns in zip(parts, columns_by_part, strict=True):
            row_ends = X.indptr[first : last + 1]
            copying.place(row_ends, X.indices, X.data, new_columns, places, indices, values)

    threads = thread_count(n_jobs, 4 * len(values))
    run(write, ranges(indptr, threads), threads)
    X = csr(values, indices, indptr, width)
    X.sort_indices()
    return X
