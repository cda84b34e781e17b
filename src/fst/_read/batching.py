"""`Batcher`: applies a `Layout` to the chunks of a sheet, which makes batches of them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from fst._data.fields import FormattedNumber, joined_rows
from fst._data.names import as_names
from fst._data.terms import Terms
from fst._data.vocabulary import Layout
from fst._read.batch import Batch
from fst._read.feature_names import choose_naming
from fst._read.formats.numbers import DecimalCommas
from fst._read.job import Job
from fst._read.labels import as_text, clean, clean_labels, labels_of_indicators
from fst._read.layout.totals import TotalRowFinder, columns_without_total
from fst._read.records import CellRecords
from fst._read.sheet import ABSENT, Chunk, Sheet, named_width
from fst._read.source import Source, note_gap
from fst._read.tokenising import choose_terms, with_column_terms
from fst._util.messages import note, option, shown
from fst._util.types import Array, Ints

_NESTED_TYPES = frozenset([list, dict])


def _nested_cause(name: str, wanted: str) -> str:
    return f"the column {shown(name)} holds a list or a record, but must hold {wanted}"


class Batcher:
    """Makes a batch of each chunk of one sheet, without its empty rows and its totals.

    Each batch comes with a function that gives the line of a row, for messages. Labels and groups
    may still have gaps, which are the `Labeller`'s concern.
    """

    def __init__(self, sheet: Sheet, layout: Layout, source: Source, job: Job) -> None:
        self._sheet = sheet
        self._layout = layout
        self._source = source
        self._job = job
        header = sheet.header
        self._position = {name: i for i, name in reversed(list(enumerate(header)))}
        is_count = set(layout.counts).__contains__
        self._count_columns = [i for i, name in enumerate(header) if is_count(name)]
        self._other_columns = [i for i, name in enumerate(header) if not is_count(name)]
        self._text_columns = layout.text + layout.separate_texts if header else ()
        self._decimal_commas = DecimalCommas(sheet.metadata.separator)

        # The first chunk settles these, unless the sheet has.
        self._feature_names: Array | None = None
        if sheet.feature_namings:
            self._feature_names = choose_naming(sheet.feature_namings(), job)
        self._kept_features: Ints | None = None
        self._terms: Terms | None = None

        has_labels = layout.label is not None or layout.label_columns or job.options.labels
        self._keeps_all_rows = job.keeps_every_row or (bool(header) and not has_labels)
        self._totals = TotalRowFinder(
            sheet.unit, keeps_all_rows=self._keeps_all_rows, is_asked=bool(job.options.totals)
        )
        self._has_rows = False
        self._first_gap: int | None = None
        """The line of the first empty row after a row of data."""

    def __iter__(self) -> Iterator[tuple[Batch, Callable[[int], int]]]:
        for chunk in self._sheet.chunks(self._count_columns):
            if chunk.n_rows:
                yield from self._batch_of(chunk._replace(cells=cache(chunk.cells)))
        self._totals.finish()

    def _batch_of(self, chunk: Chunk) -> Iterator[tuple[Batch, Callable[[int], int]]]:
        """The chunk's batch, unless all its rows are left out."""
        texts = chunk.texts
        is_bad = self._rows_without_text(chunk)
        texts_by_column = self._texts_by_column(chunk)
        self._check_spare_cells(chunk)
        if len(texts_by_column) == 1 and not self._count_columns:
            _, texts = texts_by_column.popitem()
        if texts is None and self._layout.features:
            texts = [""] * chunk.n_rows
        batch = self._counts_batch(chunk) if texts is None else Batch.of_texts(texts)

        is_left_out = self._empty_rows(chunk) | self._total_rows(chunk, batch) | is_bad
        rows = np.flatnonzero(~is_left_out)
        batch = self._with_row_values(batch, chunk, rows)
        if self._job.sets_features and self._text_columns and texts:
            self._note_empty_texts(texts, rows, chunk)
        if self._layout.features and texts:
            batch = batch._replace(texts=self._with_fields(texts, chunk))
        if self._job.keeps_records:
            batch = batch._replace(records=chunk.records or self._plain_records(chunk, batch))
        if not len(rows):
            return
        if is_left_out.any():
            batch = batch.take(rows)
        if self._kept_features is not None:
            batch = batch._replace(X=batch.X[:, self._kept_features].sorted_indices())
        yield self._with_terms(batch, texts_by_column), lambda row: chunk.line_of(int(rows[row]))

    # Texts and counts

    def _rows_without_text(self, chunk: Chunk) -> Array:
        """Refuse a row whose text is nested, or which lacks its only key of text. Or skip it."""
        is_bad = np.zeros(chunk.n_rows, bool)
        for name in (*self._text_columns, *self._layout.features):
            cells = chunk.cells(self._position[name])
            if set(map(type, cells)) <= {str}:
                continue
            is_needed = self._text_columns == (name,)
            for row, cell in enumerate(cells):
                cause = None
                if type(cell) in _NESTED_TYPES:
                    cause = _nested_cause(name, "one value")
                elif cell is ABSENT and is_needed:
                    cause = f"the key {shown(name)} is missing"
                if cause and not is_bad[row]:
                    self._source.refuse_or_skip(
                        self._source.error(cause, chunk.line_of(row), self._sheet.unit)
                    )
                    is_bad[row] = True
        return is_bad

    def _plain_records(self, chunk: Chunk, batch: Batch) -> CellRecords:
        """For a format without records of its own: the rows' names and texts, or their columns."""
        columns: dict[str, Sequence[Any]] = {}
        if chunk.row_names is not None:
            columns["id"] = chunk.row_names.tolist()
        if chunk.texts is not None:
            columns["text"] = chunk.texts
        columns |= {self._sheet.header[i]: chunk.cells(i) for i in self._other_columns}
        rows = list(zip(*columns.values(), strict=True)) or [()] * batch.n_rows
        return CellRecords(list(columns), rows)

    def _texts_by_column(self, chunk: Chunk) -> dict[str, list[str]]:
        """The texts under each heading. Those that are to be joined stand under the first."""
        texts = {name: self._as_texts(chunk, name) for name in self._text_columns}
        if len(texts) > 1 and self._layout.text:
            texts_by_row = zip(*texts.values(), strict=True)
            return {self._layout.text[0]: list(map("\n".join, texts_by_row))}
        return texts

    def _as_texts(self, chunk: Chunk, name: str) -> list[str]:
        cells = chunk.cells(self._position[name])
        return list(cells) if set(map(type, cells)) <= {str} else list(map(as_text, cells))

    def _with_fields(self, texts: list[str], chunk: Chunk) -> list[str]:
        """The texts, each with its row's categories and numbers."""
        try:
            columns = {
                name: self._decimal_commas.as_points(name, self._as_texts(chunk, name))
                for name in self._layout.features
            }
            return joined_rows(texts, columns)
        except FormattedNumber as fault:
            line = chunk.line_of(fault.row)
            raise self._source.error(fault.cause, line, self._sheet.unit) from None

    def _note_empty_texts(self, texts: list[str], rows: Ints, chunk: Chunk) -> None:
        if "" not in texts:
            return
        row = next((row for row in rows.tolist() if not texts[row]), None)
        if row is not None:
            place = f"{self._sheet.unit} {chunk.line_of(row)}"
            note(f"Rows without a text, such as {place}, were read as data.", "bare")

    def _counts_batch(self, chunk: Chunk) -> Batch:
        assert chunk.counts is not None
        X = chunk.counts()
        if self._feature_names is None:
            if chunk.feature_names is not None:
                return Batch(X, chunk.feature_names)
            headings = np.array(self._sheet.header, object)[self._count_columns]
            kept = np.arange(len(headings))
            if self._job.options.totals is not False:
                kept = columns_without_total(X, headings, self._sheet.metadata.column_noun)
            if len(kept) < len(headings):
                self._kept_features = kept
            self._feature_names = as_names(headings[kept], len(kept))
        return Batch(X, self._feature_names)

    def _with_terms(self, batch: Batch, texts_by_column: dict[str, list[str]]) -> Batch:
        """The batch with its layout, and with the terms into which any texts are tokenised.

        `texts_by_column` are texts that stand beside counts. They are tokenised at once.
        """
        job = self._job
        if batch.texts is not None or texts_by_column:
            self._terms = self._terms or choose_terms(batch.texts, self._sheet.metadata, job)
            if texts_by_column:
                batch = with_column_terms(batch, texts_by_column, self._terms, job.n_jobs)
        elif job.options.terms is not None and job.sets_features:
            raise ValueError(f"{option('terms')} has no use: this holds counts, not text")
        has_sparse_names = self._sheet.metadata.has_sparse_names
        return batch._replace(
            terms=self._terms, layout=self._layout, has_sparse_names=has_sparse_names
        )

    # Labels, groups and row names

    def _with_row_values(self, batch: Batch, chunk: Chunk, kept_rows: Ints) -> Batch:
        """The batch with its labels, groups, row names and weights."""
        layout = self._layout
        y = chunk.y if layout.label is None else self._clean_column(chunk, layout.label)
        groups = None if layout.groups is None else self._clean_column(chunk, layout.groups)
        row_names = chunk.row_names if layout.id is None else self._clean_column(chunk, layout.id)
        if layout.label_columns:
            y = self._labels_of_indicators(chunk, kept_rows)
        return batch._replace(y=y, groups=groups, row_names=row_names, weights=chunk.weights)

    def _clean_column(self, chunk: Chunk, name: str) -> Array:
        """A column's cells as clean text. Only the column of labels may hold lists."""
        cells = chunk.cells(self._position[name])
        try:
            return clean_labels(cells)
        except TypeError:  # Lists and records have no hash.
            self._refuse_nested(chunk, name, allows_lists=name == self._layout.label)
            return clean_labels([tuple(cell) if isinstance(cell, list) else cell for cell in cells])

    def _labels_of_indicators(self, chunk: Chunk, rows: Ints) -> Array:
        """The labels that the columns of 0 and 1 give to some rows, and "" for the others."""
        y = np.full(chunk.n_rows, "", object)
        columns = {name: self._clean_column(chunk, name) for name in self._layout.label_columns}
        is_filled = np.array([cells[rows] != "" for cells in columns.values()])
        # A row whose cells are all empty has no label. Where labels are needed, one gap is a fault.
        rows = rows[is_filled.any(axis=0) if self._job.needs_labels else is_filled.all(axis=0)]
        columns = {name: cells[rows] for name, cells in columns.items()}

        def error(cause: str, row: int) -> Exception:
            return self._source.error(cause, chunk.line_of(rows[row]), self._sheet.unit)

        y[rows] = labels_of_indicators(columns, error)
        return y

    # Checks, and the rows to leave out

    def _refuse_nested(self, chunk: Chunk, name: str, *, allows_lists: bool) -> None:
        for row, cell in enumerate(chunk.cells(self._position[name])):
            values = cell if allows_lists and isinstance(cell, list) else [cell]
            if not _NESTED_TYPES.isdisjoint(map(type, values)):
                wanted = "labels" if allows_lists else "one value"
                cause = _nested_cause(name, wanted)
                raise self._source.error(cause, chunk.line_of(row), self._sheet.unit)

    def _check_spare_cells(self, chunk: Chunk) -> None:
        """Tell of cells after the last heading. Among counts they are an error."""
        header = self._sheet.header
        for position in range(named_width(header), len(header)):
            for row, cell in enumerate(map(clean, chunk.cells(position))):
                if not cell:
                    continue
                line = chunk.line_of(row)
                if self._count_columns:  # The counts may have shifted.
                    raise self._source.error(f"{shown(cell)} stands under no heading", line)
                note(f"Cells under no heading, such as in line {line}, were left out.", "spare")
                break

    def _empty_rows(self, chunk: Chunk) -> Array:
        """For each row, whether to leave it out as empty.

        A note tells of the first such row that lies between rows of data.
        """
        is_empty = np.zeros(chunk.n_rows, bool)
        if chunk.is_empty is not None and not self._keeps_all_rows:
            is_empty = chunk.is_empty
        filled = np.flatnonzero(~is_empty)
        start = 0 if self._has_rows else int(filled.min(initial=chunk.n_rows))
        gaps = start + np.flatnonzero(is_empty[start:])
        had_gap = self._first_gap is not None
        if not had_gap and len(gaps):
            self._first_gap = chunk.line_of(int(gaps[0]))
        if len(filled):
            self._has_rows = True
            if self._sheet.header and self._first_gap and (had_gap or gaps[0] < filled[-1]):
                note_gap(self._first_gap)
        return is_empty

    def _total_rows(self, chunk: Chunk, batch: Batch) -> Array:
        """For each row, whether to leave it out as a total."""
        none = np.zeros(chunk.n_rows, bool)
        if not self._sheet.metadata.may_have_totals or self._job.options.totals is False:
            return none
        if batch.texts is not None:
            if self._layout.label is None:
                return none
            y = self._clean_column(chunk, self._layout.label)
            return self._totals.among_texts(batch.texts, y, chunk.line_of)
        other_columns = [chunk.cells(position) for position in self._other_columns]
        if chunk.row_names is not None:
            other_columns.append(chunk.row_names.tolist())
        return self._totals.among_counts(batch.X, other_columns, chunk.line_of)
