"""Several labels a row, and lineages, in files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fst
from fst import read
from fst._cli.commands import invoke

CASES = Path(__file__).parents[1] / "cases"
TEXTS = ["red rose", "rice and rose", "old chair", "boiled rice"]
LISTS = [["garden"], ["garden", "kitchen"], [], ["kitchen"]]
MARKS = "text,garden,kitchen\n{},1,0\n{},TRUE,1.0e+00\n{},0,0\n{},0,1\n".format(*TEXTS)
IDS = "id,text\n" + "".join(f"r{i},{text}\n" for i, text in enumerate(TEXTS))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).write_text(content)
    return name


def frame(cells):
    return pd.DataFrame({"text": TEXTS, "labels": list(cells)})


def fasttext():
    marks = ("".join(f"__label__{label} " for label in labels) for labels in LISTS)
    return write("a.txt", "".join(map("{}{}\n".format, marks, TEXTS)))


def parquet():
    frame(LISTS).to_parquet("a.parquet")
    return "a.parquet"


def beside(labels, **options):
    return read(write("a.csv", IDS), labels=write("l.tsv", labels), **options)


WAYS = {
    "cells": lambda: read(
        write("a.csv", frame(map(" ; ".join, LISTS)).to_csv(index=False)), label_separator=";"
    ),
    "spaces": lambda: read(
        write("a.csv", frame(map(" ".join, LISTS)).to_csv(index=False)), label_separator="space"
    ),
    "pandas": lambda: read(write("a.csv", frame(LISTS).to_csv(index=False)), label_separator=","),
    "json": lambda: read(write("a.jsonl", frame(LISTS).to_json(orient="records", lines=True))),
    "parquet": lambda: read(parquet()),
    "fasttext": lambda: read(fasttext()),
    "columns": lambda: read(write("a.csv", MARKS), label_columns=["garden", "KITCHEN"]),
    "commas": lambda: read(write("a.csv", MARKS), label_columns="garden, kitchen"),
    "run": lambda: read(write("a.csv", MARKS + ",,\n"), label_columns="garden:kitchen"),
    "table": lambda: beside(
        "id\ttags\nr3\tkitchen\nr0\tgarden\nr1\tgarden|kitchen\nr2\t\n", label_separator="|"
    ),
    "long table": lambda: beside(
        "r0\tgarden\nr1\tgarden\nr2\t\nr1\tkitchen\nr3\tkitchen\n", label_separator="|"
    ),
    "table of columns": lambda: beside(
        "id\tgarden\tkitchen\nr0\t1\t0\nr1\t1\t1\nr2\t0\t0\nr3\t0\t1\n",
        label_columns="garden:kitchen",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_to_write_several_labels(way):
    data = WAYS[way]()
    assert (data.y.tolist(), [text.strip() for text in data.texts]) == (LISTS, TEXTS)
    assert fst.train(data).predict(TEXTS) == LISTS


@pytest.mark.parametrize("way", ["cells", "json", "parquet", "fasttext", "columns"])
def test_a_model_reads_later_labels_as_it_did_the_first(way):
    fst.save(fst.train(WAYS[way]()), "model")
    rows = fst.predict("model", next(Path().glob("a.*")))
    assert ([row["label"] for row in rows], rows.report.micro_f1) == (LISTS, 1)


@pytest.mark.parametrize("form", [np.array, tuple, set, lambda labels: list(np.array(labels))])
def test_cells_as_pandas_prints_them(form):
    path = write("a.csv", frame(map(form, LISTS)).to_csv(index=False))
    assert list(map(sorted, read(path, label_separator=",").y)) == LISTS
    with pytest.raises(ValueError, match="several labels a row"):
        read(path)


def test_lists_of_0_and_1_are_the_rows_of_a_matrix():
    marks = [[1, 0], [1, 1], [0, 0], [0, 1]]
    frame(marks).to_json("a.jsonl", orient="records", lines=True)
    frame(marks).to_csv("a.csv", index=False)
    for path, options in ("a.jsonl", {}), ("a.csv", {"label_separator": ","}):
        model = fst.train(read(path, **options))
        rows = fst.predict(model, path)
        assert ([row["label"] for row in rows], rows.report.accuracy) == ([[0], [0, 1], [], [1]], 1)


def test_a_message_names_the_option_that_is_missing_or_wrong():
    joined = write("a.csv", frame(map(";".join, LISTS)).to_csv(index=False))
    lists = write("a.jsonl", frame([*LISTS[:3], None]).to_json(orient="records", lines=True))
    with pytest.raises(ValueError, match="--label-separator"):
        read(joined)
    assert read(lists).y.tolist() == LISTS[:3]
    assert any("several labels" in note for note in read(joined, label_separator="|").notes)
    with pytest.raises(ValueError, match="--label-columns"):
        read(write("b.csv", MARKS.replace("TRUE,1.0e+00", "1,1")))
    with pytest.raises(ValueError, match="line 3: the label column 'a'"):
        read(write("c.csv", "x,y,a,b\n1,2,0,1\n3,4,5,1\n"), label_columns="a:b")


def test_predict_says_why_there_are_no_scores():
    path = write("a.csv", frame("xyxy").to_csv(index=False))
    list(
        fst.predict(fst.train(TEXTS, [*"abab"]), path, label="labels", notify=(notes := []).append)
    )
    assert "no label is a class of the model: 'x', 'y'" in notes[-1]


def test_meka():
    data = read(CASES / "multilabel.arff")
    assert data.y.tolist() == [["garden"]] * 2 + [["kitchen"]] * 2 + [["garden", "kitchen"]]
    one = read(CASES / "multilabel.arff", label="garden")
    assert one.y.tolist() == [*"11001"]
    assert one.feature_names.tolist() == data.feature_names.tolist()
    assert not any(name.startswith("kitchen") for name in data.feature_names)


@pytest.mark.parametrize("cells", [["x|y", "y"], ["1,4", "2", "2,4", "1"], ["['a', 'b']", "['b']"]])
def test_a_column_that_plainly_holds_several_labels_is_refused(cells):
    path = write("a.csv", pd.DataFrame({"text": "aa bb", "label": cells}).to_csv(index=False))
    for job in (read, fst.count):
        with pytest.raises(ValueError, match=r"several labels a row.*--label-separator"):
            job(path)
    assert read(path, label_separator="none").y.tolist() == cells


@pytest.mark.parametrize(
    "cells", [["A;B", "A;C", "A"], ["Doe, J", "Roe, J"], ["T cells", "T cells, CD4", "B cells"]]
)
def test_lineages_and_names_are_one_label_each(cells):
    path = write("a.csv", pd.DataFrame({"text": "aa bb", "label": cells}).to_csv(index=False))
    assert read(path).y.tolist() == cells


def test_faults_of_several_labels_are_named():
    path = write("a.csv", MARKS.replace("TRUE", "2"))
    for options, cause in [
        ({"label_columns": "garden:kitchen"}, "line 3: the label column 'garden' must hold 0 or 1"),
        ({"label_columns": "garden:shed"}, "'shed', but no column has that name"),
        ({"label_columns": "garden", "label": "kitchen"}, "not both"),
        ({"label_separator": ";", "ranks": ";"}, "not both"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read(path, **options)
    with pytest.raises(ValueError, match="one label a row"):
        fst.count(fasttext())
    with pytest.raises(ValueError, match=r"line 301: .*'text' holds a list"):
        read(
            write(
                "a.jsonl",
                '{"text": "aa bb", "label": "x"}\n' * 300 + '{"text": ["a"], "label": "y"}',
            )
        )


def test_a_model_of_one_label_still_predicts_such_rows():
    rows = fst.predict(fst.train(TEXTS, [*"abab"]), fasttext(), notify=(notes := []).append)
    assert ([row["label"] for row in rows], rows.report) == ([*"abab"], None)
    assert any("not compared" in note for note in notes)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("dada2.fa", "Bacteria;Phy;Alpha"),
        ("silva.fa", "Bacteria;Phy;Alpha;Alpha sp."),
        ("sintax.fa", "d:Bacteria;g:Alpha"),
    ],
)
def test_lineages_in_headers(name, first):
    with pytest.raises(ValueError, match=r"holds no labels.*--label\) to header"):
        read(CASES / name)
    for options in {"label": "header"}, {"ranks": ";"}:
        y = read(CASES / name, **options).y.tolist()
        assert (len(y), len(set(y)), y[0]) == (4, 2, first)
    model = fst.train(read(CASES / name, ranks=";"))
    assert next(iter(fst.predict(model, CASES / name)))["ranks"][0]["label"] == first.split(";")[0]
    with pytest.raises(ValueError, match="needs the sequences themselves"):
        fst.train(fst.count(CASES / name, ranks=";", sample=10))


def test_the_header_of_unite():
    path = write("a.fa", ">Boletus_sp|KX1|SH1.09FU|reps|k__Fungi;p__Basidiomycota\nACGTACGTAC\n")
    assert read(path, ranks=";").y.tolist() == ["k__Fungi;p__Basidiomycota"]


def test_the_commands(capsys):
    def out(line):
        capsys.readouterr()
        invoke(line.split())
        return capsys.readouterr().out

    write("a.csv", frame(map("|".join, LISTS)).to_csv(index=False))
    write("b.csv", Path("a.csv").read_text())
    assert "Test micro F1: 1.000" in out("train a.csv --label-separator | --test b.csv -o m")
    assert out("predict m a.csv").splitlines() == list(map("|".join, LISTS))
    result = json.loads(out("predict m a.csv --json --plot-coverage a.png"))
    assert [row["label"] for row in result["predictions"]] == LISTS
    assert (result["micro_f1"], result["coverage"], result["precision"]) == (1, 0.75, 1)
    assert out("predict m a.csv --explain").splitlines()[1].startswith("garden,garden: red +")
    assert "kitchen" in out("select a.csv --label-separator | -k 2")
    write(
        "c.csv",
        frame(map("|".join, LISTS)).sample(40, replace=True, random_state=0).to_csv(index=False),
    )
    assert "chi2 micro F1" in out(
        "evaluate c.csv --label-separator | -k 5 --cv 2 --predictions p.csv"
    )
    assert "garden|kitchen" in pd.read_csv("p.csv")["label"].tolist()


@pytest.mark.parametrize(
    ("cell", "separator", "labels"),
    [
        ("(18-25)", ",", ["(18-25)"]),
        ("(18, 25]", ";", ["(18, 25]"]),
        ("(18, 25)", ";", ["(18, 25)"]),
        ("(1)", ",", ["(1)"]),
        ("(1,)", ",", ["1"]),
        ("[18-25]", ",", ["18-25"]),
        ("[3 4]", ",", ["3", "4"]),
        ("[a; b]", ";", ["a", "b"]),
        ("['a, b', None, nan]", ";", ["a, b"]),
        (str(["it's", 'a "b" c\'d']), ",", ["it's", 'a "b" c\'d']),
        (json.dumps(["café", '12" disc', "😀", None]), ",", ["café", '12" disc', "😀"]),
    ],
)
def test_brackets_make_a_list_only_where_that_is_plain(cell, separator, labels):
    path = write("a.csv", frame([cell] * 4).to_csv(index=False))
    assert read(path, label_separator=separator).y[0] == labels


def test_a_gap_in_a_list_of_0_and_1_is_refused():
    frame([[1, 0, 0], [0, None, 0]] * 2).to_json("a.jsonl", orient="records", lines=True)
    with pytest.raises(ValueError, match="some have 2 values and others 3"):
        read("a.jsonl")


def test_the_commands_match_a_lineage_however_it_is_spaced(capsys):
    for name, space in ("a.csv", ""), ("b.csv", " "):
        write(name, frame(f"A;{space}{name}" for name in "xyxy").to_csv(index=False))
    for command in "select -k 4", "train -o m":
        invoke(f"{command} a.csv --ranks ; --test b.csv --json".split())
        assert json.loads(capsys.readouterr().out)["accuracy"] > 0.5
    assert fst.train(read("b.csv"), previous=fst.load("m")).changes_["changed"] == 0
