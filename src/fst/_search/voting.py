"""Stable selection: searches on parts of the rows vote. docs/formulas.md has the method."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fst import _defaults
from fst._data.counts import ClassCounts
from fst._data.subset import Subset
from fst._fitting.rows import Rows
from fst._fitting.splits import splits
from fst._fitting.training_data import TrainingData
from fst._models.decision import Decision
from fst._models.model import Model
from fst._models.naive_bayes import Multinomial
from fst._models.selection import Selection
from fst._results.chance import guessing_notes
from fst._results.tally import Tally
from fst._scoring.scores import score
from fst._util.messages import option
from fst._util.sparse import take_columns
from fst._util.ties import best_first
from fst._util.types import Floats, Ints

_N_FOLDS = 5
_SHARE_OF_FOLDS = 0.6
"""A part has this share of the folds."""
_DRAFT_STRIDE = 3
# Where chi2 limits the candidates, their number is the larger that these two give.
_CANDIDATES_PER_FEATURE = 5
_CANDIDATES_PER_CLASS = 15


def parts_of(training: TrainingData, *, is_draft: bool) -> Iterator[tuple[TrainingData, Rows]]:
    """The parts that vote, each with the other rows. Each choice of 3 out of 5 folds is a part.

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
        yield training, rows.take(np.empty(0, np.int64))
    for part in parts[::_DRAFT_STRIDE] if is_draft else parts:
        yield training.part(part), rows.take(np.setdiff1d(np.concatenate(folds), part))


def candidates(part: TrainingData, barred: Subset, k: int) -> Ints:
    """The features that a part may vote for.

    One of a single row is left out, unless too few would remain. That row's copies, or its other
    labels, would be all that it predicts.

    Of a table with several classes, only the best by chi2 stand, as late in a search any other
    would win by chance. On cell types that gains 1 to 3 points, and half as much agreement again.
    Two classes gain too much from features that are weak alone, and the best terms by chi2 are many
    pieces of the same few words.
    """
    counts = part.counts
    free = np.asarray(~barred)
    X = part.sampled().distinct().X.tocsr()
    is_shared = np.bincount(X.indices[X.data > 0], minlength=barred.n_features)[free] > 1
    if is_shared.sum() >= k:
        free = free[is_shared]
    if counts.vocabulary.terms or len(counts.classes) <= 2:
        return free
    most = max(_CANDIDATES_PER_FEATURE * k, _CANDIDATES_PER_CLASS * len(counts.classes))
    chi2 = score(counts, "chi2", n_jobs=part.n_jobs)
    return np.sort(free[best_first(chi2[free], most)])


class Votes:
    """How often, and how early, the searches on the parts chose each feature."""

    def __init__(self, counts: ClassCounts) -> None:
        self._times = np.zeros(counts.n_features)
        self._points = np.zeros(counts.n_features)
        self._classes = counts.classes
        self._tally = Tally.of(Decision(counts.classes))
        self._n_tested = 0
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

    def test(self, part: TrainingData, features: Ints, held_out: Rows) -> None:
        """Let Naive Bayes on a part's features label the rows that its search has not seen."""
        if not (len(features) and len(held_out.codes)):
            return
        counts = part.counts.take(features, sample=False)
        model = Model.of_counts(Multinomial(), counts, _defaults.UNTUNED_ALPHA)
        prediction = model.predict(take_columns(held_out.X, features), 1, labels_only=True)
        best = self._classes.searchsorted(model.classes).astype(np.int32)[prediction.best]
        prediction = prediction._replace(best=best)
        self._tally.add(held_out.codes, prediction, held_out.importances, Decision(self._classes))
        self._n_tested += len(held_out.distinct().codes)

    def notes(self) -> tuple[str, ...]:
        """A note if the tests were no better than guessing. Parts agree on mere noise too."""
        if not self._tally.weight:
            return ()
        n_rows = round(self._n_tested / self._n_searches / (1 - _SHARE_OF_FOLDS))
        return guessing_notes(self._tally.report(), max(n_rows, 1), "a selection of this size")

    @property
    def shares(self) -> Floats:
        """The share of the searches that chose each feature."""
        return self._times / self._n_searches

    def ranking(self) -> Ints:
        """The features that have any vote, the best first."""
        voted = np.flatnonzero(self._times)
        return voted[np.argsort(-self._points[voted], kind="stable")]
