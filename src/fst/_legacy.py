"""All that it takes to open the pickles of release 1.0.

They name private modules that have moved, and hold a feature's names apart from their `Origin`.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_MOVED = {
    "_cells": "_data.cells",
    "_counts": "_legacy",
    "_files": "_io",
    "_files.dataset": "_data.dataset",
    "_model": "_scoring.model",
    "_origin": "_legacy",
    "_selection": "_search.selection",
    "_subset": "_data.subset",
}


class Tokeniser:
    token_pattern: str
    lowercase: bool


class Origin:
    tokeniser: Tokeniser | None
    label: str | None
    text: str | None
    ids: Any
    width: int | None

    def vocabulary(self, names: Any, size: int) -> dict[str, Any]:
        """The state of the `Vocabulary` that stands for this and the names."""
        rule = self.tokeniser
        terms = rule and {"pattern": rule.token_pattern, "lowercase": rule.lowercase}
        known = {"size": size, "keys": names, "ids": self.ids, "width": self.width, "terms": terms}
        return known | {"label": self.label, "text": () if self.text is None else (self.text,)}


def ClassCounts(classes: Any, rows: Any, cells: Any, names: Any, origin: Origin) -> Any:
    counts = object.__new__(import_module("fst._data.counts").ClassCounts)
    vocabulary = origin.vocabulary(names, cells.n_features)
    counts.__setstate__((classes, rows, cells, vocabulary, None, None))
    return counts


def upgraded(state: dict[str, Any], size: int) -> dict[str, Any]:
    """The state of a Dataset or an estimator with `size` features, as it is today."""
    if "_origin" not in state:
        return state
    state = {name: value for name, value in state.items() if name != "feature_names"}
    state["_vocabulary"] = state.pop("_origin").vocabulary(state.pop("_names"), size)
    return state


def _alias(old: str, new: str) -> None:
    def find(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(f"fst.{new}"), name)

    module = sys.modules[f"fst.{old}"] = ModuleType(f"fst.{old}")
    vars(module).update(__getattr__=find, __path__=[])


for _old, _new in _MOVED.items():
    _alias(_old, _new)
