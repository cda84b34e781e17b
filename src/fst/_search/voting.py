"""Stable selection: searches on parts of the rows vote. docs/formulas.md has the method."""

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

_N_FOLDS = 5
_SHARE_OF_FOLDS = 0.6
"""A part has this share of the folds."""
_DRAFT_STRIDE = 3
_FEWEST_ROWS = 2
"""So many rows of a part must hold a feature for it to be a candidate."""
# Where chi2 limits the candidates, their number is the larger that these two give.
_CANDIDATES_PER_FEATURE = 5
_CANDIDATES_PER_CLASS = 15


def parts_of(training: TrainingData, *, is_draft: bool) -> Iterator[TrainingData]:
    """The parts of the rows that vote. Each choice of three out of five folds is a part.

    A draft makes do with a third of them.
    """
    if not training.has_rows:
        raise ValueError(
            f"{option('stable')} needs rows, which these counts do not hold; count with "
            f"{option('sample')}"
        )
    training = training.evened().by_rows()
    rows = training.sampled()
    folds = [fold for _, fold in splits(_N_FOLDS, rows, training.counts.classes)]
    parts = []
    for chosen in combinations(folds, math.ceil(_SHARE_OF_FOLDS * len(folds))):
        part = np.concatenate(chosen)
        has_two_classes = len(part) > 0 and np.ptp(rows.codes[part]) > 0
        if has_two_classes:
            parts.append(np.sort(part))
    if not parts:
        return iter([training])
    return map(training.part, parts[::_DRAFT_STRIDE] if is_draft else parts)


def candidates(part: TrainingData, barred: Subset, k: int) -> Ints:
    """The features that a part may vote for: none of a single row, unless too few would remain.

    Of a table with several classes, only the best by chi2 stand, as late in a search any other
    would win by chance. Two classes gain too much from features that are weak alone, and the best
    terms by chi2 are many pieces of the same few words.
    """
    counts = part.counts
    X = part.sampled().distinct().X.tocsr()
    free = np.asarray(~barred)
    document_frequency = np.bincount(X.indices[X.data > 0], minlength=barred.n_features)
    common = free[document_frequency[free] >= _FEWEST_ROWS]
    if len(common) < k:
        return free
    if counts.vocabulary.terms or len(counts.classes) <= 2:
        return common
    most = max(_CANDIDATES_PER_FEATURE * k, _CANDIDATES_PER_CLASS * len(counts.classes))
    chi2 = score(counts, "chi2", n_jobs=part.n_jobs)
    return np.sort(common[best_first(chi2[common], most)])


class Votes:
    """How often, and how early, the searches on the parts chose each feature."""

    def __init__(self, n_features: int) -> None:
        self._times = np.zeros(n_features)
        self._points = np.zeros(n_features)
        self._n_searches = 0
        self.are_finished = True

    def add(self, found: Selection, columns: Ints) -> None:
        """Count a search among some columns. Its first feature gets 2 points, its last over 1."""
        assert found.details
        steps = np.array(found.details["step"])
        places = np.sort(steps).searchsorted(steps)
        self._points[columns[found.features]] += 2 - places / max(len(steps), 1)
        self._times[columns[found.features]] += 1
        self._n_searches += 1
        self.are_finished &= found.finished

    @property
    def shares(self) -> Floats:
        """The share of the searches that chose each feature."""
        return self._times / self._n_searches

    def ranking(self) -> Ints:
        """The features that have any vote, the best first."""
        voted = np.flatnonzero(self._times)
        return voted[np.argsort(-self._points[voted], kind="stable")]


class Voted(Criterion):
    """Another criterion's values, with features added in a fixed order."""

    def __init__(self, criterion: Criterion, order: Ints) -> None:
        super().__init__(criterion.n_features)
        self._criterion = criterion
        self._order = order
        self.name = criterion.name
        self.grows_with_size = criterion.grows_with_size

    def value(self, subset: Subset) -> float:
        return self._criterion.value(subset)

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        free = self._order[~np.isin(self._order, subset.members)]
        if not len(free):
            return self._criterion.best_addition(subset, barred)
        return valued(self, toggled(subset, free[0]))
