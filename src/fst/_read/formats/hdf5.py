"""HDF5 files, opened by h5py, and the matrices in them, streamed by rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from fst._read.source import Source, spilling
from fst._util import require, sparse
from fst._util.checks import MAX_FEATURES, MAX_ROWS, as_rows, check_limit
from fst._util.types import Array, Ints, Sparse

ENTRIES = 2**19
"""Values and rows in a batch."""
_ENTRY = np.dtype([("row", np.int32), ("column", np.int32), ("value", np.float64)])


def hdf5(source: Source) -> Any:
    """The open file, which closes with the source."""
    require("bio", "h5py")
    import h5py

    path = source.file
    with intact(source):
        return source.stack.enter_context(h5py.File(path, "r"))


@contextmanager
def intact(source: Source) -> Iterator[None]:
    """Word the many ways in which reading an HDF5 file fails."""
    try:
        with spilling(source.name):
            yield
    except (OSError, LookupError, RuntimeError, TypeError, AttributeError, OverflowError) as error:
        cause = str(error).strip("'\"").partition("\n")[0]
        if re.search(r"unable to lock|already open", cause):
            raise source.error("the file is open for writing elsewhere; close it there") from None
        if re.search(r"filter.* not registered|plugin|can't open directory", cause):
            raise source.error(
                "the file is compressed by an HDF5 filter that is not installed; save it with "
                "gzip, or set HDF5_PLUGIN_PATH, as to the plugins of the package hdf5plugin"
            ) from None
        raise source.error(f"the HDF5 file is damaged or cut short ({cause})") from None


def objects(dataset: Any, rows: slice = slice(None)) -> Array:
    """Part of a one-dimensional dataset as Python's values, with strings decoded."""
    is_text = dataset.dtype.kind in "SO"
    return np.asarray((dataset.asstr("utf-8") if is_text else dataset)[rows]).astype(object)


def dense_rows(dataset: Any) -> Iterator[Sparse]:
    n_rows, width = _checked(dataset.shape)
    step = 4 * ENTRIES // max(width, 1) + 1
    if dataset.chunks and dataset.chunks[0] * width <= 64 * ENTRIES:  # unpack each chunk once
        step += -step % dataset.chunks[0]
    for start in range(0, n_rows, step):
        with _from_row(start):
            X = as_rows(dataset[start : start + step])
        yield X


def csr_rows(group: Any, shape: tuple[int, int]) -> Iterator[Sparse]:
    """The lines of a compressed matrix, whose `shape` is its lines by their length."""
    n_rows, width = _checked(shape)
    data, indices, indptr = group["data"], group["indices"], group["indptr"]
    if len(indptr) != n_rows + 1:
        raise ValueError("the matrix is damaged: its indptr does not fit its shape")
    for top in range(0, n_rows, ENTRIES):
        ends = indptr[top : top + ENTRIES + 1].astype(np.int64)
        if ends[0] < 0 or (np.diff(ends) < 0).any() or ends[-1] > min(len(data), len(indices)):
            raise ValueError("the matrix is damaged: its indptr falls, or runs past its values")
        for first, last in pairwise(_cuts(ends)):
            at = slice(ends[first], ends[last])
            X = sparse.csr_array((last - first, width))
            X.data, X.indices, X.indptr = data[at], indices[at], ends[first : last + 1] - at.start
            with _from_row(top + first):
                X = as_rows(X)
            yield X


def csc_rows(group: Any, shape: tuple[int, int]) -> Iterator[Sparse]:
    """The rows of a matrix that is stored by columns. They are sorted through a passing file."""
    n_rows, width = _checked(shape)
    step = max(1, n_rows * ENTRIES // (len(group["data"]) + n_rows + 1))
    tops = np.append(np.arange(0, n_rows, step), n_rows)
    with TemporaryFile() as spill:
        starts, left = [], 0
        for part in csr_rows(group, (width, n_rows)):
            X = part.T.tocsr()
            entries = np.empty(X.nnz, _ENTRY)
            entries["row"] = np.repeat(np.arange(n_rows), np.diff(X.indptr))
            entries["column"], entries["value"] = X.indices + left, X.data
            starts.append(spill.tell() + X.indptr[tops].astype(np.int64) * _ENTRY.itemsize)
            spill.write(entries.tobytes())
            left += X.shape[1]
        for i, (top, bottom) in enumerate(pairwise(tops.tolist())):
            pieces = []
            for own in starts:
                spill.seek(own[i])
                pieces.append(spill.read(own[i + 1] - own[i]))
            entries = np.frombuffer(b"".join(pieces), _ENTRY)
            places = entries["row"] - top, entries["column"]
            yield sparse.coo_array((entries["value"], places), (bottom - top, width)).tocsr()


def _cuts(ends: Ints) -> list[int]:
    inner = ends.searchsorted(np.arange(ends[0] + ENTRIES, ends[-1], ENTRIES))
    return sorted({0, *inner.tolist(), len(ends) - 1})


def _checked(shape: Any) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError("the matrix must have two dimensions")
    check_limit(int(shape[0]), MAX_ROWS, "rows")
    check_limit(int(shape[1]), MAX_FEATURES, "features")
    return int(shape[0]), int(shape[1])


@contextmanager
def _from_row(start: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"counting from row {start:,}, {error}" if start else error) from None
