"""HDF5 files, opened by h5py, and the matrices in them, streamed by rows."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from fst._read.source import Source
from fst._util import require, sparse
from fst._util.checks import MAX_FEATURES, MAX_ROWS, as_rows, check_limit
from fst._util.spool import TemporaryFolderError, blaming_temporary_folder, temporary_folder
from fst._util.types import Array, Ints, Sparse

CHUNK_ENTRIES = 2**19
"""About the most non-zero values in a chunk, and the most rows."""
_ENTRY = np.dtype([("row", np.int32), ("column", np.int32), ("value", np.float64)])


def open_file(source: Source) -> Any:
    """The source as an open `h5py.File`, which closes with it."""
    require("bio", "h5py")
    import h5py

    path = source.seekable_path
    with reporting_damage(source):
        return source.stack.enter_context(h5py.File(path, "r"))


@contextmanager
def reporting_damage(source: Source) -> Iterator[None]:
    """Turn the many ways in which reading an HDF5 file fails into errors that name the cause."""
    try:
        with blaming_temporary_folder():
            yield
    except TemporaryFolderError:
        raise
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


def is_group(element: Any) -> bool:
    """Whether an element of a file holds others, and is not a dataset."""
    return hasattr(element, "keys")


def objects(dataset: Any, rows: slice = slice(None)) -> Array:
    """Part of a one-dimensional dataset as Python's values, with strings decoded."""
    if dataset.dtype.kind in "SO":
        dataset = dataset.asstr("utf-8")
    return np.asarray(dataset[rows]).astype(object)


def dense_rows(dataset: Any) -> Iterator[Sparse]:
    """Blocks of the rows of a dense matrix."""
    n_rows, width = _checked_shape(dataset.shape)
    step = 4 * CHUNK_ENTRIES // max(width, 1) + 1
    if dataset.chunks and dataset.chunks[0] * width <= 64 * CHUNK_ENTRIES:
        # With a multiple of HDF5's chunk height, each of its chunks is decompressed only once.
        step += -step % dataset.chunks[0]
    for first_row in range(0, n_rows, step):
        with _counting_from_row(first_row):
            X = as_rows(dataset[first_row : first_row + step])
        yield X


def csr_rows(group: Any, shape: tuple[int, int]) -> Iterator[Sparse]:
    """Blocks of the rows of a matrix that is stored as CSR."""
    n_rows, width = _checked_shape(shape)
    data = group["data"]
    indices = group["indices"]
    whole_indptr = group["indptr"]
    if len(whole_indptr) != n_rows + 1:
        raise ValueError("the matrix is damaged: its indptr does not fit its shape")
    n_entries = min(len(data), len(indices))
    for first_row in range(0, n_rows, CHUNK_ENTRIES):
        indptr = whole_indptr[first_row : first_row + CHUNK_ENTRIES + 1].astype(np.int64)
        if indptr[0] < 0 or (np.diff(indptr) < 0).any() or indptr[-1] > n_entries:
            raise ValueError("the matrix is damaged: its indptr falls, or runs past its values")
        for start, stop in pairwise(_block_bounds(indptr)):
            entries = slice(indptr[start], indptr[stop])
            # The arrays are set afterwards, so that it is `as_rows` which names a fault in them.
            X = sparse.csr_array((stop - start, width))
            X.data = data[entries]
            X.indices = indices[entries]
            X.indptr = indptr[start : stop + 1] - entries.start
            with _counting_from_row(first_row + start):
                X = as_rows(X)
            yield X


def csc_rows(group: Any, shape: tuple[int, int]) -> Iterator[Sparse]:
    """Blocks of the rows of a matrix that is stored as CSC.

    Each block of columns is sorted by row and written to a temporary file. A block of rows is then
    gathered from one stretch of each.
    """
    n_rows, width = _checked_shape(shape)
    rows_per_block = max(1, n_rows * CHUNK_ENTRIES // (len(group["data"]) + n_rows + 1))
    row_bounds = np.append(np.arange(0, n_rows, rows_per_block), n_rows)
    with TemporaryFile(dir=temporary_folder()) as file:
        offsets_by_column_block = []
        first_column = 0
        for transposed in csr_rows(group, (width, n_rows)):
            X = transposed.T.tocsr()
            entries = np.empty(X.nnz, _ENTRY)
            entries["row"] = np.repeat(np.arange(n_rows), np.diff(X.indptr))
            entries["column"] = X.indices + first_column
            entries["value"] = X.data
            offsets = file.tell() + X.indptr[row_bounds].astype(np.int64) * _ENTRY.itemsize
            offsets_by_column_block.append(offsets)
            file.write(entries.tobytes())
            first_column += X.shape[1]
        for i, (start, stop) in enumerate(pairwise(row_bounds.tolist())):
            stretches = []
            for offsets in offsets_by_column_block:
                file.seek(offsets[i])
                stretches.append(file.read(offsets[i + 1] - offsets[i]))
            entries = np.frombuffer(b"".join(stretches), _ENTRY)
            coordinates = (entries["row"] - start, entries["column"])
            yield sparse.coo_array((entries["value"], coordinates), (stop - start, width)).tocsr()


def _block_bounds(indptr: Ints) -> list[int]:
    """The rows that part a CSR matrix into blocks of about `CHUNK_ENTRIES` values."""
    inner = indptr.searchsorted(np.arange(indptr[0] + CHUNK_ENTRIES, indptr[-1], CHUNK_ENTRIES))
    return sorted({0, *inner.tolist(), len(indptr) - 1})


def _checked_shape(shape: Any) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError("the matrix must have two dimensions")
    n_rows, width = map(int, shape)
    check_limit(n_rows, MAX_ROWS, "rows")
    check_limit(width, MAX_FEATURES, "features")
    return n_rows, width


@contextmanager
def _counting_from_row(first_row: int) -> Iterator[None]:
    """Make an error about a block of rows say where the block begins."""
    try:
        yield
    except ValueError as error:
        prefix = f"counting from row {first_row:,}, " if first_row else ""
        raise ValueError(f"{prefix}{error}") from None
