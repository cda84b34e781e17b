"""Parquet, read by pyarrow."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

import numpy as np

from fst._read.formats.numbers import Numbers
from fst._read.sheet import CELLS, Chunk, Counts, Declared, Request, Sheet, sample_size
from fst._read.source import Source
from fst._util import sparse
from fst._util.messages import option, shown
from fst._util.sparse import tidy

_LIST_OF_LABELS = re.compile(r"\w*list<\w+: (dictionary<values=)?(u?int|\w*string|null)")


def sheet(source: Source, request: Request) -> Sheet | None:
    from pyarrow import parquet

    stream = source.stack.enter_context(source.file.open("rb"))
    with _intact(source):
        file = parquet.ParquetFile(stream, page_checksum_verification=True)
        header, index = file.schema_arrow.names, []
    if not header:
        raise source.error("the Parquet file has no columns")
    with suppress(ValueError, LookupError, TypeError):
        index = [
            c for c in file.schema_arrow.pandas_metadata["index_columns"] if isinstance(c, str)
        ]

    def parts() -> Iterator[Any]:
        with _intact(source):
            size = min(CELLS // 64, 8 * CELLS // len(header)) + 1
            for part in file.iter_batches(size, use_threads=False):
                part.validate(full=True)
                yield part

    rest = (part for part in parts() if part.num_rows)
    if (first := next(rest, None)) is None:
        return None

    def chunks(counts: list[int]) -> Iterator[Chunk]:
        row, numbers = 1, Numbers(source, "row")
        for part in chain([first], rest):
            yield _chunk(part, row, counts, numbers, request)
            row += part.num_rows

    start = first.slice(0, sample_size(header))
    sample = {at: _cells(start, at, request) for at in range(len(header))}
    return Sheet(chunks, Declared(may_have_totals=True).beside(index), header, sample, "row")


def _chunk(part: Any, row: int, counts: list[int], numbers: Numbers, request: Request) -> Chunk:
    """`row` is the number of the first."""
    if (X := _plain_counts(part, counts)) is not None:
        return Chunk(
            part.num_rows, lambda at: row + at, lambda at: _cells(part, at, request), lambda: X
        )
    table = np.empty((part.num_rows, part.num_columns), object)
    for at in range(part.num_columns):
        table[:, at] = _cells(part, at, request)
    return numbers.chunk(table, row + np.arange(len(table)), part.schema.names, counts)


def _plain_counts(part: Any, counts: list[int]) -> Counts | None:
    """None unless the columns have numeric types, and only finite values of at least 0."""
    from pyarrow import types

    values = np.empty((len(counts), part.num_rows))
    for own, at in zip(values, counts, strict=True):
        kind = (column := part.column(at)).type
        is_numeric = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
        if column.null_count or not is_numeric:
            return None
        own[:] = column.to_numpy(zero_copy_only=False)
    is_sound = values.min(initial=0) >= 0 and values.max(initial=0) < np.inf
    return Counts(tidy(sparse.csr_array(values.T))) if is_sound else None


def _cells(part: Any, at: int, request: Request) -> list[Any]:
    """Numbers, strings, lists of labels and None. Any other cell stands as an empty record."""
    import pyarrow

    column, name, options = part.column(at), part.schema.field(at).name, request.options
    column = column.dictionary_decode() if pyarrow.types.is_dictionary(column.type) else column
    if pyarrow.types.is_integer(column.type) or pyarrow.types.is_floating(column.type):
        return column.to_pylist()
    try:
        if _LIST_OF_LABELS.match(str(column.type)):
            return column.cast(pyarrow.large_list(pyarrow.large_string())).to_pylist()
        if "binary" in str(column.type) and not pyarrow.types.is_nested(column.type):
            return [
                None if cell is None else cell.decode(options.encoding)
                for cell in column.to_pylist()
            ]
        return column.cast(pyarrow.large_string()).to_pylist()
    except (UnicodeError, pyarrow.ArrowException) as error:
        named = "text", *map(str.lower, [*options.text, options.label or ""])
        if isinstance(error, UnicodeError) and name.lower() in named:
            raise ValueError(
                f"the column {shown(name)} is not {options.encoding} text; set {option('encoding')}"
            ) from None
        return [{}] * len(column)  # also images or hashes


@contextmanager
def _intact(source: Source) -> Iterator[None]:
    import pyarrow

    try:
        yield
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise source.error(
            f"this is not a Parquet file, or it is damaged or cut short ({cause})"
        ) from None
