"""What a release stored gives the answers that it gave, and programs written for it still run.

Releases 1.0 to 1.3 wrote all that is in v1/ to v4/, one folder each. Defaults, and the numbers of
anything that is computed anew, are free to change.
"""

import json
import pickle
import shutil
from pathlib import Path

import joblib
import pytest

import fst
from released import observe

HERE = Path(__file__).parent
PINNED = {
    name: json.loads((HERE / name / "pinned.json").read_text()) for name in ("v1", "v2", "v3", "v4")
}
REMOVED = ["fst.Classifier.partial_fit"]  # The changelog gives the step for each.


@pytest.fixture(params=PINNED)
def release(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    observe.write_inputs()
    for name in ("text-model.fst", "text-counts.fst"):
        shutil.copy(HERE / request.param / name, name)
    return request.param


def assert_holds(now, then, *, values=True):
    """`now` has all that `then` has, or else all its keys. An object may have gained keys."""
    if isinstance(then, dict):
        for key in then:
            found = now[key]
            if values or key != "words":  # Its keys are the terms that were chosen.
                assert_holds(found, then[key], values=values)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=values):
            assert_holds(*pair, values=values)
    elif values:
        assert now == (pytest.approx(then, 1e-9, nan_ok=True) if isinstance(then, float) else then)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")  # scikit-learn's own pipeline
@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("kind", ["pickle", "joblib"])
def test_pickles_open_whole(release, kind, again):
    path = HERE / release / f"objects.{kind}"
    things = joblib.load(path) if kind == "joblib" else pickle.loads(path.read_bytes())
    if again:
        things = pickle.loads(pickle.dumps(things))
    now = {name: observe.facts(name, thing) for name, thing in things.items()}
    assert_holds(now, PINNED[release]["facts"])


@pytest.mark.parametrize("again", [False, True])
def test_saved_files_open_whole(release, again):
    facts = PINNED[release]["facts"]
    files = {name: HERE / release / f"{name}.fst" for name in facts}
    files = {name: path for name, path in files.items() if path.exists()}
    for name, path in (files | {"text model": "text-model.fst"}).items():
        thing = fst.load(path)
        if again:
            fst.save(thing, "again.fst")
            thing = fst.load("again.fst")
        assert_holds(observe.facts(name, thing), facts[name])


def test_json_keys_and_csv_columns_stay(release):
    pinned = PINNED[release]["outputs"]
    for line, now in observe.outputs(pinned).items():
        assert_holds(now["json"], pinned[line]["json"], values=line.startswith("predict"))
        if heading := pinned[line]["csv"]:  # new columns come last
            assert f"{now['csv']},".startswith(f"{heading},")


def test_flags_stay(release):
    now = observe.flags()
    assert [
        (c, f) for c, own in PINNED[release]["flags"].items() for f in own if f not in now[c]
    ] == []


def test_calls_keep_their_meaning(release):
    now = observe.signatures()
    pythons = {f"fst.Interrupted.{member}" for member in dir(KeyboardInterrupt)}
    for name, then in PINNED[release]["signatures"].items():
        # Newer Pythons know their own signatures, and no manual shows those two being called.
        if name in (*pythons, "fst.ClassCounts", "fst.Dataset"):
            continue
        if name in REMOVED:
            assert name not in now
            assert (
                f"`{name.removeprefix('fst.')}`" in (HERE.parents[1] / "CHANGELOG.md").read_text()
            )
            continue
        by_position = [p[0] for p in then if p[1]]
        assert [p[0] for p in now[name] if p[1]][: len(by_position)] == by_position, name
        assert {p[0] for p in then} <= {p[0] for p in now[name]}, name
        assert {p[0] for p in now[name] if not p[2]} <= {p[0] for p in then if not p[2]}, name


@pytest.mark.parametrize(
    ("release", "page"),
    [(name, page) for name, pinned in PINNED.items() for page in pinned["manual"]],
    indirect=["release"],
)
def test_the_manual_s_programs_run(release, page):
    namespace = {"__name__": "example"}
    for example in PINNED[release]["manual"][page]:
        if (
            'open("weights.json"' in example and release < "v4"
        ):  # the changelog gives the new recipe
            with pytest.raises((KeyError, TypeError)):
                exec(example, namespace)
        else:
            exec(compile(example, page, "exec"), namespace)
    assert namespace["fst"] is fst


def test_the_parts_of_objects_open_under_the_private_names_that_they_had():
    """A user may have pickled a selection's `subsets` or a dataset's `vocabulary` alone."""
    things = pickle.loads((HERE / "v3" / "parts.pickle").read_bytes())
    assert {size: list(subset) for size, subset in things["subsets"].items()} == things["listed"]
    assert things["vocabulary"].keys.tolist() == ["a", "b", "c", "d"]
    assert things["cells"].tokens.sum() == observe.X.sum()
