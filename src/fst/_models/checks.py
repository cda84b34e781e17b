"""What a rule accepts, from a caller or a saved file: its settings, smoothing and counts."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from fst._data.cells import less
from fst._data.counts import ClassCounts, require_something
from fst._models.rules import Bernoulli, Linear, Rule, Smoothing, WithPrior
from fst._util.checks import MAX_COUNT, by_label, flag, positive_number
from fst._util.types import Array, Floats


def checked_rule(kind: type[Rule], given: Mapping[str, Any], classes: Array | None) -> Rule:
    """The rule with those of the settings that it has. Priors need `classes`, or are left out."""
    settings: dict[str, Any] = {}
    for field in fields(kind):
        name, value = field.name, given.get(field.name, field.default)
        if name == "class_prior":
            settings[name] = None if value is None or classes is None else _priors(value, classes)
        elif name == "binarize" and kind is Bernoulli:
            if value is not None and (_numbers(value) is None or np.ndim(value)):
                raise ValueError(f"binarize must be None or a number of at least 0, not {value!r}")
            settings[name] = None if value is None else float(value)
        else:
            settings[name] = flag(value, name)
    return kind(**settings)


def checked_smoothing(rule: Rule, value: Any, n_features: int) -> Smoothing:
    if isinstance(rule, Linear):
        if (sigma := positive_number(value, 'sigma, unless "auto",')) > MAX_COUNT:
            raise ValueError(f"sigma is past the limit of {MAX_COUNT:g}")
        return sigma
    if isinstance(rule, Bernoulli) and np.ndim(value):
        raise ValueError("BernoulliNB takes one alpha, not one for each feature")
    if (alpha := _numbers(value)) is None:
        raise ValueError(
            f'alpha must be "auto", a number from 0 to {MAX_COUNT:g}, or one such number for '
            f"each feature, not {value!r}"
        )
    if alpha.shape not in ((), (n_features,)):
        raise ValueError(f"alpha has shape {alpha.shape}, but there are {n_features} features")
    return alpha if alpha.ndim else float(alpha)


def check_counts(rule: Rule, counts: ClassCounts) -> None:
    """Refuse counts that the rule cannot learn from."""
    require_something(counts)
    priors = rule.class_prior if isinstance(rule, WithPrior) else None
    if priors is not None and len(priors) != len(counts.classes):
        raise ValueError(
            "Number of priors must match number of classes: class_prior has "
            f"{len(priors)} for {len(counts.classes)} classes"
        )
    if isinstance(rule, Bernoulli) and not rule.binary:
        cells = counts.cells
        if less(cells.tokens, counts.rows[cells.classes]).any():
            raise ValueError("with binarize=None, values must lie between 0 and 1")


def _priors(value: Any, classes: Array) -> Floats:
    priors = _numbers(by_label(value, classes, "class_prior"))
    if priors is None or priors.ndim != 1 or not priors.any():
        raise ValueError("class_prior must be a list of numbers of at least 0, not all 0")
    return priors


def _numbers(value: Any) -> Floats | None:
    """A copy of `value` as floats, if they are all numbers from 0 to the limit of counts."""
    try:
        numbers = np.asarray(value)
    except ValueError:
        return None
    if numbers.dtype.kind not in "iuf":
        return None
    numbers = numbers.astype(np.float64)
    return numbers if ((numbers >= 0) & (numbers <= MAX_COUNT)).all() else None
