"""A fitted estimator in a saved file.

Naive Bayes is stored as the counts that it was made from, and a refined model as its weights.
"""

import math
from dataclasses import asdict, fields, replace
from typing import Any, NamedTuple

import numpy as np

from fst._data.lineages import MAX_RANKS, NAMELESS
from fst._data.subset import Subset
from fst._data.vocabulary import Vocabulary
from fst._migrations import EARLIER_NAMELESS, calibration_values
from fst._models.decision import (
    LABEL_FORMS,
    N_RANK_COEFFICIENTS,
    N_RANK_FEATURES,
    Decision,
    restored_decision,
)
from fst._models.model import BlankAnswer, InputColumns, Model
from fst._models.naive_bayes import RULES, Rule, check_counts, checked_rule, checked_smoothing
from fst._models.scaling import DAMPINGS, Calibration, Scaling
from fst._models.selection import Selection
from fst._store.archive import Content, Record, require
from fst._store.data import (
    pack_classes,
    pack_counts,
    pack_vocabulary,
    unpack_classes,
    unpack_counts,
    unpack_indices,
    unpack_vocabulary,
)
from fst._store.results import pack_selection, unpack_report, unpack_selection
from fst._util.messages import spelled
from fst._util.types import Array

NOT_SAVED = "<not saved:"
"""How the note begins that stands in a saved file for a parameter which it cannot hold."""

_RULE_OF_KIND = {f"{rule.__name__}NB": name for name, rule in RULES.items()}
_KINDS = {*_RULE_OF_KIND, "Classifier", "FeatureSelector", "Vectorizer"}


class SavedEstimator(NamedTuple):
    """What an estimator hands to the store in `__fst_save__`, and takes back in `__fst_load__`."""

    kind: str
    """The name of its class."""
    parameters: dict[str, Any]
    vocabulary: Vocabulary
    model: Model | None = None
    """Only a classifier has one."""
    columns: InputColumns = InputColumns()
    selection: Selection | None = None
    cv_results: dict[str, Array] | None = None
    """Only a `FeatureSelector` has these three."""


def saved_form(thing: Any) -> SavedEstimator | None:
    """What one of our estimators holds. It must be fitted. None for anything else."""
    return thing.__fst_save__() if hasattr(type(thing), "__fst_save__") else None


def pack_estimator(saved: SavedEstimator, *, words: bool) -> Content:
    content: Content = {"type": saved.kind, "parameters": _plain_values(saved.parameters)}
    if saved.kind == "Vectorizer":
        return content | pack_vocabulary(saved.vocabulary)
    holder = saved.model or saved
    content["from_frame"] = holder.columns.are_named
    content["numbered_columns"] = holder.columns.numbers
    content["selection"] = holder.selection and pack_selection(holder.selection, words=words)
    if saved.model is None:
        return content | {"cv_results": saved.cv_results} | pack_vocabulary(saved.vocabulary)
    content |= _pack_model(saved.model)
    if saved.kind == "Classifier":
        content["chosen"] = _plain_values(saved.model.settings)
        content["changes"] = saved.model.changes
        content["validation"] = saved.model.validation and asdict(saved.model.validation)
    return content


def unpack_estimator(record: Record) -> SavedEstimator:
    kind = record.get("type", str)
    parameters = record.get("parameters", dict)
    require(kind in _KINDS, f"it holds an unknown estimator, {kind!r}")
    if kind == "Vectorizer":
        vocabulary = unpack_vocabulary(record, len(record.get("names", list)))
        require(vocabulary.terms, "terms is missing")
        return SavedEstimator(kind, parameters, vocabulary)
    if kind == "FeatureSelector":
        selection = unpack_selection(record.record("selection"))
        return SavedEstimator(
            kind,
            parameters,
            unpack_vocabulary(record, selection.n_features),
            columns=_unpack_columns(record),
            selection=selection,
            cv_results=_unpack_cv_results(record),
        )
    model = _unpack_model(kind, record)
    return SavedEstimator(kind, parameters, model.vocabulary, model)


