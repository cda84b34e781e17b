"""A model in a saved file: Naive Bayes as what it was made from, a refined one as its weights."""

import math
from dataclasses import asdict

import numpy as np

from fst._data.labels import FORMS
from fst._data.lineages import MAX_RANKS
from fst._models.bayes import Bayes
from fst._models.calibration import Temperature
from fst._models.decision import (
    KINDS,
    Decision,
    LineageDecision,
    MultiLabelDecision,
    restored_decision,
)
from fst._models.gauge import N_SIGNS, N_TERMS, Gauge
from fst._models.linear import Model
from fst._models.scaling import DAMPINGS, Scaling
from fst._store.archive import Content, Record, require
from fst._store.counts import lines, pack_classes, pack_counts, unpack_classes
from fst._store.vocabulary import pack_vocabulary, unpack_vocabulary
from fst._util.types import Array


def pack_model(made: Bayes | Model) -> Content:
    """All but the settings of a rule."""
    common = {
        "temperature": None if made.temperature is None else np.array(made.temperature),
        "scaling": made.scaling and {"damping": made.scaling.damping, "unit": made.scaling.unit},
    }
    if isinstance(made, Bayes):
        counts = {"smoothing": np.atleast_1d(made.smoothing), "counts": pack_counts(made.counts)}
        return counts | common
    arrays = {key: value for key, value in made.state().items() if key not in common}
    features = {"classes": pack_classes(made.classes), **pack_vocabulary(made.vocabulary)}
    return {"weights": arrays | features} | common


def unpack_refined(record: Record) -> Model:
    own, scaling = record.record("weights"), unpack_scaling(record)
    classes = unpack_classes(own, in_order=not record.has("decision"))
    indptr, indices = lines(own, len(classes), "cells' classes")
    require(len(classes) and len(indptr) > 1 and scaling, "the model is empty")
    assert scaling
    state = {
        "indptr": indptr,
        "indices": indices,
        "cells": _finite(own, "cells", len(indices)),
        "class_terms": _finite(own, "class_terms", len(classes)),
        "totals": _finite(own, "totals", len(indptr) - 1),
        "intercepts": _finite(own, "intercepts", len(classes)),
        "scaling": asdict(scaling) | {"by_length": True},
        "temperature": unpack_temperature(record),
    }
    return Model.restored(unpack_vocabulary(own, len(indptr) - 1), classes, state)


def unpack_temperature(record: Record) -> Temperature | None:
    if not record.has("temperature"):
        return None
    values = record.array("temperature", np.float64).tolist()
    require(len(values) in (2, len(Temperature._fields)), "temperature has the wrong length")
    own = Temperature(*values)
    fractions = all(0 <= value <= 1 for value in (own.power, own.growth, own.fewest))
    sizes = 0 < own.scale < math.inf and 1 <= own.usual < math.inf
    require(fractions and sizes, "temperature is out of range")
    return own


def unpack_scaling(record: Record) -> Scaling | None:
    if not record.has("scaling"):
        return None
    own = record.record("scaling")
    damping, unit = own.get("damping", str), own.get("unit", float)
    require(damping in DAMPINGS and 0 < unit < math.inf, "scaling is out of range")
    return Scaling(damping, unit)


def pack_decision(decision: Decision) -> Content:
    state = decision.state()
    if gauge := state.get("gauge"):
        state["gauge"] = {key: table.ravel() for key, table in gauge.items()}
    return state


def unpack_decision(record: Record, classes: Array) -> Decision:
    kind = record.get("kind", str)
    threshold = record.get("threshold", float) if record.has("threshold") else None
    require(kind in KINDS and 0 <= (threshold or 0) <= 1, "decision is out of range")
    state: Content = {"kind": kind, "threshold": threshold}
    if kind == MultiLabelDecision.KIND:
        state |= {"cuts": _finite(record, "cuts", len(classes)), "form": record.get("form", str)}
        require(state["form"] in FORMS, "the form of the labels is unknown")
    if kind == LineageDecision.KIND:
        separator, depth = record.get("separator", str), record.get("depth", int)
        require(separator and 0 < depth <= MAX_RANKS, "the ranks are out of range")
        state |= {"separator": separator, "depth": depth}
        if record.has("gauge"):
            sizes = dict(zip(Gauge._fields, (N_SIGNS, N_SIGNS, N_TERMS), strict=True))
            state["gauge"] = {
                key: _finite(record.record("gauge"), key, depth * n).reshape(depth, n)
                for key, n in sizes.items()
            }
    return restored_decision(classes, state)


def _finite(record: Record, key: str, size: int) -> Array:
    values = record.array(key, np.float64, size)
    require(np.isfinite(values).all(), f"{key} are not all finite")
    return values
