"""Fitted estimators in a saved file."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from fst._data.subset import Subset
from fst._estimators.base import NaiveBayes
from fst._estimators.classifier import Classifier
from fst._estimators.linear import LinearNB
from fst._estimators.predictor import Predictor
from fst._estimators.selector import FeatureSelector
from fst._estimators.standard import BernoulliNB, ComplementNB, MultinomialNB
from fst._estimators.vectorizer import Vectorizer
from fst._models.bayes import Bayes
from fst._store.archive import Content, Record, require
from fst._store.counts import unpack_counts
from fst._store.model import pack_model, unpack_refined, unpack_scaling, unpack_temperature
from fst._store.selection import pack_selection, unpack_report, unpack_selection
from fst._store.vocabulary import pack_vocabulary, unpack_vocabulary
from fst._util.wording import spelled

_BY_RULE = {
    "multinomial": MultinomialNB,
    "complement": ComplementNB,
    "bernoulli": BernoulliNB,
    "linear": LinearNB,
}
_TYPES = {k.__name__: k for k in (*_BY_RULE.values(), Classifier, FeatureSelector, Vectorizer)}


def pack_estimator(estimator: Any) -> Content:
    name = type(estimator).__name__
    if type(estimator) not in _TYPES.values():
        raise ValueError(
            "only ClassCounts, a Selection and fst's own fitted estimators can be saved, "
            f"not {type(estimator).__module__}.{name}"
        )
    estimator._check_fitted()
    parameters = {key: _plain(value) for key, value in estimator.get_params(deep=False).items()}
    content = {"type": name, "parameters": parameters}
    if isinstance(estimator, Vectorizer):
        return content | pack_vocabulary(estimator._vocabulary)
    pack: Any = _pack_selector if isinstance(estimator, FeatureSelector) else _pack_classifier
    columns = {"from_frame": estimator._from_frame, "numbered_columns": estimator._numbered_columns}
    return content | columns | pack(estimator)


def unpack_estimator(record: Record) -> Any:
    name = record.get("type", str)
    require(name in _TYPES, f"it holds an unknown estimator, {name!r}")
    estimator = _made(_TYPES[name], record.get("parameters", dict))
    if isinstance(estimator, Vectorizer):
        estimator._vocabulary = unpack_vocabulary(record, len(record.get("names", list)))
        require(estimator._vocabulary.terms, "terms is missing")
        return estimator
    unpack = _unpack_selector if isinstance(estimator, FeatureSelector) else _unpack_classifier
    unpack(estimator, record)
    estimator._from_frame = record.get("from_frame", bool)
    if record.has("numbered_columns"):
        estimator._numbered_columns = record.array("numbered_columns", np.int64)
    return estimator


def _pack_classifier(estimator: Predictor) -> Content:
    made, source, found = estimator._made, estimator._source, vars(estimator).get("selection_")
    content = pack_model(made) | {
        "class_weighted": estimator._is_weighted,
        "source": source and {"columns": source[0], "width": source[1]},
        "selection": found and pack_selection(found),
    }
    if isinstance(made, Bayes):
        content["settings"] = {name: _plain(value) for name, value in vars(made.rule).items()}
    if isinstance(estimator, Classifier):
        content["chosen"] = {name: _plain(value) for name, value in estimator.settings_.items()}
        content["validation"] = estimator.validation_ and asdict(estimator.validation_)
    return content


def _unpack_classifier(estimator: Predictor, record: Record) -> None:
    kind: Any = type(estimator)
    if isinstance(estimator, Classifier):
        estimator.settings_, estimator.validation_ = record.get("chosen", dict), None
        if record.has("validation"):
            estimator.validation_ = unpack_report(record.record("validation"))
        kind = _BY_RULE.get(record.record("chosen").get("classifier", str))
    estimator._adopt(_unpack_bayes(kind, record) if kind else unpack_refined(record))
    if record.has("source"):
        own = record.record("source")
        source = own.array("columns", np.int64, estimator.n_features_in_), own.get("width", int)
        require(np.array_equal(Subset(source[1], source[0]), source[0]), "columns are out of order")
        estimator._source = source
    if record.has("selection"):
        estimator.selection_ = unpack_selection(record.record("selection"))
    estimator._is_weighted = record.has("class_weighted") and record.get("class_weighted", bool)


def _unpack_bayes(kind: type[NaiveBayes], record: Record) -> Bayes:
    """It passes the checks of the estimator of that `kind`."""
    as_fitted = _made(kind, record.get("settings", dict))
    counts, given = unpack_counts(record.record("counts")), record.array("smoothing", np.float64)
    smoothing = given[0] if len(given) == 1 else given
    smoothing = as_fitted._checked_smoothing(smoothing, counts.n_features)
    as_fitted._check_counts(rule := as_fitted._rule(counts.classes), counts)
    return Bayes(rule, counts, smoothing, unpack_temperature(record), unpack_scaling(record))


def _pack_selector(selector: FeatureSelector) -> Content:
    return {
        "selection": pack_selection(selector.selection_),
        "cv_results": getattr(selector, "cv_results_", None),
        **pack_vocabulary(selector._vocabulary),
    }


def _unpack_selector(selector: FeatureSelector, record: Record) -> None:
    selection, results = unpack_selection(record.record("selection")), None
    if record.has("cv_results"):
        columns = record.record("cv_results")
        size = len(columns.array("k", np.int64))
        results = {key: columns.array(key, size=size).copy() for key in columns.values}
    selector._adopt(selection, unpack_vocabulary(record, selection.n_features), results)


def _made(kind: Any, parameters: dict[str, Any]) -> Any:
    unknown = parameters.keys() - kind().get_params().keys()
    require(not unknown, f"{kind.__name__} has no parameters {sorted(unknown)}")
    return kind(**parameters)


def _plain(value: Any, *, nested: bool = True) -> Any:
    """A parameter as a JSON scalar, a flat list of them, or a mapping from text to either.

    Any other becomes a note, which `fit` refuses: it is never quietly replaced by the default.
    """
    if nested and hasattr(value, "items") and not _is_a_list(value):
        return {spelled(key): _plain(item, nested=False) for key, item in value.items()}
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, list | tuple | range | set | frozenset | Subset):
        items = [item.item() if isinstance(item, np.generic) else item for item in plain]
        if all(map(_is_scalar, items)):
            return items
    return plain if _is_scalar(plain) else f"<not saved: {type(value).__name__}>"


def _is_a_list(value: Any) -> bool:
    """Whether it is a Series that only counts from 0."""
    return hasattr(value, "iloc") and list(value.index) == list(range(len(value)))


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, str | int)