def _pack_model(model: Model) -> Content:
    bayes = model.naive_bayes
    content: Content = {}
    if bayes:
        content["smoothing"] = np.atleast_1d(bayes.smoothing)
        content["counts"] = pack_counts(bayes.counts)
        content["settings"] = _plain_values(vars(bayes.rule))
    else:
        features = {"classes": pack_classes(model.classes), **pack_vocabulary(model.vocabulary)}
        content["weights"] = model.weight_arrays() | features
    if model.calibration:
        content["temperature"] = np.array(list(model.calibration.values().values()))
        content["offsets"] = model.calibration.offsets
    content["blank"] = model.blank and model.blank._asdict()
    if not bayes or model.scaling != bayes.rule.scaling:
        keys = "damping", "unit", "target_sum", "by_rarest"
        content["scaling"] = {key: getattr(model.scaling, key) for key in keys}
    if not model.decision.is_argmax:
        content["decision"] = _pack_decision(model.decision)
    if model.columns.kept is not None:
        columns = model.columns
        content["source"] = {
            "columns": columns.kept,
            "width": columns.width,
            "names": None if columns.names is None else columns.names.tolist(),
        }
    content["all_shown"] = model.columns.are_shown
    content["class_weighted"] = model.has_class_weights
    return content


def _unpack_model(kind: str, record: Record) -> Model:
    if kind == "Classifier":
        settings = record.get("chosen", dict)
        classifier = record.record("chosen").get("classifier", str)
    else:
        settings = {}
        classifier = _RULE_OF_KIND[kind]
    if classifier in RULES:
        model = _unpack_naive_bayes(RULES[classifier], record)
    else:
        model = _unpack_refined(record)

    columns = _unpack_columns(record)._replace(are_shown=bool(record.optional("all_shown", bool)))
    if record.has("source"):
        source = record.record("source")
        kept = source.array("columns", np.int64, model.vocabulary.size)
        width = source.get("width", int)
        require(np.array_equal(Subset(width, kept), kept), "columns are out of order")
        names = np.array(source.strings("names"), object) if source.has("names") else None
        require(names is None or len(names) == width, "names has the wrong size")
        columns = columns._replace(kept=kept, width=width, names=names)
    if record.has("decision"):
        model = replace(model, decision=_unpack_decision(record.record("decision"), model.classes))
    if record.has("selection"):
        model = replace(model, selection=unpack_selection(record.record("selection")))
    if record.has("validation"):
        model = replace(model, validation=unpack_report(record.record("validation")))
    return replace(
        model,
        calibration=_unpack_calibration(record, len(model.classes)),
        blank=_unpack_blank(record, len(model.classes)),
        columns=columns,
        settings=settings,
        has_class_weights=bool(record.optional("class_weighted", bool)),
        changes=_unpack_changes(record),
    )


def _unpack_naive_bayes(kind: type[Rule], record: Record) -> Model:
    settings = record.get("settings", dict)
    unknown = settings.keys() - {field.name for field in fields(kind)}
    require(not unknown, f"{kind.__name__}NB has no parameters {sorted(unknown)}")
    counts = unpack_counts(record.record("counts"))
    rule = checked_rule(kind, settings, counts.classes)
    values = record.array("smoothing", np.float64)
    smoothing = checked_smoothing(
        rule, values[0] if len(values) == 1 else values, counts.n_features
    )
    check_counts(rule, counts)
    return Model.of_counts(rule, counts, smoothing, _unpack_scaling(record))


def _unpack_refined(record: Record) -> Model:
    weights = record.record("weights")
    scaling = _unpack_scaling(record)
    # Several labels keep the order of the frame that they came from.
    classes = unpack_classes(weights, in_order=not record.has("decision"))
    indptr, indices = unpack_indices(weights, len(classes), "cells' classes")
    n_features = len(indptr) - 1
    require(len(classes) and n_features and scaling, "the model is empty")
    assert scaling
    arrays = {
        "indptr": indptr,
        "indices": indices,
        "cells": _finite(weights, "cells", len(indices)),
        "class_terms": _finite(weights, "class_terms", len(classes)),
        "totals": _finite(weights, "totals", n_features),
        "intercepts": _finite(weights, "intercepts", len(classes)),
    }
    return Model.of_weights(unpack_vocabulary(weights, n_features), classes, scaling, arrays)


def _unpack_calibration(record: Record, n_classes: int) -> Calibration | None:
    if not record.has("temperature"):
        return None
    values = calibration_values(record.array("temperature", np.float64).tolist())
    require(len(values) == 6, "temperature has the wrong length")
    scale, power, usual, growth, fewest, ceiling = values
    fractions_fit = all(0 <= value <= 1 for value in (power, growth, fewest))
    sizes_fit = 0 < scale < math.inf and 1 <= usual < math.inf and 0.5 <= ceiling <= 1
    require(fractions_fit and sizes_fit, "temperature is out of range")
    offsets = _finite(record, "offsets", n_classes) if record.has("offsets") else None
    return Calibration(scale, power, usual, growth, fewest, ceiling, offsets)


