"""From the lines of a CSV or TSV file to rows of cells: the separator, and the quotes."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, module_from_spec
from itertools import dropwhile
from typing import Any, TypeAlias

import numpy as np

from fst._read.labels import unquote
from fst._read.options import ReadOptions
from fst._read.source import MAX_LINE, NumberedLine, Source
from fst._util.messages import listed, option, shown

NumberedRow: TypeAlias = tuple[int, list[str]]
"""The number of a row's first line, and its cells. An empty line has none."""

TOP_ROWS = 50
"""The lines or rows among which the separator and the header are sought."""
_NO_QUOTES = "set quotes to False (--no-quotes)"
SEPARATORS = "\t;|,"  # In a tie the comma loses, as it is the commonest within cells.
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


def split_leniently(lines: list[str], separator: str, **dialect: Any) -> list[list[str]]:
    """The rows of a few lines, with no error for a stray quote."""
    spaces = {"skipinitialspace": separator != " "}
    return list(_csv().reader(lines, delimiter=separator, **spaces | dialect))


def dialect_of(options: ReadOptions) -> dict[str, Any]:
    """The settings of the `csv` module, where they are not the usual ones."""
    settings = {"quotechar": options.quote_mark, "escapechar": options.escape}
    return {name: mark for name, mark in settings.items() if mark is not None}


def advice_on_quotes(cells: list[str]) -> str:
    """The end of an error's sentence, if a faulty row has quotes of another kind."""
    if any(cell.startswith("'") for cell in cells) and any(cell.endswith("'") for cell in cells):
        return f'; if single quotes enclose cells, set {option("quote_mark")} to "\'"'
    if any('\\"' in cell for cell in cells):
        return f"; if a backslash comes before a quote, set {option('escape')} to '\\'"
    return ""


def find_separator(lines: list[str], likely_headings: set[str], usual: str, **dialect: Any) -> str:
    """The separator that splits most of the first lines into equally many cells, or the `usual`.

    One that splits them all alike beats any other. One that lays bare one of the
    `likely_headings`, which are in lower case, has a head start.
    """
    lines = [_without_middle(line) for line in lines[:TOP_ROWS]]
    rows_by_separator = {
        separator: _whole_rows(lines, separator, dialect)
        for separator in SEPARATORS
        if any(separator in line for line in lines)
    }
    merits = {
        separator: _separator_merit(rows, likely_headings)
        for separator, rows in rows_by_separator.items()
    }
    best = max(merits, key=merits.__getitem__, default=usual)
    if not merits or merits[best][1] < 0.5:
        return usual
    could_be_one_column = usual and max(map(len, _whole_rows(lines, usual, dialect))) == 1
    if could_be_one_column and len(rows_by_separator[best][0]) == 1:
        return best if _is_table_under_title(rows_by_separator[best], likely_headings) else usual
    return best


def _whole_rows(lines: list[str], separator: str, dialect: dict[str, Any]) -> list[list[str]]:
    rows = split_leniently(lines, separator, **dialect)
    if separator == "\t" and len(rows) < len(lines) / 2:  # A lone quote may have swallowed lines.
        by_line = [line.split(separator) for line in lines]
        rows = by_line if len(set(map(len, rows[:-1]))) != 1 else rows
    is_cut_short = len(lines) == TOP_ROWS and len(rows) > 1
    return rows[:-1] if is_cut_short else rows


def _is_table_under_title(rows: list[list[str]], likely_headings: set[str]) -> bool:
    """Whether rows, of which the first is one cell, are such a table and not one column."""
    table = list(dropwhile(lambda cells: len(cells) != len(rows[-1]), rows))
    if len(table) < 2 or len(table[0]) == 1 or len(set(map(len, table))) > 1:
        return False
    has_heading = not likely_headings.isdisjoint(cell.strip().lower() for cell in table[0])
    if has_heading or any(all(map(is_number, cells)) for cells in zip(*table[1:], strict=True)):
        return True
    raise ValueError(
        f"this could be one column, {shown(rows[0][0])}, or a table with the header "
        f"{listed(table[0])}; say which with {option('header_line')}"
    )


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+]?\d[\d.,]*([eE][-+]?\d+)?\s*", cell))


