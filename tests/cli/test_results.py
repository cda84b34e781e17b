"""What the commands say beyond labels and terms, and lists of substrings that come back."""

import json
import shutil
from pathlib import Path

import pytest

import fst
from cli_support import ok, refusal, report, table, write_csv
from support import SENTENCES


@pytest.fixture(autouse=True)
def sentences(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv("a.csv", [["text", "label"], *zip(*SENTENCES, strict=True)])


@pytest.mark.parametrize("name", ["terms.txt", "terms.csv", "terms.tsv", "terms.json", "terms.fst"])
def test_substrings_come_back_from_every_list(name):
    odd = ["a", " a", "a ", " a ", " ", '"', ' "n', '" ', "-5", "'-5", " -5", " '-", "=b", ","]
    Path("odd.json").write_text(json.dumps(odd))
    line = f"select a.csv --terms chars:1-3 -k {len(odd)}"
    assert report(f"{line} --keep odd.json -o {name}")["names"] == sorted(odd)
    assert report(f"{line} --keep {name}")["names"] == sorted(odd)
    every = report("score a.csv --terms chars:1-3")["names"]
    rest = report(
        f"select a.csv --terms chars:1-3 --criterion chi2 -k {len(every) - len(odd)} "
        f"--barred {name}"
    )
    assert set(rest["names"]) == set(every) - set(odd)


def test_a_table_shows_edge_spaces_and_a_typed_list_may_too():
    Path("typed.txt").write_text('␣ro\nil \n"ce!"\n  glu\n', "utf-8")
    line = "select a.csv --terms chars:3 -k 4 --keep typed.txt"
    assert report(line)["names"] == [" ro", "ce!", "glu", "il "]
    for shown in (ok(line).out, ok(f"{line} --details").out, ok("score a.csv --terms chars:3").out):
        assert {"␣ro", "il␣"} < set(shown.replace(",", " ").split())


def test_json_that_is_nested_too_deeply_is_one_line():
    Path("deep.json").write_text("[" * 500_000 + "]" * 500_000)
    assert "nested too deeply" in refusal("select a.csv -k 3 --start deep.json")


@pytest.mark.parametrize(
    "line",
    [
        "select a.csv -k 5 --test again.csv",
        "train a.csv -o b --test again.csv",
        "evaluate a.csv -k 5",
        "predict model a.csv",
    ],
)
def test_wherever_rows_are_scored_each_class_is_too(line):
    ok("train -k 5 -o model", shutil.copy("a.csv", "again.csv"))
    fields = report(line)
    assert [entry["class"] for entry in fields["per_class"]] == ["garden", "kitchen", "shed"]
    assert fields["majority"] == pytest.approx(1 / 3)
    plain, full = (
        "".join(ok(f"{line} {more}")[1:])
        for more in ("", "--per-class --plot-classes a.png --plot-calibration b.pdf")
    )
    assert all(f"{fields[name]:.3f}" in plain for name in ("macro_f1", "majority"))
    assert ("precision" in plain, "precision" in full) == (False, True)
    assert (Path("a.png").read_bytes()[1:4], Path("b.pdf").read_bytes()[1:4]) == (b"PNG", b"PDF")


def test_figures_of_classes_need_labelled_rows():
    assert "--per-class has no use without --test" in refusal("select a.csv -k 3 --per-class")


def test_evaluate_tells_how_far_the_folds_agree():
    folds = [term["folds"] for term in report("evaluate a.csv -k 8")["terms"]]
    assert f"all 5 folds agree on {folds.count(5)} of the terms" in ok("evaluate a.csv -k 8").out
    assert "folds  term" in ok("evaluate a.csv -k 8 --details").out


def test_what_an_option_adds_to_a_prediction_is_csv_with_a_header():
    ok("train a.csv --terms chars -k 40 --calibrate -o model")
    model, texts = fst.load("model"), SENTENCES[0]
    assert table(ok("predict model a.csv --ids").out)[:2] == [
        ["id", "prediction"],
        ["1", model.predict(texts)[0]],
    ]
    heading, *rows = table(ok("predict model a.csv --top 2 --threshold 0.9").out)
    assert heading == [
        "prediction",
        "probability",
        "class_1",
        "probability_1",
        "class_2",
        "probability_2",
    ]
    assert [row[0] == "" for row in rows] == (model.predict_proba(texts).max(axis=1) < 0.9).tolist()
    assert table(ok("predict model a.csv --explain").out)[0][:2] == ["prediction", "words"]
    heading, *rows = table(ok("predict model a.csv --explain --csv").out)
    assert heading == [
        "prediction",
        "runner_up",
        "log_odds",
        "prior",
        "terms",
        "other_terms",
        "words",
    ]
    for _, _, odds, prior, terms, others, _ in rows:
        weights = [float(term.rpartition(" ")[2]) for term in terms.split("; ")]
        assert float(prior) + sum(weights) + float(others) == pytest.approx(float(odds), abs=0.01)


def test_the_demo_shows_substrings_because_they_win():
    assert report("demo")["accuracy"] > report("demo --terms words")["accuracy"]
