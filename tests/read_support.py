"""What the tests of reading share."""

from pathlib import Path

import duckdb
import pytest

from fst._io import counting, source
from fst._io.formats import folder, trn
from fst._io.tables import jsonl
from fst._io.tables import table as tables


def write(name, content):
    """A file in the current folder, with these very line ends."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def parquet(name, query):
    with duckdb.connect() as connection:
        connection.sql(query).write_parquet("written.parquet")
    return write(name, Path("written.parquet").read_bytes())


def table(data):
    """Each row's label and non-zero counts by name, once X is seen to be sound."""
    X = data.X.copy()
    X.check_format(full_check=True)
    assert X.has_canonical_format
    assert X.data.all()
    assert X.shape[1] == len(data.feature_names)
    labels = [None] * X.shape[0] if data.y is None else data.y.tolist()
    return [
        (label, {name: x for name, x in zip(data.feature_names, row, strict=True) if x})
        for label, row in zip(labels, X.toarray().tolist(), strict=True)
    ]


def shrink_batches(monkeypatch, size=64):
    """Make small files span many batches."""
    for module, name in [
        (source, "BLOCK"),
        (trn, "BLOCK"),
        (tables, "CELLS"),
        (tables, "CHARACTERS"),
        (jsonl, "CHARACTERS"),
        (folder, "CHARACTERS"),
        (counting, "ENTRIES"),
    ]:
        monkeypatch.setattr(module, name, size)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Each test of a module that imports this runs in a folder of its own."""
    monkeypatch.chdir(tmp_path)
