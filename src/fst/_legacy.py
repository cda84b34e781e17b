"""All that it takes to open the pickles of release 1.0, which name modules that have moved."""

import sys
from importlib import import_module
from types import ModuleType

_MOVED = {
    "_cells": "_data.cells",
    "_counts": "_data.counts",
    "_files": "_io",
    "_files.dataset": "_data.dataset",
    "_model": "_scoring.model",
    "_origin": "_data.origin",
    "_selection": "_search.selection",
    "_subset": "_data.subset",
}


def _alias(old: str, new: str) -> None:
    def find(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(f"fst.{new}"), name)

    module = sys.modules[f"fst.{old}"] = ModuleType(f"fst.{old}")
    vars(module).update(__getattr__=find, __path__=[])


for _old, _new in _MOVED.items():
    _alias(_old, _new)
