"""`fst.export`, and the manual's recipe for what it writes."""

import csv
import json
import re
import shutil
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax

import fst
from recipes import RUNS, answers
from support import SENTENCES, SEQUENCES, corpus

ODD = [
    "",
    "a" * 24,
    "Café CAFÉ\u0301 ﬁn",
    "ΟΔΟΣ İ",
    "हिन्दी \U0001d49c\U0001d4b7 😀😀 𠮷野",
    "a\x1cb\x85c\ufeffd",
    "__proto__",
]
pytestmark = pytest.mark.filterwarnings("ignore:the tuned")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=RUNS)
def language(request):
    if request.param == "javascript" and not shutil.which("node"):
        pytest.skip("Node is not installed")
    return request.param


def check_recipe(language, model, texts):
    fst.export(model, "weights.json")
    labels, shares = answers(language, texts)
    assert labels == list(model.predict(texts))
    assert_allclose(shares, model.predict_proba(texts), atol=1e-12)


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
def test_the_recipes_give_the_model_s_answers(language, terms, options):
    texts, labels = SEQUENCES if "dna" in terms else SENTENCES
    model = fst.train(texts[:45], labels[:45], 14, terms=terms, **options)
    check_recipe(language, model, [*texts, *ODD])


def test_the_recipes_cut_any_script_as_the_model_does(language):
    texts, labels = SENTENCES
    check_recipe(language, fst.train([*texts, *ODD], [*labels, *labels[: len(ODD)]], min_df=1), ODD)


def test_the_recipes_give_several_labels_or_none(language):
    texts, labels = SENTENCES
    lists = [
        [label, *["long"] * (len(text) > 30)] for text, label in zip(texts, labels, strict=True)
    ]
    check_recipe(language, fst.train(texts, lists), [*texts, *ODD])
    unsure = fst.train(texts, labels, precision=0.6)
    assert unsure.predict([""])[0] is None
    check_recipe(language, unsure, [*texts, *ODD])


def dense(content):
    weights = np.zeros((len(content["terms"]), len(content["classes"])))
    for own, line in zip(weights, content["coefficients"], strict=True):
        if line is not None:
            own[line[::2]] = line[1::2]
            own += content["baselines"]
    return weights


@pytest.mark.parametrize(
    "model", [fst.MultinomialNB(), fst.ComplementNB(), fst.ComplementNB(norm=True)], ids=repr
)
def test_the_weights_of_counts_give_the_probabilities(model, monkeypatch):
    monkeypatch.setattr(sys.modules["fst._export"], "_WEIGHTS_AT_A_TIME", 7)
    X, y = corpus()
    fst.export(model.fit(X, y), "weights.json")
    content = json.loads(Path("weights.json").read_text())
    scores = X @ dense(content) + content["biases"]
    assert_allclose(softmax(scores, axis=1), model.predict_proba(X), atol=1e-12)


def test_size_and_memory_follow_the_cells():
    n = 2000  # 50 million weights
    X = sparse.random_array((n, 25_000), density=1e-3, format="csr", rng=0)
    model = fst.MultinomialNB().fit(X, np.arange(n))
    tracemalloc.start()
    fst.export(model, "weights.json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert Path("weights.json").stat().st_size < 40 * X.nnz


def test_the_table_holds_what_the_json_does():
    model = fst.train(*SENTENCES, terms="chars:1-3", calibrate=True)
    fst.export(model, "weights.json")
    fst.export(model, "weights.CSV")
    content = json.loads(Path("weights.json").read_text())
    with open("weights.CSV", newline="", encoding="utf-8") as file:
        heading, *rows = csv.reader(file)
    assert heading == ["part", "name", "class", "value"]
    assert not [row for row in rows if re.match(r"\s*[=@]", row[1])]
    lines = {}
    for _, name, label, value in (row for row in rows if row[0] == "coefficient"):
        line = lines.setdefault(re.sub(r"^'(?='*\s*[-+=@])", "", name), [])
        line += [content["classes"].index(label), float(value)] if label else []
    assert lines == dict(zip(content["terms"], content["coefficients"], strict=True))
    for part, key in ("bias", "biases"), ("baseline", "baselines"), ("threshold", "thresholds"):
        assert [float(row[3]) for row in rows if row[0] == part] == content[key]
    settings = {row[1]: row[3] for row in rows if row[0] == "setting"}
    assert (settings["kind"], settings["longest"]) == ("chars", "3")
    assert json.loads(settings["pattern"]) == content["cutting"][0]["pattern"]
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
