"""Keeping an earlier model's features, unless others are clearly better."""

import time
from typing import Any, NamedTuple

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.subset import Subset
from fst._data.tags import NO_LABEL
from fst._data.training import Training
from fst._data.vocabulary import Vocabulary
from fst._util.types import Ints
from fst._util.wording import option, spelled
from fst.criteria._base import Criterion, valued

_CLEAR_GAIN = 0.25  # of what the mean feature adds to the value
_FOR_NEW_CLASS = 3  # features, at most


class Previous(NamedTuple):
    """An earlier model: its classes, and its features by name or else as columns."""

    classes: list[Any]
    features: list[str] | Subset

    def among(self, vocabulary: Vocabulary) -> Subset:
        """Those of its features that new data has."""
        if isinstance(self.features, Subset) != (vocabulary.keys is None):
            raise ValueError(
                f"{option('previous')} and the data must both name their features, or neither"
            )
        if isinstance(self.features, Subset):
            if self.features.n_features != vocabulary.size:
                raise ValueError(
                    f"{option('previous')} was trained on {self.features.n_features:,} columns, "
                    f"but the data has {vocabulary.size:,}"
                )
            return self.features
        if ((found := vocabulary.find(self.features)) < 0).all():
            raise ValueError(f"the data has none of the features of {option('previous')}")
        return Subset(vocabulary.size, found[found >= 0])


def renewed(
    criterion: Criterion,
    k: int,
    start: Subset,
    keep: Subset,
    barred: Subset,
    previous: Previous,
    training: Training,
    end: float,
) -> Subset:
    """At most `k` features: those of `start`, with swaps that gain clearly, made until `end`."""
    counts, rows = training.counts, training.rows
    markers = _markers(counts, previous, barred, k)[: k - len(keep)]
    keep |= Subset(keep.n_features, markers)
    if not start | keep:
        return keep
    here = valued(criterion, start | keep)
    while len(here.subset) > k:
        here = criterion.best_removal(here.subset, keep)
    while len(here.subset) < k and time.monotonic() < end:
        here = criterion.best_addition(here.subset, barred)
    least = valued(criterion, Subset(keep.n_features, here.subset.members[:1])).value
    # The best of many useless features gains about this much in a mean log likelihood.
    luck = np.log(counts.n_features) / (len(rows.codes) if rows else counts.rows.sum())
    margin = max(_CLEAR_GAIN * abs(here.value - least) / k, luck)
    while here.subset - keep and ~(here.subset | barred) and time.monotonic() < end:
        more = criterion.best_addition(here.subset, barred)
        swapped = criterion.best_removal(more.subset, keep | (more.subset - here.subset))
        if not swapped.value > here.value + margin:
            break
        here = swapped
    return here.subset


def _markers(counts: ClassCounts, previous: Previous, barred: Subset, k: int) -> Ints:
    """For each new class, the features that alone find it best, by F1. The best of each come first.

    A class with few rows could never gain clearly in a mean over all rows.
    """
    known, cells = {NO_LABEL, *map(spelled, previous.classes)}, counts.cells
    new = [i for i, label in enumerate(counts.classes.tolist()) if spelled(label) not in known]
    features = np.repeat(np.arange(counts.n_features), np.diff(cells.indptr))
    sizes = counts.rows[cells.classes] + cells.by_feature(cells.presence)[features]
    merits = cells.presence / sizes.clip(min=1e-300) * ~np.isin(features, barred.members)
    each, found = min(max(k // len(counts.classes), 1), _FOR_NEW_CLASS), list[tuple[int, int]]()
    for code in new:
        own = np.flatnonzero((cells.classes == code) & (merits > 0))
        found += enumerate(features[own[np.argsort(-merits[own], kind="stable")[:each]]].tolist())
    return np.array(list(dict.fromkeys(feature for _, feature in sorted(found))), np.int64)
