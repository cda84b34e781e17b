"""From the lines of a CSV or TSV file to rows of cells: the separator, and the quotes."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from fst._read.labels import unquote
from fst._read.source import MAX_LINE, NumberedLine, Source
from fst._util.messages import note, shown

NumberedRow: TypeAlias = tuple[int, list[str]]
"""The number of a row's first line, and its cells. An empty line has none."""

TOP_ROWS = 50
"""The lines or rows among which the separator and the header are sought."""
_NO_QUOTES = "set quotes to False (--no-quotes)"
_SEPARATORS = "\t;|,"  # In a tie the comma loses, as it is the commonest within cells.
_MANY_CELLS = 2**20
"""The number of cells past which a row is checked before it is split."""
_LINE_END_CHARACTERS = 2**15
"""The characters at each end of a line by which the separator is judged."""
_OPENS_QUOTE = re.compile(r'(?:^|\t)"(?:[^"]|"")*+$')


@cache
def _csv() -> Any:
    """A copy of the `csv` module's core, whose limit on a cell's size is ours alone."""
    spec = find_spec("_csv")
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE)
    return module


def split_leniently(lines: list[str], separator: str) -> list[list[str]]:
    """The rows of a few lines, with no error for a stray quote."""
    return list(_csv().reader(lines, delimiter=separator, skipinitialspace=separator != " "))


def find_separator(lines: list[str], likely_headings: set[str], usual: str) -> str:
    """The separator that splits most of the first lines into equally many cells, or the `usual`.

    One that lays bare one of the `likely_headings`, which are in lower case, has a head start.
    """
    lines = [_without_middle(line) for line in lines[:TOP_ROWS]]
    merits = {
        separator: _separator_merit(lines, separator, likely_headings)
        for separator in _SEPARATORS
        if any(separator in line for line in lines)
    }
    if not merits:
        return usual
    best = max(merits, key=merits.__getitem__)
    score, _ = merits[best]
    return best if score >= 0.5 else usual


def _without_middle(line: str) -> str:
    if len(line) < 2 * _LINE_END_CHARACTERS:
        return line
    return line[:_LINE_END_CHARACTERS] + line[-_LINE_END_CHARACTERS:]


def _separator_merit(
    lines: list[str], separator: str, likely_headings: set[str]
) -> tuple[float, bool]:
    """A score of how evenly it splits the lines, and for ties, whether it leaves quotes whole."""
    rows = split_leniently(lines, separator)
    if separator == "\t" and len(rows) < len(lines) / 2:  # A lone quote has swallowed lines.
        rows = [line.split(separator) for line in lines]
    rows_by_width = Counter(min(len(cells), 1000) for cells in rows if len(cells) > 1)
    if not rows_by_width:
        return 0, False
    score = (max(rows_by_width.values()) + rows_by_width.total()) / 2 / len(rows)
    first_cells = (cell for cells in rows[:5] if len(cells) > 1 for cell in cells)
    if any(cell.strip().lower() in likely_headings for cell in first_cells):
        score += 0.25
    tears_quotes = any(
        cell.count('"') % 2 for cells in rows for cell in cells[:1000] if '"' in cell
    )
    return score, not tears_quotes


def split_rows(
    lines: Iterator[NumberedLine], separator: str, quotes: bool | None, source: Source
) -> Iterator[NumberedRow]:
    """The rows of these lines. `quotes` is the option of that name."""
    lines = _refusing_huge_rows(lines, separator, quotes is not False, source)
    if quotes is False:
        return ((line, text.split(separator) if text else []) for line, text in lines)
    if separator == "\t" and quotes is None:
        return _TabSplitter(lines).rows()
    return _quoted_rows(lines, separator, source)


def _refusing_huge_rows(
    lines: Iterator[NumberedLine], separator: str, has_quotes: bool, source: Source
) -> Iterator[NumberedLine]:
    """The lines. A huge row under narrow ones is refused while it is still one string."""
    widest = 0
    is_in_quotes = False
    for line, text in lines:
        if widest and len(text) > _MANY_CELLS:
            n_cells = text.count(separator) + 1
            if n_cells > _MANY_CELLS and has_quotes and (is_in_quotes or '"' in text):
                n_cells = _count_unquoted(separator, text, starts_in_quotes=is_in_quotes)
            if n_cells > max(_MANY_CELLS, 2 * widest):
                cause = f"the row has {n_cells:,} cells, but those above have at most {widest:,}"
                raise source.error(cause, line)
        # A comment at the top says nothing about the width of the table.
        if len(text) >= widest and text and (widest or not text.startswith("#")):
            widest = max(widest, text.count(separator) + 1)
        if has_quotes and '"' in text and text.count('"') % 2:
            is_in_quotes = not is_in_quotes
        yield line, text


def _count_unquoted(separator: str, text: str, *, starts_in_quotes: bool) -> int:
    """The separators of a line that stand outside quotes."""
    codes = np.frombuffer(text.encode(), np.uint8)
    is_after_odd_quotes = np.logical_xor.accumulate(codes == ord('"'))
    is_outside = is_after_odd_quotes == starts_in_quotes
    return int(((codes == separator.encode()[0]) & is_outside).sum())


