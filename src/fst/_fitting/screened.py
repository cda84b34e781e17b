"""The cross-validation of the smoothing, where classes are many and rows are long.

A bound rules out most of a row's classes, and only the rest are scored. `fstcore.screening` has the
algebra. The results are those of scoring every class, but for odds below e^-40.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fst._data.counts import ClassCounts
from fst._fitting.rows import Rows
from fst._fitting.smoothing_folds import CountFold, SmoothingFolds
from fst._models.naive_bayes import CountTable, Multinomial, Rule
from fst._models.weights import Weights
from fst._util import sparse
from fst._util.threads import run
from fst._util.types import Array, Floats, Ints, Sparse
from fstcore import screening

# Screening pays from so many classes, and so many entries in the mean row.
MANY_CLASSES = 200
LONG_ROW = 100
_MOST_BOUNDS = 2**25
"""The most rows x classes that are screened. Each takes 9 bytes."""
_MARGIN = 40.0
"""A class is ruled out if its score must lie so far below the best."""
_MOST_SHARE = 1 / 8
"""If more than this share of the pairs of a row and a class is left, scoring all is faster."""
_ROUNDING_ALLOWANCE = np.float32(1.001)
"""It widens the bounds, which are summed in single precision."""


def smoothing_folds(
    rule: Rule,
    counts: ClassCounts,
    rows: Rows,
    splits: Iterable[tuple[Ints, Ints]],
    n_jobs: int | None,
) -> SmoothingFolds:
    """The faster of the two kinds for this data."""
    n_rows = len(rows.codes)
    n_classes = len(counts.classes)
    pays = n_classes >= MANY_CLASSES and LONG_ROW * n_rows <= rows.X.nnz
    fits = isinstance(rule, Multinomial) and n_rows * n_classes <= _MOST_BOUNDS
    kind = ScreenedFolds if pays and fits else SmoothingFolds
    return kind(rule, counts, rows, splits, n_jobs)


class ScreenedFolds(SmoothingFolds):
    """Folds that score only the classes that no bound rules out, for as long as that pays."""

    def __init__(
        self,
        rule: Rule,
        counts: ClassCounts,
        rows: Rows,
        splits: Iterable[tuple[Ints, Ints]],
        n_jobs: int | None,
    ) -> None:
        super().__init__(rule, counts, rows, splits, n_jobs)
        X = rows.X
        starts, features, cells = self._by_class
        self._bounds = np.empty((X.shape[0], 2, len(counts.classes)), np.float32)
        entries = (
            X.indptr.astype(np.int64),
            X.indices.astype(np.int32, copy=False),
            X.data.astype(np.float32),
        )
        by_class = starts, features, self._table.counts[cells]

        def bound_strip(first: int) -> None:
            screening.bounds(*entries, *by_class, counts.n_features, first, self._bounds)

        run(bound_strip, range(0, len(counts.classes), screening.STRIP_SIZE), self._threads)
        self._screens: dict[int, _Screen | None] = {}

    def _predicted(self, i: int, smoothing: float) -> tuple[Array, Floats, Floats]:
        if i not in self._screens:
            self._screens[i] = self._new_screen(i)
        screen = self._screens[i]
        result = None if screen is None else screen.predicted(smoothing)
        if result is None:
            self._screens[i] = None
            return super()._predicted(i, smoothing)
        self._kept.pop(i, None)
        return result

    def _new_screen(self, i: int) -> "_Screen | None":
        fold = self._fold(i)
        _, lost_weights, _ = self._splits[i]
        # The bounds are from all the counts, so they fail for a fold that repeats rows.
        if not (lost_weights >= 0).all():
            return None
        return _Screen(self._rule, fold, self._bounds[fold.rows])


class _Pairs(NamedTuple):
    """Pairs of a row and a class, with the row's values summed by the class's distinct counts."""

    rows: Ints
    classes: Ints
    pair_of_level: Ints
    levels: Floats
    """The distinct counts that the class has for the row's features."""
    amounts: Floats
    """For each level, the sum of the row's values in those features."""


