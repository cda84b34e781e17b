"""`fst.export`, and the manual's recipe for what it writes."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import fst
from support import SENTENCES, SEQUENCES, corpus

PAGE = (Path(__file__).parents[2] / "docs" / "export.md").read_text("utf-8")
[RECIPE] = [code for code in re.findall(r"(?ms)^```python\n(.*?)^```", PAGE) if "def cut(" in code]
pytestmark = pytest.mark.filterwarnings("ignore:the tuned")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"damping": "presence", "blend": 0},
        {"classifier": "multinomial", "damping": "log", "unit": 0.5},
        {"classifier": "bernoulli", "calibrate": True},
        {"classifier": "linear"},
        {"classifier": "complement"},
    ],
)
@pytest.mark.parametrize(
    "terms",
    ["words", "words:1-2", "chars", "chars:5-6", "chars+words:1-2", "dna:3", "dna-canonical:2-4"],
)
def test_the_recipe_gives_the_model_s_labels_with_the_standard_library_alone(terms, options):
    texts, labels = SEQUENCES if "dna" in terms else SENTENCES
    model = fst.train(texts[:45], labels[:45], 14, terms=terms, **options)
    fst.export(model, "weights.json")
    program = RECIPE + "\nprint(json.dumps([predict(model, text) for text in json.loads(input())]))"
    run = subprocess.run(
        [sys.executable, "-I", "-S", "-c", program],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
        check=True,
    )
    found, shares = zip(*json.loads(run.stdout.splitlines()[-1]), strict=True)
    assert list(found) == model.predict(texts).tolist()
    assert_allclose(shares, model.predict_proba(texts).max(axis=1))


def test_the_table_holds_what_the_json_does():
    model = fst.train(*SENTENCES, terms="chars:1-3", calibrate=True)
    fst.export(model, "weights.json")
    fst.export(model, "weights.CSV")
    content = json.loads(Path("weights.json").read_text())
    with open("weights.CSV", newline="", encoding="utf-8") as file:
        heading, *rows = csv.reader(file)
    assert heading == ["part", "name", *content["classes"]]
    assert not [row for row in rows if re.match(r"\s*[=@]", row[1])]
    terms = {
        re.sub(r"^'(?='*\s*[-+=@])", "", row[1]): row[2:] for row in rows if row[0] == "coefficient"
    }
    assert list(terms) == content["terms"]
    assert [list(map(float, own)) for own in zip(*terms.values(), strict=True)] == content[
        "coefficients"
    ]
    assert [list(map(float, row[2:])) for row in rows if row[0] == "bias"] == [content["biases"]]
    settings = {row[1]: row[2] for row in rows if row[0] == "setting"}
    assert (settings["kind"], settings["longest"]) == ("chars", "3")
    assert float(settings["scale"]) == content["calibration"]["scale"]


def test_a_model_of_a_bare_matrix_names_its_columns():
    model = fst.train(*corpus(), 4)
    fst.export(model, "weights.json")
    content = json.loads(Path("weights.json").read_text())
    assert (content["terms"], content["cutting"]) == (
        list(map(str, model.selection_.features)),
        None,
    )


def test_what_cannot_be_exported_exactly_is_refused():
    odd = fst.train(["a\x1bb", "cd"], ["x", "y"], terms="chars")
    for model, name, cause in [
        (fst.train(*corpus(), alpha=0), "a.json", "smoothing above 0"),
        (odd, "a.csv", r"control character.*\.json"),
        (odd, "a.txt", r"\.json or \.csv"),
        (fst.Vectorizer().fit(["ab"]), "a.json", "classifiers"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fst.export(model, name)
    assert not list(Path().iterdir())