def _quoted_rows(
    lines: Iterator[NumberedLine], separator: str, source: Source
) -> Iterator[NumberedRow]:
    """The rows of a file in which quotes enclose cells."""
    first_line = 0  # This is where the current row begins, or 0 until its first line is read.
    last_line = 0
    last_text = ""

    def texts() -> Iterator[str]:
        nonlocal first_line, last_line, last_text
        for last_line, last_text in lines:
            first_line = first_line or last_line
            yield last_text + "\n"

    reader = _csv().reader(
        texts(), delimiter=separator, skipinitialspace=separator != " ", strict=True
    )
    while True:
        first_line = 0
        try:
            cells = next(reader, None)
        except _csv().Error as error:
            if first_line != last_line or last_text.count('"') % 2:
                raise source.error(
                    f'a quote does not close where its cell ends ({error}); write "" for one in '
                    f"a cell, or if quotes are plain text, {_NO_QUOTES}",
                    first_line,
                ) from None
            # The quotes are balanced, so a cell only begins with a quotation.
            [cells] = split_leniently([last_text], separator)
        if cells is None:
            return
        yield first_line, cells


class _TabSplitter:
    """Splits lines at tabs, where it is not known whether quotes enclose cells.

    Some programs quote cells between tabs, and others write a quote as any other character.
    """

    def __init__(self, lines: Iterator[NumberedLine]) -> None:
        self._lines = lines
        self._read_ahead: deque[NumberedLine] = deque()
        self._seen_cells: set[str] = set()
        """Some short cells of the rows so far."""
        self._width = 0
        self._has_stray_quotes = False
        self._is_quoting = False
        """Whether some row was plainly written by a program that quotes."""

    def rows(self) -> Iterator[NumberedRow]:
        seen_cells = self._seen_cells
        for line, text in iter(self._next_line, None):
            if '"' in text:
                cells = self._cells_with_quotes(line, text)
            else:
                cells = text.split("\t") if text else []
                if len(seen_cells) < 100 * TOP_ROWS:
                    seen_cells.update(cell for cell in cells[:TOP_ROWS] if len(cell) < TOP_ROWS)
            if len(cells) > self._width:
                self._width = len(cells)
            yield line, cells

    def _next_line(self) -> NumberedLine | None:
        return self._read_ahead.popleft() if self._read_ahead else next(self._lines, None)

    def _cells_with_quotes(self, line: int, text: str) -> list[str]:
        """The cells of the row that begins with this line, which holds a quote."""
        lines = self._lines_until_quote_closes(line, text)
        texts = [line_text for _, line_text in lines]
        cells = _as_one_quoted_row(texts, self._width)
        if cells and len(lines) == 1:
            # Only a program that quotes writes a tab in a cell, or doubles a quote.
            if any("\t" in cell or ('"' in cell and cell not in text) for cell in cells):
                self._is_quoting = True
            return cells
        if cells and self._quotes_join(texts, cells):
            return cells
        self._read_ahead.extendleft(reversed(lines[1:]))
        self._has_stray_quotes = True
        return [unquote(cell) for cell in text.split("\t")]

    def _lines_until_quote_closes(self, line: int, text: str) -> list[NumberedLine]:
        lines = [(line, text)]
        size = 0
        is_open = bool(_OPENS_QUOTE.search(text)) and not _as_one_quoted_row([text], self._width)
        while is_open and size < MAX_LINE // 8:
            following = self._next_line()
            if following is None:
                break
            lines.append(following)
            _, following_text = following
            size += len(following_text) + 64
            is_open = following_text.count('"') % 2 == 0
        return lines

    def _quotes_join(self, texts: list[str], cells: list[str]) -> bool:
        """Whether several lines, which can be read as one row of these cells, are meant so."""
        if self._is_quoting and not self._has_stray_quotes:
            return True
        n_tabs = self._width - 1 if self._width else texts[0].count("\t")
        if any(text.count("\t") != n_tabs for text in texts if text):
            return True
        # Each line could be a row, too. It is, if the quotes would hide a column's values.
        hidden = [re.split("[\t\n]", cell) for cell in cells if "\n" in cell]
        self._read_ahead.extend(islice(self._lines, max(0, 10 - len(self._read_ahead))))
        nearby_cells = self._seen_cells.union(cells)
        for _, text in islice(self._read_ahead, 10):
            nearby_cells.update(text.split("\t"))
        hides_values = not nearby_cells.isdisjoint(chain.from_iterable(hidden))
        if self._has_stray_quotes or len(texts) > 2 or hides_values:
            return False
        note(
            f"Quotes join lines into one row, as at {shown(hidden[0][0])}. "
            f"If they are plain text, {_NO_QUOTES}.",
            "joined",
        )
        return True


def _as_one_quoted_row(texts: list[str], width: int) -> list[str] | None:
    """The cells of these lines, if they are one correctly quoted row of at least this width."""
    with suppress(_csv().Error):
        rows = list(_csv().reader([text + "\n" for text in texts], delimiter="\t", strict=True))
        if len(rows) == 1 and len(rows[0]) >= width:
            return rows[0]
    return None