class _Screen:
    """One fold. It gathers, over trials, the pairs of a row and a class that no bound rules out."""

    def __init__(self, rule: Rule, fold: CountFold, bounds: Array) -> None:
        table = fold.table
        n_rows, n_features = fold.X.shape
        n_classes = len(table.rows)
        self._rule = rule
        self._bounds = bounds
        self._codes = fold.codes
        self._importances = fold.weights
        self._sizes = table.rows, table.lengths, table.n_features
        cells = table.counts, table.classes, table.indptr
        self._by_class = _csr_arrays(sparse.csc_array(cells, (n_classes, n_features)).tocsr())
        self._by_row = _csr_arrays(fold.X)
        self._n_features = n_features
        self._lengths = fold.X.sum(axis=1).astype(np.float64)
        self._is_paired = np.zeros((n_rows, n_classes), bool)
        self._pairs: list[_Pairs] = []

    def predicted(self, smoothing: float) -> tuple[Array, Floats, Floats] | None:
        """What `SmoothingFolds._predicted` returns, or None if screening does not pay."""
        unit_weights = self._weights(np.ones(1), smoothing)
        rows = np.arange(len(self._codes))
        base_scores = np.outer(self._lengths, unit_weights.class_terms) + unit_weights.intercepts
        reach = self._bounds[:, 0]
        depth = self._bounds[:, 1]
        unit_weight = np.float32(unit_weights.cells[0])
        upper_bounds = base_scores + (reach * unit_weight + depth) * _ROUNDING_ALLOWANCE

        scores = np.full(base_scores.shape, -np.inf)
        wanted = np.zeros_like(self._is_paired)
        wanted[rows, self._codes] = True
        wanted[rows, upper_bounds.argmax(axis=1)] = True
        n_scored = 0
        # The first round scores the likeliest classes, and the second all that can come near them.
        for _ in range(2):
            if not self._add_pairs(wanted & ~self._is_paired):
                return None
            for pairs in self._pairs[n_scored:]:
                products = pairs.amounts * self._weights(pairs.levels, smoothing).cells
                sums = np.bincount(pairs.pair_of_level, products, len(pairs.rows))
                scores[pairs.rows, pairs.classes] = base_scores[pairs.rows, pairs.classes] + sums
            n_scored = len(self._pairs)
            top = scores.max(axis=1, initial=-np.inf)
            wanted = upper_bounds >= top[:, None] - _MARGIN

        paired_rows, classes = np.nonzero(self._is_paired)
        odds = np.exp(scores[paired_rows, classes] - top[paired_rows])
        total_odds = np.bincount(paired_rows, odds, len(rows))
        losses = np.log(total_odds) + (top - scores[rows, self._codes])
        is_wrong = scores.argmax(axis=1) != self._codes
        scored = unit_weights.intercepts[self._codes] > -np.inf
        return is_wrong[scored], losses[scored], self._importances[scored]

    def _add_pairs(self, is_new: Array) -> bool:
        """Take in more pairs, and return whether screening still pays."""
        self._is_paired |= is_new
        if np.count_nonzero(self._is_paired) > _MOST_SHARE * is_new.size:
            return False
        classes, rows = map(np.ascontiguousarray, np.nonzero(is_new.T))
        if not len(rows):
            return True
        found = screening.levels(*self._by_row, *self._by_class, self._n_features, rows, classes)
        if found is None:
            return False
        ends, levels, amounts = found
        pair_of_level = np.repeat(np.arange(len(rows)), np.diff(ends))
        self._pairs.append(_Pairs(rows, classes, pair_of_level, levels, amounts))
        return True

    def _weights(self, counts: Floats, smoothing: float) -> Weights:
        """The weights of a table that has the fold's classes, and these counts in its cells."""
        indptr = np.array([0, len(counts)])
        classes = np.zeros(len(counts), np.int32)
        table = CountTable(indptr, classes, counts, None, *self._sizes)
        return self._rule.weights(table, smoothing)


def _csr_arrays(matrix: Sparse) -> tuple[Ints, Array, Floats]:
    """The arrays of a CSR matrix, in the types that the kernel takes."""
    return (
        matrix.indptr.astype(np.int64, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float64, copy=False),
    )
