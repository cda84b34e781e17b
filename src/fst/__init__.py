"""Feature selection and Naive Bayes for count data."""

from importlib import import_module
from typing import TYPE_CHECKING

from fst import _legacy, criteria  # noqa: F401
from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.subset import Subset
from fst._io.reading import read
from fst._io.saved.store import load, save
from fst._scoring.model import MultinomialModel
from fst._scoring.scores import score
from fst._search.search import search
from fst._search.select import select
from fst._search.selection import Interrupted, Selection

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
