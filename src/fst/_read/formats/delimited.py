"""CSV and TSV: the header, and the rows of data under it."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile, islice
from operator import add, itemgetter
from typing import NamedTuple

import numpy as np

from fst._read.formats.delimited_header import (
    find_header_row,
    has_row_names,
    is_repeat_of_header,
    orange_metadata,
    program_metadata,
)
from fst._read.formats.delimited_rows import (
    SEPARATORS,
    TOP_ROWS,
    NumberedRow,
    advice_on_quotes,
    dialect_of,
    find_separator,
    split_plain_block,
    split_rows,
)
from fst._read.formats.numbers import NumberParser
from fst._read.formats.scanning import in_parallel
from fst._read.labels import clean, unquote
from fst._read.options import ReadOptions
from fst._read.records import CellRecords
from fst._read.sheet import (
    CHUNK_CELLS,
    CHUNK_CHARACTERS,
    SAMPLE_ROWS,
    Chunk,
    FormatRequest,
    Metadata,
    Sheet,
    first_group,
    in_groups,
    named_width,
    sample_size,
)
from fst._read.source import BLOCK, FileError, NumberedLine, Source, TextBlock, lines_of, note_gap
from fst._util.messages import note, option, shown
from fst._util.sparse import csr
from fst._util.types import Sparse
from fstcore.scanner import scan_table

_SEPARATOR_LINE = re.compile(r'"?sep=([^"])"?\W*', re.IGNORECASE)
"""The first line by which Excel is told a file's separator."""


class _TableHeader(NamedTuple):
    names: list[str]
    as_written: list[str] | None
    """The cells of the header's row, if the file has one."""
    metadata: Metadata


