"""Refusals, the safety of files, users' text in the output, and plots."""

import json
import os
import shutil
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

import fst
from cli_support import (
    in_sample_folder,
    ok,
    refusal,
    report,
    run,
    strict_json,
    table,
    write_svmlight,
)
from fst._cli import messages
from fst._cli.commands import group
from fst._cli.output import as_json
from fst._read import source
from fst._util.messages import cell, listening, printable, say
from support import corpus

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")


def test_version_and_help():
    assert ok("--version").out == f"fst {fst.__version__}\n"
    assert "demo" in run("").err


def test_the_manual_has_every_command_and_option():
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text()
    for name, command in group.commands.items():
        assert f"## fst {name}" in page
        assert "Usage: fst" in ok(f"{name} -h").out
        flags = [flag for p in command.params for flag in p.opts if flag.startswith("-")]
        assert [flag for flag in flags if f"`{flag}" not in page] == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("select absent.csv -k 3", "absent.csv: No such file"),
        ("select train.csv", "-k"),
        ("select train.csv -k 0", "-k"),
        ("select train.csv -k 3 --search sideways", "floating"),
        ("select train.csv -k 3 --label nothing", "'text', 'label'"),
        ("select train.csv -k 3 --delta 2", "does not use delta"),
        ("select train.csv -k 3 --time-limit nan", "--time-limit"),
        ("select train.csv -k 3 --test-labels terms.txt", "no use without --test"),
        ("select train.csv -k 3 --layer raw", "no use"),
        ("select train.csv -k 3 --json --csv", "not both"),
        ("select train.csv -k 3 --plot picture.bmp", ".png"),
        ("select - --test - -k 3", "only once"),
        ("evaluate train.csv -k 5,many", "'many'"),
        ("evaluate train.csv --start terms.txt", "--start"),
        ("train train.csv -o model --search rank", "(--search) has no use without k"),
        ("train train.csv -o model --sigma 1", "it takes alpha (--alpha)"),
        ("train train.csv -o model --alpha much", "'much'"),
        ("train train.csv -o model --classifier linear --sigma 0", "sigma"),
        ("predict train.csv test.csv", "not a file saved by fst"),
        ("count train.csv -o counts --min-df 2", "before the merge"),
        ("count train.csv train.csv -o counts", "given twice"),
    ],
)
def test_a_user_s_error_is_one_line(line, cause):
    assert cause in refusal(line)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("select train.csv -k 3 -o absent/out", "folder does not exist"),
        ("select train.csv -k 3 --plot absent/out.png", "folder does not exist"),
        ("select train.csv -k 3 -o .", "directory"),
        ("select train.csv -k 3 --test absent.csv", "No such file"),
        ("select train.csv -k 3 -o ./train.csv", "is an input"),
        ("select train.csv -k 3 --keep terms.txt -o terms.txt", "is an input"),
        (
            "select train.csv -k 3 --test test.csv --plot-classes out.png --plot out.png",
            "two outputs",
        ),
        ("score train.csv -o train.csv", "is an input"),
        ("score train.csv -o link.csv", "is an input"),
    ],
)
def test_files_are_checked_before_any_is_read(monkeypatch, line, cause):
    os.link("train.csv", "link.csv")
    monkeypatch.setattr(fst, "score", lambda *_, **__: pytest.fail("the work began"))
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert cause in refusal(line)
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_out_of_memory_is_one_line(monkeypatch):
    monkeypatch.setattr(fst, "score", lambda *_, **__: bytearray(2**60))
    assert "out of memory" in refusal("score train.csv")


