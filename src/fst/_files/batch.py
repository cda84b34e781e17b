"""`Batch`, some rows as a format hands them over, and the joining of batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from fst._names import positions, union
from fst._tokeniser import Tokeniser
from fst._types import Array, Floats, Ints, Sparse

Item = TypeVar("Item")


class Ids(NamedTuple):
    """Stands for the names where a file only numbers its features: column j has the id j."""

    first: int
    """The lowest id that is a feature. Columns before it are empty."""
    complete: bool
    """Whether the file states its features. If not, others may be missing at either end."""

    def joined(self, other: "Ids") -> "Ids":
        return Ids(min(self.first, other.first), self.complete and other.complete)


class Batch(NamedTuple):
    """X is CSR, of float64, without duplicates or stored zeros."""

    X: Sparse
    y: Array | None
    names: Array | Ids
    weights: Floats | None = None
    tokeniser: Tokeniser | None = None


def csr(values: Array, indices: Array, indptr: Array, width: int) -> Sparse:
    """A CSR array on these arrays, with 32-bit indices where they suffice."""
    kind = np.int32 if len(values) < 2**31 else np.int64
    parts = values, indices.astype(kind, copy=False), indptr.astype(kind, copy=False)
    return sparse.csr_array(parts, (len(indptr) - 1, width))


def moved(X: Sparse, places: Ints, width: int) -> Sparse:
    """X with each column j at ``places[j]``, or dropped where that is -1.

    Columns past the end of `places` go as its last.
    """
    indices = places.astype(np.int32).take(X.indices, mode="clip")
    values, indptr = X.data, X.indptr
    if len(dropped := np.flatnonzero(indices < 0)):
        kept = indices >= 0
        values, indices, indptr = values[kept], indices[kept], indptr - dropped.searchsorted(indptr)
    X = csr(values, indices, indptr, width)
    return X if X.has_sorted_indices else X.sorted_indices()


def stack(batches: Sequence[Batch]) -> Batch:
    """The batches of one file as one."""
    if len(batches) == 1:
        return batches[0]
    parts, names = [batch.X for batch in batches], batches[0].names
    each: list[Array] = []
    for batch in batches:
        if not isinstance(batch.names, Ids):
            each.append(batch.names)
        elif isinstance(names, Ids):
            names = names.joined(batch.names)
    if any(own is not names for own in each):
        names = union(each)
        parts = [
            moved(X, positions(own, names), len(names)) for X, own in zip(parts, each, strict=True)
        ]
    X = csr(
        np.concatenate([X.data for X in parts]),
        np.concatenate([X.indices for X in parts]),
        np.concatenate([[0], *(np.diff(X.indptr) for X in parts)]).cumsum(),
        max(X.shape[1] for X in parts),
    )
    labels = [batch.y for batch in batches if batch.y is not None]
    y = np.concatenate(labels) if len(labels) == len(batches) else None
    weights = None
    if any(batch.weights is not None for batch in batches):
        weights = np.concatenate(
            [np.ones(b.X.shape[0]) if b.weights is None else b.weights for b in batches]
        )
    return Batch(X, y, names, weights, batches[0].tokeniser)


def groups(items: Iterable[Item], size: Callable[[Item], int], full: int) -> Iterator[list[Item]]:
    """Consecutive items, cut each time their sizes add up to `full`."""
    group, total = [], 0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= full:
            yield group
            group, total = [], 0
    if group:
        yield group
