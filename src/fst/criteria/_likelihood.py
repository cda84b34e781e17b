"""The leave-one-out likelihood of Naive Bayes as a criterion."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._data.subset import Subset, as_subset
from fst._data.training import as_training
from fst._scoring.scores import score
from fst._util.arrays import moderate_number
from fst._util.threads import ranges, run, thread_count
from fst._util.ties import ranked
from fst._util.types import Floats, Ints, Matrix, Sparse
from fst.criteria._base import Criterion, Step, best_step
from fst.criteria._incremental import Follower
from fst.criteria._shortlist import Shortlist, Twins
from fstcore.counting import Table
from fstcore.likelihood import LeaveOneOut

MAX_ROWS_BY_CLASSES = 2**29
"""The kernel keeps 24 bytes for each row and class, with the classes rounded up to eights."""

_REMEMBERED = 16  # values; a search that steps back often meets a subset again


class Likelihood(Criterion):
    """How well multinomial Naive Bayes on the subset predicts each row from all the others.

    `alpha` smooths the counts, `beta` says how far the classifier's scores are trusted, and
    `epsilon` is a floor under a row's probability. Values are exact; steps shortlist by estimates.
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
        training = as_training(X, y, sample_weight=sample_weight, n_jobs=n_jobs)
        if not training.can_judge:
            raise ValueError("the likelihood needs rows, and counts hold none; use 'bhattacharyya'")
        counts, judges = training.counts, training.judges(None if sample == "all" else sample)
        X, self.n_judges = judges.X, len(judges.codes)
        self._width = -(-len(counts.classes) // 8) * 8
        self._n_rows, self._n_jobs = X.shape[0], n_jobs
        if self._n_rows * self._width > MAX_ROWS_BY_CLASSES:
            raise ValueError(
                f"{self._n_rows:,} rows by {len(counts.classes):,} classes are past the likelihood "
                f"criterion's limit of {MAX_ROWS_BY_CLASSES:,}; use 'bhattacharyya', or fewer rows"
            )
        super().__init__(counts.n_features)
        self._ranking = ranked(score(counts, "information-gain", n_jobs=n_jobs))
        columns = _as_columns(X)
        self._holders = np.diff(columns.indptr).astype(np.int64)
        empty = partial(
            LeaveOneOut,
            Table(*counts._cells),
            columns.indptr.astype(np.int64),
            columns.indices.astype(np.int32, copy=False),
            columns.data,
            *judges[1:],
            counts.rows / counts.rows.sum(),
            *settings,
        )
        self._at = Follower(self.n_features, empty)
        self._recent: dict[Subset, float] = {}
        self._prepared: tuple[Subset, LeaveOneOut] | None = None
        twins = Twins(np.random.default_rng(0).random(self._n_rows) @ columns)
        self._additions, self._removals = Shortlist(twins, +1), Shortlist(twins, -1)

    def value(self, subset: Subset) -> float:
        return self._evaluate(self._checked(subset), prepare=False)

    def _evaluate(self, subset: Subset, *, prepare: bool) -> float:
        """The value. With `prepare`, the sums are also made ready for estimates from `subset`."""
        if subset in self._recent and (not prepare or (subset, self._at(subset)) == self._prepared):
            return self._recent[subset]
        sums = self._at(subset)
        threads = thread_count(self._n_jobs, 2 * self._n_rows * self._width)
        cuts = [sums.n_blocks * i // threads for i in range(threads + 1)]
        if prepare:
            self._prepared = None
        run(
            lambda blocks: sums.evaluate(blocks[0], blocks[1], prepare),
            list(pairwise(cuts)),
            threads,
        )
        if len(self._recent) >= _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        self._recent[subset] = sums.collect()
        if prepare:
            self._prepared = subset, sums
        return self._recent[subset]

    def ranking(self) -> Ints:
        """By information gain, since all one-feature subsets have the same value."""
        return self._ranking.copy()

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

        def exact_gain(feature: int) -> float:
            moved = subset._toggled(feature)
            # A search usually goes on from the first move tried, unless that only steps back.
            is_next = not values and moved not in self._recent
            values[feature] = self._evaluate(moved, prepare=is_next)
            return values[feature] - before

        estimate = partial(self._estimate, self._at(subset))
        shortlist.check(subset, as_subset(closed, self.n_features), estimate, exact_gain)
        return best_step(subset, list(values), list(values.values()), prefer)

    def _estimate(self, sums: LeaveOneOut, features: Ints) -> Floats:
        is_held = self._holders[features] > 0
        if len(features) - np.count_nonzero(is_held) > 1:  # one empty column stands for all
            gains = np.full(len(features), sums.estimate(features[[is_held.argmin()]])[0])
            gains[is_held] = self._estimate(sums, features[is_held])
            return gains
        work = np.append(0, (self._holders[features] + 4).cumsum()) * (self._width + 16)
        threads = thread_count(self._n_jobs, work[-1])
        parts = ranges(work, threads)
        return np.concatenate(run(sums.estimate, [features[a:b] for a, b in parts], threads))


def _as_columns(X: Matrix) -> Sparse:
    """Our own float64 CSC copy of a checked matrix, without duplicates or stored zeros."""
    columns = sparse.csc_array(X, copy=sparse.issparse(X) and X.format == "csc")
    columns.data = columns.data.astype(np.float64, copy=False)
    columns.sum_duplicates()
    columns.eliminate_zeros()
    return columns
