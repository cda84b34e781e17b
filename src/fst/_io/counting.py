"""Class counts straight from files, in memory that follows the counts and not the rows."""

import os
from collections.abc import Callable, Iterable

import numpy as np

from fst._data.counts import ClassCounts, merge
from fst._data.dataset import Dataset
from fst._data.origin import Origin
from fst._io.batch import Batch, Ids, groups, stack
from fst._io.formats.registry import batches
from fst._io.labels import look_alikes
from fst._io.naming import Namer
from fst._io.options import Options, PathLike, option
from fst._io.source import Source, opened
from fst._util.arrays import whole_number
from fst._util.types import Array, Ints

ENTRIES = 2**20
"""Non-zeros and rows counted at a time."""


def count_files(
    sources: Iterable[PathLike] | PathLike,
    *,
    n_jobs: int | None = None,
    progress: Callable[[int], object] | None = None,
    notify: Callable[[str], object] | None = None,
    **options: object,
) -> ClassCounts:
    """The counts of one pass over all the files. The options are `read`'s but `min_df` and `like`.

    `progress` is called with the rows so far, and `notify` with each note.
    """
    chosen = Options(**options, n_jobs=n_jobs)  # type: ignore[arg-type]
    paths = paths_to_count(sources, chosen)
    total, namer = _Total(n_jobs), None
    notes: dict[str, None] = {}
    for path in paths:
        with opened(path, chosen.encoding) as file:
            namer = namer or Namer(file, chosen)
            for group in groups(batches(file, chosen), lambda b: b.X.nnz + b.X.shape[0], ENTRIES):
                total.add(stack(group), file)
                if progress:
                    progress(total.rows)
            notes |= dict.fromkeys(file.notes)
    assert namer is not None
    counts = merge(total.parts)
    if total.ids is not None:
        if namer.unsettled:  # these counts may be merged with others, so nothing is assumed
            namer.settle(total.ids, counts.n_features, assume=False)
        counts = renamed(counts, np.arange(counts.n_features), namer, total.ids, counts.n_features)
    if notify:
        for note in (*notes, *merge_notes(counts)):
            notify(note)
    return counts


def paths_to_count(sources: Iterable[PathLike] | PathLike, options: Options) -> list[PathLike]:
    """The sources as a list, if they can be counted with these options."""
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ValueError("there are no files to count")
    if options.like is not None:
        raise ValueError("like has no use in counting: counts are aligned when they are merged")
    if options.labels is not None and len(paths) > 1:
        raise ValueError(f"{option('labels')} is for one matrix; count each, then merge the counts")
    return paths


def merge_notes(counts: ClassCounts) -> list[str]:
    """On classes and columns that files may have spelled in different ways."""
    names = counts._names
    of_columns = names is not None and not counts._origin.tokeniser
    return look_alikes(counts.classes) + (look_alikes(names, "features") if of_columns else [])  # type: ignore[arg-type]


class _Total:
    """A running sum. Parts wait until they outweigh it, which keeps the merging linear."""

    def __init__(self, n_jobs: int | None) -> None:
        self.parts: list[ClassCounts] = []
        self.ids: Ids | None = None
        self.rows = 0
        self._n_jobs, self._waiting = n_jobs, 0

    def add(self, batch: Batch, file: Source) -> None:
        names, width = batch.names, batch.X.shape[1]
        if self.parts and isinstance(names, Ids) != (self.ids is not None):
            raise ValueError("files with numbered and with named features cannot be counted as one")
        if isinstance(names, Ids):
            self.ids = names.joined(self.ids or names)
            if self.parts and self.ids.complete and width != self.parts[0].n_features:
                before = self.parts[0].n_features
                raise ValueError(f"there are {width:,} features, but {before:,} in earlier files")
            names = np.arange(width)
        origin = Origin(batch.tokeniser, file.label, file.text)
        data = Dataset(batch.X, batch.y, batch.weights, (), names, origin)
        self.parts.append(data._counts(self._n_jobs))
        self.rows += batch.X.shape[0]
        self._waiting += _size(self.parts[-1])
        if self._waiting > 2 * _size(self.parts[0]):
            self.parts = [merge(self.parts)]
            self._waiting = _size(self.parts[0])


def _size(counts: ClassCounts) -> int:
    return len(counts._cells.tokens) + counts.n_features + len(counts.classes)


def renamed(counts: ClassCounts, own: Ints, namer: Namer, extent: Ids, width: int) -> ClassCounts:
    """Counts whose features have the ids `own`, cut or padded to the namer's columns, and named."""
    ids, names = namer.columns(extent, width)
    ends = own.searchsorted(np.append(ids, ids[-1] + 1 if len(ids) else 0))
    cells = counts._cells._replace(indptr=counts._cells.indptr[ends])
    return ClassCounts(
        counts.classes, counts.rows, cells, names, namer.numbered_origin(extent, width)
    )


def frequent(rows: Array, min_df: int) -> Ints:
    """The features to keep, given the (weighted) number of rows that hold each."""
    kept = np.flatnonzero(rows >= min_df * (1 - 1e-12))  # a sum of weights may fall just short
    if not len(kept):
        raise ValueError(f"no feature occurs in {min_df} rows; lower {option('min_df')}")
    return kept


def drop_rare(counts: ClassCounts, min_df: int) -> ClassCounts:
    """The counts of the features that ``read(min_df=min_df)`` would keep."""
    if whole_number(min_df, option("min_df"), 1) == 1:
        return counts
    return counts._take(frequent(counts._cells.by_feature(counts._cells.presence), min_df))
