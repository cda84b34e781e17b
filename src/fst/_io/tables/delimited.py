"""CSV and TSV. DuckDB finds the separator; the `csv` module streams the rows and their lines."""

import csv
import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from fst._io.batch import Batch, groups
from fst._io.labels import LABEL_NAMES, clean, unquote
from fst._io.options import Options
from fst._io.source import BLOCK, MAX_LINE, Source
from fst._io.tables.columns import TEXT_NAMES
from fst._io.tables.duck import connection
from fst._io.tables.header import has_row_names, header_row
from fst._io.tables.numbers import Numbers
from fst._io.tables.table import table_batches
from fst._util.wording import shown

Lines = Iterator[tuple[int, str]]
Row = tuple[int, list[str]]

_SEPARATORS = ",\t;|"
_TOP = 50  # lines or rows among which the separator and the header are sought
_SNIFF = (
    "SELECT Delimiter FROM sniff_csv(?, all_varchar=true, null_padding=true, strict_mode=false)"
)
_OPENS_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t]|"")*+$')


def batches(source: Source, options: Options) -> Iterator[Batch]:
    given = options.label, options.text, options.trained.label, *options.trained.text
    known = {*LABEL_NAMES, *TEXT_NAMES, *(name.lower() for name in given if name)}
    lines = source.lines()
    top = next(groups(lines, lambda line: max(len(line[1]), BLOCK // _TOP), 4 * BLOCK), [])
    if top and (said := re.fullmatch(r'"?sep=([^"])"?\W*', top[0][1], re.IGNORECASE)):
        separator, top = said[1], top[1:]
    else:
        separator = _separator([text for _, text in top if text.strip()], known, source, options)
    lines = chain(top, lines)
    rows = _tab_rows(lines) if separator == "\t" else _quoted_rows(lines, separator, source)
    first = next(groups(rows, lambda row: max(len(row[1]), BLOCK // _TOP), BLOCK), [])
    if not any(_filled(cells) for _, cells in first):
        first = list(islice((row for row in rows if _filled(row[1])), _TOP))
        if not first:
            return
    at = header_row([cells for _, cells in first], known)
    if any(_filled(cells) for _, cells in first[:at]):
        source.note(f"The header is line {first[at][0]}; what is above it was left out.")
    header = [clean(name) for name in first[at][1]]
    if has_row_names(header, [cells for _, cells in first[at + 1 :] if _filled(cells)]):
        header.insert(0, "")
    body = _body(chain(first[at + 1 :], rows), first[at][1], header, separator, source)
    numbers = Numbers(source, separator=separator)
    yield from table_batches(header, body, source, options, numbers)


def _separator(lines: list[str], known: set[str], source: Source, options: Options) -> str:
    is_tsv = (options.format or "").lower() == "tsv" or ".tsv" in source.name.lower()[-7:]
    usual = "\t" if is_tsv else ","
    if not lines or unquote(lines[0]).strip().lower() in known:  # a single column
        return usual
    for line in lines[:5]:  # a plain header spares DuckDB, which is slow on wide tables
        marks = [mark for mark in _SEPARATORS if mark in line]
        if len(marks) == 1 and 2 * sum(marks[0] in other for other in lines) > len(lines):
            names = {unquote(name).strip().lower() for name in line.split(marks[0])}
            if names & known or len(names) > _TOP:
                return marks[0]
    with TemporaryDirectory() as folder, suppress(ValueError), connection() as duck:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines) + "\n", "utf-8")
        [(found,)] = duck.execute(_SNIFF, [glob.escape(str(sample))]).fetchall()
        if found in _SEPARATORS and any(found in line for line in lines):
            return found
    return usual  # reading it so will name the line at fault


def _quoted_rows(lines: Lines, separator: str, source: Source) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    if (first := next(lines, None)) is None:
        return
    texts = (text + "\n" for _, text in chain([first], lines))
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    line = first[0]
    try:
        for cells in reader:
            yield line, cells
            line = first[0] + reader.line_num
    except csv.Error as error:
        cause = f'a quote does not close where its cell ends ({error}); write "" for one in a cell'
        raise source.error(cause, line) from None


def _tab_rows(lines: Lines) -> Iterator[Row]:
    """A quote joins lines only while they have too few tabs to be rows of their own."""
    held: list[str] = []
    start = tabs = full = 0
    is_open = False
    for line, text in chain(lines, [(0, "\t")]):
        if is_open and line and full and tabs + text.count("\t") <= full:
            held.append(text)
            tabs += text.count("\t")
            is_open = bool(_OPENS_QUOTE.search('"' + text))
            continue
        if held:
            whole = "\n".join(held)
            cells = whole.split("\t")
            if '"' in whole:
                cells = [unquote(cell) for cell in cells]
                if full and tabs > full:  # perhaps a tab within quotes
                    with suppress(csv.Error):
                        cells = next(csv.reader([whole], delimiter="\t", strict=True))
            full = max(full, len(cells) - 1)
            yield start, cells if whole else []
        held, start, tabs = [text], line, text.count("\t")
        is_open = '"' in text and bool(_OPENS_QUOTE.search(text))


def _filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _body(
    rows: Iterator[Row], heading: list[str], header: list[str], separator: str, source: Source
) -> Iterator[Row]:
    """The rows of data, each as long as the header."""
    width = len(header)
    named = max(i for i, name in enumerate(header, 1) if name)
    gap, seen = 0, False  # the first line that was passed over between rows of data
    for line, cells in rows:
        # In a single column, "" is an empty text. A header recurs where files were joined.
        if not cells or (named > 1 and (not _filled(cells) or cells == heading)):
            gap = gap or line * seen
            continue
        seen = True
        if gap:
            source.note(f"Lines without data, such as line {gap}, were left out.")
        if len(cells) < named or _filled(cells[named:]):
            raise source.error(
                f"the row has {len(cells)} cells, but the header names {named}; "
                f"a cell that holds {shown(separator)} or a line break must be in double quotes",
                line,
            )
        yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
