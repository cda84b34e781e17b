"""Parquet, read by pyarrow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from fst._read.formats.numbers import NumberParser
from fst._read.options import ReadOptions
from fst._read.records import ArrowRecords, nested_column
from fst._read.sheet import CHUNK_CELLS, Chunk, FormatRequest, Metadata, Sheet, sample_size
from fst._read.source import Source
from fst._util import sparse
from fst._util.messages import option, shown
from fst._util.sparse import tidy
from fst._util.types import Sparse

_LIST_OF_LABELS = re.compile(
    r"\w*list<\w+: (dictionary<values=)?(u?int|\w*string|null|bool|float|double)"
)


def sheet(source: Source, request: FormatRequest) -> Sheet | None:
    from pyarrow import parquet

    options = request.options
    stream = source.stack.enter_context(source.seekable_path.open("rb"))
    with _reporting_damage(source):
        file = parquet.ParquetFile(stream, page_checksum_verification=True)
        header = file.schema_arrow.names
    if not header:
        raise source.error("the Parquet file has no columns")
    index = _range_index(file)
    n_own_columns = len(header) + len(index)
    record_batches = _widened(_record_batches(file, len(header), source), index, request.columns)
    first_batch = next(record_batches, None)
    if first_batch is None:
        return None
    header = first_batch.schema.names
    not_counts = _pandas_index(file).union(index, _times(first_batch.schema))

    def chunks(count_columns: list[int]) -> Iterator[Chunk]:
        numbers = NumberParser(source, unit="row")
        first_row = 1
        for records in chain([first_batch], record_batches):
            chunk = _chunk(records, first_row, count_columns, numbers, options)
            yield chunk._replace(records=ArrowRecords(records.select(range(n_own_columns))))
            first_row += records.num_rows

    first_records = first_batch.slice(0, sample_size(header))
    return Sheet(
        chunks,
        metadata=Metadata(may_have_totals=True, not_counts=not_counts),
        header=header,
        sample={i: _cells(first_records, i, options) for i in range(len(header))},
        unit="row",
    )


def _pandas_index(file: Any) -> frozenset[str]:
    """The columns that were the index of a DataFrame."""
    try:
        columns = file.schema_arrow.pandas_metadata["index_columns"]
        return frozenset(column for column in columns if isinstance(column, str))
    except (ValueError, LookupError, TypeError):
        return frozenset()


def _range_index(file: Any) -> dict[str, range]:
    """An index that pandas has saved only as a range, unless it merely counts the rows from 0."""
    try:
        [index] = file.schema_arrow.pandas_metadata["index_columns"]
        numbers = range(index["start"], index["stop"], index["step"])
        name = "__index_level_0__" if index["name"] is None else str(index["name"])
    except (ValueError, LookupError, TypeError):
        return {}
    is_plain = index["name"] is None and numbers == range(len(numbers))
    fits = len(numbers) == file.metadata.num_rows and name not in file.schema_arrow.names
    return {name: numbers} if fits and not is_plain else {}


def _times(schema: Any) -> list[str]:
    """The columns of dates, durations and pandas' periods, which are stored as numbers."""
    import pyarrow

    def is_time(field: Any) -> bool:
        extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
        is_period = "pandas.period" in extension + str(field.type)
        return is_period or pyarrow.types.is_temporal(field.type)

    return [field.name for field in schema if is_time(field)]


def _widened(
    record_batches: Iterator[Any], index: dict[str, range], wanted: frozenset[str]
) -> Iterator[Any]:
    """The rows with their index, and with the `wanted` fields of structs under dotted names."""
    import pyarrow

    first_row = 0
    for records in record_batches:
        for name, numbers in index.items():
            some = numbers[first_row : first_row + records.num_rows]
            records = records.append_column(name, pyarrow.array(some, pyarrow.int64()))
        first_row += records.num_rows
        for name in sorted(wanted.difference(records.schema.names)):
            column = nested_column(records.schema.names, records.columns, name)
            if column is not None:
                records = records.append_column(name, column)
        yield records


def _record_batches(file: Any, width: int, source: Source) -> Iterator[Any]:
    """The file's rows as Arrow record batches, none of which is empty."""
    n_rows = min(CHUNK_CELLS // 64, 8 * CHUNK_CELLS // width) + 1
    with _reporting_damage(source):
        for records in file.iter_batches(n_rows, use_threads=False):
            records.validate(full=True)
            if records.num_rows:
                yield records


def _chunk(
    records: Any,
    first_row: int,
    count_columns: list[int],
    numbers: NumberParser,
    options: ReadOptions,
) -> Chunk:
    X = _numeric_counts(records, count_columns)
    if X is not None:
        return Chunk(
            n_rows=records.num_rows,
            line_of=lambda row: first_row + row,
            cells=lambda position: _cells(records, position, options),
            counts=lambda: X,
        )
    table = np.empty((records.num_rows, records.num_columns), object)
    for position in range(records.num_columns):
        table[:, position] = _cells(records, position, options)
    row_numbers = first_row + np.arange(len(table))
    return numbers.chunk(table, row_numbers, records.schema.names, count_columns)


def _numeric_counts(records: Any, count_columns: list[int]) -> Sparse | None:
    """The counts, if their columns have numeric types and only finite values of at least 0."""
    from pyarrow import types

    values = np.empty((len(count_columns), records.num_rows))
    for feature, position in enumerate(count_columns):
        column = records.column(position)
        kind = column.type
        is_numeric = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
        if column.null_count or not is_numeric:
            return None
        values[feature] = column.to_numpy(zero_copy_only=False)
    are_counts = values.min(initial=0) >= 0 and values.max(initial=0) < np.inf
    return tidy(sparse.csr_array(values.T)) if are_counts else None


def _cells(records: Any, position: int, options: ReadOptions) -> list[Any]:
    """A column as numbers, strings, lists of labels and None.

    A struct stands as a record of its keys, and any other cell, such as an image, as an empty one.
    """
    import pyarrow

    column = records.column(position)
    if pyarrow.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pyarrow.types.is_integer(column.type) or pyarrow.types.is_floating(column.type):
        return column.to_pylist()
    if pyarrow.types.is_boolean(column.type):  # They are spelled as in a CSV file from pandas.
        return [None if cell is None else str(cell) for cell in column.to_pylist()]
    if pyarrow.types.is_struct(column.type):
        return [dict.fromkeys(field.name for field in column.type)] * len(column)
    try:
        if _LIST_OF_LABELS.match(str(column.type)):
            return column.cast(pyarrow.large_list(pyarrow.large_string())).to_pylist()
        if "binary" in str(column.type) and not pyarrow.types.is_nested(column.type):
            cells = column.to_pylist()
            return [None if cell is None else cell.decode(options.encoding) for cell in cells]
        return column.cast(pyarrow.large_string()).to_pylist()
    except (UnicodeError, pyarrow.ArrowException) as error:
        name = records.schema.field(position).name
        needed = {heading.lower() for heading in ("text", options.label or "", *options.text)}
        if isinstance(error, UnicodeError) and name.lower() in needed:
            raise ValueError(
                f"the column {shown(name)} is not {options.encoding} text; set {option('encoding')}"
            ) from None
        return [{}] * len(column)


@contextmanager
def _reporting_damage(source: Source) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise source.error(
            f"this is not a Parquet file, or it is damaged or cut short ({cause})"
        ) from None
