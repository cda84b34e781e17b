"""The leave-one-out likelihood of Naive Bayes as a criterion."""

from functools import partial, reduce
from itertools import accumulate, compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.counts import ClassCounts
from fst._data.subset import Subset, as_subset, toggled
from fst._fitting.training_data import TrainingData, as_source, as_training_data
from fst._scoring.scores import score
from fst._util import public
from fst._util.checks import moderate_number, whole_number
from fst._util.messages import option
from fst._util.sparse import by_columns
from fst._util.threads import run, thread_count
from fst._util.ties import best_first, is_better, ranked
from fst._util.types import Array, Floats, Ints, Matrix, Sparse
from fst.criteria._base import Criterion, Step, best_step, valued
from fst.criteria._shortlist import Shortlist
from fst.criteria._valuer import Valuer
from fstcore.counting import Table
from fstcore.likelihood import LeaveOneOut

FEW = 12  # so few candidates are all valued exactly
EARLY = 12  # below this size a feature shifts M much, so estimates must be closer
GROWTH, HASTY_GROWTH = 8, 2  # a run has one more move for each so many that came before it
HASTY_THRIFT = 4  # by which a hasty search divides the rows of an estimate
CHEAP = 2**20  # where a value costs far less than this, runs grow more slowly
FACTORS = 2**15  # classes x moves of a run, for which a thread's factors still fit in the cache
WILD = 0.5  # the share of its estimate that a move may fall short
TOLERANCE = 0.1, 1e-3  # what a run may lose by wild moves: a share of its gain, or else a value
TRIES = 4
INERTIA = 0.5  # of what the last move gained, by which another must promise to beat its undoing


