"""Ordinary files that need an option or a format of their own, and the limits of reading."""

import bz2
import csv
import json
import lzma
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

import fst
from fst import read
from read_support import (  # noqa: F401
    case,
    empty_folder,
    parquet,
    predicted,
    said,
    shrink_batches,
    table,
    write,
)

CLASSES = ["garden"] * 2 + ["kitchen"] * 2
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def test_a_table_without_a_header():
    assert read(case("no-header.tsv"), no_header=True).y.tolist() == CLASSES
    data = read(case("no-header.csv"), no_header=True, label="1", text=["2", "3"])
    assert data.y.tolist() == list("112212")
    assert {"hedge", "wider"} <= set(table(data)[1][1])
    rows, _ = predicted(write("a.csv", "2,hedge,wider\n"), data, no_header=True)
    assert rows == [("2", {"hedge": 1, "wider": 1})]
    assert predicted(write("b.csv", "hedge\n"), data, no_header=True)[0] == [(None, {"hedge": 1})]
    counts = read(write("c.csv", "x;1,5;0\ny;2,5;3\n"), no_header=True, label="1")
    assert table(counts) == [("x", {"2": 1.5}), ("y", {"2": 2.5, "3": 3})]


def test_several_texts_are_joined_in_every_kind_of_table():
    row = {"a": "red", "b": "red sky", "label": "x"}
    arff = "@attribute a string\n@attribute b string\n@attribute label {x}\n@data\nred,'red sky',x"
    for path in (write("a.jsonl", json.dumps(row)), write("a.arff", arff)):
        assert table(read(path, text=["a", "b"])) == [("x", {"red": 2, "sky": 1})]


def test_lines_with_their_labels():
    data = read(case("lines.txt"), format="lines", labels=write("y", "a\nb\nc\n"))
    assert table(data)[0] == ("a", {"thanks": 1})
    data = read(write("a.csv", "aa, bb\r\n\r\ncc\r\n\r\n"), format="lines", labels="y")
    assert table(data) == [("a", {"aa": 1, "bb": 1}), ("b", {}), ("c", {"cc": 1})]
    with pytest.raises(ValueError, match="has 4 rows, but y has 3 labels"):
        read(write("b", "aa\n" * 4), format="lines", labels="y")


def test_fasttext():
    assert read(case("fasttext.txt")).y.tolist() == CLASSES
    assert table(read(write("a.train", "red sky\t__label__1\n\n"))) == [("1", {"red": 1, "sky": 1})]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array(indent, monkeypatch):
    data = read(case("array.json"))
    assert data.y.tolist() == CLASSES
    text = json.dumps(json.loads(case("array.json").read_text()), indent=indent)
    shrink_batches(monkeypatch, 7)
    assert table(read(write("a", "\ufeff" + text))) == table(data)
    for end in range(1, len(text), 9):
        with pytest.raises(ValueError, match="cut short"):
            read(write("b.json", text[:end]))


def test_cells_under_no_heading():
    other = write("a.csv", "v1,v2,,\nham,see you,,\nham,ok then,1,2\nspam,win it,,\nham,go on,,\n")
    for path in (case("unnamed-columns.csv"), other):
        data = read(path)
        assert len(data.y) == 4
        assert "under no heading, such as in line 3" in said(data)
    with pytest.raises(ValueError, match="line 2: '5' stands under no heading"):
        read(write("b.csv", "label,aa,\nx,1,5\n"))


def test_a_heading_that_is_also_a_label():
    assert len(read(case("label-like-header.csv"), label="spam", text="text").y) == 4
    path = write("a.csv", "sick,aa\nsick,1\nwell,2\nsick,0\n")
    assert read(path, label="sick").y.tolist() == ["sick", "well", "sick"]


def test_a_cell_that_begins_with_a_quotation():
    assert read(case("leading-quote.csv")).y.tolist() == CLASSES
    data = read(case("leading-quote.txt"), format="tsv", no_header=True)
    assert data.y.tolist() == ["garden"] * 3 + ["kitchen"]
    path = write("a.csv", 'label,text\nx,"aa bb\ny,cc dd\n')
    with pytest.raises(ValueError, match="--no-quotes"):
        read(path)
    assert read(path, quotes=False).y.tolist() == ["x", "y"]


