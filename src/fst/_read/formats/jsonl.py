"""JSON Lines, or a JSON array: one object a row. A count whose key a row lacks is 0."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from fst._read.formats.numbers import NumberParser
from fst._read.records import JsonRecords
from fst._read.sheet import (
    ABSENT,
    CHUNK_CHARACTERS,
    SAMPLE_ROWS,
    Chunk,
    FormatRequest,
    Metadata,
    Sheet,
    first_group,
    in_groups,
)
from fst._read.source import MAX_LINE, Source, lines_of
from fst._util.sparse import csr
from fst._util.types import Sparse

_JsonRow: TypeAlias = tuple[int, dict[str, Any], str]
"""The line in which an object begins, the object, and its text."""

# Labels stay as they are written, and NaN is a missing value.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda word: None if word == "NaN" else word
)
_BLANKS = re.compile(r"\s*")


def sheet(source: Source, request: FormatRequest) -> Sheet | None:
    is_array = source.head_text.startswith("[")
    rows = _JsonArrayReader(source).rows() if is_array else _rows_of_lines(source)
    first_rows = first_group(rows, lambda row: source.size_in_chunk(row[0], 1), SAMPLE_ROWS)
    if not first_rows:
        return None
    sample = _sample_by_key(first_rows)
    nested = _nested_samples(first_rows, request.columns - sample.keys())
    keys = list(sample)
    sample |= nested
    label = request.options.label
    may_come_later = request.options.labels is None and len(first_rows) == SAMPLE_ROWS
    if label and may_come_later and label.casefold() not in map(str.casefold, sample):
        sample[label] = [None] * SAMPLE_ROWS
    header = sorted(sample)

    def size(row: _JsonRow) -> float:
        line, _, text = row
        return source.size_in_chunk(line, len(text) + 30)

    def chunks(count_columns: list[int]) -> Iterator[Chunk]:
        # A key that the first rows lack is a count too, so it is the others that are listed.
        other_keys = {*header, *request.options.ignore} - {header[i] for i in count_columns}
        numbers = NumberParser(source)
        for group in in_groups(chain(first_rows, rows), size, CHUNK_CHARACTERS):
            lines = [line for line, _, _ in group]
            records = [record for _, record, _ in group]
            chunk = Chunk(
                len(group), line_of=lines.__getitem__, cells=partial(_cells, records, header)
            )
            if request.keeps_records:
                texts = [text for _, _, text in group]
                chunk = chunk._replace(records=JsonRecords(keys, texts, records, is_array))
            if count_columns:
                names = sorted(set(chain.from_iterable(records)) - other_keys)
                chunk = chunk._replace(
                    counts=partial(_counts, records, lines, names, numbers),
                    feature_names=np.array(names, object),
                )
            yield chunk

    lacks_keys = any(len(record) < len(header) - len(nested) for _, record, _ in first_rows)
    is_too_early_to_tell = source.is_live and len(first_rows) == 1
    return Sheet(
        chunks,
        metadata=Metadata(has_sparse_names=lacks_keys or is_too_early_to_tell),
        header=header,
        sample={position: sample[key] for position, key in enumerate(header)},
    )


def _sample_by_key(rows: list[_JsonRow]) -> dict[str, list[object]]:
    sample: dict[str, list[object]] = {}
    for _, record, _ in rows:
        for key, value in record.items():
            sample.setdefault(key, []).append(value)
    for values in sample.values():
        # A gap or two keep a count that few rows have from passing for an id.
        values += [None] * min(2, len(rows) - len(values))
    return sample


def _cells(records: list[dict[str, Any]], header: list[str], position: int) -> list[Any]:
    key = header[position]
    if "." in key:
        cells = [_nested_cell(record, key) for record in records]
    else:
        cells = [record.get(key, ABSENT) for record in records]
    return [str(cell) if isinstance(cell, bool) else cell for cell in cells]


def _nested_samples(rows: list[_JsonRow], names: frozenset[str]) -> dict[str, list[object]]:
    """The cells of those dotted names that some row has."""
    samples = {name: [_nested_cell(record, name) for _, record, _ in rows] for name in names}
    return {name: cells for name, cells in samples.items() if any(c is not ABSENT for c in cells)}


def _nested_cell(record: object, name: str) -> object:
    """The value of a name such as "meta.topic". A key may itself hold a dot."""
    if not isinstance(record, dict):
        return ABSENT
    if name in record:
        return record[name]
    for dot in (at for at, character in enumerate(name) if character == "."):
        if name[:dot] in record:
            return _nested_cell(record[name[:dot]], name[dot + 1 :])
    return ABSENT


def _counts(
    records: list[dict[str, Any]], lines: list[int], names: list[str], numbers: NumberParser
) -> Sparse:
    """The counts under the keys `names`, a column for each."""
    column_of = {name: column for column, name in enumerate(names)}
    keys_by_row = [[key for key in record if key in column_of] for record in records]
    row_sizes = list(map(len, keys_by_row))
    keys = list(chain.from_iterable(keys_by_row))
    cells = (
        record[key]
        for record, row_keys in zip(records, keys_by_row, strict=True)
        for key in row_keys
    )
    values = numbers.parse(np.fromiter(cells, object, len(keys)), np.repeat(lines, row_sizes), keys)
    indices = np.fromiter(map(column_of.__getitem__, keys), np.int32, len(keys))
    X = csr(values, indices, np.cumsum([0, *row_sizes]), len(names))
    X.eliminate_zeros()
    X.sort_indices()
    return X


def _rows_of_lines(source: Source) -> Iterator[_JsonRow]:
    for line, text in lines_of(source.blocks(has_a_row_a_line=True)):
        if not text or text.isspace():
            continue
        try:
            record = _decoded(text)
        except (ValueError, RecursionError) as error:
            cause = (
                f"each line must be one JSON object ({_reason(error)}), "
                "or the file one array of them"
            )
            source.refuse_or_skip(source.error(cause, line))
            continue
        if isinstance(record, dict):
            yield line, record, text
        else:
            cause = "each line must be one JSON object, not a list or a value"
            source.refuse_or_skip(source.error(cause, line))


def _decoded(text: str) -> Any:
    """What `decode` gives, without its search for blanks where a line plainly has none."""
    if text[0] == "{":
        record, end = _DECODER.raw_decode(text)
        if end == len(text):
            return record
    return _DECODER.decode(text)


def _reason(error: Exception) -> object:
    """The message of a JSON error, without a place that would not be the file's."""
    return getattr(error, "msg", error)