def _without_middle(line: str) -> str:
    if len(line) < 2 * _LINE_END_CHARACTERS:
        return line
    return line[:_LINE_END_CHARACTERS] + line[-_LINE_END_CHARACTERS:]


def _separator_merit(rows: list[list[str]], likely_headings: set[str]) -> tuple[bool, float, bool]:
    """Whether all rows are alike, a score of how nearly so, and whether their quotes are whole."""
    rows_by_width = Counter(min(len(cells), 1000) for cells in rows if len(cells) > 1)
    if not rows_by_width:
        return False, 0, False
    score = (max(rows_by_width.values()) + rows_by_width.total()) / 2 / len(rows)
    are_alike = score == 1
    first_cells = (cell for cells in rows[: 1 if are_alike else 5] if cells[1:] for cell in cells)
    if any(cell.strip().lower() in likely_headings for cell in first_cells):
        score += 0.25
    tears_quotes = any(
        cell.count('"') % 2 for cells in rows for cell in cells[:1000] if '"' in cell
    )
    return are_alike, score, not tears_quotes


def split_rows(
    lines: Iterator[NumberedLine],
    separator: str,
    options: ReadOptions,
    source: Source,
    *,
    keeps_spaces: bool = False,
) -> Iterator[NumberedRow]:
    quotes = options.quotes
    dialect = dialect_of(options)
    lines = _refusing_huge_rows(lines, separator, quotes is not False, source)
    if quotes is False:
        return ((line, text.split(separator) if text else []) for line, text in lines)
    if separator == "\t" and quotes is None and not dialect:
        return _TabSplitter(lines, source).rows()
    dialect["skipinitialspace"] = separator != " " and not keeps_spaces
    return _quoted_rows(lines, separator, dialect, source)


def split_plain_block(
    block: bytes, separator: str, options: ReadOptions, keeps_spaces: bool
) -> list[list[str]] | None:
    """What `split_rows` gives for a block's lines, if each is one row of no great length."""
    if len(block) > 2 * _MANY_CELLS:
        return None
    lines = block.decode().split("\n")[:-1]
    dialect = dialect_of(options)
    if options.quotes is False or (separator == "\t" and options.quotes is None and not dialect):
        has_doubtful_quotes = options.quotes is None and b'"' in block
        return None if has_doubtful_quotes else [line.split(separator) for line in lines]
    dialect["skipinitialspace"] = separator != " " and not keeps_spaces
    try:
        rows = list(_csv().reader(lines, delimiter=separator, strict=True, **dialect))
    except _csv().Error:
        return None
    return rows if len(rows) == len(lines) else None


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
    lines: Iterator[NumberedLine], separator: str, dialect: dict[str, Any], source: Source
) -> Iterator[NumberedRow]:
    """The rows of a file in which quotes enclose cells."""
    first_line = 0  # This is where the current row begins, or 0 until its first line is read.
    last_line = 0
    last_text = ""

    def texts() -> Iterator[str]:
        nonlocal first_line, last_line, last_text
        for last_line, last_text in lines:
            first_line = first_line or last_line
            yield last_text + source.end_of(last_line)

    reader = _csv().reader(texts(), delimiter=separator, strict=True, **dialect)
    while True:
        first_line = 0
        try:
            cells = next(reader, None)
        except _csv().Error as error:
            advice = advice_on_quotes([last_text])
            if advice or first_line != last_line or last_text.count('"') % 2:
                fault = source.error(
                    f'a quote does not close where its cell ends ({error}); write "" for one in '
                    f"a cell, or if quotes are plain text, {_NO_QUOTES}{advice}",
                    first_line,
                )
                if first_line != last_line:  # It cannot be told where the next row begins.
                    raise fault from None
                source.refuse_or_skip(fault)
                continue
            # The quotes are balanced, so a cell only begins with a quotation.
            [cells] = split_leniently([last_text], separator, **dialect)
        if cells is None:
            return
        yield first_line, cells


