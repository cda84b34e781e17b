"""Keeping an earlier model's features, unless others are clearly better."""

import time
from typing import Any, NamedTuple

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.labels import NO_LABEL
from fst._data.lineages import key_of
from fst._data.subset import Subset
from fst._data.vocabulary import Vocabulary
from fst._fitting.training_data import TrainingData
from fst._util.messages import listed, option, spelled
from fst._util.types import Floats, Ints
from fst.criteria._base import Criterion, valued

_CLEAR_GAIN = 0.25
"""A swap must gain this share of what the mean feature adds to the value."""
_MOST_MARKERS_PER_CLASS = 3
_MOST_MARKER_SHARE = 0.2
"""The markers of new classes take at most this share of all the features."""


class Previous(NamedTuple):
    """An earlier model: its classes, and its features by name or else as columns."""

    classes: list[Any]
    features: list[str] | Subset | None
    """None in a fold, whose held-out rows they may have seen."""
    inherited: frozenset[str]
    """The options that come from it. The new data may lack the features that they name."""

    def among(self, vocabulary: Vocabulary) -> Subset:
        """Those of its features that new data has."""
        if self.features is None:
            return Subset(vocabulary.size)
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
        found = vocabulary.find(self.features)
        if (found < 0).all():
            raise ValueError(f"the data has none of the features of {option('previous')}")
        return Subset(vocabulary.size, found[found >= 0])

    def require_classes(self, counts: ClassCounts) -> None:
        """Refuse data without some of its classes, as nothing but its features is carried over."""
        ranks = counts.vocabulary.layout.ranks
        present = {key_of(label, ranks) for label in counts.classes.tolist()}
        lost = [spelled(label) for label in self.classes if key_of(label, ranks) not in present]
        if lost:
            raise ValueError(
                f"the data has no rows of these classes of {option('previous')}: {listed(lost)}. A "
                "model learns only from the rows that it is given, so give the earlier rows too; "
                f"or to drop those classes, train without {option('previous')}"
            )

    def markers(self, counts: ClassCounts, keep: Subset, barred: Subset, k: int) -> Subset:
        """For each new class, the features that alone find it best, by F1.

        A class with few rows could never gain clearly in a mean over all rows. Where room is short,
        the best of each class come first, and of those the larger classes'.
        """
        cells = counts.cells
        ranks = counts.vocabulary.layout.ranks
        known = {key_of(label, ranks) for label in (NO_LABEL, *self.classes)}
        is_new = np.array([key_of(label, ranks) not in known for label in counts.classes.tolist()])
        if not is_new.any():
            return Subset(counts.n_features)

        features = cells.features()
        merits = _half_f1(counts, features)
        is_candidate = is_new[cells.classes] & (merits > 0) & ~np.isin(features, barred.members)
        candidates = np.flatnonzero(is_candidate)
        candidates = candidates[np.lexsort((-merits[candidates], cells.classes[candidates]))]
        classes = cells.classes[candidates]
        place_in_class = np.arange(len(candidates)) - classes.searchsorted(classes)

        per_class = min(max(k // len(counts.classes), 1), _MOST_MARKERS_PER_CLASS)
        order = np.lexsort((-counts.rows[classes], place_in_class))
        chosen = candidates[order[place_in_class[order] < per_class]]
        distinct = list(dict.fromkeys(features[chosen].tolist()))
        room = min(max(int(_MOST_MARKER_SHARE * k), 1), k - len(keep))
        return Subset(counts.n_features, distinct[:room])


def _half_f1(counts: ClassCounts, features: Ints) -> Floats:
    """For each cell, half the F1 of predicting its class wherever its feature is present."""
    cells = counts.cells
    sizes = counts.rows[cells.classes] + cells.by_feature(cells.presence)[features]
    return cells.presence / sizes.clip(min=1e-300)


def renewed(
    criterion: Criterion,
    k: int,
    start: Subset,
    keep: Subset,
    barred: Subset,
    training: TrainingData,
    end: float,
) -> Subset:
    """At most `k` features: those of `start`, with swaps that gain clearly, made until `end`."""
    if not start | keep:
        return keep
    here = valued(criterion, start | keep)
    while len(here.subset) > k:
        here = criterion.best_removal(here.subset, keep)
    while len(here.subset) < k and time.monotonic() < end:
        here = criterion.best_addition(here.subset, barred)
    least = valued(criterion, Subset(keep.n_features, here.subset.members[:1])).value
    # The best of many useless features gains about this much in a mean log likelihood.
    n_rows = len(training.rows.codes) if training.rows else training.counts.rows.sum()
    luck = np.log(training.counts.n_features) / n_rows
    margin = max(_CLEAR_GAIN * abs(here.value - least) / k, luck)
    while here.subset - keep and ~(here.subset | barred) and time.monotonic() < end:
        more = criterion.best_addition(here.subset, barred)
        swapped = criterion.best_removal(more.subset, keep | (more.subset - here.subset))
        if not swapped.value > here.value + margin:
            break
        here = swapped
    return here.subset
