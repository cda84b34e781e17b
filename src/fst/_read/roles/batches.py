"""From the chunks of a sheet to batches, once its columns have their roles."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from fst._data.names import as_names
from fst._read.batch import Batch
from fst._read.job import Job
from fst._read.labels import as_text, clean, cleaned, marked
from fst._read.roles.columns import Roles
from fst._read.roles.totals import Totals
from fst._read.sheet import ABSENT, Chunk, Sheet
from fst._read.source import Source, note_gap
from fst._util.messages import note, shown
from fst._util.types import Array, Ints

_NESTED = frozenset([list, dict])


class Placed(NamedTuple):
    """A batch whose labels and groups may have gaps, and where each of its rows stands."""

    batch: Batch
    line: Callable[[int], int]
    by_column: dict[str, list[str]]
    """Texts that are to be cut apart, and to stand beside the batch's counts."""


class Batcher:
    """`names` are those of the features of a matrix, if the sheet has any."""

    def __init__(
        self, sheet: Sheet, roles: Roles, names: Array | None, source: Source, job: Job
    ) -> None:
        self._sheet, self._roles, self._source, self._job = sheet, roles, source, job
        self._names = names
        self._features: Ints | None = None
        has_labels = roles.label is not None or roles.marks or job.options.labels is not None
        is_unlabelled = not has_labels and bool(sheet.header)
        self._keeps_rows = job.predicts or (not job.learns and is_unlabelled)
        self._totals = Totals(sheet.unit, self._keeps_rows)
        self._others = sorted(set(range(len(sheet.header))).difference(roles.counts))
        self._gap, self._has_rows = 0, False

    def __iter__(self) -> Iterator[Placed]:
        for chunk in self._sheet.chunks(list(self._roles.counts)):
            if chunk.size and (placed := self._placed(chunk._replace(cells=cache(chunk.cells)))):
                yield placed

    def _placed(self, chunk: Chunk) -> Placed | None:
        roles, texts, by_column = self._roles, chunk.texts, self._texts(chunk)
        self._check_spare_cells(chunk)
        if roles.choices.text and by_column:
            joined = zip(*by_column.values(), strict=True)
            by_column = {roles.choices.text[0]: list(map("\n".join, joined))}
        if len(by_column) == 1 and not roles.counts:
            texts = by_column.popitem()[1]
        batch = Batch(np.empty((chunk.size, 0)), None, np.empty(0, object), texts=texts)
        if texts is None:
            batch = self._counts(chunk)
        gone = self._empty_rows(chunk) | self._total_rows(chunk, batch)
        y, groups, names = (
            own if at is None else self._labels(chunk, at)
            for at, own in (
                (roles.label, chunk.y),
                (roles.groups, None),
                (roles.id, chunk.row_names),
            )
        )
        rows = np.flatnonzero(~gone)
        if roles.marks:
            y = np.full(chunk.size, "", object)
            y[rows] = self._marked(chunk, rows)
        batch = batch._replace(y=y, groups=groups, row_names=names, weights=chunk.weights)
        if self._job.learns and roles.text and texts and "" in texts:
            for row in [i for i in rows.tolist() if not texts[i]][:1]:
                place = f"{self._sheet.unit} {chunk.line(row)}"
                note(f"Rows without a text, such as {place}, were read as data.", "bare")
        if not len(rows):
            return None
        batch = batch.take(rows) if gone.any() else batch
        if self._features is not None:
            batch = batch._replace(X=batch.X[:, self._features].sorted_indices())
        return Placed(batch, lambda row: chunk.line(int(rows[row])), by_column)

    def _labels(self, chunk: Chunk, at: int) -> Array:
        """Only the column of labels may hold lists."""
        cells = chunk.cells(at)
        try:
            return cleaned(cells)
        except TypeError:  # lists and records have no hash
            self._check_plain(chunk, at, lists=at == self._roles.label)
            return cleaned([tuple(cell) if isinstance(cell, list) else cell for cell in cells])

    def _check_plain(self, chunk: Chunk, at: int, *, lists: bool = False) -> None:
        for row, cell in enumerate(chunk.cells(at)):
            values = cell if lists and isinstance(cell, list) else [cell]
            if not _NESTED.isdisjoint(map(type, values)):
                name, what = shown(self._sheet.header[at]), "labels" if lists else "one value"
                cause = f"the column {name} holds a list or a record, but must hold {what}"
                raise self._source.error(cause, chunk.line(row), self._sheet.unit)

    def _marked(self, chunk: Chunk, rows: Ints) -> Array | str:
        """The labels of some rows. Rows that are only to be predicted need none."""
        columns = {
            self._sheet.header[at]: self._labels(chunk, at)[rows] for at in self._roles.marks
        }
        if self._job.predicts and any("" in cells for cells in columns.values()):
            return ""
        unit = self._sheet.unit
        return marked(
            columns, lambda cause, i: self._source.error(cause, chunk.line(rows[i]), unit)
        )

    def _texts(self, chunk: Chunk) -> dict[str, list[str]]:
        columns = {self._sheet.header[at]: chunk.cells(at) for at in self._roles.text}
        for at in self._roles.text:
            if not _NESTED.isdisjoint(map(type, chunk.cells(at))):
                self._check_plain(chunk, at)
        for name, cells in columns.items() if len(columns) == 1 else ():
            if absent := [row for row, cell in enumerate(cells) if cell is ABSENT]:
                raise self._source.error(f"the key {shown(name)} is missing", chunk.line(absent[0]))
        return {name: list(map(as_text, cells)) for name, cells in columns.items()}

    def _counts(self, chunk: Chunk) -> Batch:
        assert chunk.counts is not None
        X, names = chunk.counts()
        if self._names is None and names is None:
            headings = np.array(self._sheet.header, object)[self._roles.counts]
            kept = self._totals.columns_kept(X, headings, self._sheet.declared.noun)
            self._features = kept if len(kept) < len(headings) else None
            self._names = as_names(headings[kept], len(kept))
        names = names if self._names is None else self._names
        assert names is not None
        return Batch(X, None, names)

    def _check_spare_cells(self, chunk: Chunk) -> None:
        """Of those after the last heading."""
        header = self._sheet.header
        named = next((i for i in range(len(header), 0, -1) if header[i - 1]), 1)
        for at in range(named, len(header)):
            for row in [row for row, cell in enumerate(chunk.cells(at)) if clean(cell)][:1]:
                line, cell = chunk.line(row), clean(chunk.cells(at)[row])
                if not self._roles.text:  # the counts may have shifted
                    raise self._source.error(f"{shown(cell)} stands under no heading", line)
                note(f"Cells under no heading, such as in line {line}, were left out.", "spare")

    def _empty_rows(self, chunk: Chunk) -> Array:
        """Those to leave out. A note tells of the first that lies between rows of data."""
        is_empty = np.zeros(chunk.size, bool)
        if chunk.is_empty is not None and not self._keeps_rows:
            is_empty = chunk.is_empty
        filled = np.flatnonzero(~is_empty)
        first = 0 if self._has_rows else int(filled.min(initial=chunk.size))
        gaps = np.flatnonzero(is_empty[first:]) + first
        if len(filled) and self._sheet.header and (self._gap or (gaps < filled[-1]).any()):
            note_gap(self._gap or chunk.line(int(gaps[0])))
        self._gap = self._gap or (chunk.line(int(gaps[0])) if len(gaps) else 0)
        self._has_rows |= bool(len(filled))
        return is_empty

    def _total_rows(self, chunk: Chunk, batch: Batch) -> Array | bool:
        if not self._sheet.declared.may_have_totals or len(self._roles.text) > 1:
            return False
        others = cache(partial(self._other_columns, chunk))
        if batch.texts is not None:
            return self._totals.under_texts(batch.texts, others, chunk.line)
        return self._totals.among_counts(batch.X, others, chunk.line)

    def _other_columns(self, chunk: Chunk) -> list[Sequence[Any]]:
        names = [] if chunk.row_names is None else [chunk.row_names.tolist()]
        return [*map(chunk.cells, self._others), *names]
