"""The private modules that released pickles name, and where their contents are now.

Release 1.0 pickled everything under private names. Later releases give public objects their public
names, so only the parts that users can take out of those, such as a selection's `subsets`, still
have private ones. A module that is listed here may be moved or removed: change its line.
"""

import sys
from dataclasses import asdict
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from fst._migrations import State

_HERE = "fst._migrations.pickles"

MODULES: dict[str, str | None] = {
    # Release 1.0
    "fst._bayes": None,
    "fst._bayes.classifier": _HERE,
    "fst._bayes.rules": "fst._models.naive_bayes",
    "fst._cells": "fst._data.cells",
    "fst._counts": _HERE,
    "fst._estimators.linear": "fst",
    "fst._estimators.selector": "fst",
    "fst._estimators.standard": "fst",
    "fst._files": None,
    "fst._files.dataset": "fst",
    "fst._model": "fst",
    "fst._origin": _HERE,
    "fst._selection": "fst._models.selection",
    "fst._subset": "fst",
    "fst.criteria._base": "fst.criteria",
    "fst.criteria._score_sum": "fst.criteria",
    "fst.criteria._wrappers": "fst.criteria",
    # Releases 1.1 and 1.2
    "fst._data.cells": "fst._data.cells",
    "fst._data.sample": "fst._data.sample",
    "fst._data.vocabulary": "fst._data.vocabulary",
    "fst._search.selection": "fst._models.selection",
}
_RENAMED = {
    "Tokeniser": "TokenPattern",
    "Classifier": "classifier_parts",
    "ClassCounts": "counts_of",
}
"""The names in this module, by those that the pickles have."""


class _MovedModules:
    """An import hook. It is asked last, and so only for those of the `MODULES` that are gone."""

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        if name not in MODULES:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = MODULES[module.__name__]

        def find(name: str) -> object:
            if home is None or name.startswith("_"):
                raise AttributeError(name)
            if home == _HERE:
                name = _RENAMED.get(name, name)
            return getattr(import_module(home), name)

        vars(module)["__getattr__"] = find


def install() -> None:
    sys.meta_path.append(_MovedModules())


# What release 1.0's pickles call.


class TokenPattern:
    token_pattern: str


class Origin:
    tokeniser: TokenPattern | None
    label: str | None
    text: str | None
    ids: Any
    width: int | None

    def vocabulary(self, names: Any, size: int) -> State:
        """The state of the `Vocabulary` that stands for this and the names."""
        return {
            "size": size,
            "keys": names,
            "terms": self.tokeniser and {"pattern": self.tokeniser.token_pattern},
            "ids": self.ids,
            "width": self.width,
            "label": self.label,
            "text": () if self.text is None else (self.text,),
        }


def classifier_parts(rule: Any, counts: Any, smoothing: Any) -> tuple[Any, ...]:
    """The tuple that release 1.1 pickled in its place."""
    return type(rule).__name__.lower(), asdict(rule), counts, smoothing, None


def counts_of(classes: Any, rows: Any, cells: Any, names: Any, origin: Origin) -> Any:
    from fst._data import counts

    restored = object.__new__(counts.ClassCounts)
    vocabulary = origin.vocabulary(names, cells.n_features)
    restored.__setstate__((classes, rows, cells, vocabulary, None, None))
    return restored
