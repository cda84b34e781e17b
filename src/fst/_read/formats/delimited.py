"""CSV and TSV: the header, and the rows of data under it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from fst._read.batch import groups
from fst._read.formats.header import has_row_names, header_row, orange_roles, program_roles
from fst._read.formats.numbers import Numbers
from fst._read.formats.pairs import in_parallel
from fst._read.formats.splitting import TOP, Row, find_separator, parsed, split
from fst._read.labels import clean, unquote
from fst._read.options import ReadOptions
from fst._read.sheet import CELLS, CHARACTERS, Chunk, Counts, Declared, Request, Sheet, sample_size
from fst._read.source import BLOCK, Block, Source, lines_of, note_gap
from fst._util.messages import note, option, shown
from fst._util.sparse import csr
from fst._util.types import Sparse
from fstcore.scanner import scan_table


def sheet(source: Source, request: Request) -> Sheet | None:
    options, blocks = request.options, _Rewinding(source.blocks())
    known, lines = set() if options.no_header else set(request.headings), lines_of(blocks)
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
            return None
    declared, heading = Declared(), None
    if options.no_header:
        width = len(next(cells for _, cells in first if _filled(cells)))
        header = [str(n) for n in range(1, width + 1)]
        if all(not _filled(cells[width - 1 :]) for _, cells in first):
            header[-1] = ""  # every line ends with a separator
        sizes = [sum(map(bool, cells)) for _, cells in first if _filled(cells)]
        if sizes[0] < min(sizes[2:], default=0):
            note("The first row has empty cells, as a title has, but was read as data.")
    else:
        at = header_row([cells for _, cells in first], set() if options.transpose else known)
        if any(_filled(cells) for _, cells in first[:at]):
            note(f"The header is line {first[at][0]}; what is above it was left out.")
        heading, first = first[at][1], first[at + 1 :]
        header = [clean(name) for name in heading]
        declared = program_roles(header)
        if separator == "\t" and (roles := orange_roles(header, [c for _, c in first[:2]])):
            declared, first = roles, first[2:]
        filled = [cells for _, cells in first if _filled(cells)]
        if has_row_names(header, filled, is_likely=request.has_loose_rows):
            header.insert(0, "")
    table = _Table(header, heading, separator, source, request)
    body = table.body(chain(first, rows))
    start = next(groups(body, lambda row: bool(row[1]), sample_size(header)), [])
    if not (sample := list(zip(*(cells for _, cells in start if cells), strict=True))):
        return None

    def chunks(counts: list[int]) -> Iterator[Chunk]:
        rest = blocks.again_from(start[0][0])
        if counts and table.named > 1 and separator.isascii() and separator not in " .+-eE":
            return table.scanned(rest, counts)
        return table.parsed(chain(start, body), counts)

    return Sheet(chunks, declared._replace(may_have_totals=True), header, dict(enumerate(sample)))


class _Rewinding:
    """Blocks of which the first, by which the header was found, can be had again."""

    def __init__(self, blocks: Iterator[Block]) -> None:
        self._blocks = blocks
        self._seen: list[Block] | None = []

    def __iter__(self) -> Iterator[Block]:
        for block in self._blocks:
            if self._seen is not None:
                self._seen.append(block)
            yield block

    def again_from(self, line: int) -> Iterator[Block]:
        seen, self._seen = self._seen or [], None
        while len(seen) > 1 and seen[1].line <= line:
            del seen[0]
        seen[0] = Block(line, seen[0].text.split(b"\n", line - seen[0].line)[-1])
        return chain(seen, self._blocks)


def has_header(head: str, named: set[str], usual: frozenset[str]) -> bool:
    """Whether the start of a file is plainly a table's, whose header has one of `named`.

    `usual` are further likely headings. All are in lower case.
    """
    lines = [line for line in head.split("\n")[:TOP] if line.strip()]
    if not lines or unquote(lines[0]).strip().lower() in named:
        return bool(lines)
    if not (separator := find_separator(lines, named | usual, "")):
        return False
    rows = [[cell.strip().lower() for cell in cells] for cells in parsed(lines, separator)]
    header, *body = rows[header_row(rows, named) :]
    is_even = len(header) > 1 and all(len(cells) == len(header) for cells in body[:-1] or body)
    if not named.isdisjoint(header):
        return len(header) > 1 and (not body or len(body[0]) > 1)
    return is_even and header is rows[0] and all(re.fullmatch(r"[\w.-]*", cell) for cell in header)


def _separator(lines: list[str], known: set[str], source: Source, options: ReadOptions) -> str:
    if options.format == "tsv":
        return "\t"
    usual = "\t" if source.plain_name.endswith((".tsv", ".tab")) else ","
    if not lines or unquote(lines[0]).strip().lower() in known:  # a single column
        return usual
    return find_separator(lines, known, usual)


def _filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


class _Table:
    """The rows under a header. `heading` is that as it was written, if there is one."""

    def __init__(
        self,
        header: list[str],
        heading: list[str] | None,
        separator: str,
        source: Source,
        request: Request,
    ) -> None:
        self._header, self._heading, self._separator = header, heading, separator
        self._source, self._request = source, request
        self._numbers = Numbers(source, separator=separator)
        self.named = max((i for i, name in enumerate(header, 1) if name), default=1)

    def body(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Each as long as the header. A row without a filled cell has no cells."""
        width, named = len(self._header), self.named
        least = 1 if self._request.has_loose_rows else named
        blank, seen = range(0), False  # empty lines, which count only if a row follows
        for line, cells in rows:
            if not cells or (len(cells) == 1 < named and not cells[0].strip()):
                blank = range(blank.start or line, line + 1)
                continue
            if named == 1:  # a spreadsheet saves the empty cell of a single column so
                yield from ((at, []) for at in blank)
            elif blank and seen:
                note_gap(blank.start)
            blank, seen = range(0), True
            if named > 1 and cells == self._heading:  # files were joined
                note_gap(line)
            elif named > 1 and not _filled(cells):
                yield line, []
            elif len(cells) < least or _filled(cells[width:]):
                above = "the header names" if self._heading else "the first has"
                raise self._source.error(
                    f"the row has {len(cells)} cells, but {above} {named}; a cell that holds "
                    f"{shown(self._separator)} or a line break must be in double quotes, and "
                    f"another separator needs {option('separator')}",
                    line,
                )
            else:
                yield line, cells if len(cells) == width else (cells + [""] * width)[:width]

    def parsed(self, rows: Iterator[Row], counts: list[int]) -> Iterator[Chunk]:
        """By Python, which reads any table and names any fault."""
        empty = [""] * len(self._header)
        for at in counts:
            empty[at] = "0"
        size = (lambda _: len(empty)) if counts else (lambda row: sum(map(len, row[1])) + 60)
        for group in groups(rows, size, CELLS if counts else CHARACTERS):
            table = np.array([cells or empty for _, cells in group], object)
            lines = np.array([line for line, _ in group])
            chunk = self._numbers.chunk(table, lines, self._header, counts)
            yield chunk._replace(is_empty=np.array([not cells for _, cells in group]))

    def scanned(self, blocks: Iterator[Block], counts: list[int]) -> Iterator[Chunk]:
        """By the kernel, with no object for a count. A block that is not plain is `parsed`."""
        columns, quotes = np.full(len(self._header), -1, np.int32), self._request.options.quotes
        columns[counts] = np.arange(len(counts))
        others = np.flatnonzero(columns < 0).tolist()
        results = in_parallel(
            blocks,
            lambda block: scan_table(
                block.text, ord(self._separator), quotes is not False, columns
            ),
            self._request.n_jobs,
        )
        for block, found in results:
            if found is None or (found[4] and not self._numbers.trusts_points):
                is_open = quotes is not False and block.text.count(b'"') % 2  # a cell may go on
                own = chain([block], (more for more, _ in results) if is_open else ())
                rows = split(lines_of(own), self._separator, quotes, self._source)
                yield from self.parsed(self.body(rows), counts)
            else:
                indptr, indices, values, words, _ = found
                yield _chunk(block.line, csr(values, indices, indptr, len(counts)), words, others)


def _chunk(line: int, X: Sparse, words: bytes, others: list[int]) -> Chunk:
    cells = words.decode().split("\n")[:-1]
    X.has_canonical_format = True
    return Chunk(
        X.shape[0],
        lambda row: line + row,
        lambda at: cells[others.index(at) :: len(others)],
        lambda: Counts(X),
    )
