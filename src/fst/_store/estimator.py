"""The parts of a fitted estimator in a saved file."""

import math
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from fst._data.subset import Subset
from fst._estimators.parts import NOT_SAVED, Parts
from fst._models.bayes import Bayes
from fst._models.checks import check_counts, checked_rule, checked_smoothing
from fst._models.linear import Model
from fst._models.rules import RULES, Rule
from fst._store.archive import Content, Record, require
from fst._store.counts import unpack_counts
from fst._store.model import (
    pack_decision,
    pack_model,
    unpack_decision,
    unpack_refined,
    unpack_scaling,
    unpack_temperature,
)
from fst._store.selection import pack_selection, unpack_report, unpack_selection
from fst._store.vocabulary import pack_vocabulary, unpack_vocabulary
from fst._util.messages import spelled

_DROP_INS = {f"{rule.__name__}NB": name for name, rule in RULES.items()}
KINDS = {*_DROP_INS, "Classifier", "FeatureSelector", "Vectorizer"}


def pack_estimator(parts: Parts, *, words: bool) -> Content:
    parameters = {key: _plain(value) for key, value in parts.parameters.items()}
    content: Content = {"type": parts.kind, "parameters": parameters}
    if parts.kind == "Vectorizer":
        return content | pack_vocabulary(parts.vocabulary)
    found = parts.attributes.get("selection_")
    content |= {
        "from_frame": parts.from_frame,
        "numbered_columns": parts.numbered_columns,
        "selection": found and pack_selection(found, words=words),
    }
    if parts.made:
        return content | _pack_classifier(parts, parts.made)
    results = {"cv_results": parts.attributes.get("cv_results_")}
    return content | results | pack_vocabulary(parts.vocabulary)


def unpack_estimator(record: Record) -> Parts:
    kind, parameters = record.get("type", str), record.get("parameters", dict)
    require(kind in KINDS, f"it holds an unknown estimator, {kind!r}")
    if kind == "Vectorizer":
        vocabulary = unpack_vocabulary(record, len(record.get("names", list)))
        require(vocabulary.terms, "terms is missing")
        return Parts(kind, parameters, vocabulary)
    unpack = _unpack_selector if kind == "FeatureSelector" else _unpack_classifier
    parts = unpack(kind, parameters, record)
    numbers = record.array("numbered_columns", np.int64) if record.has("numbered_columns") else None
    return replace(parts, from_frame=record.get("from_frame", bool), numbered_columns=numbers)


def _pack_classifier(parts: Parts, made: Bayes | Model) -> Content:
    source, own = parts.source, parts.attributes
    content = pack_model(made) | {
        "class_weighted": parts.is_weighted,
        "decision": parts.decision and pack_decision(parts.decision),
        "source": source and {"columns": source[0], "width": source[1]},
    }
    if isinstance(made, Bayes):
        content["settings"] = {name: _plain(value) for name, value in vars(made.rule).items()}
    if parts.kind == "Classifier":
        content["chosen"] = {name: _plain(value) for name, value in own["settings_"].items()}
        content["changes"] = own.get("changes_")
        content["validation"] = own["validation_"] and asdict(own["validation_"])
    return content


def _unpack_classifier(kind: str, parameters: dict[str, Any], record: Record) -> Parts:
    own: dict[str, Any] = {}
    if not (rule := _DROP_INS.get(kind)):
        report = unpack_report(record.record("validation")) if record.has("validation") else None
        own = {"settings_": record.get("chosen", dict), "validation_": report}
        rule = record.record("chosen").get("classifier", str)
    made = _unpack_bayes(RULES[rule], record) if rule in RULES else unpack_refined(record)
    known = made.counts if isinstance(made, Bayes) else made
    vocabulary, source, decision = known.vocabulary, None, None
    if record.has("decision"):
        decision = unpack_decision(record.record("decision"), known.classes)
    if record.has("source"):
        kept = record.record("source")
        source = kept.array("columns", np.int64, vocabulary.size), kept.get("width", int)
        require(np.array_equal(Subset(source[1], source[0]), source[0]), "columns are out of order")
    if record.has("changes"):
        changes = record.record("changes")
        changed = changes.get("changed", float) if changes.has("changed") else None
        own["changes_"] = {key: changes.strings(key) for key in ("came", "went")} | {
            "changed": changed
        }
    if record.has("selection"):
        own["selection_"] = unpack_selection(record.record("selection"))
    is_weighted = record.has("class_weighted") and record.get("class_weighted", bool)
    return Parts(
        kind, parameters, vocabulary, False, None, made, decision, source, is_weighted, own
    )


def _unpack_bayes(kind: type[Rule], record: Record) -> Bayes:
    settings = record.get("settings", dict)
    unknown = settings.keys() - {field.name for field in fields(kind)}
    require(not unknown, f"{kind.__name__}NB has no parameters {sorted(unknown)}")
    counts, given = unpack_counts(record.record("counts")), record.array("smoothing", np.float64)
    rule = checked_rule(kind, settings, counts.classes)
    smoothing = checked_smoothing(rule, given[0] if len(given) == 1 else given, counts.n_features)
    check_counts(rule, counts)
    return Bayes(rule, counts, smoothing, unpack_temperature(record), unpack_scaling(record))


def _unpack_selector(kind: str, parameters: dict[str, Any], record: Record) -> Parts:
    selection = unpack_selection(record.record("selection"))
    own: dict[str, Any] = {"selection_": selection}
    if record.has("cv_results"):
        columns = record.record("cv_results")
        size = len(columns.array("k", np.int64))
        own["cv_results_"] = {key: columns.array(key, size=size).copy() for key in columns.values}
    return Parts(kind, parameters, unpack_vocabulary(record, selection.n_features), attributes=own)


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
