"""The leave-one-out likelihood of Naive Bayes as a criterion."""

from functools import partial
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

# A move adds or removes one feature. A run is several moves that are chosen and valued together.

FEW_CANDIDATES = 12
"""So few candidates are all valued exactly."""
EARLY_SIZE = 12
"""Below this size a feature shifts the subset's totals much, so estimates must be closer."""
GROWTH = 8
"""A run has one more move for each so many moves that came before it."""
HASTY_GROWTH = 2
HASTY_THRIFT = 4
"""A hasty search divides the rows of an estimate by this."""
CHEAP_VALUE = 2**20
"""Where an exact value costs far fewer steps than this, runs grow more slowly."""
CACHED_FACTORS = 2**15
"""Up to so many classes x moves of a run, a thread's factors still fit in the cache."""
LONGEST_RUN_BOUNDS = 8, 60
"""The limit on a run's moves lies between these, however many classes there are."""
MOST_SHORTFALL = 0.5
"""A move is overestimated if it falls short by more than this share of its estimate."""
# A run may lose the larger of these by overestimated moves: a share of its gain, or a value.
RELATIVE_TOLERANCE = 0.1
ABSOLUTE_TOLERANCE = 1e-3
TRIES = 4
"""A run is valued at most so often, each time without the moves that were overestimated."""
INERTIA = 0.5
"""The last move is undone, unless another promises to gain more than that by this share."""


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
        On how many distinct rows a subset is evaluated. The classifier counts all rows.
    n_jobs : int, optional
        The most threads to use. The default is every CPU. Results do not depend on it.

    Attributes
    ----------
    n_judges : int
        The number of rows on which it evaluates a subset.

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
        settings = (
            moderate_number(alpha, "alpha"),
            moderate_number(beta, "beta"),
            moderate_number(epsilon, "epsilon"),
        )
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
        counts = training.counts.replaced(training.vocabulary, None)
        rows = training.sampled(most)
        priors = training.balance.priors if training.balance else counts.rows / counts.rows.sum()
        columns = by_columns(rows.X, n_jobs)
        # These are copies, since the caller's arrays may change later.
        by_row = np.array(rows.codes), np.array(rows.weights), np.array(rows.importances)
        self.__setstate__((counts, columns, *by_row, priors, settings, n_jobs))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._state = state
        counts, columns, codes, weights, importances, priors, settings, n_jobs = state
        super().__init__(counts.n_features)
        self.n_judges = len(codes)
        n_classes = len(counts.classes)

        indptr = columns.indptr.astype(np.int64)
        indices = columns.indices.astype(np.int32, copy=False)
        rows: Any = indptr, indices, columns.data, codes, weights, importances, priors
        empty = partial(LeaveOneOut, Table(*counts.cells), *rows, *settings)
        holders = np.diff(indptr)
        n_cells = np.diff(counts.cells.indptr)
        self._valuer = Valuer(empty, (len(codes), n_classes), holders, n_cells, n_jobs)

        jobs: list[Any] = [
            partial(_twins, columns, counts),
            partial(score, counts, "information-gain", n_jobs=n_jobs),
        ]
        twins, self._scores = run(lambda job: job(), jobs, thread_count(n_jobs, columns.nnz))
        _, _, epsilon = settings
        most_gain_of_row = importances.max() / importances.sum() * np.log1p(1 / epsilon)
        limits = holders * most_gain_of_row
        self._shortlists = {
            direction: Shortlist(self._valuer, twins, limits, direction) for direction in (1, -1)
        }

        self._growth = max(GROWTH, CHEAP_VALUE // self._valuer.cost)
        least, most = LONGEST_RUN_BOUNDS
        self._longest_run = min(max(CACHED_FACTORS // n_classes, least), most)
        self._run: dict[Subset, Step] = {}
        """The steps that have been chosen ahead, by the subset that each leaves."""
        self._run_is_for: tuple[int, Subset] | None = None
        """The direction of that run, and the features that it could not move."""
        self._last: tuple[Step, Step] | None = None
        """Where the last move began and ended."""

    def value(self, subset: Subset) -> float:
        return self._valuer.value(self._checked(subset))

    def ranking(self) -> Ints:
        """By information gain, since all one-feature subsets have the same value."""
        return ranked(self._scores)

    def _next_ranked(self, taken: Subset, n: int) -> Ints:
        ranking = best_first(self._scores, len(taken) + n)
        return ranking[~np.isin(ranking, taken.members)][:n]

    def _first_gain(self, value: float) -> float:
        return 0.0  # With one feature, as with none, the priors alone predict.

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        if not subset:
            return self._add_next_ranked(subset, barred)
        return self._best_move(subset, barred, +1)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        if len(subset) <= 2:
            return super().best_removal(subset, keep)
        return self._best_move(subset, keep, -1)

    def _best_move(self, subset: Subset, closed: Subset, direction: int) -> Step:
        """The best addition (+1) or removal (-1) of a feature outside `closed`."""
        subset = self._checked(subset)
        closed = as_subset(closed, self.n_features)
        here, back = self._here_and_back(subset, closed, direction)
        planned = self._run.get(subset)
        if planned and self._run_is_for == (direction, closed):
            step = planned
        elif planned and back:
            # In the midst of a run the other way, no estimate is at hand.
            step = back
        else:
            step = self._new_move(here, closed, direction, back)
        self._last = here, step
        return step

    def _here_and_back(
        self, subset: Subset, closed: Subset, direction: int
    ) -> tuple[Step, Step | None]:
        """The subset with its value, and where the last move began if this one could undo it."""
        if self._last is not None:
            before, last = self._last
            if last.subset is subset:
                is_reversal = len(before.subset) == len(subset) + direction
                can_undo = is_reversal and not closed & (before.subset ^ subset)
                return last, before if can_undo else None
            if before.subset is subset:
                return before, None
        return valued(self, subset), None

    def _new_move(self, here: Step, closed: Subset, direction: int, back: Step | None) -> Step:
        """The first move of a new run. `back` is where undoing the last move would lead."""
        subset = here.subset
        shortlist = self._shortlists[direction]
        shortlist.follow(subset, closed)
        if shortlist.n_open <= FEW_CANDIDATES:
            if direction > 0:
                return super().best_addition(subset, closed)
            return super().best_removal(subset, closed)
        if direction > 0 and len(subset) == 1:
            # With one feature all margins are 0, so estimates tell little.
            features = self._next_ranked(subset | closed, FEW_CANDIDATES).tolist()
            return best_step(subset, features, self._values_if_toggled(subset, features), min)

        length = 1 if back else 1 + min(shortlist.progress, len(subset)) // self._growth
        is_early = len(subset) < min(EARLY_SIZE, 2 * self._growth)
        is_cheap = self._growth > GROWTH
        closely = is_early or (is_cheap and length == 1)
        features, estimates = shortlist.moves(min(length, self._longest_run), closely=closely)
        if back:
            gain = back.value - here.value
            is_undoing = toggled(subset, features[0]) == back.subset
            if is_undoing or estimates[0] < gain + INERTIA * abs(gain):
                return back
        return self._start_run(here, closed, direction, back, features, estimates)

    def _start_run(
        self,
        here: Step,
        closed: Subset,
        direction: int,
        back: Step | None,
        features: list[int],
        estimates: Floats,
    ) -> Step:
        """Value a run exactly, drop its overestimated moves, keep it, and return its first step."""
        shortlist = self._shortlists[direction]
        first_steps = [back] if back else []
        for attempt in range(TRIES):
            path = list(accumulate(features, toggled, initial=here.subset))
            steps = list(map(Step, path[1:], self._valuer.along(path, features)))
            gains = np.diff([step.value for step in (here, *steps)])
            shortlist.last_gain = gains.mean()
            first_steps.append(steps[0])
            fell_short = _overestimated(estimates, gains)
            if not fell_short.any() or attempt == TRIES - 1:
                break
            shortlist.correct(list(compress(features, fell_short)), gains[fell_short])
            features = list(compress(features, ~fell_short))
            estimates = estimates[~fell_short]
            if not features:
                features, estimates = shortlist.moves(1, closely=True)
        if len(steps) == 1 or fell_short[0]:
            self._run = {}
            return _first_best(first_steps)
        self._run = dict(zip(path, steps, strict=False))
        self._run_is_for = direction, closed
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


def _first_best(steps: list[Step]) -> Step:
    """The step of the highest value. A tie goes to the earliest."""
    best = steps[0]
    for step in steps[1:]:
        if is_better(step.value, best.value):
            best = step
    return best


def _overestimated(estimates: Floats, gains: Floats) -> Array:
    """A mask of the moves that fell far short of their estimates, if that costs the run much."""
    shortfalls = estimates - gains
    sizes = abs(estimates)
    if len(shortfalls) > 2:
        # A shortfall that all the moves share is no reason to prefer others.
        shortfalls -= np.clip(np.median(shortfalls), 0, sizes.mean())
    is_far_short = shortfalls > MOST_SHORTFALL * np.maximum(sizes, sizes.mean())
    tolerance = max(RELATIVE_TOLERANCE * sizes.sum(), ABSOLUTE_TOLERANCE)
    return is_far_short & (shortfalls[is_far_short].sum() > tolerance)