class _JsonArrayReader:
    """Reads the objects of a JSON array one at a time, holding only a part of its text."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._pieces = source.text_pieces()
        self._text = ""
        self._offset = 0
        self._line = 1

    def rows(self) -> Iterator[_JsonRow]:
        delimiter = self._peek()
        while delimiter != "]":
            self._offset += 1  # This passes the opening bracket or a comma.
            following = self._peek()
            if following == "]":
                break
            if following != "{":
                raise self._error("must hold an object for each row")
            yield self._take_object()
            delimiter = self._peek()
            if delimiter not in (",", "]"):
                raise self._error("lacks a comma")
        self._offset += 1
        if self._peek():
            raise self._source.error("there is more after the end of the array", self._line)

    def _error(self, fault: str) -> ValueError:
        """The error for an unexpected character, or for the end of the file in its place."""
        if self._offset >= len(self._text):
            fault = "is cut short"
        return self._source.error(f"the array {fault}", self._line)

    def _take_object(self) -> _JsonRow:
        while True:
            try:
                record, end = _DECODER.raw_decode(self._text, self._offset)
                break
            except (ValueError, RecursionError) as error:
                if len(self._text) - self._offset > MAX_LINE or not self._read_more():
                    cause = f"the object is unsound or cut short ({_reason(error)})"
                    raise self._source.error(cause, self._line) from None
        row = (self._line, record, self._text[self._offset : end].replace("\n", " "))
        self._line += self._text.count("\n", self._offset, end)
        self._offset = end
        return row

    def _peek(self) -> str:
        """The next character after any blanks, which are passed, or "" at the end of the file."""
        while True:
            blanks = _BLANKS.match(self._text, self._offset)
            assert blanks is not None
            self._offset = blanks.end()
            self._line += blanks[0].count("\n")
            if self._offset < len(self._text):
                return self._text[self._offset]
            if not self._read_more():
                return ""

    def _read_more(self) -> bool:
        """Read on, and say whether there was more.

        The text that is held at least doubles, so that a long object is parsed only a few times.
        """
        held = self._text[self._offset :]
        pieces = [held]
        n_new = 0
        while n_new <= len(held) and (piece := next(self._pieces, "")):
            pieces.append(piece)
            n_new += len(piece)
        self._text = "".join(pieces)
        self._offset = 0
        return n_new > 0
