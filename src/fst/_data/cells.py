"""The non-zero cells of a classes x features table, and the pass that counts them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from fst._util import sparse
from fst._util.checks import check_entries
from fst._util.sparse import WIDE, in_use, without_empty_columns
from fst._util.threads import ranges, run, shared_pool, thread_count
from fst._util.types import Array, Codes, Floats, Ints, Matrix
from fstcore import cells, counting

Table = TypeVar("Table")

DUST = 1e-10
"""What subtracting a fractional sum may leave in place of 0, relative to the sum."""


class Cells(NamedTuple):
    """A sparse table. Feature f has the cells ``indptr[f]:indptr[f + 1]``, whose classes ascend."""

    indptr: Ints
    classes: Codes
    tokens: Floats
    presence: Floats

    @property
    def n_features(self) -> int:
        return len(self.indptr) - 1

    def features(self) -> Ints:
        """The feature of each cell."""
        return np.repeat(np.arange(self.n_features), np.diff(self.indptr))

    def by_class(self, values: Floats, n_classes: int) -> Floats:
        """The sum of a value of each cell, for each class."""
        return np.bincount(self.classes, values, n_classes).astype(np.float64, copy=False)

    def by_feature(self, values: Floats) -> Floats:
        """The sum of a value of each cell, for each feature."""
        return np.bincount(self.features(), values, self.n_features).astype(np.float64, copy=False)

    def take(self, features: Array) -> "Cells":
        """The cells of some features, in the order given."""
        features = features.astype(np.int64, copy=False)
        indptr, classes, tokens = cells.take_cells(self.indptr, self.classes, self.tokens, features)
        presence = cells.take_cells(self.indptr, self.classes, self.presence, features)[2]
        return Cells(indptr, classes, tokens, presence)

    def and_empty(self) -> "Cells":
        """These cells with one more feature, which has none."""
        return self._replace(indptr=np.append(self.indptr, self.indptr[-1]))

    def spread(self, features: Ints, n_features: int) -> "Cells":
        """These as the cells of the ascending `features` among `n_features`."""
        repeats = np.diff(features, prepend=-1, append=n_features)
        return self._replace(indptr=np.repeat(self.indptr, repeats))


def count_cells(
    X: Matrix, codes: Codes, n_classes: int, weights: Floats, n_jobs: int | None
) -> tuple[Ints | None, Cells]:
    """Count the result of ``as_matrix`` by class, checking each entry on the way.

    Gives the features that the cells are for, or None for all, and the cells.
    """
    if X.shape[1] >= WIDE and sparse.issparse(X):
        check_entries(X)
    held, X = without_empty_columns(X)
    n_features = X.shape[1]
    layout = X.format if sparse.issparse(X) else "dense"
    threads = thread_count(n_jobs, X.size)
    if layout == "csc":
        offsets = X.indptr
    else:
        rows, offsets = counting.group_rows(codes, n_classes)
        starts = offsets
        if layout == "csr" and threads > 1:
            offsets = np.append(0, np.bincount(codes, np.diff(X.indptr), n_classes).cumsum())

    def count(lines: tuple[int, int]) -> counting.Lines:
        ends = slice(lines[0], lines[1] + 1)
        if layout == "csc":
            part = counting.count_csc(X.indptr[ends], X.indices, X.data, n_classes, weights, codes)
        elif layout == "csr":
            part = counting.count_csr(
                X.indptr, X.indices, X.data, n_features, weights, rows, starts[ends]
            )
        else:
            part = counting.count_dense(X, weights, rows, starts[ends])
        if part is None:
            check_entries(X)
            raise ValueError("X changed while it was being counted")
        return part

    with shared_pool():
        parts = run(count, ranges(offsets, threads), threads)
        table = counting.Transposed(parts, n_classes if layout == "csc" else n_features)
        slots = ranges(table.arrays[0], threads if table.is_sorted else 1)
        run(lambda part: table.fill(*part), slots, threads)
    if layout != "csc":
        return held, Cells(*table.arrays)
    indptr, features, tokens, presence = table.arrays
    classes = np.repeat(np.arange(n_classes), np.diff(indptr))
    return held, _summed(features, classes, tokens, presence, (n_classes, n_features))


def gather_cells(
    features: Array, classes: Array, tokens: Floats, presence: Floats, shape: tuple[int, int]
) -> tuple[Ints | None, Cells]:
    """As `count_cells`, from loose entries of a table. Entries for the same cell are summed."""
    if shape[1] < max(WIDE, len(features)):
        return None, _summed(features, classes, tokens, presence, shape)
    held, features = in_use(features, shape[1])
    return held, _summed(features, classes, tokens, presence, (shape[0], len(held)))


def summed_in_steps(
    parts: Iterable[Table], add: Callable[[Table, Table], Table], size: Callable[[Table], int]
) -> Table:
    """The sum of at least one table. Parts are first added up, so a large sum is seldom copied."""
    parts = iter(parts)
    total = next(parts)
    waiting = None
    for part in parts:
        waiting = part if waiting is None else add(waiting, part)
        if 4 * size(waiting) >= size(total):
            total, waiting = add(total, waiting), None
    return total if waiting is None else add(total, waiting)


def summed_cells(parts: Iterable[Cells]) -> Cells:
    """The sum of tables with the same features."""
    return summed_in_steps(
        parts, lambda a, b: Cells(*cells.added(tuple(a), tuple(b))), lambda part: len(part.classes)
    )


def _summed(
    features: Array, classes: Array, tokens: Floats, presence: Floats, shape: tuple[int, int]
) -> Cells:
    places = features.astype(np.int64, copy=False), classes.astype(np.int32, copy=False)
    return Cells(*cells.gather(*places, tokens, presence, *shape))


def less(totals: Floats, amounts: Array) -> Floats:
    """`totals` less `amounts`, at least 0, with what rounding leaves of nothing swept to 0."""
    return cells.less(totals, np.asarray(amounts, np.float64), DUST)
