"""Stable selection: searches on parts of the rows vote. docs/keeping.md has the method."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fst._data.subset import Subset, toggled
from fst._fitting.splits import splits
from fst._fitting.training_data import TrainingData
from fst._models.selection import Selection
from fst._scoring.scores import score
from fst._util.messages import option
from fst._util.ties import best_first
from fst._util.types import Floats, Ints
from fst.criteria._base import Criterion, Step, valued

_PILES, _SHARE = 5, 0.6
_FEWEST_ROWS = 2  # of a part, that must hold a feature for it to be a candidate
_FOR_EACH_PLACE, _FOR_EACH_CLASS = 5, 15  # candidates


def parts_of(training: TrainingData, *, is_draft: bool) -> Iterator[TrainingData]:
    """The rows are dealt into piles, as for folds. Each choice of three of the five is a part.

    A draft makes do with a third of them.
    """
    if not training.has_rows:
        raise ValueError(
            f"{option('stable')} needs rows, which these counts do not hold; count with "
            f"{option('sample')}"
        )
    training = training.evened().by_rows()
    rows = training.sampled()
    piles = [pile for _, pile in splits(_PILES, rows, training.counts.classes)]
    parts = (np.concatenate(own) for own in combinations(piles, math.ceil(_SHARE * len(piles))))
    usable = [np.sort(part) for part in parts if len(part) and np.ptp(rows.codes[part])]
    return map(training.part, usable[:: 3 if is_draft else 1]) if usable else iter([training])


def candidates(part: TrainingData, barred: Subset, k: int) -> Ints:
    """The features that a part may vote for: none of a single row, unless too few would remain.

    Of a table with several classes, only the best by chi2 stand, as late in a search any other
    would win by chance. Two classes gain too much from features that are weak alone, and the best
    terms by chi2 are many pieces of the same few words.
    """
    X, counts, free = part.sampled().distinct().X.tocsr(), part.counts, np.asarray(~barred)
    holders = np.bincount(X.indices[X.data > 0], minlength=barred.n_features)
    common = free[holders[free] >= _FEWEST_ROWS]
    if len(common) < k or counts.vocabulary.terms or len(counts.classes) <= 2:
        return free if len(common) < k else common
    most = max(_FOR_EACH_PLACE * k, _FOR_EACH_CLASS * len(counts.classes))
    return np.sort(common[best_first(score(counts, "chi2", n_jobs=part.n_jobs)[common], most)])


class Votes:
    def __init__(self, n_features: int) -> None:
        self._times, self._points = np.zeros((2, n_features))
        self._n_searches, self.are_finished = 0, True

    def add(self, found: Selection, columns: Ints) -> None:
        """Of a search among some columns. Its first feature gets 2 points, its last just over 1."""
        assert found.details
        steps = np.array(found.details["step"])
        places = np.sort(steps).searchsorted(steps)
        self._points[columns[found.features]] += 2 - places / max(len(steps), 1)
        self._times[columns[found.features]] += 1
        self._n_searches += 1
        self.are_finished &= found.finished

    @property
    def shares(self) -> Floats:
        """Of the searches that chose each feature."""
        return self._times / self._n_searches

    def ranking(self) -> Ints:
        """The features that have any vote, the best first."""
        voted = np.flatnonzero(self._times)
        return voted[np.argsort(-self._points[voted], kind="stable")]


class Voted(Criterion):
    """Another criterion's values, with features added in a fixed order."""

    def __init__(self, criterion: Criterion, order: Ints) -> None:
        super().__init__(criterion.n_features)
        self._criterion, self._order = criterion, order
        self.name, self.grows_with_size = criterion.name, criterion.grows_with_size

    def value(self, subset: Subset) -> float:
        return self._criterion.value(subset)

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        if not len(free := self._order[~np.isin(self._order, subset.members)]):
            return self._criterion.best_addition(subset, barred)
        return valued(self, toggled(subset, free[0]))