@pytest.mark.parametrize(
    ("package", "line"),
    [
        ("matplotlib", "select train.csv -k 3 --plot out.png"),
        ("distributed", "count train.csv -o out --scheduler unused"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, package, line):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"pip install {package}" in refusal(line)


def test_a_refused_thread_is_one_line_and_one_thread_needs_none(monkeypatch, eager_threads):
    def refuse(_thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    monkeypatch.setattr(source, "BLOCK", 500)
    assert "--threads 1" in refusal("select train.svm -k 5 -j 2")
    for line in ("select train.svm --test test.svm -k 5", "train train.svm -o model --alpha auto"):
        ok(f"{line} -j 1")
    ok("predict model test.svm -j 1")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("list.txt", b"caf\xe9", "UTF-8"),
        ("list.txt", b"term01, term02", "no feature named 'term01, term02'"),
        ("list.json", b"[", "not valid JSON"),
        ("list.json", b'{"features": [1]}', '"names"'),
    ],
)
def test_an_unusable_list_of_features_is_refused(name, content, cause):
    Path(name).write_bytes(content)
    assert cause in refusal(f"select train.csv -k 3 --barred {name}")


def test_json_has_no_nan():
    assert strict_json(as_json({"a": [float("nan"), 1.5], "b": float("-inf")})) == {
        "a": [None, 1.5],
        "b": None,
    }


def test_a_log_gets_few_lines_however_long_the_work(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(messages, "time", type("Clock", (), {"monotonic": lambda: now}))
    with listening(lambda line, _: say(line)), messages.progress("Working") as update:
        while (now := now + 1) <= 3600:
            update("so far", None)
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == ["Working: so far (1 s)", "Working: so far (4 s)"]
    assert len(lines) == 10


ODD_TERMS = ["=1+1", "[red]", "$x$", "\x1b[31mred", "two\nlines", "$\\bad{$"]
ODD_LABELS = ["@SUM(A1)", "[/b]$y$\x1b[2J"]


@pytest.fixture
def odd():
    rows = [dict.fromkeys(ODD_TERMS, 1) | {"label": ODD_LABELS[i % 2]} for i in range(6)]
    for row, term in zip(rows, ODD_TERMS, strict=True):
        row[term] = 9
    Path("odd.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ok("train odd.jsonl -o model")


@pytest.mark.usefixtures("odd")
def test_odd_terms_and_labels_stay_text():
    for line in ("select odd.jsonl -k 6", "score odd.jsonl"):
        assert sorted(report(line)["names"]) == sorted(ODD_TERMS)
        shown = ok(line).out
        assert all(t in shown for t in ["=1+1", "[red]", r"\x1b[31mred", r"two\nlines", "[/b]$y$"])
        rows = table(ok(f"{line} --csv").out)[1:]
        assert {row[1] for row in rows} > {"'=1+1", "[red]", r"\x1b[31mred", "two\nlines"}
        assert {row[-1] for row in rows} == {"'@SUM(A1)", r"[/b]$y$\x1b[2J"}
    assert ok("predict model odd.jsonl").out.splitlines()[:2] == ["@SUM(A1)", r"[/b]$y$\x1b[2J"]
    heading, first, *_ = table(ok("predict model odd.jsonl --probabilities").out)
    assert heading[1] == first[0] == "'@SUM(A1)"


@pytest.mark.usefixtures("odd")
@pytest.mark.parametrize("name", ["terms.csv", "terms.list.txt", "terms.json"])
def test_odd_terms_come_back_from_a_written_selection(name):
    ok(f"select odd.jsonl -k 6 -o {name}")
    assert "6 features must stay" in refusal(f"select odd.jsonl -k 5 --keep {name}")


def test_ordinary_text_and_numbers_are_left_alone():
    for text in ["-1", "+1", "007", "naïve", "日本\u3000語", "می\u200cروم", "a-b", "C:\\x"]:
        assert cell(text) == printable(text) == text


def texts_of(path):
    return {"".join(text.itertext()) for text in ElementTree.parse(path).iterfind(".//{*}text")}


@pytest.mark.usefixtures("odd")
def test_a_plot_has_both_curves_and_the_terms_as_text():
    found = report(
        "select odd.jsonl -k 6 --plot odd.svg --test", shutil.copy("odd.jsonl", "b.jsonl")
    )
    assert texts_of("odd.svg") > {
        *map(printable, ODD_TERMS + ODD_LABELS),
        f"likelihood, forward: {found['accuracy']:.3f} at 6",
        f"chi2 baseline: {found['accuracy']:.3f} at 6",
    }


def test_a_plot_of_77_classes_names_those_that_have_terms():
    write_svmlight("many.svm", *corpus(rows=770, features=200, classes=77, length=60))
    found = report("select many.svm -k 100 --criterion chi2 --plot many.svg")
    assert texts_of("many.svg") > {f"class {label}" for label in found["points_to"]}


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("evaluate train.svm -k 2,5", "out.png", b"\x89PNG"),
        ("select train.svm --test test.svm -k 1 --search rank", "out.PDF", b"%PDF"),
    ],
)
def test_other_plots(line, name, start):
    assert "Warning" not in ok(f"{line} --plot {name}").err
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize("name", ["b.h5ad", "b.FASTA", "b.svm", "b.mtx.gz", "b.png"])
@pytest.mark.parametrize("line", ["predict model", "score", "select -k 2", "train", "count"])
def test_no_output_takes_the_name_of_another_format(line, name):
    ok("train train.svm --classifier linear -o model")
    Path(name).write_text("precious")
    assert "does not write" in refusal(line, "test.svm", "-o", name)
    assert Path(name).read_text() == "precious"


def test_a_style_may_not_contradict_the_name_and_saving_replaces_no_data():
    assert ".csv file" in refusal("score train.svm --json -o scores.csv")
    with pytest.raises(ValueError, match="not saved by fst"):
        fst.save(counts := fst.count("test.csv"), "train.csv")
    fst.save(counts, "counts.npz")
    fst.save(counts, "counts.npz")
    assert fst.read("train.csv").X.shape == (200, 60)
