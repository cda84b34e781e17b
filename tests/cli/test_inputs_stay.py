"""No output replaces a file that the run reads, by whichever path it is reached."""

import os
import shutil
from pathlib import Path

import pytest

import fst
from cli_support import ok, refusal

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(CASES / "parts", "parts")
    ok("train parts -o model.fst")
    for label, texts in {"ham": ["lunch at noon", "tea"], "spam": ["cheap pills", "loans"]}.items():
        Path("classes", label).mkdir(parents=True)
        for i, text in enumerate(texts):
            Path("classes", label, f"{i}.txt").write_text(text)
    Path("tenx").mkdir()
    Path("tenx/matrix.mtx").write_text(
        "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 1 3\n2 2 4\n"
    )
    Path("tenx/barcodes.tsv").write_text("AAAC\nTTTG\n")
    Path("tenx/features.tsv").write_text("E1\tCD4\nE2\tCD8\n")
    Path("types.txt").write_text("helper\nkiller\n")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "predict model.fst parts -o parts/feb.csv",
        "predict model.fst parts -o parts/../parts/jan.csv",
        "predict model.fst parts -o symbolic.csv",
        "predict model.fst parts -o hard.csv",
        "predict model.fst linked -o parts/feb.csv",
        "select classes -k 2 -o classes/spam/1.txt",
        "score classes -o classes/ham/0.txt",
        "evaluate parts -k 2 --cv 2 --predictions parts/feb.csv",
        "select classes -k 2 --test parts -o parts/feb.csv",
        "score tenx --labels types.txt -o tenx/features.tsv",
        "score tenx/matrix.mtx --transpose --labels types.txt -o tenx/barcodes.tsv",
    ],
)
def test_an_output_among_the_inputs_is_refused(line):
    os.symlink("parts/feb.csv", "symbolic.csv")
    os.link("parts/feb.csv", "hard.csv")
    Path("linked").mkdir()
    os.symlink("../parts/feb.csv", "linked/0.csv")
    before = contents()
    assert "is an input of this run" in refusal(line)
    assert contents() == before


def test_a_cluster_s_output_is_checked_before_the_workers_read():
    pytest.importorskip("distributed")
    Path("classes/ham/note").write_text("supper")
    line = "count classes -o classes/ham/note --scheduler tcp://127.0.0.1:1"
    assert "is an input of this run" in refusal(line)
    assert Path("classes/ham/note").read_text() == "supper"


def test_a_file_in_the_folder_that_is_not_read_may_be_written_again():
    for _ in range(2):
        ok("score tenx --labels types.txt -o tenx/scores.csv")
    assert "CD4" in Path("tenx/scores.csv").read_text()


def test_an_export_does_not_replace_its_model():
    shutil.copy("model.fst", "model.json")
    with pytest.raises(ValueError, match="is an input of this run"):
        fst.export("model.json", "./model.json")
    assert Path("model.json").read_bytes() == Path("model.fst").read_bytes()
