"""Damping training data, and finding the value that counts as one occurrence."""

from dataclasses import replace

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._fitting.training_data import TrainingData
from fst._models.scaling import Damping, Scaling, least_of_rows
from fst._util.checks import MAX_COUNT
from fst._util.sparse import tidy
from fst._util.types import Floats


def damped(data: TrainingData, scaling: Scaling) -> TrainingData:
    """The training data with its rows damped.

    Counts do not say how a cell's tokens are spread over its rows, so each row gets the mean.
    """
    if scaling.keeps_counts:
        return data
    data = replace(data, is_damped=scaling.damping != "none")
    if data.rows is not None:
        return data.with_rows(lambda rows: replace(rows, X=scaling.damped(rows.X))).recounted()
    counts = data.counts
    means = _means(counts)
    if scaling.target_sum is not None:
        classes = counts.packed.classes
        means = means / counts.lengths[classes].clip(min=1e-300)
        means *= counts.rows[classes] * scaling.target_sum
    cells = counts.packed._replace(tokens=counts.packed.presence * scaling.damp(means))
    sample = counts.sample
    if sample is not None:
        sample = replace(sample, X=scaling.damped(sample.X))
    counts = ClassCounts(counts.classes, counts.rows, cells, counts.vocabulary, counts.held, sample)
    return replace(data, counts=counts)


def normalizing(data: TrainingData, damping: Damping = "log", unit: float = 1.0) -> Scaling:
    """The scaling under which a row means the same in any units, and a text however often repeated.

    A table's rows are scaled to their median sum. Its `unit` is a multiple of the value that is
    then the least in a typical row, which for counts is 1.
    """
    if data.vocabulary.terms:
        return Scaling(damping, unit, by_rarest=True)
    counts = data.counts
    if not counts.lengths.any():
        return Scaling(damping, unit)
    target_sum = counts.lengths.sum() / counts.rows.sum()
    least = low_value(counts)
    if data.has_rows:
        rows = data.sampled()
        X = tidy(rows.X)
        sums = X.sum(axis=1)
        is_used = (sums > 0) & (rows.weights > 0)
        if is_used.any():
            target_sum = np.median(sums[is_used])
            least = np.median(least_of_rows(X)[is_used] / sums[is_used]) * target_sum
    least = max(least, target_sum / MAX_COUNT, 1e-300)
    return Scaling(damping, float(unit * least), target_sum=float(target_sum))


def search_unit(data: TrainingData, *, is_stable: bool) -> float:
    """The unit of the normalised rows on which features are chosen."""
    return _defaults.search_unit(votes_on_table=is_stable and not data.vocabulary.terms)


def low_value(counts: ClassCounts) -> float:
    """A value that is low among those that are not 0. For words and k-mers it is 1."""
    if counts.vocabulary.terms:
        return 1.0
    means = _means(counts)
    if not means.any():
        return 1.0
    low = np.quantile(means[means > 0], _defaults.LOW_QUANTILE, method="lower")
    return float(low.clip(1 / MAX_COUNT))


def whole_scaling(counts: ClassCounts) -> Scaling:
    """A scaling that does not damp, but raises fractions to the size of counts."""
    return Scaling(unit=_defaults.whole_unit(low_value(counts)))


def _means(counts: ClassCounts) -> Floats:
    """Each cell's mean value, over the rows that hold its feature."""
    cells = counts.packed
    return cells.tokens / np.where(cells.presence, cells.presence, 1)
