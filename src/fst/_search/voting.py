"""Stable selection: searches on parts of the rows vote. docs/stability.md has the method."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fst._data.subset import Subset, toggled
from fst._data.training import Training
from fst._models.folds import splits
from fst._search.selection import Selection
from fst._util.types import Floats, Ints
from fst._util.wording import option
from fst.criteria._base import Criterion, Step, valued

_PILES, _SHARE = 5, 0.6
_FEWEST_ROWS = 2  # of a part, that must hold a feature for it to stand for election


def parts_of(training: Training) -> Iterator[Training]:
    """The rows are dealt into piles, as for folds. Each choice of three of the five is a part."""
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
    return map(training.part, usable) if usable else iter([training])


def without_rare(part: Training, barred: Subset, named: Subset, k: int) -> Subset:
    """`barred` and the features of a single row, unless they are `named` or too few remain."""
    X = part.sampled().X.tocsr()
    holders = np.bincount(X.indices[X.data > 0], minlength=barred.n_features)
    more = barred | (Subset(barred.n_features, np.flatnonzero(holders < _FEWEST_ROWS)) - named)
    return more if barred.n_features - len(more) >= k else barred


class Votes:
    def __init__(self, n_features: int) -> None:
        self._times, self._points = np.zeros((2, n_features))
        self._n_searches, self.are_finished = 0, True

    def add(self, found: Selection) -> None:
        """The first feature that a search took gets 1 point, and the last little more than 0."""
        assert found.details
        steps = np.array(found.details["step"])
        places = np.sort(steps).searchsorted(steps)
        self._points[found.features] += 1 - places / max(len(steps), 1)
        self._times[found.features] += 1
        self._n_searches += 1
        self.are_finished &= found.finished

    @property
    def shares(self) -> Floats:
        """Of the searches that chose each feature."""
        return self._times / self._n_searches

    def ranking(self) -> Ints:
        """The features that have any vote, the best first."""
        merits = (self._points + self._times)[voted := np.flatnonzero(self._times)]
        return voted[np.argsort(-merits, kind="stable")]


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