class _TabSplitter:
    """Splits lines at tabs, where it is not known whether quotes enclose cells.

    Some programs quote cells between tabs, and others write a quote as any other character. That
    matters only where some lines could be one row or a row each. The file's other quotes decide.
    """

    def __init__(self, lines: Iterator[NumberedLine], source: Source) -> None:
        self._lines = lines
        self._source = source
        self._read_ahead: deque[NumberedLine] = deque()
        self._width = 0
        self._is_quoting: bool | None = None
        """Whether the file's program quotes, once some row has shown that."""

    def rows(self) -> Iterator[NumberedRow]:
        for line, text in iter(self._next_line, None):
            if '"' in text:
                cells = self._cells_with_quotes(line, text)
            else:
                cells = text.split("\t") if text else []
            if len(cells) > self._width:
                self._width = len(cells)
            yield line, cells

    def _next_line(self) -> NumberedLine | None:
        return self._read_ahead.popleft() if self._read_ahead else next(self._lines, None)

    def _cells_with_quotes(self, line: int, text: str) -> list[str]:
        """The cells of the row that begins with this line, which holds a quote."""
        lines = self._lines_until_quote_closes(line, text)
        cells, is_quoting = self._as_row([line_text for _, line_text in lines])
        if is_quoting is not None and self._is_quoting is not False:
            self._is_quoting = is_quoting
        if cells and (len(lines) == 1 or is_quoting or self._quotes_join(line)):
            return cells
        self._read_ahead.extendleft(reversed(lines[1:]))
        return [unquote(cell) for cell in text.split("\t")]

    def _as_row(self, texts: list[str]) -> tuple[list[str] | None, bool | None]:
        """The cells of some lines if they can be one row, and whether that shows a quoting program.

        Such a program encloses each cell that holds a quote, and only it can write a tab in one.
        """
        cells = _as_one_quoted_row(texts, self._width)
        if cells is None:
            return None, False
        n_tabs = self._width - 1 if self._width else texts[0].count("\t")
        if any(text.count("\t") != n_tabs for text in texts if text):
            return cells, True if any("\t" in cell or "\n" in cell for cell in cells) else None
        if len(texts) == 1 and (with_quotes := [cell for cell in cells if '"' in cell]):
            return cells, not set(texts[0].split("\t")).intersection(with_quotes)
        return cells, None

    def _quotes_join(self, line: int) -> bool:
        """Whether the lines from this one, which could also be a row each, are one row."""
        ahead: list[NumberedLine] = []
        size = 0
        while self._is_quoting is None and size < MAX_LINE // 8:
            following = self._next_line()
            if following is None:
                break
            lines = [following]
            if '"' in following[1]:
                lines = self._lines_until_quote_closes(*following)
                _, self._is_quoting = self._as_row([text for _, text in lines])
            ahead += lines
            size += sum(len(text) + 64 for _, text in lines)
        self._read_ahead.extendleft(reversed(ahead))
        if self._is_quoting is None:
            raise self._source.error(
                "a quote could join this line and the next into one row, or be plain text; set "
                f"{option('quotes')} for the first, or for the second {_NO_QUOTES}",
                line,
            )
        return self._is_quoting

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


def _as_one_quoted_row(texts: list[str], width: int) -> list[str] | None:
    """The cells of these lines, if they are one correctly quoted row of at least this width."""
    with suppress(_csv().Error):
        rows = list(_csv().reader([text + "\n" for text in texts], delimiter="\t", strict=True))
        if len(rows) == 1 and len(rows[0]) >= width:
            return rows[0]
    return None
