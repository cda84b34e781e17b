"""Every public name has a docstring that lists each parameter, and an example that runs."""

import doctest
import inspect
import re

import pytest

import fst
import fst.dask

NAMES = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (fst, fst.criteria, fst.dask)
    for name in module.__all__
    if name != "criteria"
}


def is_ours(thing):
    return getattr(getattr(thing, "fget", thing), "__module__", "").partition(".")[0] == "fst"


INTERNAL = {"deferred", "of_rows", "packed_features", "take", "replaced", "weighted", "frequent"}
MEMBERS = {
    member.__qualname__ if callable(member) else f"{name}.{key}": member
    for name, kind in NAMES.items()
    if isinstance(kind, type)
    for key in dir(kind)
    if not key.startswith("_") and is_ours(member := inspect.unwrap(getattr(kind, key)))
    if not (kind is fst.ClassCounts and key in INTERNAL)
}


@pytest.mark.parametrize("name", NAMES | MEMBERS)
def test_the_docstring_is_whole_and_its_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing = (NAMES | MEMBERS)[name]
    text = inspect.getdoc(thing)
    assert text
    if callable(thing) and name not in (
        "fst.ClassCounts",
        "fst.Dataset",
        "fst.Selection",
        "fst.Report",
        "fst.Evaluation",
    ):
        listed = re.findall(
            r"(?m)^((?:\**\w+, )*\**\w+)(?: : .*)?$", text.partition("Parameters\n---")[2]
        )
        parameters = {p for p in inspect.signature(thing).parameters if p != "self" and p[0] != "_"}
        assert parameters <= set(re.findall(r"\w+", " ".join(listed)))
    examples = doctest.DocTestParser().get_doctest(text, {"fst": fst}, name, None, 0)
    assert examples.examples or name in MEMBERS
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed
