"""Damping training data, and finding the value that counts as one occurrence."""

from dataclasses import replace

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._fitting.training_data import TrainingData
from fst._models.scaling import Scaling
from fst._util.checks import MAX_COUNT
from fst._util.types import Floats


def damped(data: TrainingData, scaling: Scaling) -> TrainingData:
    """The training data with its rows damped.

    Counts do not say how a cell's tokens are spread over its rows, so each row gets the mean.
    """
    if scaling.damping == "none" and scaling.unit == 1:
        return data
    data = replace(data, is_damped=scaling.damping != "none")
    if data.rows is not None:
        rows = replace(data.rows, X=scaling.damped(data.rows.X))
        return replace(data, counts=data.counted(rows), rows=rows)
    counts = data.counts
    tokens = counts.packed.presence * scaling.damp(_means(counts))
    cells = counts.packed._replace(tokens=tokens)
    sample = counts.sample
    if sample is not None:
        sample = replace(sample, X=scaling.damped(sample.X))
    counts = ClassCounts(counts.classes, counts.rows, cells, counts.vocabulary, counts.held, sample)
    return replace(data, counts=counts)


def low_value(counts: ClassCounts) -> float:
    """A value that is low among those that are not 0. For words and k-mers it is 1."""
    means = _means(counts)
    if counts.vocabulary.terms or not means.any():
        return 1.0
    low = np.quantile(means[means > 0], _defaults.LOW_QUANTILE, method="lower")
    return float(low.clip(1 / MAX_COUNT))


def log_scaling(counts: ClassCounts) -> Scaling:
    return Scaling("log", low_value(counts))


def whole_scaling(counts: ClassCounts) -> Scaling:
    """A scaling that does not damp, but raises fractions to the size of counts."""
    return Scaling(unit=_defaults.whole_unit(low_value(counts)))


def _means(counts: ClassCounts) -> Floats:
    """Each cell's mean value, over the rows that hold its feature."""
    cells = counts.packed
    return cells.tokens / np.where(cells.presence, cells.presence, 1)
