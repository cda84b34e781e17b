"""From the lines of a CSV or TSV file to rows of cells: the separator, and the quotes."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

import numpy as np

from fst._read.labels import unquote
from fst._read.source import MAX_LINE, Source
from fst._util.messages import note, shown

Lines = Iterator[tuple[int, str]]
Row = tuple[int, list[str]]

TOP = 50
"""Lines or rows among which the separator and the header are sought."""
NO_QUOTES = "set quotes to False (--no-quotes)"
_SEPARATORS = "\t;|,"  # in a tie the comma loses, as it is the commonest within cells
_MANY = 2**20  # cells in a row, past which it is counted before it is split
_ENDS = 2**15  # characters at each end of a line, by which the separator is judged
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


def parsed(lines: list[str], separator: str) -> list[list[str]]:
    """The rows of a few lines, with no fault for a stray quote."""
    return list(_csv().reader(lines, delimiter=separator, skipinitialspace=separator != " "))


def find_separator(lines: list[str], known: set[str], usual: str) -> str:
    """That which cuts most of the first lines into equally many cells, or else the `usual`.

    One that lays bare a heading among `known`, which are in lower case, has a head start.
    """
    lines = [t if len(t) < 2 * _ENDS else t[:_ENDS] + t[-_ENDS:] for t in lines[:TOP]]

    def merit(mark: str) -> tuple[float, bool]:
        rows = parsed(lines, mark)
        if mark == "\t" and len(rows) < len(lines) / 2:  # a lone quote has swallowed lines
            rows = [line.split(mark) for line in lines]
        widths = Counter(min(len(cells), 1000) for cells in rows if len(cells) > 1)
        if not widths:
            return 0, False
        is_headed = any(
            len(cells) > 1 and any(cell.strip().lower() in known for cell in cells)
            for cells in rows[:5]
        )
        torn = sum(cell.count('"') % 2 for cells in rows for cell in cells[:1000] if '"' in cell)
        share = (max(widths.values()) + widths.total()) / 2 / len(rows)
        return share + is_headed / 4, not torn

    merits = {mark: merit(mark) for mark in _SEPARATORS if any(mark in line for line in lines)}
    best = max(merits, key=merits.__getitem__, default=None)
    return best if best and merits[best][0] >= 0.5 else usual


def split(lines: Lines, separator: str, quotes: bool | None, source: Source) -> Iterator[Row]:
    """Each row's first line and its cells. An empty line has none."""
    lines = _bounded(lines, separator, quotes is not False, source)
    if quotes is False:
        return ((line, text.split(separator) if text else []) for line, text in lines)
    if separator == "\t" and quotes is None:
        return _tab_rows(lines)
    return _quoted_rows(lines, separator, source)


def _bounded(lines: Lines, separator: str, has_quotes: bool, source: Source) -> Lines:
    """Refuse a huge row under narrow ones while it is still one string."""
    widest, is_quoted = 0, False
    for line, text in lines:
        if len(text) > _MANY and (cells := text.count(separator) + 1) > _MANY:
            if has_quotes and (is_quoted or '"' in text):
                codes = np.frombuffer(text.encode(), np.uint8)
                inside = np.logical_xor.accumulate(codes == ord('"'))
                cells = int(((codes == separator.encode()[0]) & (inside == is_quoted)).sum())
            if widest and cells > max(_MANY, 2 * widest):
                cause = f"the row has {cells:,} cells, but those above have at most {widest:,}"
                raise source.error(cause, line)
        if len(text) >= widest and text and (widest or not text.startswith("#")):
            widest = max(widest, text.count(separator) + 1)
        if has_quotes and '"' in text and text.count('"') % 2:
            is_quoted = not is_quoted
        yield line, text


def _quoted_rows(lines: Lines, separator: str, source: Source) -> Iterator[Row]:
    start, last = 0, (0, "")

    def texts() -> Iterator[str]:
        nonlocal last, start
        for last in lines:
            start = start or last[0]
            yield last[1] + "\n"

    spaces = separator != " "
    reader = _csv().reader(texts(), delimiter=separator, skipinitialspace=spaces, strict=True)
    while True:
        start = 0
        try:
            if (cells := next(reader, None)) is None:
                return
        except _csv().Error as error:
            if start != last[0] or last[1].count('"') % 2:
                raise source.error(
                    f'a quote does not close where its cell ends ({error}); write "" for one in '
                    f"a cell, or if quotes are plain text, {NO_QUOTES}",
                    start,
                ) from None
            [cells] = parsed([last[1]], separator)  # a cell that only begins with a quotation
        yield start, cells


def _tab_rows(lines: Lines) -> Iterator[Row]:
    """Some programs quote cells between tabs, and others write a quote as any other character."""
    waiting: deque[tuple[int, str]] = deque()
    values: set[str] = set()  # some cells of the rows so far
    width, has_strays, is_quoting = 0, False, False

    def take() -> tuple[int, str] | None:
        return waiting.popleft() if waiting else next(lines, None)

    for line, text in iter(take, None):
        cells = text.split("\t") if text else []
        if '"' in text:
            held, size = [(line, text)], 0
            is_open = bool(_OPENS_QUOTE.search(text)) and not _one_row([text], width)
            while is_open and size < MAX_LINE // 8 and (more := take()):
                held.append(more)
                size += len(more[1]) + 64
                is_open = more[1].count('"') % 2 == 0
            whole = _one_row([text for _, text in held], width)
            tabs = (width or len(cells)) - 1
            if whole and len(held) == 1:  # only a quoting program writes a tab, or doubles a quote
                is_quoting |= any(
                    "\t" in cell or ('"' in cell and cell not in text) for cell in whole
                )
            elif (
                whole
                and (has_strays or not is_quoting)
                and all(t.count("\t") == tabs for _, t in held if t)
            ):
                # Each line could be a row, too. It is, if the quotes would hide a column's values.
                hidden = [re.split("[\t\n]", cell) for cell in whole if "\n" in cell]
                waiting.extend(islice(lines, max(0, 10 - len(waiting))))
                near = values.union(whole, *(t.split("\t") for _, t in islice(waiting, 10)))
                if has_strays or len(held) > 2 or any(map(near.__contains__, chain(*hidden))):
                    whole = None
                else:
                    note(
                        f"Quotes join lines into one row, as at {shown(hidden[0][0])}. "
                        f"If they are plain text, {NO_QUOTES}.",
                        "joined",
                    )
            if whole is None:
                waiting.extendleft(reversed(held[1:]))
                has_strays = True
            cells = whole or [unquote(cell) for cell in cells]
        elif len(values) < 100 * TOP:
            values.update(cell for cell in cells[:TOP] if len(cell) < TOP)
        width = max(width, len(cells))
        yield line, cells


def _one_row(texts: list[str], width: int) -> list[str] | None:
    """The cells of lines that are one soundly quoted row, as wide as the rows above."""
    with suppress(_csv().Error):
        rows = list(_csv().reader([text + "\n" for text in texts], delimiter="\t", strict=True))
        if len(rows) == 1 and len(rows[0]) >= width:
            return rows[0]
    return None