@pytest.mark.parametrize(("separator", "mark"), [(":", ":"), ("tab", "\t"), ("space", " ")])
def test_the_separator_can_be_given(separator, mark):
    path = write("a.dat", f"a,b;c{mark}d\nx,1;1{mark}2\n")
    assert table(read(path, separator=separator, label="a,b;c")) == [("x,1;1", {"d": 2})]


def test_a_class_folder_can_be_ignored():
    data = read(case("reviews"), ignore="unsup")
    assert (data.y.tolist(), data.row_names.tolist()) == (
        ["neg", "pos"],
        ["neg/1.txt", "pos/1.txt"],
    )
    for name in "abc":
        write(f"texts/{name}/1.md", "aa")
    assert read("texts", ignore=["a", "c"]).y.tolist() == ["b"]
    with pytest.raises(ValueError, match="'d', but the folder holds nothing of that name"):
        read("texts", ignore="d")


def test_samples_in_columns(monkeypatch):
    data = read(case("by-sample.tsv"), transpose=True, labels=case("by-sample.labels.txt"))
    assert (data.X.shape, data.row_names.tolist()) == ((4, 3), ["s1", "s2", "s3", "s4"])
    assert table(data)[2] == ("high", {"taxonB": 8, "taxonC": 3})
    shrink_batches(monkeypatch, 4)
    path = write("a.tsv", '""\t"c1"\t"c2"\t"c3"\n"kind"\tx\ty\tx\n"G"\t1\t0\t2\n"G"\t0\t3\t0\n')
    expected = [("x", {"G": 1}), ("y", {"G-1": 3}), ("x", {"G": 2})]
    assert table(read(path, transpose=True, label="kind")) == expected


def test_a_matrix_with_tables_of_genes_and_clusters():
    files = {"feature_names": case("genes.features.tsv"), "labels": case("genes.clusters.csv")}
    data = read(case("genes.mtx"), transpose=True, gene_names="symbols", **files)
    assert table(data)[0] == ("1", {"Aaa1": 5, "Aaa1-1": 1})
    assert data.y.tolist() == list("1122")
    assert "must be in their order" in said(data)
    write("s_barcodes.tsv", "AACG-1\nAAAC-1\nAACC-1\nAAAG-1\n")
    data = read(write("s_matrix.mtx", case("genes.mtx").read_text()), transpose=True, **files)
    assert (data.y.tolist(), data.feature_names[0]) == (list("2121"), "ID001")


def test_wekas_spellings():
    data = read(case("weka-spellings.arff"))
    assert table(data)[0] == (
        "x",
        dict.fromkeys(["size=lo", "text=café", "text=one", "text=two"], 1),
    )
    assert (data.sample_weight.tolist(), "size=hi" in data.feature_names) == ([2, 1], True)
    data = read(write("a.arff", "@attribute c {'\\101 b' y}\n@attribute a real\n@data 'A b',3{.5}"))
    assert (table(data), data.sample_weight.tolist()) == ([("A b", {"a": 3})], [0.5])


def test_a_plus_sign_in_a_matrix():
    labels = write("y", "x\ny\n")
    assert read(case("plus-sign.mtx"), labels=labels).X.toarray().tolist() == [[1, 0], [0, 0]]
    path = write("a.mtx", "%%MatrixMarket matrix array integer general\n2 1\n+2\n+3\n")
    assert read(path, labels=labels).X.toarray().tolist() == [[2], [3]]


def test_a_list_among_counts_is_left_out():
    other = write("a.jsonl", '{"a": 1, "b": 1, "v": {"w": 1}, "label": "x"}')
    for path in (case("list-value.jsonl"), other):
        assert read(path).feature_names.tolist() == ["a", "b"]
        assert "left out: 'v'" in said(read(path))


