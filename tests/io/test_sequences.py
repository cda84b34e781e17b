"""FASTA and FASTQ, and labels that are joined by id."""

import gzip

import pytest

import fst
from fst import read
from read_support import empty_folder, predicted, said, shrink_batches, table, write  # noqa: F401

FASTA = ">a first\nACGT\n>b\nTTTT\n>c\nGGGC\n"
ROWS = [("x", {"ACG": 1, "CGT": 1}), ("y; z", {"TTT": 2}), ("x", {"GGG": 1, "GGC": 1})]
LABELS = "c\tx\nb\ty; z\nd\tw\na\tx\n"


def sequences(text=FASTA, labels=LABELS, **options):
    return read(write("reads", text), labels=write("y", labels), terms="dna:3", **options)


@pytest.mark.parametrize(
    "text",
    [
        FASTA.replace("\n", "\r\n").lower().replace("t", "u"),
        ";about\n\n>a\nAC\nGT\n\n>b\n-TT..T\n-T \n>c\nGGGCNNRA",
        gzip.compress(FASTA.encode()),
        "@a 1\nACGT\n+\n@+II\n@b\nTT\nTT\n+b\n+I\n@I\n@c\nGGGC\n+\nIIII\n\n",
    ],
)
def test_sequences_saved_another_way(text, monkeypatch):
    shrink_batches(monkeypatch, 4)
    data = sequences(text)
    assert (table(data), data.row_names.tolist()) == (ROWS, list("abc"))


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ("Feature ID\tTaxon\n" + LABELS, {}),
        ("\ufeff" + LABELS.replace("\t", ",").replace("\n", "\r\n"), {}),
        ("# made today\nid,n,genus\nc,1,x\n\nb,1,y; z\na,1,x\n", {"label": "Genus"}),
        ('"n","genus"\n"c",1,"x"\n"b",1,"y; z"\n"a",1,"x"\n', {"label": "genus"}),
        (",genus,id\n0,x,c\n1,y; z,b\n2,x,a\n", {"label": "genus"}),
        ("c\t1\tx\nb\t1\ty; z\na\t1\tx\n", {"label": "3"}),
        ("c x\nb y; z\na x\n", {}),
        ("x\ny; z\nx\n", {}),
        ("genus\nx\ny; z\nx\n", {"label": "genus"}),
    ],
)
def test_labels_saved_another_way(labels, options):
    assert table(sequences(labels=labels, **options)) == ROWS


def test_a_list_of_taxonomies_is_no_table():
    assert sequences(labels="k; p; g\nk; p; h\nk; q; i\n").y[1] == "k; p; h"


def test_rows_without_a_label_are_left_out_of_training_only(monkeypatch):
    shrink_batches(monkeypatch, 4)
    data = sequences(labels="id,label,who\nc,x,p\nb,,\n", groups="who")
    assert (table(data), data.groups.tolist()) == (ROWS[2:], ["p"])
    assert "left out: 2 of 3, such as 'a'" in said(data)
    assert len(predicted("reads", data, labels="y")[0]) == 3


@pytest.mark.parametrize(
    ("text", "labels", "cause"),
    [
        (FASTA, "A1\tx\nB1\ty\nC1\tx\n", "names such as 'a', and that table has such as 'C1'"),
        (FASTA, LABELS + "a\ty\n", "'a' has two labels: 'x' and 'y'"),
        (FASTA, "id,p,q\na,x,y\n", r"plainly the label; .*--label.*'p', 'q'"),
        (FASTA, "x\ny\n", "3 rows, but y has 2 labels"),
        (FASTA + "AC>d\nACGT", LABELS, "line 7: a header begins in the midst"),
        ("@a\nACGT\n+\nIIII\n@b\nACGT\n+\nII", LABELS, "line 5: .*cut short"),
        ("@a\nACGT\n+\nIIII\n@b\nAC", LABELS, "line 5: .*cut short"),
    ],
)
def test_faults_are_named(text, labels, cause):
    with pytest.raises(ValueError, match=cause):
        sequences(text, labels)


def test_shards_share_a_table_of_labels():
    shards = write("1.fa", ">a\nACGTACGTA\n"), write("2.fa", ">b\nTTTTTTTT\n")
    counts = fst.count(shards, labels=write("y", LABELS))
    assert counts.feature_names.tolist() == ["AAAAAAAA", "ACGTACGT", "CGTACGTA"]
    assert counts.classes.tolist() == ["x", "y; z"]


def test_proteins_are_cut_into_substrings():
    path, labels = write("a.faa", ">a\nMKVLEEQRACGTACGTPLSWH\n"), write("y", LABELS)
    assert "mkv" in read(path, labels=labels).feature_names
    assert "no bases" in said(read(path, labels=labels, terms="dna:2"))
    data = read(path, labels=labels, terms="chars:2")
    assert predicted(path, data)[0] == [(None, table(data)[0][1])]


def test_a_table_of_counts_takes_labels_by_id_too():
    path = write("a.csv", "cell,aa,bb\nb,1,0\na,0,2\n")
    assert table(read(path, labels=write("y", LABELS))) == [("y; z", {"aa": 1}), ("x", {"bb": 2})]


def test_rrna(shared):
    folder = shared / "data/rrna"
    data = read(folder / "train.fasta.gz", labels=folder / "taxonomy.tsv.gz", terms="dna:4")
    assert (data.X.shape, len(set(data.y))) == ((3877, 256), 1196)


def test_microbiome(shared):
    folder = shared / "data/microbiome"
    options = {"labels": folder / "samples.tsv", "label": "Var", "groups": "ControlVar"}
    data = read(folder / "otus.tsv.gz", transpose=True, **options)
    assert (data.X.shape, data.groups[0], data.X[0, 0]) == ((172, 3228), "1457:R8J9Z", 582)
    assert "left out: 18 of 190" in said(data)
