"""Feature selection and Naive Bayes for count data: words, k-mers, genes.

Start with `fst.train` for a model of texts or counts, and `fst.read` for a file. `fst.select`
chooses terms alone, and `fst.evaluate` tells how many you need.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fst import _migrations  # noqa: F401

# Each name is imported on first use: scikit-learn takes a second, and Ctrl-C must work meanwhile.
if TYPE_CHECKING:
    from fst import criteria
    from fst._data.counts import ClassCounts
    from fst._data.dataset import Dataset
    from fst._data.subset import Subset
    from fst._estimators.classifier import Classifier
    from fst._estimators.drop_ins import BernoulliNB, ComplementNB, MultinomialNB
    from fst._estimators.linear_nb import LinearNB
    from fst._estimators.selector import FeatureSelector
    from fst._estimators.train import train
    from fst._estimators.vectorizer import Vectorizer
    from fst._export import export
    from fst._models.report import Report
    from fst._models.selection import Interrupted, Selection
    from fst._read.counting import count
    from fst._read.merge import merge
    from fst._read.predict import predict
    from fst._read.reading import read
    from fst._scoring.multinomial import MultinomialModel
    from fst._scoring.scores import score
    from fst._search.search import search
    from fst._store.store import load, save
    from fst._workflow.evaluate import evaluate
    from fst._workflow.evaluation import Evaluation
    from fst._workflow.select import select

    __version__: str
else:
    _HOMES = {
        "_data.counts": ["ClassCounts"],
        "_data.dataset": ["Dataset"],
        "_data.subset": ["Subset"],
        "_estimators.classifier": ["Classifier"],
        "_estimators.linear_nb": ["LinearNB"],
        "_estimators.selector": ["FeatureSelector"],
        "_estimators.drop_ins": ["BernoulliNB", "ComplementNB", "MultinomialNB"],
        "_estimators.train": ["train"],
        "_estimators.vectorizer": ["Vectorizer"],
        "_workflow.evaluate": ["evaluate"],
        "_workflow.evaluation": ["Evaluation"],
        "_read.counting": ["count"],
        "_store.export": ["export"],
        "_read.predict": ["predict"],
        "_read.reading": ["read"],
        "_store.store": ["load", "save"],
        "_read.merge": ["merge"],
        "_results.report": ["Report"],
        "_scoring.multinomial": ["MultinomialModel"],
        "_scoring.scores": ["score"],
        "_search.search": ["search"],
        "_search.select": ["select"],
        "_search.selection": ["Interrupted", "Selection"],
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("fst-select")
        if name == "criteria":
            return import_module("fst.criteria")
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"fst.{home}"), name))
        raise AttributeError(f"module 'fst' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "BernoulliNB",
    "ClassCounts",
    "Classifier",
    "ComplementNB",
    "Dataset",
    "Evaluation",
    "FeatureSelector",
    "Interrupted",
    "LinearNB",
    "MultinomialModel",
    "MultinomialNB",
    "Report",
    "Selection",
    "Subset",
    "Vectorizer",
    "count",
    "criteria",
    "evaluate",
    "export",
    "load",
    "merge",
    "predict",
    "read",
    "save",
    "score",
    "search",
    "select",
    "train",
]
