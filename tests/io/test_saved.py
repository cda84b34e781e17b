"""Saved files. Those in tests/released come from the first release: never write them again."""

import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy import sparse
from sklearn import naive_bayes
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold

import fst
from fst import load, save
from fst._data.terms import Terms
from fst._data.vocabulary import Layout, Vocabulary
from fst._store import archive
from fst._store.archive import is_saved
from fst._store.estimator import saved_form
from made_up import sentences
from support import TOLERANCE, corpus

pytestmark = pytest.mark.kernel

KEPT = Path(__file__).parents[1] / "released" / "v1"
X = np.array([[3, 0, 1, 0], [2, 1, 0, 0], [0, 4, 1, 1], [1, 2, 0, 3], [0, 0, 5, 1], [1, 0, 2, 2]])
Y = ["ant", "ant", "bee", "bee", "cöw", "cöw"]
NAMES = np.array(["=1+1", "two words", "naïve", "007"], object)
FRAME = pd.DataFrame(X, columns=NAMES)
OF_TEXT = Vocabulary(
    4,
    NAMES,
    Terms(normalizes=False, keeps_marks=False, replaces=False),
    layout=Layout(label="kind", text=("post",)),
)
OF_MATRIX = Vocabulary(4, NAMES, ids=np.arange(1, 5), width=7)


def examples():
    """What each file of tests/released/v1 holds."""
    counts = fst.ClassCounts.from_data(X, Y, sample_weight=[0.5, 1, 1, 2, 1, 1])
    return {
        "counts": counts.replaced(OF_TEXT, None),
        "counts-numbered": fst.ClassCounts.from_data(
            X, [-1, -1, 1, 1, 1, 1], feature_names=[1, 2, 5, 9]
        ),
        "selection": fst.select(FRAME, Y, 2, criterion="bhattacharyya", search="floating"),
        "multinomial": fst.MultinomialNB(alpha=[1, 2, 0.5, 0], class_prior=[0.5, 0.3, 0.2]).fit(
            FRAME, Y
        ),
        "complement": fst.ComplementNB(norm=True).fit(pd.DataFrame(X), Y),
        "bernoulli": fst.BernoulliNB(binarize=1.0, fit_prior=False).fit(X, [True, False] * 3),
        "linear": fst.LinearNB(sigma=0.25, binarize=False).fit(
            fst.Dataset(X, Y, None, (), OF_MATRIX)
        ),
        "selector": fst.FeatureSelector(criterion="chi2", barred=["007"], cv=2).fit(FRAME, Y),
    }


def facts(thing):
    """All that can be observed of a thing: the exact part, and the computed numbers."""
    if isinstance(thing, fst.Selection):
        exact = vars(thing) | {
            "subsets": dict(thing.subsets),
            "value": 0,
            "find_substitutes": None,
            "values": list(thing.values),
        }
        return exact, [thing.value, *thing.values.values()]
    vocabulary = (saved_form(thing) or thing).vocabulary
    exact = [type(thing), vocabulary.is_numbered, vocabulary.state()]
    if isinstance(thing, fst.ClassCounts):
        return [*exact, thing.classes, thing.classes.dtype, thing.rows, *thing.cells], []
    exact += thing._columns
    data = FRAME if thing._columns.are_named else X
    if isinstance(thing, fst.FeatureSelector):
        selection, values = facts(thing.selection_)
        results = thing.cv_results_
        return [*exact, selection, thing.transform(data), list(results)], np.hstack(
            [values, *results.values()]
        )
    return [*exact, thing.predict(data)], thing.predict_proba(data)


def assert_same(loaded, original):
    (exact, numbers), (expected, expected_numbers) = facts(loaded), facts(original)
    assert_equal(exact, expected)
    assert_allclose(numbers, expected_numbers, **TOLERANCE)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "thing.fst"


def round_trip(thing, path):
    save(thing, path)
    return load(path)


@pytest.mark.parametrize("name", examples())
def test_round_trip(name, path):
    thing = examples()[name]
    loaded, written = round_trip(thing, path), path.read_bytes()
    assert is_saved(path)
    assert_same(loaded, thing)
    if hasattr(thing, "get_params"):
        assert loaded.get_params() == thing.get_params()
    save(loaded, path)
    assert path.read_bytes() == written


@pytest.mark.parametrize("name", examples())
def test_files_of_version_1_still_open(name, path):
    expected = examples()[name]
    if name == "counts":  # It was given a token pattern by hand, which no release could write.
        with pytest.raises(ValueError, match="token_pattern"):
            load(KEPT / "counts.v1.fst")
        with zipfile.ZipFile(KEPT / "counts.v1.fst") as old, zipfile.ZipFile(path, "w") as new:
            for member in old.namelist():
                content = old.read(member).replace(b'"lowercase": false', b'"lowercase": true')
                new.writestr(member, content.replace(rb'"\\S+"', rb'"(?u)\\b\\w\\w+\\b"'))
        assert_same(load(path), expected)
        return
    if name == "selector":  # Release 1.0 chose its size by another model.
        expected.cv_results_ = load(KEPT / "selector.v1.fst").cv_results_
        assert expected.cv_results_["k"].tolist() == [3]
    if name in ("selection", "selector"):  # version 1 holds no details
        vars(getattr(expected, "selection_", expected))["details"] = None
    assert_same(load(KEPT / f"{name}.v1.fst"), expected)


