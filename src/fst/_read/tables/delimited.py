"""CSV and TSV: the header, and the rows of data under it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from fst._read.batch import Batch, groups
from fst._read.labels import LABEL_NAMES, clean, unquote
from fst._read.options import Options
from fst._read.source import BLOCK, Source
from fst._read.tables.columns import TEXT_NAMES, Declared
from fst._read.tables.header import has_row_names, header_row, orange_roles
from fst._read.tables.numbers import Numbers
from fst._read.tables.splitting import TOP, Row, find_separator, parsed, split
from fst._read.tables.table import table_batches
from fst._util.wording import option, shown


def batches(source: Source, options: Options) -> Iterator[Batch]:
    known, lines = _likely_headings(options), source.lines()
    top = next(groups(lines, lambda line: max(len(line[1]), BLOCK // TOP), 4 * BLOCK), [])
    separator = options.separator
    if top and (said := re.fullmatch(r'"?sep=([^"])"?\W*', top[0][1], re.IGNORECASE)):
        separator, top = separator or said[1], top[1:]
    separator = separator or _separator([t for _, t in top if t.strip()], known, source, options)
    rows = split(chain(top, lines), separator, options.quotes, source)
    first = next(groups(rows, lambda row: max(len(row[1]), BLOCK // TOP), BLOCK), [])
    if not any(_filled(cells) for _, cells in first):
        first = list(islice((row for row in rows if _filled(row[1])), TOP))
        if not first:
            return
    declared, heading = Declared(), None
    if options.no_header:
        width = len(next(cells for _, cells in first if _filled(cells)))
        header = [str(n) for n in range(1, width + 1)]
        if all(not _filled(cells[width - 1 :]) for _, cells in first):
            header[-1] = ""  # every line ends with a separator
        sizes = [sum(map(bool, cells)) for _, cells in first if _filled(cells)]
        if sizes[0] < min(sizes[2:], default=0):
            source.note("The first row has empty cells, as a title has, but was read as data.")
    else:
        at = header_row([cells for _, cells in first], set() if options.transpose else known)
        if any(_filled(cells) for _, cells in first[:at]):
            source.note(f"The header is line {first[at][0]}; what is above it was left out.")
        heading, first = first[at][1], first[at + 1 :]
        header = [clean(name) for name in heading]
        if separator == "\t" and (roles := orange_roles(header, [c for _, c in first[:2]])):
            declared, first = roles, first[2:]
        if has_row_names(header, [cells for _, cells in first if _filled(cells)]):
            header.insert(0, "")
    body = _body(chain(first, rows), heading, header, separator, source)
    numbers = Numbers(source, separator=separator)
    yield from table_batches(header, body, source, options, numbers, declared)


def has_header(head: str, options: Options) -> bool:
    """Whether the start of a file of texts is plainly that of a table with a header."""
    lines = [line for line in head.split("\n")[:TOP] if line.strip()]
    named = {"text", *(name.lower() for name in options.trained.text)}
    if not lines or unquote(lines[0]).strip().lower() in named:
        return bool(lines)
    if not (separator := find_separator(lines, named | TEXT_NAMES, "")):
        return False
    rows = [[cell.strip().lower() for cell in cells] for cells in parsed(lines, separator)]
    header, *body = rows[header_row(rows, named) :]
    is_even = len(header) > 1 and all(len(cells) == len(header) for cells in body[:-1] or body)
    if not named.isdisjoint(header):
        return len(header) > 1 and (not body or len(body[0]) > 1)
    return is_even and header is rows[0] and all(re.fullmatch(r"[\w.-]*", cell) for cell in header)


def _likely_headings(options: Options) -> set[str]:
    if options.no_header:
        return set()
    given = options.label, *options.text, options.remembered.label, *options.remembered.text
    return {*LABEL_NAMES, *TEXT_NAMES, *(n.lower() for n in given if n and not n.isdecimal())}


def _separator(lines: list[str], known: set[str], source: Source, options: Options) -> str:
    if (options.format or "").lower() == "tsv":
        return "\t"
    usual = "\t" if source.plain_name.endswith((".tsv", ".tab")) else ","
    if not lines or unquote(lines[0]).strip().lower() in known:  # a single column
        return usual
    return find_separator(lines, known, usual)


def _filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _body(
    rows: Iterator[Row],
    heading: list[str] | None,
    header: list[str],
    separator: str,
    source: Source,
) -> Iterator[Row]:
    """The rows under the header, each as long as it. A row without a filled cell has no cells."""
    width, above = len(header), "the header names" if heading else "the first has"
    named = max((i for i, name in enumerate(header, 1) if name), default=1)
    blank, seen = range(0), False  # empty lines, which count only if a row follows
    for line, cells in rows:
        if not cells or (len(cells) == 1 < named and not cells[0].strip()):
            blank = range(blank.start or line, line + 1)
            continue
        if named == 1:  # a spreadsheet saves the empty cell of a single column so
            yield from ((at, []) for at in blank)
        elif blank and seen:
            source.note_gap(blank.start)
        blank, seen = range(0), True
        if named > 1 and cells == heading:  # files were joined
            source.note_gap(line)
        elif named > 1 and not _filled(cells):
            yield line, []
        elif len(cells) < named or _filled(cells[width:]):
            raise source.error(
                f"the row has {len(cells)} cells, but {above} {named}; a cell that holds "
                f"{shown(separator)} or a line break must be in double quotes, and another "
                f"separator needs {option('separator')}",
                line,
            )
        else:
            yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
