"""What the tests of reading share."""

from dataclasses import replace
from pathlib import Path

import pytest

from fst._data.dataset import is_untokenised
from fst._read import counting, reading, source
from fst._read.formats import delimited, folder, hdf5, jsonl, lines, sequences, trn
from fst._read.formats import parquet as parquet_format
from fst._read.job import Job
from fst._read.options import ReadOptions


def write(name, content):
    """A file in the current folder, with these very line ends."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def parquet(name, **columns):
    arrow = pytest.importorskip("pyarrow")
    pytest.importorskip("pyarrow.parquet").write_table(arrow.table(columns), "written.parquet")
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
        (hdf5, "CHUNK_ENTRIES"),
        (lines, "CHUNK_CHARACTERS"),
        (sequences, "CHUNK_CHARACTERS"),
        (delimited, "CHUNK_CELLS"),
        (delimited, "CHUNK_CHARACTERS"),
        (parquet_format, "CHUNK_CELLS"),
        (jsonl, "CHUNK_CHARACTERS"),
        (folder, "CHUNK_CHARACTERS"),
        (counting, "BATCH_SIZE"),
    ]:
        monkeypatch.setattr(module, name, size)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Each test of a module that imports this runs in a folder of its own."""
    monkeypatch.chdir(tmp_path)


def case(name):
    """One of the made-up files in tests/cases."""
    return Path(__file__).parent / "cases" / name


def read_batches(path, like=None, **options):
    """As `fst.predict` streams a file."""
    job = Job(ReadOptions(**options), like, needs_labels=not like, keeps_every_row=bool(like))
    for data, _ in reading.read_batches(path, job):
        if is_untokenised(data):
            X = like.vocabulary.count(data.texts, None)
            data = replace(data, X=X, vocabulary=like.vocabulary)
        yield data


def predicted(path, like, **options):
    """The rows that a model of `like` is given, and the notes."""
    batches = list(read_batches(path, like=like, **options))
    notes = " ".join(note for batch in batches for note in batch.notes)
    return [row for batch in batches for row in table(batch)], notes


def said(data):
    return " ".join(data.notes)
