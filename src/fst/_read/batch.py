"""`Batch`, some rows whose columns have their roles, and the joining of batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from fst._data.names import as_array, positions, union
from fst._data.terms import Terms
from fst._read.job import Choices
from fst._util import sparse
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Ints, Sparse

Item = TypeVar("Item")
_NO_CHOICES = Choices()


class Ids(NamedTuple):
    """Stands for the names where a file only numbers its features: column j has the id j."""

    first: int
    """The lowest id that is a feature. Columns before it are empty."""
    complete: bool
    """Whether the file states its features. If not, others may be missing at either end."""

    def joined(self, other: "Ids") -> "Ids":
        return Ids(min(self.first, other.first), self.complete and other.complete)


class Batch(NamedTuple):
    """X is CSR, of float64, without duplicates or stored zeros.

    While there are `texts`, they are yet to be cut into `terms`, and X is an array without columns.
    """

    X: Sparse
    y: Array | None
    names: Array | Ids
    weights: Floats | None = None
    terms: Terms | None = None
    texts: list[str] | None = None
    groups: Array | None = None
    row_names: Array | None = None
    choices: Choices = _NO_CHOICES

    def take(self, rows: Ints) -> "Batch":
        """Some of the rows."""
        y, weights, groups, row_names = (
            None if values is None else values[rows]
            for values in (self.y, self.weights, self.groups, self.row_names)
        )
        texts = self.texts and [self.texts[i] for i in rows.tolist()]
        own = self.X[rows], y, self.names, weights, self.terms, texts, groups, row_names
        return Batch(*own, self.choices)


class _Pile:
    """Arrays end to end. Each is copied as it comes, so that its memory can serve the next."""

    def __init__(self) -> None:
        self._room: Array = np.empty(0)
        self.size = 0

    def add(self, part: Array) -> None:
        end = self.size + len(part)
        if not self.size:
            self._room = part
        else:
            if end > len(self._room):  # pages never written cost nothing
                room = 2 * end + min(30 * end, 2**23)
                full, self._room = self._room, np.empty(room, part.dtype)
                self._room[: self.size] = full[: self.size]
            self._room[self.size : end] = part
        self.size = end

    def array(self) -> Array:
        if len(self._room) > self.size:
            self._room.resize(self.size, refcheck=False)
        return self._room


def stack(batches: Iterable[Batch]) -> Batch:
    """The batches of one file as one. They are used up, and there is at least one."""
    values, indices = _Pile(), _Pile()
    ids, width = None, 0
    ends, beside, weights, named = [], [], [], []
    texts: list[str] = []
    kinds = set()
    for batch in batches:
        X = batch.X if batch.texts is None else sparse.csr_array(batch.X.shape)
        ends.append(X.indptr[1:].astype(np.int64) + values.size)
        beside.append((batch.y, batch.groups, batch.row_names))
        texts += batch.texts or ()
        kinds.add(batch.texts is None)
        weights.append(batch.weights)
        if isinstance(batch.names, Ids):
            ids, width = batch.names.joined(ids or batch.names), max(width, X.shape[1])
        else:
            named.append((batch.names, slice(values.size, values.size + X.nnz)))
        values.add(X.data)
        indices.add(X.indices)
    if len(kinds) > 1:
        raise ValueError("some parts hold texts, and others counts")
    columns = indices.array()
    names = ids or _unite(named, columns)
    width = width if ids else len(names)
    X = csr(values.array(), columns, np.concatenate([[0], *ends]), width)
    if any(own is not names for own, _ in named):
        X.sort_indices()
    y, row_groups, row_names = (
        None if any(part is None for part in parts) else np.concatenate(parts)
        for parts in zip(*beside, strict=True)
    )
    whole = Batch(
        X, y, names, None, batch.terms, texts or None, row_groups, row_names, batch.choices
    )
    if all(shares is None for shares in weights):
        return whole
    filled = [np.ones(len(e)) if w is None else w for w, e in zip(weights, ends, strict=True)]
    return whole._replace(weights=np.concatenate(filled))


def _unite(named: list[tuple[Array, slice]], columns: Array) -> Array:
    """All the batches' names. Each batch's slice of `columns` is changed to count within them."""
    names = named[0][0]
    if any(own is not names for own, _ in named):
        names = as_array(union([own for own, _ in named]))
        for own, entries in named:
            columns[entries] = positions(own, names)[columns[entries]]
    return names


def groups(items: Iterable[Item], size: Callable[[Item], float], full: int) -> Iterator[list[Item]]:
    """Consecutive items, cut each time their sizes add up to `full`."""
    group, total = [], 0.0
    for item in items:
        group.append(item)
        total += size(item)
        if total >= full:
            yield group
            group, total = [], 0
    if group:
        yield group
