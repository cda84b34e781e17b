"""The leave-one-out likelihood of Naive Bayes as a criterion."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._data.subset import Subset, as_subset, changes, toggled
from fst._data.training import as_training
from fst._scoring.scores import score
from fst._util.arrays import moderate_number, whole_number
from fst._util.deadline import check_deadline
from fst._util.public import public
from fst._util.threads import ranges, run, thread_count
from fst._util.ties import best_first, ranked
from fst._util.types import Floats, Ints, Matrix, Sparse
from fst._util.wording import option
from fst.criteria._base import Criterion, Step, best_step
from fst.criteria._incremental import Follower
from fst.criteria._shortlist import Shortlist, Twins
from fstcore import estimates, valuation
from fstcore.counting import Table
from fstcore.likelihood import LeaveOneOut

MANY_CLASSES = 96
"""Past this, estimates go by a sample of each row's rivals, and Z has at most `MOST_SCORES`."""
MOST_SCORES = 2**26
MAX_ROWS_BY_CLASSES = 2**29
"""With fewer classes the kernel keeps 16 bytes for each row and class, rounded up to eights."""

EARLY_CHECKS = 300, 120  # see `Shortlist`; with many classes an exact value costs far more
_REMEMBERED = 16  # values; a search that steps back often meets a subset again
_HEAD_START = 40_000  # class scores that this thread gets through while another wakes up
_TASK = 2**24  # steps between two looks at the time limit


@public
class Likelihood(Criterion):
    """How well multinomial Naive Bayes on a subset predicts each row from all the others.

    This is the default criterion. Its values are exact. Its steps estimate what each candidate
    would gain, and value only the most promising exactly.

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
        training = as_training(X, y, sample_weight=sample_weight, n_jobs=n_jobs)
        if not training.can_judge:
            raise ValueError(
                "the likelihood needs rows, and these counts hold none; use 'bhattacharyya', "
                f"or count with {option('sample')}"
            )
        counts, (X, *judges) = (
            training.counts.replaced(training.vocabulary, None),
            training.judges(most),
        )
        priors = training.balance.priors if training.balance else counts.rows / counts.rows.sum()
        self.__setstate__(
            (counts, _as_columns(X), *map(np.array, judges), priors, settings, n_jobs)
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return self._state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        counts, columns, codes, weights, says, priors, settings, self._n_jobs = self._state = state
        super().__init__(counts.n_features)
        self._scores = score(counts, "information-gain", n_jobs=self._n_jobs)
        self.n_judges, n_classes = len(codes), len(counts.classes)
        self._width, is_many = -(-n_classes // 8) * 8, n_classes > MANY_CLASSES
        if self.n_judges * self._width > MAX_ROWS_BY_CLASSES and not is_many:
            raise ValueError(
                f"{self.n_judges:,} rows by {n_classes:,} classes are past the likelihood's "
                f"limit of {MAX_ROWS_BY_CLASSES:,}; judge by fewer rows, with {option('sample')}"
            )
        self._holders, cells = np.diff(columns.indptr).astype(np.int64), counts.cells
        self._costs = np.diff(cells.indptr) // 2 + 4
        matrix = (
            columns.indptr.astype(np.int64),
            columns.indices.astype(np.int32, copy=False),
            columns.data,
        )
        rows, (alpha, beta, epsilon) = (codes, weights, says, priors), settings
        empty = partial(
            LeaveOneOut,
            Table(*cells),
            *matrix,
            *rows,
            alpha,
            beta,
            epsilon,
            is_many,
            MOST_SCORES // self._width,
        )
        self._at = Follower(self.n_features, empty)
        self._last: tuple[Subset, Subset] | None = None
        self._recent: dict[Subset, float] = {}
        self._prepared: tuple[Subset, LeaveOneOut] | None = None
        random = np.random.default_rng(0).random
        table = sparse.csc_array(
            (cells.tokens, cells.classes, cells.indptr), (n_classes, self.n_features)
        )
        twins = Twins(random(self.n_judges) @ columns + random(n_classes) @ table)
        limits = self._holders * (says.max() / says.sum() * np.log1p(1 / epsilon))
        checks = EARLY_CHECKS[is_many]
        self._additions, self._removals = (Shortlist(twins, limits, way, checks) for way in (1, -1))

    def value(self, subset: Subset) -> float:
        return self._evaluate(self._checked(subset), prepare=False)

    def _evaluate(self, subset: Subset, *, prepare: bool) -> float:
        """The value. With `prepare`, the sums are also made ready for estimates from `subset`."""
        if subset in self._recent and (not prepare or (subset, self._at(subset)) == self._prepared):
            return self._recent[subset]
        sums, work = self._at(subset), self.n_judges * self._width
        threads = thread_count(self._n_jobs, 2 * work)
        parts = min(max(threads, work // _TASK), sums.n_blocks)
        lead = min(sums.n_blocks * _HEAD_START // work, sums.n_blocks - parts)
        cuts = [0, *(lead + (sums.n_blocks - lead) * i // parts for i in range(1, parts + 1))]
        if prepare:
            self._prepared = None
        run(
            lambda blocks: valuation.evaluate(sums, *blocks, prepare), list(pairwise(cuts)), threads
        )
        if len(self._recent) >= _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        self._recent[subset] = sums.collect()
        if prepare:
            self._prepared = subset, sums
        return self._recent[subset]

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
        return self._best_move(self._additions, subset, barred, min)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        if len(subset) <= 2:
            return super().best_removal(subset, keep)
        return self._best_move(self._removals, subset, keep, max)

    def _best_move(
        self,
        shortlist: Shortlist,
        subset: Subset,
        closed: Subset,
        prefer: Callable[..., tuple[int, float]],
    ) -> Step:
        before = self._evaluate(self._checked(subset), prepare=True)
        values: dict[int, float] = {}
        steps_back = shortlist is self._removals and self._last and self._last[1] is subset
        back = changes(self._last[0], subset)[0] if steps_back and self._last else None

        def exact_gain(feature: int) -> float:
            check_deadline()
            moved = toggled(subset, feature)
            # A search usually goes on from the first move tried, unless that only steps back.
            is_next = not values and moved not in self._recent
            values[feature] = self._evaluate(moved, prepare=is_next)
            return values[feature] - before

        estimate = partial(self._estimate, self._at(subset))
        shortlist.check(subset, as_subset(closed, self.n_features), estimate, exact_gain, back)
        step = best_step(subset, list(values), list(values.values()), prefer)
        self._last = subset, step.subset
        return step

    def _estimate(self, sums: LeaveOneOut, features: Ints, most: int) -> Floats:
        costs = np.minimum(self._holders[features], most) + self._costs[features]
        work = int(costs.sum()) * (sums.n_slots // 2 + 8)
        threads = thread_count(self._n_jobs, work)
        if threads == 1 and work < _TASK:
            return estimates.estimate(sums, features, most)

        def part(span: tuple[int, int]) -> Floats:
            check_deadline()
            return estimates.estimate(sums, features[slice(*span)], most)

        spans = ranges(np.append(0, costs.cumsum()), max(threads, work // _TASK))
        return np.concatenate(run(part, spans, threads))


def _as_columns(X: Matrix) -> Sparse:
    """Our own float64 CSC copy of a checked matrix, without duplicates or stored zeros."""
    columns = sparse.csc_array(X, copy=sparse.issparse(X) and X.format == "csc")
    columns.data = columns.data.astype(np.float64, copy=False)
    columns.sum_duplicates()
    columns.eliminate_zeros()
    return columns
