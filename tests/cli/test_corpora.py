"""The four real corpora, from the command line."""

import shutil

import pytest

from cli_support import ok, report
from support import reference

FILES = {
    "newsgroups": ("svm.gz", ""),
    "reuters52": ("arff.gz", ""),
    "banking77": ("csv", "--label category --min-df 2"),
}


@pytest.mark.parametrize("name", FILES)
def test_500_features_by_bhattacharyya_match_the_reference(shared, monkeypatch, name):
    monkeypatch.chdir(shared / "data" / name)
    (suffix, options), corpus = FILES[name], reference("corpora")[name]
    (run,) = [run for run in corpus["runs"] if (run["search"], run["k"]) == ("forward", 500)]
    found = report(
        f"select train.{suffix} --test test.{suffix} {options} "
        "-k 500 --criterion bhattacharyya --search forward"
    )
    assert found["features"] == run["features"]
    assert found["value"] == pytest.approx(run["value"], rel=1e-9)
    assert found["accuracy"] == pytest.approx(run["test_accuracy"], abs=1e-6)
    assert (found["n_rows"], found["n_features"]) == (corpus["rows"], corpus["features"])


def test_a_few_genes_tell_the_cell_lines_apart(shared, monkeypatch, tmp_path):
    monkeypatch.chdir(shared / "data" / "cells")
    found = report(
        "select matrix.mtx.gz --transpose --labels labels.txt --feature-names genes.txt -k 20 "
        "--test-labels labels.txt --test",
        shutil.copy("matrix.mtx.gz", tmp_path),
    )
    assert (found["n_rows"], found["n_features"], found["n_classes"]) == (297, 15_564, 5)
    assert all(name.startswith("ENSG") for name in found["names"])
    assert found["accuracy"] > 0.95


def test_a_model_of_raw_text_tunes_itself_and_predicts_raw_text(shared, monkeypatch, tmp_path):
    monkeypatch.chdir(shared / "data" / "banking77")
    model = tmp_path / "model.fst"
    trained = report("train train.csv --terms words --min-df 2 --classifier linear -o", model)
    assert trained["sigma"] == pytest.approx(0.151, rel=0.03)
    result = ok("predict", model, "test.csv")
    assert len(result.out.splitlines()) == 3080
    assert "0.867" in result.err
