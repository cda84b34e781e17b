"""DuckDB, imported on first use and kept from the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def connection() -> Iterator[Any]:
    """A connection that loads no extension and prints nothing. Its errors become ValueError."""
    import duckdb

    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "temp_directory": "",
        "threads": 1,
    }
    try:
        with duckdb.connect(config=settings) as duck:
            duck.execute("SET enable_progress_bar = false")
            duck.execute("SET enable_external_file_cache = false")
            yield duck
    except duckdb.Error as error:
        raise ValueError(str(error).partition("\n")[0]) from None
