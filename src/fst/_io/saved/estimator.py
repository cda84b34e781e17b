"""Fitted estimators in a saved file."""

import math
from dataclasses import fields
from typing import Any

import numpy as np

from fst._data.subset import Subset
from fst._estimators import BernoulliNB, ComplementNB, FeatureSelector, LinearNB, MultinomialNB
from fst._estimators.base import NaiveBayes
from fst._io.saved.archive import Content, Record, require
from fst._io.saved.counts import pack_counts, pack_naming, unpack_counts, unpack_naming
from fst._io.saved.selection import pack_selection, unpack_selection

_TYPES = {
    "MultinomialNB": MultinomialNB,
    "ComplementNB": ComplementNB,
    "BernoulliNB": BernoulliNB,
    "LinearNB": LinearNB,
    "FeatureSelector": FeatureSelector,
}


def pack_estimator(estimator: Any) -> Content:
    name = type(estimator).__name__
    if type(estimator) not in _TYPES.values():
        raise ValueError(
            "only ClassCounts, a Selection and fst's own fitted estimators can be saved, "
            f"not {type(estimator).__module__}.{name}"
        )
    estimator._check_fitted()
    pack: Any = _pack_selector if isinstance(estimator, FeatureSelector) else _pack_classifier
    return {
        "type": name,
        "parameters": {key: _plain(v) for key, v in estimator.get_params(deep=False).items()},
        "from_frame": estimator._from_frame,
        "numbered_columns": estimator._numbered_columns,
        **pack(estimator),
    }


def unpack_estimator(record: Record) -> Any:
    name = record.get("type", str)
    require(name in _TYPES, f"it holds an unknown estimator, {name!r}")
    estimator = _made(_TYPES[name], record.get("parameters", dict))
    unpack = _unpack_selector if isinstance(estimator, FeatureSelector) else _unpack_classifier
    unpack(estimator, record)
    estimator._from_frame = record.get("from_frame", bool)
    if record.has("numbered_columns"):
        estimator._numbered_columns = record.array("numbered_columns", np.int64)
    return estimator


def _pack_classifier(estimator: NaiveBayes) -> Content:
    classifier = estimator._classifier
    rule = classifier.rule
    return {
        "settings": {field.name: _plain(getattr(rule, field.name)) for field in fields(rule)},
        "smoothing": np.atleast_1d(classifier.smoothing),
        "counts": pack_counts(classifier.counts),
    }


def _unpack_classifier(estimator: NaiveBayes, record: Record) -> None:
    as_fitted = _made(type(estimator), record.get("settings", dict))
    counts, given = unpack_counts(record.record("counts")), record.array("smoothing", np.float64)
    smoothing = as_fitted._checked_smoothing(
        given[0] if len(given) == 1 else given, counts.n_features
    )
    estimator._adopt(as_fitted._rule(), counts, smoothing)


def _pack_selector(selector: FeatureSelector) -> Content:
    return {
        "selection": pack_selection(selector.selection_),
        "cv_results": getattr(selector, "cv_results_", None),
        **pack_naming(selector._names, selector._origin),
    }


def _unpack_selector(selector: FeatureSelector, record: Record) -> None:
    selection, results = unpack_selection(record.record("selection")), None
    if record.has("cv_results"):
        columns = record.record("cv_results")
        size = len(columns.array("k", np.int64))
        results = {key: columns.array(key, size=size).copy() for key in columns.values}
    selector._adopt(selection, *unpack_naming(record, selection.n_features), results)


def _made(kind: Any, parameters: dict[str, Any]) -> Any:
    unknown = parameters.keys() - kind().get_params().keys()
    require(not unknown, f"{kind.__name__} has no parameters {sorted(unknown)}")
    return kind(**parameters)


def _plain(value: Any) -> Any:
    """A parameter as a JSON scalar or a flat list of them.

    Any other becomes a note, which `fit` refuses: it is never quietly replaced by the default.
    """
    plain = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(plain, list | tuple | range | set | frozenset | Subset):
        items = [item.item() if isinstance(item, np.generic) else item for item in plain]
        if all(map(_is_scalar, items)):
            return items
    return plain if _is_scalar(plain) else f"<not saved: {type(value).__name__}>"


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, str | int)