def sheet(source: Source, request: FormatRequest) -> Sheet | None:
    options = request.options
    likely_headings = set() if options.no_header else set(request.likely_headings)
    blocks = _RewindableBlocks(source.blocks(keeps_ends=request.keeps_records))
    lines = lines_of(blocks)
    separator, top_lines = _separator_and_top_lines(lines, likely_headings, source, options)
    padded_lines = {line for line, text in top_lines if f"{separator} " in text}
    # Spaces before a cell are copied with it, unless the first line shows them to be padding.
    keeps_spaces = request.keeps_records and padded_lines.isdisjoint(dict(top_lines[:1]))
    rows = split_rows(
        chain(top_lines, lines), separator, options, source, keeps_spaces=keeps_spaces
    )
    top_rows = _top_rows(rows)
    if not top_rows:
        return None
    if options.no_header:
        header = _numbered_header(top_rows)
    else:
        header, top_rows = _written_header(top_rows, padded_lines, separator, source, request)

    top_rows += first_group(rows, lambda row: BLOCK // SAMPLE_ROWS + len(row[1]), BLOCK // 2)
    table = _TableBody(header, [cells for _, cells in top_rows], separator, source, request)
    data_rows = table.data_rows(chain(top_rows, rows))
    sample_rows = first_group(data_rows, lambda row: bool(row[1]), sample_size(header.names))
    sample = list(zip(*(cells for _, cells in sample_rows if cells), strict=True))
    if not sample:
        return None

    def chunks(count_columns: list[int]) -> Iterator[Chunk]:
        first_line, _ = sample_rows[0]
        data_blocks = blocks.again_from(first_line)
        if source.on_bad_line:  # Reading the sample again would count its bad lines twice.
            return table.parsed_chunks(chain(sample_rows, data_rows), count_columns)
        if count_columns and table.suits_kernel:
            return table.scanned_chunks(data_blocks, count_columns)
        if not count_columns and table.has_several_columns:
            return table.split_chunks(data_blocks, keeps_spaces=keeps_spaces)
        return table.parsed_chunks(chain(sample_rows, data_rows), count_columns)

    return Sheet(
        chunks,
        metadata=header.metadata._replace(may_have_totals=True, separator=separator),
        header=header.names,
        sample=dict(enumerate(sample)),
    )


def _size_at_top(item: NumberedLine | NumberedRow) -> int:
    """A size by which `TOP_ROWS` short lines or rows fill a block."""
    return max(len(item[1]), BLOCK // TOP_ROWS)


def _separator_and_top_lines(
    lines: Iterator[NumberedLine], likely_headings: set[str], source: Source, options: ReadOptions
) -> tuple[str, list[NumberedLine]]:
    """The separator of cells, and the first lines without one that only declares it."""
    lines = dropwhile(lambda numbered: numbered[0] < (options.header_line or 1), lines)
    top_lines = first_group(lines, _size_at_top, 4 * BLOCK)
    separator = options.separator
    declared = _SEPARATOR_LINE.fullmatch(top_lines[0][1]) if top_lines else None
    # Where the first line may be data, the next must bear the separator out.
    if (
        declared
        and options.no_header
        and not any(declared[1] in text for _, text in top_lines[1:2])
    ):
        declared = None
    if declared and options.header_line is None:
        separator = separator or declared[1]
        del top_lines[0]
    if not separator:
        texts = [text for _, text in top_lines if text.strip()]
        separator = _guess_separator(texts, likely_headings, source, options)
    return separator, top_lines


def _guess_separator(
    lines: list[str], likely_headings: set[str], source: Source, options: ReadOptions
) -> str:
    if options.format == "tsv":
        return "\t"
    usual = "\t" if source.plain_name.endswith((".tsv", ".tab")) else ","
    is_single_column = not lines or unquote(lines[0]).strip().lower() in likely_headings
    lacks_separators = not any(mark in line for line in lines[:1] for mark in SEPARATORS)
    if is_single_column or (lacks_separators and (options.header_line or options.no_header)):
        return usual
    return find_separator(lines, likely_headings, usual, **dialect_of(options))


def _top_rows(rows: Iterator[NumberedRow]) -> list[NumberedRow]:
    """The first rows, among which the header is. There are none if all rows are empty."""
    top_rows = first_group(rows, _size_at_top, BLOCK)
    if any(_is_filled(cells) for _, cells in top_rows):
        return top_rows
    filled_rows = ((line, cells) for line, cells in rows if _is_filled(cells))
    return list(islice(filled_rows, TOP_ROWS))


def _numbered_header(top_rows: list[NumberedRow]) -> _TableHeader:
    """The headings "1", "2" and so on, for a file that has none."""
    filled_rows = [cells for _, cells in top_rows if _is_filled(cells)]
    width = len(filled_rows[0])
    names = [str(number) for number in range(1, width + 1)]
    lines_end_with_separator = not any(_is_filled(cells[width - 1 :]) for cells in filled_rows)
    if lines_end_with_separator:
        names[-1] = ""
    n_filled = [sum(map(bool, cells)) for cells in filled_rows]
    if n_filled[0] < min(n_filled[2:], default=0):
        note("The first row has empty cells, as a title has, but was read as data.")
    return _TableHeader(names, as_written=None, metadata=Metadata())


def _written_header(
    top_rows: list[NumberedRow],
    padded_lines: set[int],
    separator: str,
    source: Source,
    request: FormatRequest,
) -> tuple[_TableHeader, list[NumberedRow]]:
    """The header among the first rows, and the rows under it."""
    position = 0
    if request.options.header_line is None:
        position = find_header_row(top_rows, padded_lines, request)
    elif not _is_filled(top_rows[0][1]):
        raise ValueError(f"{option('header_line')} names an empty line")
    line, as_written = top_rows[position]
    if any(_is_filled(cells) for _, cells in top_rows[:position]):
        note(f"The header is line {line}; what is above it was left out.")
    below = top_rows[position + 1 :]
    names = [clean(name) for name in as_written]
    metadata = program_metadata(names)
    if separator == "\t":
        is_tab = source.plain_name.endswith(".tab")
        orange = orange_metadata(names, [cells for _, cells in below[:2]], is_tab=is_tab)
        if orange is not None:
            metadata = orange
            below = below[2:]
    filled_rows = [cells for _, cells in below if _is_filled(cells)]
    if has_row_names(names, filled_rows, is_likely=request.has_loose_rows):
        names.insert(0, "")
    return _TableHeader(names, as_written, metadata), below


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


class _RewindableBlocks:
    """A file's blocks, of which those that were read to find the header can be had again."""

    def __init__(self, blocks: Iterator[TextBlock]) -> None:
        self._blocks = blocks
        self._seen: list[TextBlock] | None = []

    def __iter__(self) -> Iterator[TextBlock]:
        for block in self._blocks:
            if self._seen is not None:
                self._seen.append(block)
            yield block

    def again_from(self, line: int) -> Iterator[TextBlock]:
        """The blocks from this line on. From now on, no block is kept."""
        seen = self._seen or []
        self._seen = None
        while len(seen) > 1 and seen[1].first_line <= line:
            del seen[0]
        n_skipped = line - seen[0].first_line
        seen[0] = TextBlock(line, seen[0].text.split(b"\n", n_skipped)[-1])
        return chain(seen, self._blocks)


class _TableBody:
    """Turns the rows under a header into chunks."""

    def __init__(
        self,
        header: _TableHeader,
        first_rows: list[list[str]],
        separator: str,
        source: Source,
        request: FormatRequest,
    ) -> None:
        self._header = header
        self._first_rows = first_rows
        self._separator = separator
        self._source = source
        self._request = request
        self._numbers = NumberParser(source, separator=separator)
        self._n_named = named_width(header.names)

    @property
    def has_several_columns(self) -> bool:
        return self._n_named > 1

    @property
    def suits_kernel(self) -> bool:
        """Whether there are several columns, with one byte between them that no number holds."""
        if dialect_of(self._request.options) or self._request.keeps_records:
            return False
        return (
            self.has_several_columns
            and self._separator.isascii()
            and self._separator not in " .+-eE"
        )

    def data_rows(self, rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
        """The rows, each as long as the header. A row without a filled cell has no cells."""
        width = len(self._header.names)
        header_cells = self._header.as_written
        is_single_column = self._n_named == 1
        fewest_cells = 1 if self._request.has_loose_rows else self._n_named
        blank_lines = None  # They count only if a row follows them.
        has_rows = False
        for line, cells in rows:
            if not cells or (len(cells) == 1 and not is_single_column and not cells[0].strip()):
                blank_lines = range(blank_lines.start if blank_lines else line, line + 1)
                continue
            if blank_lines:
                if is_single_column:  # This is how a spreadsheet saves that column's empty cells.
                    yield from ((blank_line, []) for blank_line in blank_lines)
                elif has_rows:
                    note_gap(blank_lines.start)
                blank_lines = None
            has_rows = True
            if not is_single_column and cells == header_cells and self._repeats_header(line):
                note_gap(line)
            elif not is_single_column and not _is_filled(cells):
                yield line, []
            elif len(cells) == width:
                yield line, cells
            elif len(cells) < fewest_cells or _is_filled(cells[width:]):
                self._source.refuse_or_skip(self._wrong_width(line, cells))
            else:
                yield line, (cells + [""] * width)[:width]
        if blank_lines and is_single_column:  # Some programs write a missing value so.
            note_gap(blank_lines.start)

    def _repeats_header(self, line: int) -> bool:
        """Whether a row that equals the header is there because files were concatenated."""
        is_repeat = self._request.options.repeated_header
        if is_repeat is None:
            is_repeat = self._source.is_concatenated or is_repeat_of_header(
                self._header.as_written or [], self._first_rows
            )
        if is_repeat is None:
            raise self._source.error(
                f"the row equals the header; set {option('repeated_header')} to leave it out, or "
                "to False (--no-repeated-header) if it is data",
                line,
            )
        return is_repeat

    def _wrong_width(self, line: int, cells: list[str]) -> FileError:
        advice = advice_on_quotes(cells) or advice_on_quotes(self._first_rows[0])
        expected = "the header names" if self._header.as_written else "the first has"
        return self._source.error(
            f"the row has {len(cells)} cells, but {expected} {self._n_named}; a cell that holds "
            f"{shown(self._separator)} or a line break must be in double quotes, and "
            f"another separator needs {option('separator')}{advice}",
            line,
        )

    def parsed_chunks(
        self, rows: Iterator[NumberedRow], count_columns: list[int]
    ) -> Iterator[Chunk]:
        """Chunks made in Python, which reads any table and names any fault."""
        width = len(self._header.names)
        empty_row = [""] * width
        for position in count_columns:
            empty_row[position] = "0"
        if count_columns:
            groups = in_groups(rows, lambda _row: width, CHUNK_CELLS)
        else:
            groups = in_groups(rows, lambda row: sum(map(len, row[1])) + 60, CHUNK_CHARACTERS)
        for group in groups:
            table = np.array([cells or empty_row for _, cells in group], object)
            lines = np.array([line for line, _ in group])
            chunk = self._numbers.chunk(table, lines, self._header.names, count_columns)
            if self._request.keeps_records:
                names = self._header.names[: self._n_named]
                cells = [cells[: self._n_named] or [""] * self._n_named for _, cells in group]
                chunk = chunk._replace(records=CellRecords(names, cells, self._separator))
            yield chunk._replace(is_empty=np.array([not cells for _, cells in group]))

    def split_chunks(self, blocks: Iterator[TextBlock], *, keeps_spaces: bool) -> Iterator[Chunk]:
        """Chunks without counts. Blocks in which each line is a plain row are split in one go.

        From the first other block on, `parsed_chunks` reads the rest.
        """
        options = self._request.options
        for block in blocks:
            rows = split_plain_block(block.text, self._separator, options, keeps_spaces)
            if rows is None or not self._are_plain(rows):
                lines = lines_of(chain([block], blocks))
                rest = split_rows(
                    lines, self._separator, options, self._source, keeps_spaces=keeps_spaces
                )
                yield from self.parsed_chunks(self.data_rows(rest), [])
                return
            yield Chunk(
                n_rows=len(rows),
                line_of=partial(add, block.first_line),
                cells=partial(_column, rows),
                records=CellRecords(self._header.names[: self._n_named], rows, self._separator),
            )

    def _are_plain(self, rows: list[list[str]]) -> bool:
        """Whether `data_rows` would leave them as they are."""
        if set(map(len, rows)) != {len(self._header.names)} or self._header.as_written in rows:
            return False
        return all(map(str.strip, map("".join, rows)))

    def scanned_chunks(
        self, blocks: Iterator[TextBlock], count_columns: list[int]
    ) -> Iterator[Chunk]:
        """Chunks made by the kernel, with no object for a count.

        A block that the kernel does not find plain goes to `parsed_chunks`.
        """
        options = self._request.options
        has_quotes = options.quotes is not False
        feature_of_column = np.full(len(self._header.names), -1, np.int32)
        feature_of_column[count_columns] = np.arange(len(count_columns))
        other_columns = np.flatnonzero(feature_of_column < 0).tolist()
        results = in_parallel(
            blocks,
            lambda block: scan_table(
                block.text, ord(self._separator), has_quotes, feature_of_column
            ),
            self._request.n_jobs,
        )
        for block, scanned in results:
            if scanned is not None:
                indptr, indices, values, other_cells, has_points = scanned
                if not has_points or self._numbers.trusts_points:
                    X = csr(values, indices, indptr, len(count_columns))
                    yield _scanned_chunk(block.first_line, X, other_cells, other_columns)
                    continue
            unscanned: Iterator[TextBlock] = iter([block])
            if has_quotes and block.text.count(b'"') % 2:
                # A quoted cell may go on in the next block, so Python reads all the rest.
                unscanned = chain(unscanned, (later_block for later_block, _ in results))
            rows = split_rows(lines_of(unscanned), self._separator, options, self._source)
            yield from self.parsed_chunks(self.data_rows(rows), count_columns)


def _column(rows: list[list[str]], position: int) -> list[str]:
    return list(map(itemgetter(position), rows))


def _scanned_chunk(
    first_line: int, X: Sparse, other_cells: bytes, other_columns: list[int]
) -> Chunk:
    """The chunk of a scanned block. `other_cells` has a line for each cell that is no count."""
    cells = other_cells.decode().split("\n")[:-1]
    X.has_canonical_format = True
    return Chunk(
        n_rows=X.shape[0],
        line_of=lambda row: first_line + row,
        cells=lambda position: cells[other_columns.index(position) :: len(other_columns)],
        counts=lambda: X,
    )
