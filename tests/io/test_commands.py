"""The options of reading, as the commands and Dask take them."""

import io
import sys

import pytest

from cli_support import ok, refusal, report
from read_support import case, empty_folder, write  # noqa: F401


@pytest.fixture
def model():
    ok("train --terms words -o model.fst", case("train.csv"))


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(("name", "rows"), [("average.csv", 4), ("lines.txt", 3)])
def test_each_row_gets_a_label_from_a_file_or_a_pipe(name, rows, monkeypatch):
    labels = ok("predict model.fst", case(name)).out
    assert len(labels.splitlines()) == rows
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(case(name).read_bytes())))
    assert ok("predict model.fst -").out == labels


@pytest.mark.usefixtures("model")
def test_texts_without_a_known_term_are_counted():
    assert (
        "In 2 rows there is no term"
        in ok("predict model.fst", write("a.txt", "hello\nrice\nbye\n")).err
    )
    assert (
        "In 1 row there is no term"
        in ok("predict model.fst", write("a.csv", 'text\n""\nroses\n')).err
    )
    ok("train -o model.fst", case("train.csv"))  # every word has the substring " "
    assert "In 1 row there is no" in ok("predict model.fst", write("a.txt", "你好\nrice\n")).err


def test_flags_for_tables():
    line = "train -o m.fst --no-header --separator , --label 1 --text 2 --text 3"
    assert report(line, case("no-header.csv"))["n_rows"] == 6
    assert report("train -o m.fst --no-quotes", case("quoted.tsv"))["n_rows"] == 4
    assert report("train -o m.fst --id none", case("row-number.arff"))["n_features"] == 2


def test_test_labels_are_joined_by_id():
    write("a.fa", ">a\nAAAAAAAAA\n>b\nCCCCCCCCC\n")
    write("b.fa", ">d\nCCCCCCCC\n>e\nGGGGGGGG\n>c\nAAAAAAAA\n")
    write("y.tsv", "a\tx\nb\ty\nc\tx\nd\ty\n")
    result = ok("train a.fa --labels y.tsv --test b.fa --test-labels y.tsv -o m.fst")
    assert "left out: 1 of 3, such as 'e'" in result.err
    assert ok("predict m.fst b.fa").out.split() == ["y", "y", "x"]


def test_pancreas_is_led_to_its_counts(shared):
    pytest.importorskip("h5py")
    line, path = "select --label cell_type -k 10", shared / "data/pancreas/cells.h5ad"
    message = refusal(line, path)
    assert "(--layer) to counts" in message
    assert "(--layer) to X" in message
    assert report(line, path, "--layer", "counts")["n_rows"] == 822


def test_dask_decides_once_and_passes_over_an_empty_shard():
    pytest.importorskip("dask")
    dask = pytest.importorskip("fst.dask")
    head = "id,aa,label\n"
    shards = [head, head + "7,1,x\n8,1,x\n", head + "3,1,y\n3,1,y\n"]
    counts = dask.count_files([write(f"{i}.csv", text) for i, text in enumerate(shards)])
    assert (counts.feature_names.tolist(), counts.rows.tolist()) == (["aa"], [2, 2])
