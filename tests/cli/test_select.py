"""`fst select`, `score`, `evaluate` and `demo`."""

import io
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_selection import chi2
from sklearn.naive_bayes import MultinomialNB

import fst
from cli_support import (
    TERMS,
    in_sample_folder,
    ok,
    refusal,
    report,
    table,
    write_svmlight,
)
from fst._scoring.scores import SCORES
from fst._store import load

sample = pytest.fixture(in_sample_folder, autouse=True, name="sample")
BY_DISTANCE = "select train.csv --criterion bhattacharyya"


@pytest.mark.parametrize("kind", ["svm", "csv"])
def test_select_gives_the_library_s_answer_and_scikit_learn_s_accuracy(sample, kind):
    found = report(f"select train.{kind} --test test.{kind} -k 8")
    # The file of texts has the same counts, but only a table's are damped.
    expected = fst.select(sample.X, sample.y, 8, criterion="likelihood" if kind == "csv" else None)
    columns = expected.features
    model = MultinomialNB().fit(sample.X[:, columns], sample.y)
    assert found["features"] == columns.tolist()
    assert found["names"] == [TERMS[f] if kind == "csv" else str(f + 1) for f in columns]
    assert found["value"] == pytest.approx(expected.value)
    assert found["accuracy"] == pytest.approx(model.score(sample.X_test[:, columns], sample.y_test))
    assert (found["criterion"], found["finished"], found["n_rows"]) == ("likelihood", True, 200)


def test_each_term_is_listed_under_the_class_that_it_points_to():
    Path("pets.csv").write_text("text,label\npurr purr fur,cat\nwoof fur,dog\nwoof wag,dog\n")
    result = ok("select pets.csv -k 2 --criterion chi2")
    assert [line.split() for line in result.out.splitlines()[1:3]] == [
        ["cat", "purr"],
        ["dog", "woof"],
    ]
    assert "'label'" in result.err  # the reader's note
    assert table(ok("select pets.csv -k 2 --criterion chi2 --csv").out) == [
        ["feature", "name", "class"],
        ["1", "purr", "cat"],
        ["3", "woof", "dog"],
    ]


def test_search_options_reach_the_library(sample):
    Path("keep.txt").write_text("term59\r\n\r\n", encoding="utf-8-sig")
    best = fst.select(sample.X, sample.y, 2, criterion="bhattacharyya").features.tolist()
    Path("barred.txt").write_text(f"{TERMS[best[0]]}\nthe\n{TERMS[best[1]]}\n")
    found = report(
        f"{BY_DISTANCE} -k 6 --search floating --delta 2 --keep keep.txt --barred barred.txt -j 1"
    )
    options = {"search": "floating", "delta": 2, "keep": [59], "barred": best}
    expected = fst.select(sample.X, sample.y, 6, criterion="bhattacharyya", **options)
    assert found["features"] == expected.features.tolist()
    assert "no feature named 'the'" in refusal(f"{BY_DISTANCE} -k 6 --keep barred.txt")


@pytest.mark.parametrize("name", ["part.fst", "part.json", "part.CSV", "part.txt"])
def test_a_run_out_of_time_is_marked_and_another_starts_from_its_file(name):
    part = report(f"{BY_DISTANCE} -k 20 --search backward --time-limit 1e-9 -o {name}")
    assert (part["finished"], len(part["features"])) == (False, 60)
    if name.endswith("fst"):
        assert not load(name).finished
    else:
        assert "finished" in Path(name).read_text()
    whole = f"{BY_DISTANCE} -k 20 --search backward"
    assert report(f"{whole} --start {name}") == report(whole)

    few = report(f"select train.csv -k 3 --criterion document-frequency -o {name}")
    assert report(f"{BY_DISTANCE} -k 3 --start {name}")["names"] == few["names"]


def test_row_weights_count_as_repeated_rows():
    header = "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n"
    header += "@attribute class {x,y}\n@data\n0,4,1,y\n1,0,2,x\n3,0,0,y\n"
    Path("weighted.arff").write_text(header + "5,1,0,x,{3}\n")
    Path("repeated.arff").write_text(header + "5,1,0,x\n" * 3)
    for name in ("weighted.arff", "repeated.arff"):
        shutil.copy(name, f"again-{name}")
    for line in (
        "select {0} --test again-{0} -k 2 --criterion bhattacharyya",
        "score {0}",
        "train {0} --test again-{0} --classifier multinomial --alpha 1 --no-calibrate -o model",
    ):
        assert report(line.format("weighted.arff")) == report(line.format("repeated.arff"))
    assert report("predict model weighted.arff")["accuracy"] == pytest.approx(5 / 6)


def test_test_labels_match_across_formats_and_strangers_are_reported(sample):
    numbered = "select train.svm --feature-names terms.txt -k 8 --criterion chi2 --test"
    assert "no label of the test data" in refusal(f"{numbered} test.csv")
    Path("numbers.csv").write_text(Path("test.csv").read_text().replace(",c", ","))
    assert report(f"{numbered} numbers.csv") == report(f"{numbered} test.svm")
    write_svmlight("new.svm", sample.X_test, np.where(sample.y_test == 0, 9, sample.y_test))
    assert "count as wrong: '9'" in ok(f"{numbered} new.svm").err


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("train.svm").read_bytes())))
    assert report("score -") == report("score train.svm")


def test_score_lists_every_feature_best_first(sample):
    scores = report("score train.csv")
    expected = chi2(sample.X, sample.y)[0]
    assert scores["features"] == np.argsort(-expected, kind="stable").tolist()
    assert scores["scores"] == pytest.approx(expected[scores["features"]])
    assert len(ok("score train.csv").out.splitlines()) == 61
    assert not ok("score train.csv -k 3 -o top.csv").out
    assert [row[1] for row in table(Path("top.csv").read_text())] == ["name", *scores["names"][:3]]


@pytest.mark.parametrize("name", SCORES)
def test_every_score(sample, name):
    expected = fst.score(fst.ClassCounts.from_data(sample.X, sample.y), name)
    assert report(f"score train.svm --score {name} -k 1")["scores"] == [expected.max()]


def test_evaluate_gives_the_selection_beside_chi2(sample):
    line = "evaluate train.svm -k 10,3 -k 5 --cv 4 --criterion bhattacharyya"
    found = report(line)
    for key, criterion in (("results", "bhattacharyya"), ("baseline", "chi2")):
        expected = fst.evaluate(sample.X, sample.y, [3, 5, 10], cv=4, criterion=criterion)
        assert found[key] == expected.results
    assert [row[0] for row in table(ok(f"{line} --csv").out)] == ["k", "3", "5", "10"]
    assert f"{found['baseline'][0]['accuracy']:.3f}" in ok(line).out.splitlines()[1]
    assert [result["k"] for result in report("evaluate train.svm")["results"]] == [10, 20, 50, 60]


def test_evaluate_is_near_chance_on_random_labels():
    rng = np.random.default_rng(0)
    write_svmlight("noise.svm", rng.poisson(0.1, (100, 10_000)), rng.permutation(100) % 2)
    leak = shutil.copy("noise.svm", "leak.svm")
    assert report("select noise.svm -k 20 --test", leak)["accuracy"] > 0.8
    found = report("evaluate noise.svm -k 20")
    for result in (*found["results"], *found["baseline"]):
        assert result["accuracy"] == pytest.approx(found["majority"], abs=0.15)


def test_demo_learns_the_packages():
    found = report("demo --terms words")
    assert found["accuracy"] > 0.6
    assert len(found["names"]) == 100
    assert dict(zip(found["names"], found["points_to"], strict=True))["logger"] == "logging"
