"""Parquet, read by arro3."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from fst._read.batch import Batch
from fst._read.options import Options
from fst._read.source import Source
from fst._read.tables.columns import Declared
from fst._read.tables.numbers import Numbers
from fst._read.tables.table import CELLS, table_batches
from fst._util.wording import option, shown


def batches(source: Source, options: Options) -> Iterator[Batch]:
    from arro3.io import read_parquet

    path = source.file()
    with path.open("rb") as file:  # arro3 would print a panic of its own on such a file
        size, start = file.seek(0, 2), source.head[:4]
        file.seek(max(size - 8, 0))
        footer, end = int.from_bytes(file.read(4), "little"), file.read(4)
    if start != b"PAR1" or end != b"PAR1" or footer > size - 12:
        raise source.error("this is not a Parquet file, or it is cut short")
    with _intact():
        schema = read_parquet(str(path)).schema
        header = list(schema.names)
        reader = read_parquet(str(path), batch_size=min(1000, CELLS // max(len(header), 1) + 1))

    def parts() -> Iterator[Iterator[tuple[Any, ...]]]:
        while True:
            with _intact():
                part = next(reader, None)
            if part is None:
                return
            cells = (_cells(*pair, options) for pair in zip(part.columns, header, strict=True))
            yield zip(*cells, strict=True)

    rows = enumerate(chain.from_iterable(parts()), 1)
    declared = Declared().beside(_index(schema.metadata))
    yield from table_batches(header, rows, source, options, Numbers(source, "row"), declared)


def _cells(column: Any, name: str, options: Options) -> list[Any]:
    """Numbers, strings and None. A list or a record stands as an empty one, and is never read."""
    from arro3.core import DataType

    kind = column.type
    if DataType.is_nested(kind):
        return [{}] * len(column)
    if DataType.is_integer(kind) or DataType.is_floating(kind):
        return column.to_pylist()
    plain = kind.value_type if DataType.is_dictionary(kind) else kind
    is_bytes = DataType.is_binary, DataType.is_large_binary, DataType.is_fixed_size_binary
    if not any(test(plain) for test in (*is_bytes, DataType.is_binary_view)):
        with _intact():
            return column.cast(DataType.large_string()).to_pylist()
    try:
        return [
            None if cell is None else cell.decode(options.encoding) for cell in column.to_pylist()
        ]
    except UnicodeError:
        if name.lower() in ("text", *map(str.lower, [*options.text, options.label or ""])):
            raise ValueError(
                f"the column {shown(name)} is not {options.encoding} text; set {option('encoding')}"
            ) from None
        return [{}] * len(column)  # such as images or hashes


def _index(metadata: dict[bytes, bytes]) -> list[str]:
    """The columns that were the index of a pandas frame."""
    with suppress(ValueError, LookupError, TypeError):
        return [c for c in json.loads(metadata[b"pandas"])["index_columns"] if isinstance(c, str)]
    return []


@contextmanager
def _intact() -> Iterator[None]:
    """arro3 raises a bare Exception, or a panic, which is not even that."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:
        raise ValueError(f"the Parquet file is damaged ({error})".partition("\n")[0]) from None
