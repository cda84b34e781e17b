"""Parquet, read by DuckDB."""

import glob
from collections.abc import Iterator
from itertools import chain

from fst._io.batch import Batch
from fst._io.options import Options
from fst._io.source import Source
from fst._io.tables.duck import connection
from fst._io.tables.numbers import Numbers
from fst._io.tables.table import CELLS, table_batches

_FILE = "read_parquet(?, hive_partitioning = false)"
_NUMERIC = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE")


def batches(source: Source, options: Options) -> Iterator[Batch]:
    path = [glob.escape(str(source.file()))]
    with connection() as duck:
        described = duck.execute(f"DESCRIBE FROM {_FILE}", path).fetchall()
        # DuckDB renames columns that differ only in letter case; the file's schema does not.
        schema = duck.execute("SELECT name, num_children FROM parquet_schema(?)", path).fetchall()
        flat = not any(children for _, children in schema[1:])
        header = [name for name, *_ in (schema[1:] if flat else described)]
        columns = ", ".join(
            f"#{i}" if kind.removeprefix("U") in _NUMERIC else f"#{i}::VARCHAR"
            for i, (_, kind, *_) in enumerate(described, 1)
        )
        result = duck.execute(f"SELECT {columns} FROM {_FILE}", path)
        size = min(1000, CELLS // len(header) + 1)
        rows = enumerate(chain.from_iterable(iter(lambda: result.fetchmany(size), [])), 1)
        yield from table_batches(header, rows, source, options, Numbers(source, "row"))