@public
class Likelihood(Criterion):
    """How well multinomial Naive Bayes on a subset predicts each row from all the others.

    This is the default criterion. Its values are exact. Its steps estimate what each candidate
    would gain, and value only the most promising exactly. A search that keeps going one way has
    several steps chosen and valued at a time.

    Parameters
    ----------
    X : matrix, Dataset or ClassCounts
        Counts, rows by features. ClassCounts must have a sample.
    y : array-like, optional
        A label for each row. A Dataset and ClassCounts have their own.
    alpha : float, default 1.0
        The smoothing of the classifier that the features are chosen for.
    beta : float, default 2.0
        How far the classifier's scores are trusted.
    epsilon : float, default 0.1
        A floor under a row's probability, so that hopeless rows do not steer the search.
    sample_weight : array-like, optional
        A weight for each row.
    sample : int or "all", default "all"
        By how many distinct rows a subset is judged. The classifier's counts come from all rows.
    n_jobs : int, optional
        The most threads to use. The default is every CPU. Results do not depend on it.

    Attributes
    ----------
    n_judges : int
        The rows by which it judges.

    Examples
    --------
    >>> X, y = [[3, 0, 1], [2, 0, 1], [0, 2, 1], [0, 3, 1]], ["a", "a", "b", "b"]
    >>> criterion = fst.criteria.Likelihood(X, y)
    >>> round(criterion.value([0, 1]), 3), round(criterion.value([0, 2]), 3)
    (0.076, -0.179)
    """

    name = "likelihood"

    def __init__(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        alpha: float = 1.0,
        beta: float = 2.0,
        epsilon: float = 0.1,
        sample_weight: ArrayLike | None = None,
        sample: int | str = "all",
        n_jobs: int | None = None,
    ) -> None:
        settings = tuple(map(moderate_number, (alpha, beta, epsilon), ("alpha", "beta", "epsilon")))
        most = None if sample == "all" else whole_number(sample, 'sample, unless "all",', 2)
        if isinstance(X, TrainingData):  # A search has counted the rows already.
            training = X
        else:
            training = as_training_data(as_source(X, y, sample_weight=sample_weight), n_jobs)
        if not training.has_rows:
            raise ValueError(
                "the likelihood needs rows, and these counts hold none; use 'bhattacharyya', "
                f"or count with {option('sample')}"
            )
        counts, rows = training.counts.replaced(training.vocabulary, None), training.sampled(most)
        beside = map(np.array, (rows.codes, rows.weights, rows.importances))
        priors = training.balance.priors if training.balance else counts.rows / counts.rows.sum()
        self.__setstate__((counts, by_columns(rows.X, n_jobs), *beside, priors, settings, n_jobs))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        counts, columns, codes, weights, importances, priors, settings, n_jobs = self._state = state
        super().__init__(counts.n_features)
        self.n_judges, cells = len(codes), counts.cells
        indices = columns.indptr.astype(np.int64), columns.indices.astype(np.int32, copy=False)
        rows: Any = *indices, columns.data, codes, weights, importances, priors
        empty, holders = partial(LeaveOneOut, Table(*cells), *rows, *settings), np.diff(indices[0])
        shape = self.n_judges, len(counts.classes)
        self._valuer = Valuer(empty, shape, holders, np.diff(cells.indptr), n_jobs)
        jobs: list[Any] = [
            partial(_twins, columns, counts),
            partial(score, counts, "information-gain", n_jobs=n_jobs),
        ]
        twins, self._scores = run(lambda job: job(), jobs, thread_count(n_jobs, columns.nnz))
        limits = holders * (importances.max() / importances.sum() * np.log1p(1 / settings[2]))
        self._shortlists = {way: Shortlist(self._valuer, twins, limits, way) for way in (1, -1)}
        self._growth = max(GROWTH, CHEAP // self._valuer.cost)
        self._longest = min(max(FACTORS // shape[1], 8), 60)
        self._run: dict[Subset, Step] = {}
        """The steps that have been chosen ahead, by the subset that each leaves."""
        self._run_is_for: tuple[int, Subset] | None = None
        self._last: tuple[Step, Step] | None = None

    def value(self, subset: Subset) -> float:
        return self._valuer.value(self._checked(subset))

    def ranking(self) -> Ints:
        """By information gain, since all one-feature subsets have the same value."""
        return ranked(self._scores)

    def _next_ranked(self, taken: Subset, n: int) -> Ints:
        ranking = best_first(self._scores, len(taken) + n)
        return ranking[~np.isin(ranking, taken.members)][:n]

    def _first_gain(self, value: float) -> float:
        return 0.0  # with one feature, as with none, the priors alone predict

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        if not subset:
            return self._add_next_ranked(subset, barred)
        return self._best_move(subset, barred, +1)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        if len(subset) <= 2:
            return super().best_removal(subset, keep)
        return self._best_move(subset, keep, -1)

    def _best_move(self, subset: Subset, closed: Subset, way: int) -> Step:
        subset, closed = self._checked(subset), as_subset(closed, self.n_features)
        before, last = self._last or (None, None)
        here = next((own for own in (last, before) if own and own.subset is subset), None)
        here, back = here or valued(self, subset), None
        if before and here is last and len(before.subset) == len(subset) + way:
            back = None if closed & (before.subset ^ subset) else before
        step = self._run.get(subset)
        if not (step and self._run_is_for == (way, closed)):
            # In the midst of a run the other way, no estimate is at hand.
            step = back if step and back else self._new_move(here, closed, way, back)
        self._last = here, step
        return step

    def _new_move(self, here: Step, closed: Subset, way: int, back: Step | None) -> Step:
        """`back` is where the last move came from, if this one could undo it."""
        subset, shortlist = here.subset, self._shortlists[way]
        shortlist.follow(subset, closed)
        if shortlist.n_open <= FEW:
            best = Criterion.best_addition if way > 0 else Criterion.best_removal
            return best(self, subset, closed)
        if way > 0 and len(subset) == 1:  # all margins are 0, so estimates tell little
            features = self._next_ranked(subset | closed, FEW).tolist()
            return best_step(subset, features, self._try(subset, features), min)
        length = 1 if back else 1 + min(shortlist.progress, len(subset)) // self._growth
        is_early, is_cheap = len(subset) < min(EARLY, 2 * self._growth), self._growth > GROWTH
        closely = is_early or (is_cheap and length == 1)
        features, hopes = shortlist.moves(min(length, self._longest), closely=closely)
        if back:
            gain = back.value - here.value
            if toggled(subset, features[0]) == back.subset or hopes[0] < gain + INERTIA * abs(gain):
                return back
        tried = [back] if back else []
        for turn in range(TRIES):
            path = list(accumulate(features, toggled, initial=subset))
            steps = list(map(Step, path[1:], self._valuer.along(path, features)))
            gains = np.diff([step.value for step in (here, *steps)])
            shortlist.last_gain, is_wild = gains.mean(), _wild(hopes, gains)
            tried.append(steps[0])
            if not is_wild.any() or turn == TRIES - 1:
                break
            shortlist.correct(list(compress(features, is_wild)), gains[is_wild])
            features, hopes = list(compress(features, ~is_wild)), hopes[~is_wild]
            if not features:
                features, hopes = shortlist.moves(1, closely=True)
        if len(steps) == 1 or is_wild[0]:
            self._run = {}
            return reduce(lambda a, b: b if is_better(b.value, a.value) else a, tried)
        self._run, self._run_is_for = dict(zip(path, steps, strict=False)), (way, closed)
        return steps[0]


def hurry(criterion: Likelihood) -> None:
    """Have it take longer runs on rougher estimates, for a subset that need not be as good."""
    criterion._growth = criterion._growth * HASTY_GROWTH // GROWTH
    criterion._valuer.thrift = HASTY_THRIFT


def _twins(columns: Sparse, counts: ClassCounts) -> Ints:
    """A number for each feature, which is the same for equal columns."""
    random = np.random.default_rng(0).random
    fingerprints = random(columns.shape[0]) @ columns + random(len(counts.classes)) @ counts.tokens
    return np.unique(fingerprints, return_inverse=True)[1]


def _wild(hopes: Floats, gains: Floats) -> Array:
    """The moves that fell far short of their estimates, if that costs the run much."""
    losses, sizes = hopes - gains, abs(hopes)
    if len(losses) > 2:  # what all fall short is no reason to prefer others
        losses -= np.clip(np.median(losses), 0, sizes.mean())
    is_wild = losses > WILD * np.maximum(sizes, sizes.mean())
    return is_wild & (losses[is_wild].sum() > max(TOLERANCE[0] * sizes.sum(), TOLERANCE[1]))
