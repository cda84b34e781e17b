"""Matrices and folders, and what all formats share: gzip, standard input, encodings, options."""

import gzip
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

from fst._read import source
from fst._read.reading import read
from read_support import empty_folder, parquet, shrink_batches, table, write  # noqa: F401

X = np.array([[1, 0, 2], [0, 3, 0]])
MTX = "%%MatrixMarket matrix coordinate integer general\n2 3 2\n1 1 1\n"
TEXT_FILES = {
    "svm": "# é\n1\n1 1:2\n2 2:1\n",
    "arff": "% é\n@relation r\n@attribute é real\n@attribute c {x,y}\n@data\n2,x\n{1 y}\n",
    "trn": "; é\n#datafile\n#features 1\n#classes 2 1,1\n1 2\n",
    "csv": "label,text\né,at 12:30 or 1:15\ny,bb cc\n",
    "tsv": "label\té\nx\t1\ny\t2\n",
    "jsonl": '{"label": "é", "aa": 1}\n{"label": "y", "aa": 2}\n',
}


def feed(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("suffix", TEXT_FILES)
def test_the_way_a_file_comes_does_not_matter(suffix, monkeypatch):
    text = TEXT_FILES[suffix]
    expected = table(read(write(f"a.{suffix}", text)))
    zipped = gzip.compress(text.encode())
    assert table(read(write(f"A.{suffix.upper()}.GZ", zipped))) == expected
    assert table(read(write("a.txt", "\ufeff" + text.replace("\n", "\r\n")))) == expected
    assert table(read(write("b", text.encode("utf-16")), encoding="utf-16")) == expected
    for content in (text.encode(), zipped):
        feed(monkeypatch, content)
        assert table(read("-")) == expected
    shrink_batches(monkeypatch, 3)
    assert table(read(write("c", text.replace("\n", "\r\n")))) == expected


def test_binary_formats_come_through_standard_input(monkeypatch):
    feed(monkeypatch, parquet("a", label=["x"], aa=[2]).read_bytes())
    assert table(read("-")) == [("x", {"aa": 2})]
    sparse.save_npz("a.npz", sparse.csr_array(X))
    with open("a.npz", "rb") as file:
        feed(monkeypatch, gzip.compress(file.read()))
    assert np.array_equal(read("-", labels=write("y", "x\ny")).X.toarray(), X)


@pytest.mark.parametrize("suffix", TEXT_FILES)
def test_bytes_that_are_not_utf8_name_the_file_and_the_option(suffix):
    path = write(f"a.{suffix}", b"\n" + TEXT_FILES[suffix].encode("cp1252"))
    with pytest.raises(ValueError, match=rf"a.{suffix}, line [23]: .*encoding \(--encoding\)"):
        read(path)
    assert table(read(path, encoding="cp1252")) == table(read(write("b", TEXT_FILES[suffix])))


def test_the_first_fault_is_reported_with_its_line_whatever_the_batches(monkeypatch):
    shrink_batches(monkeypatch)
    with pytest.raises(ValueError, match="line 501: the value 'x'"):
        read(write("a.svm", "1 1:1\n" * 500 + "1 1:x\n" * 500))


def test_a_line_past_the_limit_is_refused(monkeypatch):
    shrink_batches(monkeypatch, 8)
    monkeypatch.setattr(source, "MAX_LINE", 20)
    assert read(write("a.svm", "1 1:1\n" + "1 1:1".ljust(20) + "\n")).X.shape == (2, 1)
    with pytest.raises(ValueError, match="line 2: the line is longer than the limit of 20"):
        read(write("a.svm", "1 1:1\n" + "1 1:1".ljust(21) + "\n"))


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.svm.gz", gzip.compress(b"1 1:1\n" * 99)[:-9], {}, "cut short"),
        ("a.bin", b"\0\1\2", {}, r"not recognised; set format \(--format\)"),
        ("a.npz", b"PK", {}, "not an .npz file"),
        ("a.svm", "1 1:1", {"format": "xls"}, "must be one of"),
        ("a.svm", "1 1:1", {"format": "folder"}, "not a folder"),
        (
            "a.svm",
            "1 1:1",
            {"label": "y"},
            r"label \(--label\) has no use with the format svmlight",
        ),
        ("a.svm", "1 1:1", {"transpose": True}, "transpose .* no use"),
        ("a.svm", "1 1:1", {"labels": "a.svm"}, "labels .* no use"),
        ("a.csv", "label,aa\nx,1", {"feature_names": "a.csv"}, "feature_names .* no use"),
        ("a.svm", "1 1:1", {"first_id": 0}, "no use without feature_names"),
        ("a.svm", "1 1:1", {"encoding": "nope"}, "encoding.* is unknown"),
        ("a.svm", "1 1:1", {"min_df": 0}, "min_df.* at least 1"),
        ("a.svm", "1 1:1", {"min_df": 2}, "no feature occurs in 2 rows"),
        ("a.svm", "1 1:1", {"feature_names": ["a"]}, "must be the path of a file"),
    ],
)
def test_faults_are_named(name, content, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(write(name, content), **options)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("kind", ["dense.mtx", "coo.mtx", "csr.npz", "csc.npz", "coo.npz"])
def test_matrices_in_either_orientation(kind, transpose):
    stored = X.T if transpose else X
    stored = stored if kind == "dense.mtx" else sparse.coo_array(stored).asformat(kind[:3])
    (mmwrite if kind.endswith("mtx") else sparse.save_npz)(kind, stored)
    files = {
        "labels": write("labels.txt", '"007"\r\n7 \r\n\r\n'),
        "feature_names": write("genes.tsv.gz", gzip.compress(b"E1\tA\nE2\tA\nE3\tB\n")),
    }
    data = read(kind, transpose=transpose, **files)
    assert table(data) == [("007", {"E1": 1, "E3": 2}), ("7", {"E2": 3})]
    with pytest.raises(ValueError, match=r"has 2 labels; .* transpose \(--transpose\)"):
        read(kind, transpose=not transpose, **files)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (MTX + "2 2 1,5", {}, "line 4: '2 2 1,5' is not an entry"),
        (MTX + "2 2 1.5", {}, "line 4: .* not an entry of a coordinate integer matrix"),
        (MTX + "2 2 -1", {}, "line 4: the value '-1' is negative"),
        (MTX + "3 2 1", {}, "Line 4: Row index out of bounds"),
        (MTX, {}, "Truncated"),
        (MTX.replace("3 2", f"3 {10**12}"), {}, "too short"),
        (MTX.replace("integer", "complex"), {}, "does not hold counts"),
        (MTX + "2 2 1", {"labels": None}, r"labels \(--labels\)"),
        (MTX + "2 2 1", {"feature_names": "y"}, "3 features, but y has 2 names"),
    ],
)
def test_matrix_faults_are_named(text, options, cause):
    with pytest.raises(ValueError, match=f"a.mtx.*{cause}"):
        read(write("a.mtx", text), **{"labels": write("y", "x\ny\n"), **options})