def test_empty_counts_and_an_unfinished_selection(path):
    empty = fst.ClassCounts.from_data(np.zeros((0, 0)), [])
    assert_same(round_trip(empty, path), empty)
    stopped = replace(examples()["selection"], value=np.nan, finished=False, names=None)
    assert_same(round_trip(stopped, path), stopped)


def test_a_model_is_saved_as_it_was_fitted(path):
    X, y = corpus()
    model = fst.BernoulliNB(alpha="auto", cv=KFold(3)).fit(X, y).set_params(binarize=2.0)
    loaded = round_trip(model, path)
    assert (loaded.alpha, loaded.alpha_, loaded.binarize) == ("auto", model.alpha_, 2.0)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="not saved: KFold"):
        clone(loaded).fit(X, y)


def test_a_loaded_model_learns_on(path):
    loaded = round_trip(fst.MultinomialNB().fit(X[:3], Y[:3]), path).partial_fit(X[3:], Y[3:])
    assert_array_equal(loaded.predict_proba(X), fst.MultinomialNB().fit(X, Y).predict_proba(X))


def test_what_cannot_be_saved_leaves_the_earlier_file(path):
    path.write_text("earlier")
    for thing in (
        X,
        naive_bayes.MultinomialNB().fit(X, Y),
        fst.ClassCounts.from_data(X, np.arange(6).astype("M8[D]")),
    ):
        with pytest.raises(ValueError, match="can be saved"):
            save(thing, path)
    with pytest.raises(NotFittedError):
        save(fst.LinearNB(), path)
    assert path.read_text() == "earlier"


def test_a_failed_write_leaves_the_earlier_file(path, monkeypatch):
    def full(*arguments, **options):
        raise OSError("No space left on device")

    path.write_text("earlier")
    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(OSError, match="No space"):
        save(examples()["counts"], path)
    assert path.read_text() == "earlier"


def test_counts_and_selections_load_without_scikit_learn():
    script = (
        "import sys; from fst._store import load; [*map(load, sys.argv[1:])];"
        "assert 'sklearn' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", script, KEPT / "text-counts.fst", KEPT / "selection.v1.fst"],
        check=True,
    )


def test_foreign_files(tmp_path):
    sparse.save_npz(tmp_path / "data.npz", sparse.csr_array(X))
    pd.to_pickle(X, tmp_path / "data.pickle")
    (tmp_path / "data.svm").write_text("1 1:1\n")
    for path in tmp_path.iterdir():
        assert not is_saved(path)
        with pytest.raises(ValueError, match="not a file saved by fst"):
            load(path)
    assert not is_saved(tmp_path)
    assert not is_saved(tmp_path / "missing")


def test_truncation_anywhere(path):
    whole = (KEPT / "counts.v1.fst").read_bytes()
    for size in [*range(0, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:size])
        assert is_saved(path) == (size >= 38)
        with pytest.raises(ValueError, match="truncated"):
            load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, original = (KEPT / "counts.v1.fst").read_bytes(), examples()["counts"]
    rng = np.random.default_rng(0)
    for at in range(0, len(whole), 3):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ rng.integers(1, 256)]) + whole[at + 1 :])
        try:
            outcome = load(path)
        except ValueError as error:
            outcome = str(error)
        if isinstance(outcome, str):
            assert "damaged" in outcome or "not a file saved" in outcome
        else:
            assert_same(outcome, original)


def members(name):
    with zipfile.ZipFile(KEPT / f"{name}.v1.fst" if isinstance(name, str) else name) as zipped:
        arrays = {n: np.load(io.BytesIO(zipped.read(n))) for n in zipped.namelist()[1:]}
        return json.loads(zipped.read("fst.json")), arrays


def rewrite(path, document, arrays):
    """A file with sound checksums, whatever it holds."""
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.writestr("fst.json", json.dumps(document))
        for name, array in arrays.items():
            with zipped.open(name, "w") as member:
                np.save(member, array)
    return path


def test_a_newer_version(path):
    with pytest.raises(ValueError, match="newer fst, in format version 5"):
        load(rewrite(path, {"format": "fst", "version": 5}, {}))


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("indptr", lambda a: a + 1),
        ("indptr", lambda a: a[[0, 2, 1, 3, 4]]),
        ("indptr", lambda a: a[:0]),
        ("indices", lambda a: a + 1),
        ("indices", lambda a: a - 1),
        ("indices", lambda a: a * 0),
        ("indices", lambda a: a.astype(float)),
        ("tokens", lambda a: a[1:]),
        ("tokens", lambda a: a.astype(object)),
        ("presence", lambda a: a * np.nan),
        ("rows", lambda a: -a),
        ("rows", lambda a: a[:, None]),
    ],
)
def test_counts_that_a_kernel_could_not_trust(key, change, path):
    document, arrays = members("counts")
    name = document["content"][key]["array"]
    with pytest.raises(ValueError, match="damaged"):
        load(rewrite(path, document, arrays | {name: change(arrays[name])}))


