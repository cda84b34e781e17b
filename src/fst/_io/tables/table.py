"""From the rows of a table to batches, of text or of counts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from fst._data.names import as_names
from fst._io.batch import Batch, groups
from fst._io.labels import text_labels
from fst._io.options import Options
from fst._io.source import Source
from fst._io.tables.columns import Roles, choose
from fst._io.tables.numbers import Numbers
from fst._io.tables.totals import Totals, says_total
from fst._io.text import CHARACTERS, text_batch
from fst._util.columns import csr
from fst._util.types import Array, Sparse

Row: TypeAlias = tuple[int, Sequence[Any]]
"""A row's line and its cells, one for each column."""

SAMPLE = 200
"""Rows from which the columns' roles are decided."""
CELLS = 2**19
"""In a batch."""


def table_batches(
    header: list[str], rows: Iterator[Row], source: Source, options: Options, numbers: Numbers
) -> Iterator[Batch]:
    """The batches of a table whose rows all have the header's length."""
    sample = list(islice(rows, max(10, min(SAMPLE, CELLS // len(header)))))
    if not sample:
        return
    judged = [cells for _, cells in sample]
    if len(judged) > 2 and says_total(judged[-1]):
        judged.pop()
    roles = choose(header, list(zip(*judged, strict=True)), source, options)
    table = _Table(header, roles, source, options, numbers)
    yield from (table.counts if roles.text is None else table.texts)(chain(sample, rows))


class _Table:
    def __init__(
        self, header: list[str], roles: Roles, source: Source, options: Options, numbers: Numbers
    ) -> None:
        self.header, self.roles = header, roles
        self.source, self.options, self.numbers = source, options, numbers

    def texts(self, rows: Iterable[Row]) -> Iterator[Batch]:
        at = self.roles.text
        assert at is not None
        totals = Totals(self.source, self.numbers.unit)
        rows = (row for row in rows if not totals.is_under_texts(*row, at))
        for group in groups(rows, lambda row: sum(len(str(c)) + 30 for c in row[1]), CHARACTERS):
            texts = ("" if cells[at] is None else str(cells[at]) for _, cells in group)
            yield text_batch(texts, self._labels(group), self.source, self.options)

    def counts(self, rows: Iterable[Row]) -> Iterator[Batch]:
        columns = np.array(self.roles.counts)
        headings = np.array(self.header, object)[columns]
        others = np.setdiff1d(np.arange(len(self.header)), columns)
        totals, features = Totals(self.source, self.numbers.unit), None
        for group in groups(rows, lambda _: len(self.header), CELLS):
            cells = np.array([cells for _, cells in group], object)
            lines = np.array([line for line, _ in group])
            X = self._matrix(cells[:, columns], lines, headings)
            if features is None:
                features = totals.columns_kept(X, headings)
                names = as_names(headings[features], len(features))
            kept = totals.rows_kept(X, cells[:, others], lines)
            if len(kept) < len(group) or len(names) < len(columns):
                X, group = X[kept][:, features], [group[i] for i in kept]
            yield Batch(X, self._labels(group), names)

    def _matrix(self, cells: Array, lines: Array, headings: Array) -> Sparse:
        rows, columns = np.nonzero((cells != "0") & (cells != 0))
        values = self.numbers.parse(cells[rows, columns], lines[rows], headings[columns])
        X = csr(values, columns, rows.searchsorted(np.arange(len(cells) + 1)), len(headings))
        X.eliminate_zeros()
        return X

    def _labels(self, rows: list[Row]) -> Array | None:
        if (at := self.roles.label) is None:
            return None
        cells, lines = [cells[at] for _, cells in rows], [line for line, _ in rows]
        return text_labels(cells, lines, self.source, self.options, self.numbers.unit)
