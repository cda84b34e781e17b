"""Feature selection and Naive Bayes for count data."""

from importlib import import_module
from typing import TYPE_CHECKING

from fst import criteria
from fst._counts import ClassCounts
from fst._files import Dataset, read
from fst._model import MultinomialModel
from fst._saved import load, save
from fst._scores import score
from fst._searches import search
from fst._select import select
from fst._selection import Interrupted, Selection
from fst._subset import Subset

__all__ = [
    "BernoulliNB",
    "ClassCounts",
    "ComplementNB",
    "Dataset",
    "FeatureSelector",
    "Interrupted",
    "LinearNB",
    "MultinomialModel",
    "MultinomialNB",
    "Selection",
    "Subset",
    "criteria",
    "load",
    "read",
    "save",
    "score",
    "search",
    "select",
]

if TYPE_CHECKING:
    from fst._estimators import BernoulliNB, ComplementNB, FeatureSelector, LinearNB, MultinomialNB

    __version__: str
else:

    def __getattr__(name: str) -> object:
        """The estimators load on first use, as they import scikit-learn, which takes a second."""
        if name == "__version__":
            return import_module("importlib.metadata").version("fst-select")
        if name in __all__:
            return getattr(import_module("fst._estimators"), name)
        raise AttributeError(f"module 'fst' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
