"""`Batcher`: from the chunks of a sheet to batches, once its columns have their roles."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from fst._data.names import as_names
from fst._data.terms import Terms
from fst._read.batch import Batch
from fst._read.feature_names import choose_naming
from fst._read.job import Choices, Job
from fst._read.labels import as_text, clean, clean_labels, labels_of_indicators
from fst._read.roles.assignment import Roles
from fst._read.roles.totals import TotalRowFinder, columns_without_total
from fst._read.sheet import ABSENT, Chunk, Sheet, named_width
from fst._read.source import Source, note_gap
from fst._read.tokenising import choose_terms, with_column_terms
from fst._util.messages import note, option, shown
from fst._util.types import Array, Ints

_NESTED_TYPES = frozenset([list, dict])


class Batcher:
    """Makes a batch of each chunk of one sheet, without its empty rows and its totals.

    Each batch comes with a function that gives the line of a row, for messages. Labels and groups
    may still have gaps, which are the `Labeller`'s concern.
    """

    def __init__(
        self, sheet: Sheet, roles: Roles, choices: Choices, source: Source, job: Job
    ) -> None:
        self._sheet = sheet
        self._roles = roles
        self._source = source
        self._job = job
        self._choices = choices._replace(
            has_sparse_names=sheet.metadata.has_sparse_names,
            label_separator=job.options.label_separator,
            ranks=job.options.ranks,
            max_ranks=job.options.max_ranks,
        )
        self._other_columns = sorted(set(range(len(sheet.header))).difference(roles.counts))

        # The first chunk settles these, unless the sheet has.
        self._feature_names: Array | None = None
        if sheet.feature_namings:
            self._feature_names = choose_naming(sheet.feature_namings(), job)
        self._kept_features: Ints | None = None
        self._terms: Terms | None = None

        has_labels = roles.label is not None or roles.indicators or job.options.labels is not None
        is_unlabelled_table = bool(sheet.header) and not has_labels
        self._keeps_all_rows = job.predicts or (not job.learns and is_unlabelled_table)
        self._totals = TotalRowFinder(sheet.unit, keeps_all_rows=self._keeps_all_rows)
        self._has_rows = False
        self._first_gap: int | None = None
        """The line of the first empty row after a row of data."""

    def __iter__(self) -> Iterator[tuple[Batch, Callable[[int], int]]]:
        for chunk in self._sheet.chunks(list(self._roles.counts)):
            if chunk.n_rows:
                yield from self._batch_of(chunk._replace(cells=cache(chunk.cells)))

    def _batch_of(self, chunk: Chunk) -> Iterator[tuple[Batch, Callable[[int], int]]]:
        """The chunk's batch, unless all its rows are left out."""
        texts = chunk.texts
        texts_by_column = self._texts_by_column(chunk)
        self._check_spare_cells(chunk)
        if len(texts_by_column) == 1 and not self._roles.counts:
            _, texts = texts_by_column.popitem()
        batch = self._counts_batch(chunk) if texts is None else Batch.of_texts(texts)

        is_left_out = self._empty_rows(chunk) | self._total_rows(chunk, batch)
        rows = np.flatnonzero(~is_left_out)
        batch = self._with_row_values(batch, chunk, rows)
        if self._job.learns and self._roles.text and texts:
            self._note_empty_texts(texts, rows, chunk)
        if not len(rows):
            return
        if is_left_out.any():
            batch = batch.take(rows)
        if self._kept_features is not None:
            batch = batch._replace(X=batch.X[:, self._kept_features].sorted_indices())
        yield self._with_terms(batch, texts_by_column), lambda row: chunk.line_of(int(rows[row]))

    # Texts and counts

    def _texts_by_column(self, chunk: Chunk) -> dict[str, list[str]]:
        """The texts under each heading. Those that are to be joined stand under the first."""
        cells_by_column = {}
        for position in self._roles.text:
            cells = chunk.cells(position)
            if not _NESTED_TYPES.isdisjoint(map(type, cells)):
                self._refuse_nested(chunk, position, allows_lists=False)
            cells_by_column[self._sheet.header[position]] = cells
        if len(cells_by_column) == 1:
            [(name, cells)] = cells_by_column.items()
            if absent := [row for row, cell in enumerate(cells) if cell is ABSENT]:
                cause = f"the key {shown(name)} is missing"
                raise self._source.error(cause, chunk.line_of(absent[0]))
        texts = {name: list(map(as_text, cells)) for name, cells in cells_by_column.items()}
        if len(texts) > 1 and self._choices.text:
            texts_by_row = zip(*texts.values(), strict=True)
            return {self._choices.text[0]: list(map("\n".join, texts_by_row))}
        return texts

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
            headings = np.array(self._sheet.header, object)[self._roles.counts]
            kept = columns_without_total(X, headings, self._sheet.metadata.column_noun)
            if len(kept) < len(headings):
                self._kept_features = kept
            self._feature_names = as_names(headings[kept], len(kept))
        return Batch(X, self._feature_names)

    def _with_terms(self, batch: Batch, texts_by_column: dict[str, list[str]]) -> Batch:
        """The batch with its choices, which include how any texts are tokenised.

        `texts_by_column` are texts that stand beside counts. They are tokenised at once.
        """
        job = self._job
        if batch.texts is not None or texts_by_column:
            self._terms = self._terms or choose_terms(batch.texts, self._sheet.metadata, job)
            if texts_by_column:
                batch = with_column_terms(batch, texts_by_column, self._terms, job.n_jobs)
        elif job.options.terms is not None and job.learns:
            raise ValueError(f"{option('terms')} has no use: this holds counts, not text")
        return batch._replace(terms=self._terms, choices=self._choices._replace(terms=self._terms))

    # Labels, groups and row names

    def _with_row_values(self, batch: Batch, chunk: Chunk, kept_rows: Ints) -> Batch:
        """The batch with its labels, groups, row names and weights."""
        roles = self._roles
        y = chunk.y if roles.label is None else self._clean_column(chunk, roles.label)
        groups = None if roles.groups is None else self._clean_column(chunk, roles.groups)
        row_names = chunk.row_names if roles.id is None else self._clean_column(chunk, roles.id)
        if roles.indicators:
            y = self._labels_of_indicators(chunk, kept_rows)
        return batch._replace(y=y, groups=groups, row_names=row_names, weights=chunk.weights)

    def _clean_column(self, chunk: Chunk, position: int) -> Array:
        """A column's cells as clean text. Only the column of labels may hold lists."""
        cells = chunk.cells(position)
        try:
            return clean_labels(cells)
        except TypeError:  # Lists and records have no hash.
            self._refuse_nested(chunk, position, allows_lists=position == self._roles.label)
            return clean_labels([tuple(cell) if isinstance(cell, list) else cell for cell in cells])

    def _labels_of_indicators(self, chunk: Chunk, rows: Ints) -> Array:
        """The labels that the columns of 0 and 1 give to some rows, and "" for the others."""
        y = np.full(chunk.n_rows, "", object)
        columns = {
            self._sheet.header[position]: self._clean_column(chunk, position)[rows]
            for position in self._roles.indicators
        }
        if self._job.predicts and any("" in cells for cells in columns.values()):
            return y  # Rows that are only to be predicted need no labels.

        def error(cause: str, row: int) -> Exception:
            return self._source.error(cause, chunk.line_of(rows[row]), self._sheet.unit)

        y[rows] = labels_of_indicators(columns, error)
        return y

    # Checks, and the rows to leave out

    def _refuse_nested(self, chunk: Chunk, position: int, *, allows_lists: bool) -> None:
        for row, cell in enumerate(chunk.cells(position)):
            values = cell if allows_lists and isinstance(cell, list) else [cell]
            if not _NESTED_TYPES.isdisjoint(map(type, values)):
                name = shown(self._sheet.header[position])
                wanted = "labels" if allows_lists else "one value"
                cause = f"the column {name} holds a list or a record, but must hold {wanted}"
                raise self._source.error(cause, chunk.line_of(row), self._sheet.unit)

    def _check_spare_cells(self, chunk: Chunk) -> None:
        """Tell of cells after the last heading. Among counts they are an error."""
        header = self._sheet.header
        for position in range(named_width(header), len(header)):
            for row, cell in enumerate(map(clean, chunk.cells(position))):
                if not cell:
                    continue
                line = chunk.line_of(row)
                if not self._roles.text:  # The counts may have shifted.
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
        if not self._sheet.metadata.may_have_totals or len(self._roles.text) > 1:
            return np.zeros(chunk.n_rows, bool)

        @cache
        def other_columns() -> list[Sequence[Any]]:
            columns = [chunk.cells(position) for position in self._other_columns]
            if chunk.row_names is not None:
                columns.append(chunk.row_names.tolist())
            return columns

        if batch.texts is not None:
            return self._totals.among_texts(batch.texts, other_columns, chunk.line_of)
        return self._totals.among_counts(batch.X, other_columns(), chunk.line_of)
