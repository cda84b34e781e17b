"""Programs and files of release 1.0 keep working. Release 1.0 wrote all that is in v1/."""

import json
import pickle
import shutil
from pathlib import Path

import joblib
import pytest

import fst
from released import observe

FOLDER = Path(__file__).parent / "v1"
PINNED = json.loads((FOLDER / "pinned.json").read_text())


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    observe.write_inputs()
    for name in ("text-model.fst", "text-counts.fst"):
        shutil.copy(FOLDER / name, name)


def assert_holds(now, then):
    """`now` has all that `then` has. An object may have gained keys."""
    if isinstance(then, dict):
        for key in then:
            assert_holds(now[key], then[key])
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")  # scikit-learn's own pipeline
@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("kind", ["pickle", "joblib"])
def test_pickles_open_whole(kind, again):
    path = FOLDER / f"objects.{kind}"
    things = joblib.load(path) if kind == "joblib" else pickle.loads(path.read_bytes())
    if again:
        things = pickle.loads(pickle.dumps(things))
    assert_holds({n: observe.facts(n, thing) for n, thing in things.items()}, PINNED["facts"])


def test_a_saved_model_cuts_text_as_it_did():
    model = fst.load("text-model.fst")
    assert_holds(observe.facts("text model", model), PINNED["facts"]["text model"])


def test_json_keys_and_csv_columns_stay():
    now = observe.outputs()
    for line, then in PINNED["outputs"].items():
        assert_holds(now[line]["json"], then["json"])
        assert then["csv"] in (None, now[line]["csv"])


def test_flags_stay():
    now = observe.flags()
    assert {c: set(then) - set(now[c]) for c, then in PINNED["flags"].items()} == {
        c: set() for c in PINNED["flags"]
    }


def test_names_and_arguments_stay():
    now = observe.signatures()
    pythons = {f"fst.Interrupted.{member}" for member in dir(KeyboardInterrupt)}
    for name, then in PINNED["signatures"].items():
        if name in pythons:  # newer Pythons know their signatures
            continue
        by_position = [p[0] for p in then if p[1]]
        assert [p[0] for p in now[name] if p[1]][: len(by_position)] == by_position, name
        defaults = {p[0]: p[2] for p in now[name]}
        for parameter, _, default in then:
            assert default in (None, defaults.pop(parameter)), (name, parameter)
        assert None not in defaults.values(), name


@pytest.mark.parametrize("page", PINNED["manual"])
def test_the_manual_s_programs_run(page):
    namespace = {"__name__": "example"}
    for example in PINNED["manual"][page]:
        exec(compile(example, page, "exec"), namespace)
    assert namespace["fst"] is fst
