"""From the rows of a table to batches, of text or of counts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from fst._files.batch import Batch, csr, groups
from fst._files.columns import Roles, choose
from fst._files.labels import clean, text_labels
from fst._files.numbers import Numbers
from fst._files.options import Options
from fst._files.source import Source
from fst._files.text import CHARACTERS, text_batch
from fst._names import as_names
from fst._types import Array, Floats, Sparse

Row: TypeAlias = tuple[int, Sequence[Any]]
"""A row's line and its cells, one for each column."""

SAMPLE = 200
"""Rows from which the columns' roles are decided."""
CELLS = 2**19
"""In a batch."""
_TOTALS = frozenset(["total", "totals", "grand total", "sum"])


def table_batches(
    header: list[str], rows: Iterator[Row], source: Source, options: Options, numbers: Numbers
) -> Iterator[Batch]:
    """The batches of a table whose rows all have the header's length."""
    sample = list(islice(rows, max(10, min(SAMPLE, CELLS // len(header)))))
    if not sample:
        return
    judged = [cells for _, cells in sample]
    if len(judged) > 2 and _says_total(judged[-1]):
        judged.pop()
    roles = choose(header, list(zip(*judged, strict=True)), source, options)
    table = _Table(header, roles, source, options, numbers)
    yield from (table.counts if roles.text is None else table.texts)(chain(sample, rows))


def _says_total(cells: Iterable[object]) -> bool:
    return any(clean(cell).casefold().rstrip(":") in _TOTALS for cell in cells)


class _Table:
    def __init__(
        self, header: list[str], roles: Roles, source: Source, options: Options, numbers: Numbers
    ) -> None:
        self.header, self.roles = header, roles
        self.source, self.options, self.numbers = source, options, numbers

    def texts(self, rows: Iterable[Row]) -> Iterator[Batch]:
        at = self.roles.text
        assert at is not None
        rows = (r for r in rows if r[1][at] or not _says_total(r[1]) or not self._left_out(r, True))
        for group in groups(rows, lambda row: sum(len(str(c)) + 30 for c in row[1]), CHARACTERS):
            texts = ("" if cells[at] is None else str(cells[at]) for _, cells in group)
            yield text_batch(texts, self._labels(group), self.source, self.options)

    def counts(self, rows: Iterable[Row]) -> Iterator[Batch]:
        columns = np.array(self.roles.counts)
        headings = np.array(self.header, object)[columns]
        names = as_names(headings, len(columns))
        others = np.setdiff1d(np.arange(len(self.header)), columns)
        sums, seen = np.zeros(len(columns)), 0
        for group in groups(rows, lambda _: len(self.header), CELLS):
            cells = np.array([cells for _, cells in group], object)
            X = self._matrix(cells[:, columns], np.array([line for line, _ in group]), headings)
            kept = [
                i
                for i, row in enumerate(group)
                if not (seen + i > 1 and _says_total(cells[i, others]))
                or not self._left_out(row, _adds_up(X, i, sums))
            ]
            if len(kept) < len(group):
                X, group = X[kept], [group[i] for i in kept]
            sums, seen = sums + X.sum(axis=0), seen + len(group)
            yield Batch(X, self._labels(group), names)

    def _matrix(self, cells: Array, lines: Array, headings: Array) -> Sparse:
        rows, columns = np.nonzero((cells != "0") & (cells != 0))
        values = self.numbers.parse(cells[rows, columns], lines[rows], headings[columns])
        X = csr(values, columns, rows.searchsorted(np.arange(len(cells) + 1)), len(headings))
        X.eliminate_zeros()
        return X

    def _left_out(self, row: Row, is_total: bool) -> bool:
        """Note the fate of a row that calls itself a total."""
        if is_total:
            self.source.note(f"The totals in {self.numbers.unit} {row[0]} were left out.")
        else:
            self.source.note("A row called a total is not the sum of those above, so it was kept.")
        return is_total

    def _labels(self, rows: list[Row]) -> Array | None:
        if (at := self.roles.label) is None:
            return None
        cells, lines = [cells[at] for _, cells in rows], [line for line, _ in rows]
        return text_labels(cells, lines, self.source, self.options, self.numbers.unit)


def _adds_up(X: Sparse, row: int, earlier: Floats) -> bool:
    """Whether a row is the sum of all before it, give or take a spreadsheet's rounding."""
    return np.allclose(X[[row]].toarray()[0], earlier + X[:row].sum(axis=0), rtol=1e-2, atol=0)
