"""All that it takes to open the saved files and pickles of earlier releases.

Each function takes plain values in any released form, and gives them in today's. No other module
knows an earlier form.
"""

import sys
from dataclasses import asdict
from importlib import import_module
from types import ModuleType
from typing import Any

State = dict[str, Any]


def document_content(content: State, version: int) -> State:
    """That of a saved file of this format version."""
    if version == 1:
        for holder in (content, content.get("counts")):
            if isinstance(holder, dict) and holder.get("text_column") is not None:
                holder["text_columns"] = [holder["text_column"]]
    return content


def terms_state(state: State) -> State:
    if "kinds" in state:
        return state
    kind = state.get("kind", "words"), state.get("shortest", 1), state.get("longest", 1)
    own = {key: state[key] for key in ("pattern", "lowercase")}
    return own | {"kinds": [kind], "normalizes": False}


def dataset_state(state: State) -> State:
    state = _with_vocabulary(state, state["X"].shape[1])
    return _renamed(state, "_vocabulary", "_min_df")


def estimator_state(state: State, name: str) -> State:
    """That of an estimator whose class has this name."""
    state = _with_vocabulary(state, state.get("n_features_in_", 0))
    if name == "FeatureSelector":
        state = dict.fromkeys(["criterion_params", "sample", "class_weight", "stable"]) | state
    if (old := state.pop("_classifier", None)) is not None:
        keys = "rule", "settings", "counts", "smoothing", "temperature"
        state["_bayes"] = dict(zip(keys, old, strict=True), scaling=None)
    return state


def selection_state(state: State) -> State:
    if not isinstance(subsets := state["subsets"], tuple):
        state = state | {"subsets": (vars(subsets)["_log"], vars(subsets)["_ends"])}
    return _renamed(state, "_curves")


def report_state(state: State) -> State:
    """That of a pickle or a saved file."""
    everything = dict.fromkeys(["micro_f1", "precision"], state.get("accuracy")) | {"coverage": 1.0}
    absent: State = {"threshold": None, "curve": [], "ranks": [], "several_labels": False}
    return everything | absent | state


def _renamed(state: State, *keys: str) -> State:
    """With these keys less their underscore."""
    return {key[1:] if key in keys else key: value for key, value in state.items()}


def _with_vocabulary(state: State, size: int) -> State:
    state = dict(state)
    if "_origin" in state:
        state.pop("feature_names", None)
        state["_vocabulary"] = state.pop("_origin").vocabulary(state.pop("_names"), size)
    return state


# The pickles of release 1.0 name private modules, which have moved, and these private names.


class Tokeniser:
    token_pattern: str
    lowercase: bool


class Origin:
    tokeniser: Tokeniser | None
    label: str | None
    text: str | None
    ids: Any
    width: int | None

    def vocabulary(self, names: Any, size: int) -> State:
        """The state of the `Vocabulary` that stands for this and the names."""
        rule = self.tokeniser
        terms = rule and {"pattern": rule.token_pattern, "lowercase": rule.lowercase}
        known = {"size": size, "keys": names, "ids": self.ids, "width": self.width, "terms": terms}
        return known | {"label": self.label, "text": () if self.text is None else (self.text,)}


def Classifier(rule: Any, counts: Any, smoothing: Any) -> tuple[Any, ...]:
    return type(rule).__name__.lower(), asdict(rule), counts, smoothing, None


def ClassCounts(classes: Any, rows: Any, cells: Any, names: Any, origin: Origin) -> Any:
    counts = object.__new__(import_module("fst._data.counts").ClassCounts)
    vocabulary = origin.vocabulary(names, cells.n_features)
    counts.__setstate__((classes, rows, cells, vocabulary, None, None))
    return counts


def _alias(old: str, new: str) -> None:
    def find(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(f"fst.{new}"), name)

    module = sys.modules[f"fst.{old}"] = ModuleType(f"fst.{old}")
    vars(module).update(__getattr__=find, __path__=[])


for _old, _new in {
    "_bayes": "_models",
    "_bayes.classifier": "_migrations",
    "_bayes.rules": "_models.rules",
    "_cells": "_data.cells",
    "_counts": "_migrations",
    "_estimators.linear": "_estimators.linear_nb",
    "_estimators.standard": "_estimators.drop_ins",
    "_files": "_data",
    "_files.dataset": "_data.dataset",
    "_model": "_scoring.multinomial",
    "_origin": "_migrations",
    "_selection": "_models.selection",
    "_subset": "_data.subset",
}.items():
    _alias(_old, _new)