@pytest.mark.parametrize("name", ["train.csv", "array.json", "row-number.arff", "featmap.svm"])
@pytest.mark.parametrize(("suffix", "module"), [("bz2", bz2), ("xz", lzma)])
def test_bzip2_and_xz(name, suffix, module):
    compressed = module.compress(case(name).read_bytes())
    assert table(read(write(f"{name}.{suffix}", compressed))) == table(read(case(name)))
    for damaged in (compressed[:-9], compressed[:30] + bytes(9) + compressed[39:]):
        with pytest.raises(ValueError, match="damaged or cut short"):
            read(write("a", damaged))


@pytest.mark.parametrize("kind", ["csv", "jsonl", "arff", "parquet"])
def test_groups_and_ids_are_no_features(kind):
    columns = {"key": [7, 5], "who": [3, 3], "aa": [1, 2], "label": ["x", "y"]}
    rows = list(zip(*columns.values(), strict=True))
    body = "".join(",".join(map(str, row)) + "\n" for row in rows)
    head = "".join(f"@attribute {name} real\n" for name in ("key", "who", "aa"))
    texts = {
        "csv": "key,who,aa,label\n" + body,
        "jsonl": "\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in rows),
        "arff": head + "@attribute label {x,y}\n@data\n" + body,
    }
    path = write(f"a.{kind}", texts[kind]) if kind in texts else parquet("a.parquet", **columns)
    data = read(path, groups="who", id="key")
    assert table(data) == [("x", {"aa": 1}), ("y", {"aa": 2})]
    assert (data.groups.tolist(), data.row_names.tolist()) == (["3", "3"], ["7", "5"])
    new = read(write("b.csv", "aa\n4\n"), like=data, groups="who")
    assert (new.groups, new.row_names) == (None, None)


def test_a_shard_with_only_a_header_does_not_stop_the_count():
    notes, empty = [], write("a.csv", "text,label\n")
    assert fst.count([empty, case("train.csv")], notify=notes.append).rows.sum() == 4
    assert "a.csv has no rows of data." in notes
    with pytest.raises(ValueError, match="no rows"):
        fst.count(empty)


def test_a_parquet_file_that_is_cut_short_prints_nothing(capfd):
    with pytest.raises(ValueError, match="cut short"):
        read(write("a.parquet", case("bytes.parquet").read_bytes()[:-20]))
    assert capfd.readouterr().err == ""


def test_the_csv_modules_limit_is_left_as_it_was():
    before = csv.field_size_limit(1000)
    try:
        assert read(write("a.csv", f'label,text\nx,"{"aa " * 10**5}"\n')).X.sum() == 10**5
    finally:
        assert csv.field_size_limit(before) == 1000


def test_empty_svmlight_ids_cost_nothing():
    path = write("a.svm", f"1 1:1 {2**24}:2\n2 1:1\n")
    tracemalloc.start()
    try:
        assert read(path, like=read(path)).X.sum() == 4
        assert read(path, min_df=2).X.shape == (2, 1)
        assert read(path, like=fst.count([path])).X.shape == (2, 2**24)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


@linux
@pytest.mark.parametrize("cell", ["12", '""'])
def test_a_row_of_16_million_cells_is_refused_in_little_memory(cell):
    write("a.csv", "label,aa,bb\n" + f"{cell}," * 16_000_000 + "1\n")
    out = python(
        "import fst\ntry: fst.read('a.csv')\nexcept ValueError as error: print(error)\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    assert "line 2: the row has 16,000," in out
    assert int(out.split()[-1]) * 1024 < 500e6


@linux
def test_one_job_starts_no_threads():
    """The CPU time of other threads shows even those that have ended."""
    size = 400_000
    write(
        "a.mtx", f"%%MatrixMarket matrix coordinate real general\n1 1 {size}\n" + "1 1 1.5\n" * size
    )
    parquet("a.parquet", label=["x"] * size, aa=[1] * size)
    Path("y").write_text("x\n")
    out = python(
        "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'\n"
        "import time, fst, scipy.io, pyarrow.parquet\n"
        "others = lambda: time.process_time() - time.thread_time()\nbefore = others()\n"
        "fst.read('a.mtx', labels='y', n_jobs=1); fst.read('a.parquet', n_jobs=1)\n"
        "print(others() - before)"
    )
    assert float(out) < 0.002