def _unpack_blank(record: Record, n_classes: int) -> BlankAnswer | None:
    if not record.has("blank"):
        return None
    blank = record.record("blank")
    best = blank.get("best", int)
    probabilities = _finite(blank, "probabilities", n_classes)
    are_probabilities = ((probabilities > 0) & (probabilities <= 1)).all()
    require(0 <= best < n_classes and are_probabilities, "blank is out of range")
    return BlankAnswer(best, probabilities)


def _unpack_scaling(record: Record) -> Scaling | None:
    if not record.has("scaling"):
        return None
    scaling = record.record("scaling")
    damping = scaling.get("damping", str)
    unit = scaling.get("unit", float)
    target_sum = scaling.optional("target_sum", float)
    are_sizes = all(0 < size < math.inf for size in (unit, target_sum) if size is not None)
    require(damping in DAMPINGS and are_sizes, "scaling is out of range")
    by_rarest = bool(scaling.optional("by_rarest", bool))
    return Scaling(damping, unit, target_sum=target_sum, by_rarest=by_rarest)


def _pack_decision(decision: Decision) -> Content:
    state = decision.state()
    if state.get("gauge"):
        state["gauge"] = {key: table.ravel() for key, table in state["gauge"].items()}
    return state


def _unpack_decision(record: Record, classes: Array) -> Decision:
    kind = record.get("kind", str)
    threshold = record.optional("threshold", float)
    is_known = kind in ("one", "lineage", "several")
    require(is_known and 0 <= (threshold or 0) <= 1, "decision is out of range")
    state: Content = {"kind": kind, "threshold": threshold}
    if record.has("class_thresholds"):
        state["class_thresholds"] = pairs = record.get("class_thresholds", list)
        require(
            all(_is_class_threshold(pair, len(classes)) for pair in pairs), "a threshold is wrong"
        )
    if kind == "several":
        state["cuts"] = _finite(record, "cuts", len(classes))
        state["form"] = record.get("form", str)
        require(state["form"] in LABEL_FORMS, "the form of the labels is unknown")
    if kind == "lineage":
        state["separator"] = record.get("separator", str)
        state["depth"] = depth = record.get("depth", int)
        require(state["separator"] and 0 < depth <= MAX_RANKS, "the ranks are out of range")
        state["nameless"] = record.optional("nameless", str)
        require(state["nameless"] in (None, EARLIER_NAMELESS, NAMELESS), "nameless is unknown")
        state["gauge"] = _unpack_rank_confidence(record, depth)
    return restored_decision(classes, state)


def _is_class_threshold(pair: Any, n_classes: int) -> bool:
    if not isinstance(pair, list) or list(map(type, pair)) != [int, float]:
        return False
    return 0 <= pair[0] < n_classes and 0 <= pair[1] <= 1


def _unpack_rank_confidence(decision: Record, depth: int) -> dict[str, Array] | None:
    if not decision.has("gauge"):
        return None
    record = decision.record("gauge")
    widths = {"low": N_RANK_FEATURES, "high": N_RANK_FEATURES, "coefficients": N_RANK_COEFFICIENTS}
    return {key: _finite(record, key, depth * n).reshape(depth, n) for key, n in widths.items()}


def _unpack_columns(record: Record) -> InputColumns:
    numbers = record.array("numbered_columns", np.int64) if record.has("numbered_columns") else None
    return InputColumns(are_named=record.get("from_frame", bool), numbers=numbers)


def _unpack_changes(record: Record) -> dict[str, Any] | None:
    if not record.has("changes"):
        return None
    changes = record.record("changes")
    return {
        "came": changes.strings("came"),
        "went": changes.strings("went"),
        "changed": changes.optional("changed", float),
    }


def _unpack_cv_results(record: Record) -> dict[str, Array] | None:
    if not record.has("cv_results"):
        return None
    columns = record.record("cv_results")
    size = len(columns.array("k", np.int64))
    return {key: columns.array(key, size=size).copy() for key in columns.values}


def _finite(record: Record, key: str, size: int) -> Array:
    values = record.array(key, np.float64, size)
    require(np.isfinite(values).all(), f"{key} are not all finite")
    return values


def _plain_values(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: _plain(value) for name, value in parameters.items()}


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
    return plain if _is_scalar(plain) else f"{NOT_SAVED} {type(value).__name__}>"


def _is_a_list(value: Any) -> bool:
    """Whether it is a Series that only counts from 0."""
    return hasattr(value, "iloc") and list(value.index) == list(range(len(value)))


def _is_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return value is None or isinstance(value, str | int)
