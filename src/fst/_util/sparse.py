"""`scipy.sparse`, imported on first use. It takes longer than all else that answers a text."""

import sys
from importlib import import_module
from typing import Any


def issparse(X: Any) -> bool:
    return "scipy.sparse" in sys.modules and import_module("scipy.sparse").issparse(X)


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return globals().setdefault(name, getattr(import_module("scipy.sparse"), name))
