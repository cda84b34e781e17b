"""From the rows of a table to batches, of text or of counts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from fst._data.names import as_names
from fst._read.batch import Batch, groups
from fst._read.labels import as_text, clean
from fst._read.options import Options
from fst._read.source import Source
from fst._read.tables.columns import Declared, Roles, choose
from fst._read.tables.numbers import Numbers
from fst._read.tables.totals import Totals, says_total
from fst._read.tables.transposed import transposed
from fst._read.text import CHARACTERS, text_batch
from fst._util.types import Array
from fst._util.wording import shown

Row: TypeAlias = tuple[int, Sequence[Any]]
"""A row's line and its cells, one for each column. An empty row has none."""

SAMPLE = 200
"""Rows from which the columns' roles are decided."""
CELLS = 2**19
"""In a batch."""


def table_batches(
    header: list[str],
    rows: Iterator[Row],
    source: Source,
    options: Options,
    numbers: Numbers,
    declared: Declared,
) -> Iterator[Batch]:
    """The batches of a table."""
    if options.transpose:
        parts = groups((row for row in rows if row[1]), lambda _: len(header), CELLS)
        yield from transposed(header, parts, source, options, numbers)
        return
    if extra := {key: cell for key, cell in source.partition.items() if key not in header}:
        header, declared = [*extra, *header], declared.beside(extra)
        rows = ((line, cells and [*extra.values(), *cells]) for line, cells in rows)
    size = max(10, min(SAMPLE, CELLS // len(header)))
    if not (sample := next(groups(rows, lambda row: bool(row[1]), size), [])):
        return
    if not (judged := [cells for _, cells in sample if cells]):
        return
    if len(judged) > 2 and says_total(judged[-1]):
        judged.pop()
    named = max((i for i, name in enumerate(header, 1) if name), default=1)
    roles = choose(header[:named], list(zip(*judged, strict=True)), source, options, declared)
    table = _Table(header, named, roles, source, options, numbers)
    yield from (table.texts if roles.text else table.counts)(table.tidied(chain(sample, rows)))


class _Table:
    def __init__(
        self,
        header: list[str],
        named: int,
        roles: Roles,
        source: Source,
        options: Options,
        numbers: Numbers,
    ) -> None:
        self.header, self.named, self.roles = header, named, roles
        self.source, self.options, self.numbers = source, options, numbers
        is_unlabelled = roles.label is None and options.labels is None
        self.keeps_rows = options.predicting or (options.like is not None and is_unlabelled)
        self.totals = Totals(source, numbers.unit, self.keeps_rows)

    def tidied(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows, less the empty ones unless each is to get a label."""
        empty = [""] * len(self.header)
        for at in self.roles.counts:
            empty[at] = "0"
        gap, seen, has_spare = 0, False, self.named < len(self.header)
        for line, cells in rows:
            if not cells and not self.keeps_rows:
                gap = gap or line * seen
                continue
            if gap:
                self.source.note_gap(gap)
            seen = True
            if has_spare and (spare := "".join(map(clean, cells[self.named :]))):
                if not self.roles.text:  # the counts may have shifted
                    raise self.source.error(f"{shown(spare)} stands under no heading", line)
                self.source.note(
                    f"Cells under no heading, such as in line {line}, were left out.", "spare"
                )
            yield line, cells or empty

    def texts(self, rows: Iterable[Row]) -> Iterator[Batch]:
        first, *others = self.roles.text
        if not others:
            rows = (row for row in rows if not self.totals.is_under_texts(*row, first))
        for group in groups(rows, lambda row: sum(len(str(c)) + 30 for c in row[1]), CHARACTERS):
            texts = [as_text(cells[first]) for _, cells in group]
            for at in others:
                texts = [f"{t}\n{as_text(c[at])}" for t, (_, c) in zip(texts, group, strict=True)]
            if self.options.like is None and "" in texts:
                place = f"{self.numbers.unit} {group[texts.index('')][0]}"
                self.source.note(
                    f"Rows without a text, such as {place}, were read as data.", "bare"
                )
            yield text_batch(texts, *self._beside(group))

    def counts(self, rows: Iterable[Row]) -> Iterator[Batch]:
        columns = np.array(self.roles.counts)
        headings = np.array(self.header, object)[columns]
        others, features = np.setdiff1d(np.arange(len(self.header)), columns), None
        for group in groups(rows, lambda _: len(self.header), CELLS):
            cells = np.array([cells for _, cells in group], object)
            lines = np.array([line for line, _ in group])
            X = self.numbers.matrix(cells[:, columns], lines, headings)
            if features is None:
                features = self.totals.columns_kept(X, headings)
                names = as_names(headings[features], len(features))
            kept = self.totals.rows_kept(X, cells[:, others], lines)
            if len(kept) < len(group) or len(names) < len(columns):
                X, group = X[kept][:, features], [group[i] for i in kept]
            y, row_names, row_groups = self._beside(group)
            yield Batch(X, y, names, groups=row_groups, row_names=row_names)

    def _beside(self, rows: list[Row]) -> tuple[Array | None, Array | None, Array | None]:
        return self.roles.beside(
            lambda at: [cells[at] for _, cells in rows],
            [line for line, _ in rows],
            self.source,
            self.options,
            self.numbers.unit,
        )
