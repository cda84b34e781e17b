"""`Batch`: some rows whose columns have their roles. `stack` joins batches."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fst._data.names import as_array, positions, union
from fst._data.terms import Terms
from fst._data.vocabulary import NO_LAYOUT, Layout
from fst._read.records import Records
from fst._read.sheet import FeatureIds
from fst._util import sparse
from fst._util.sparse import csr
from fst._util.types import Array, Floats, Ints, Sparse


class Batch(NamedTuple):
    """Some rows of a file, with the file's own features, which are not yet aligned to any."""

    X: Sparse
    """CSR of float64, without duplicates or stored zeros. Beside `texts`, it has no columns."""
    feature_names: Array | FeatureIds
    y: Array | None = None
    weights: Floats | None = None
    groups: Array | None = None
    row_names: Array | None = None
    texts: list[str] | None = None
    """The rows' texts, for as long as they are yet to be tokenised."""
    terms: Terms | None = None
    """How the texts are to be tokenised, or were."""
    layout: Layout = NO_LAYOUT
    has_sparse_names: bool = False
    """Whether rows name just the features that they hold, so that none is absent."""
    records: Records | None = None

    @classmethod
    def of_texts(cls, texts: list[str]) -> "Batch":
        X = np.empty((len(texts), 0))  # A sparse one would cost the import of SciPy.
        return cls(X, np.empty(0, object), texts=texts)

    @property
    def n_rows(self) -> int:
        return self.X.shape[0]

    def take(self, rows: Ints) -> "Batch":
        """The batch of some of the rows."""

        def taken(values: Array | None) -> Array | None:
            return None if values is None else values[rows]

        return self._replace(
            X=self.X[rows],
            y=taken(self.y),
            weights=taken(self.weights),
            groups=taken(self.groups),
            row_names=taken(self.row_names),
            texts=None if self.texts is None else [self.texts[row] for row in rows.tolist()],
            records=None if self.records is None else self.records.take(rows),
        )


def stack(batches: Iterable[Batch]) -> Batch:
    """One batch of all the rows of one file's batches, which are used up. There is at least one."""
    matrix = _MatrixBuilder()
    parts = []
    for batch in batches:
        X = batch.X if batch.texts is None else sparse.csr_array(batch.X.shape)
        matrix.append(X, batch.feature_names)
        # Only the number of rows is kept of X, so that its memory can serve the next batch.
        parts.append(batch._replace(X=np.empty((batch.n_rows, 0))))
    if len({part.texts is None for part in parts}) > 1:
        raise ValueError("some parts hold texts, and others counts")
    X, feature_names = matrix.build()
    texts: list[str] = []
    for part in parts:
        texts += part.texts or ()
    return Batch(
        X,
        feature_names,
        y=_concatenated([part.y for part in parts]),
        weights=_concatenated_weights(parts),
        groups=_concatenated([part.groups for part in parts]),
        row_names=_concatenated([part.row_names for part in parts]),
        texts=texts or None,
        terms=parts[-1].terms,
        layout=parts[-1].layout,
        has_sparse_names=parts[-1].has_sparse_names,
    )


def _concatenated(arrays: list[Array | None]) -> Array | None:
    """The arrays end to end, or None if any is missing."""
    present = [array for array in arrays if array is not None]
    return np.concatenate(present) if len(present) == len(arrays) else None


def _concatenated_weights(batches: list[Batch]) -> Floats | None:
    """The weights of all rows, with 1 where a batch has none, or None if no batch has any."""
    if all(batch.weights is None for batch in batches):
        return None
    return np.concatenate(
        [np.ones(batch.n_rows) if batch.weights is None else batch.weights for batch in batches]
    )


class _MatrixBuilder:
    """Stacks CSR matrices whose features may differ."""

    def __init__(self) -> None:
        self._values = _GrowingArray()
        self._indices = _GrowingArray()
        self._indptr_parts = [np.zeros(1, np.int64)]
        self._ids: FeatureIds | None = None
        self._numbered_width = 0
        self._named_parts: list[tuple[Array, slice]] = []
        """For each matrix whose features have names, these names and where its entries are."""

    def append(self, X: Sparse, feature_names: Array | FeatureIds) -> None:
        start = self._values.size
        self._indptr_parts.append(X.indptr[1:].astype(np.int64) + start)
        if isinstance(feature_names, FeatureIds):
            self._ids = feature_names.joined(self._ids)
            self._numbered_width = max(self._numbered_width, X.shape[1])
        else:
            self._named_parts.append((feature_names, slice(start, start + X.nnz)))
        self._values.extend(X.data)
        self._indices.extend(X.indices)

    def build(self) -> tuple[Sparse, Array | FeatureIds]:
        """The matrix, and its features: those of all the parts."""
        values = self._values.to_array()
        indices = self._indices.to_array()
        indptr = np.concatenate(self._indptr_parts)
        if self._ids is not None:
            return csr(values, indices, indptr, self._numbered_width), self._ids
        names_by_part = [part_names for part_names, _ in self._named_parts]
        names = names_by_part[0]
        if all(part_names is names for part_names in names_by_part):
            return csr(values, indices, indptr, len(names)), names
        names = as_array(union(names_by_part))
        for part_names, entries in self._named_parts:
            indices[entries] = positions(part_names, names)[indices[entries]]
        X = csr(values, indices, indptr, len(names))
        X.sort_indices()
        return X, names


class _GrowingArray:
    """Arrays end to end. Each is copied as it comes, so that its memory can serve the next."""

    def __init__(self) -> None:
        self._buffer: Array = np.empty(0)
        self.size = 0

    def extend(self, values: Array) -> None:
        end = self.size + len(values)
        if not self.size:
            self._buffer = values
        else:
            if end > len(self._buffer):
                # The buffer is generous, since pages that are never written cost nothing.
                larger = np.empty(2 * end + min(30 * end, 2**23), values.dtype)
                larger[: self.size] = self._buffer[: self.size]
                self._buffer = larger
            self._buffer[self.size : end] = values
        self.size = end

    def to_array(self) -> Array:
        if len(self._buffer) > self.size:
            self._buffer.resize(self.size, refcheck=False)
        return self._buffer