def altered(tree):
    """Copies of a JSON object, each with one value replaced."""
    for key, value in tree.items():
        others = [None, -1, 10**30, 0.5, "(", [], [[1]], {}, {"array": "0.npy"}]
        for other in others + (list(altered(value)) if isinstance(value, dict) else []):
            yield tree | {key: other}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("name", ["multinomial", "linear", "selector"])
def test_any_wrong_value_gives_a_value_error_or_a_usable_object(name, path):
    document, arrays = members(name)
    refused = 0
    for wrong in altered(document):
        try:
            thing = load(rewrite(path, wrong, arrays))
        except ValueError:
            refused += 1
            continue
        if (n_jobs := thing.n_jobs) is not None and not (type(n_jobs) is int and n_jobs):
            thing.set_params(n_jobs=None)  # a parameter is checked when it is used
        assert len(thing.transform(X) if name == "selector" else thing.predict(X)) == len(X)
    assert refused > 100


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("indptr", lambda a: a[::-1]),
        ("indices", lambda a: a + 1),
        ("values", lambda a: a * 9),
        ("values", lambda a: a * np.nan),
        ("classes", lambda a: a + 1),
        ("classes", lambda a: a[::-1]),
        ("weights", lambda a: a * 0),
        ("copies", lambda a: a + 1),
        ("copies", lambda a: a[1:]),
        ("hashes", lambda a: a * 0),
    ],
)
def test_a_damaged_sample(key, change, path):
    save(fst.ClassCounts.from_data(FRAME, Y, sample=9), path)
    document, arrays = members(path)
    name = document["content"]["sample"][key]["array"]
    with pytest.raises(ValueError, match="damaged"):
        load(rewrite(path, document, arrays | {name: change(arrays[name])}))


def test_any_wrong_value_in_a_file_of_today(path):
    texts = ["cheap pills", "cheap loans", "lunch at noon", "lunch at one"] * 2
    model = fst.train(texts, list("aabb") * 2, 3, terms="chars:2", calibrate=True)
    found = fst.select(X, Y, 2, test=(X, Y))
    for thing, use in (
        (model, lambda own: own.explain(texts)),
        (found, repr),
        (fst.ClassCounts.from_data(FRAME, Y, sample=9), lambda own: own + own),
    ):
        save(thing, path)
        (document, arrays), refused = members(path), 0
        for wrong in altered(document):
            try:
                use(load(rewrite(path, wrong, arrays)))
            except ValueError:
                refused += 1
        assert refused > 100


ARRAYS = {
    "counts": np.arange(3000.0) % 300,
    "large counts": np.arange(3000.0) * 2**31,
    "few values": np.resize([0.0, -0.0, np.nan, np.inf, -1.5, 1e-300], 3000),
    "signed zeros": np.resize([0.0, -0.0, 3.0], 3000),
    "many values": np.random.default_rng(0).random(3000),
    "ascending": np.arange(3000) * 70_000 + 5,
    "ascending from below 0": np.arange(-5, 3000),
    "with a leap": np.append(np.full(3000, -(2**63)), 2**63 - 1),
    "indices": (np.arange(3000) % 77).astype(np.int32),
    "hashes": np.arange(3000, dtype=np.uint64),
    "zeros": np.zeros(10**6),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_a_long_array_comes_back_bit_for_bit(name, path):
    archive.write(path, "any", {"values": ARRAYS[name]})
    with archive.reading(path) as (_, record):
        found = record.array("values", ARRAYS[name].dtype)
    assert found.tobytes() == ARRAYS[name].tobytes()


def test_a_model_takes_a_few_bytes_for_each_weight_and_answers_as_before(path):
    texts, labels = sentences(900, n_classes=30)
    model = fst.train(texts, labels)
    save(model, path)
    assert path.stat().st_size < 5 * len(model._model.weights.cells)
    assert np.array_equal(load(path).predict_proba(texts), model.predict_proba(texts))

    document, arrays = members(path)
    cells = document["content"]["weights"]["cells"]
    for name, change in (
        (cells["array"], lambda codes: codes + 60_000),
        (cells["array"], lambda codes: codes.astype(np.int16)),
        (cells["levels"]["array"], lambda levels: levels.astype(np.float32)),
    ):
        with pytest.raises(ValueError, match="damaged"):
            load(rewrite(path, document, arrays | {name: change(arrays[name])}))


def test_a_file_that_would_inflate_out_of_all_proportion(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bomb:
        bomb.writestr("fst.json", " " * 10**7)
    with pytest.raises(ValueError, match="compressed more than fst ever does"):
        load(path)