def test_an_npz_is_checked_like_any_matrix():
    labels = write("y", "x\ny\n")
    np.savez("a.npz", X=X)
    with pytest.raises(ValueError, match="holds 'X', not a matrix saved by"):
        read("a.npz", labels=labels)
    np.savez("a.npz", format="csr", shape=[2, 3], data=[1], indices=[7], indptr=[0, 1, 1])
    with pytest.raises(ValueError, match="index out of range"):
        read("a.npz", labels=labels)


def test_a_folder_of_texts():
    write("texts/y/b.txt", "cc\ndd")
    write("texts/y/deeper/c.txt.gz", gzip.compress(b"cc"))
    write("texts/x/a", "Aa aa")
    write("texts/x/empty", "")
    write("texts/x/.DS_Store", b"\xff")
    write("texts/README", "about")
    data = read("texts")
    assert table(data) == [("x", {"aa": 2}), ("x", {}), ("y", {"cc": 1, "dd": 1}), ("y", {"cc": 1})]
    assert "'README'" in data.notes[0]
    assert table(read("texts/x", like=data)) == [(None, {"aa": 2}), (None, {})]
    with pytest.raises(ValueError, match="a subfolder of text files for each class"):
        read("texts/x")
    write("texts/x/bad", b"\xff")
    with pytest.raises(ValueError, match=r"bad, line 1: .*--encoding"):
        read("texts")


def test_svmlight_is_read_without_importing_the_heavy_libraries():
    write("a.svm", "1 1:1")
    code = "import sys, fst as f; f.read('a.svm'); "
    code += "print({'pyarrow', 'h5py', 'sklearn'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


def test_a_damaged_npz_is_read_right_or_refused():
    sparse.save_npz("a.npz", sparse.csr_array(X))
    sound, labels = Path("a.npz").read_bytes(), write("y", "x\ny\n")
    refused = 0
    for at in range(0, len(sound), 5):
        try:
            data = read(write("b.npz", sound[:at] + b"\xff" + sound[at + 1 :]), labels=labels)
        except ValueError:
            refused += 1
        else:
            assert np.array_equal(data.X.toarray(), X)
    assert refused
