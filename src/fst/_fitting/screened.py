"""The cross-validation of `tuner` where classes are many and rows are long.

A bound rules out most of a row's classes, and only the rest are scored. `fstcore.screening` has the
algebra. The results are those of scoring every class, but for odds below e^-40.
"""

from collections.abc import Iterable

import numpy as np

from fst._data.counts import ClassCounts
from fst._fitting.smoothing_folds import CountFold, SmoothingFolds
from fst._fitting.training_data import Rows
from fst._models.naive_bayes import CountTable, Multinomial, Rule
from fst._models.weights import Weights
from fst._util import sparse
from fst._util.threads import run
from fst._util.types import Array, Floats, Ints
from fstcore import screening

MANY_CLASSES, LONG_ROW = 200, 100
_MOST_BOUNDS = 2**25  # rows x classes, at 9 bytes each
_MARGIN = 40.0
_MOST_SHARE = 1 / 8  # of the pairs of a row and a class; past it, scoring them all is faster


def smoothing_folds(
    rule: Rule,
    counts: ClassCounts,
    rows: Rows,
    splits: Iterable[tuple[Ints, Ints]],
    n_jobs: int | None,
) -> SmoothingFolds:
    """The faster of the two kinds for this data."""
    n_rows, n_classes = len(rows.codes), len(counts.classes)
    pays = n_classes >= MANY_CLASSES and LONG_ROW * n_rows <= rows.X.nnz
    fits = isinstance(rule, Multinomial) and n_rows * n_classes <= _MOST_BOUNDS
    return (ScreenedFolds if pays and fits else SmoothingFolds)(rule, counts, rows, splits, n_jobs)


class ScreenedFolds(SmoothingFolds):
    def __init__(
        self,
        rule: Rule,
        counts: ClassCounts,
        rows: Rows,
        splits: Iterable[tuple[Ints, Ints]],
        n_jobs: int | None,
    ) -> None:
        super().__init__(rule, counts, rows, splits, n_jobs)
        X, (starts, features, cells) = rows.X, self._by_class
        self._bounds = np.empty((X.shape[0], 2, len(counts.classes)), np.float32)
        entries = (
            X.indptr.astype(np.int64),
            X.indices.astype(np.int32, copy=False),
            X.data.astype(np.float32),
        )
        own, n = self._table.counts[cells], counts.n_features
        strips = range(0, len(counts.classes), screening.STRIP_SIZE)
        run(
            lambda first: screening.bounds(*entries, starts, features, own, n, first, self._bounds),
            strips,
            self._threads,
        )
        self._screens: dict[int, _Screen | None] = {}

    def _predicted(self, i: int, smoothing: float) -> tuple[Array, Floats, Floats]:
        if i not in self._screens:
            # The bounds are from all the counts, so they fail for a fold that repeats rows.
            fold, is_less = self._fold(i), (self._splits[i][1] >= 0).all()
            self._screens[i] = (
                _Screen(self._rule, fold, self._bounds[fold.rows]) if is_less else None
            )
        if (screen := self._screens[i]) and (result := screen.predicted(smoothing)):
            self._kept.pop(i, None)
            return result
        self._screens[i] = None
        return super()._predicted(i, smoothing)


class _Screen:
    """One fold. The pairs of a row and a class that no bound has ruled out pile up over trials."""

    def __init__(self, rule: Rule, fold: CountFold, bounds: Array) -> None:
        table, X = fold.table, fold.X
        self._rule, self._bounds, self._codes, self._importances = (
            rule,
            bounds,
            fold.codes,
            fold.weights,
        )
        self._sizes = table.rows, table.lengths, table.n_features
        by_class = sparse.csc_array(
            (table.counts, table.classes, table.indptr), (len(table.rows), X.shape[1])
        ).tocsr()
        self._data = [
            array.astype(kind, copy=False)
            for matrix in (X, by_class)
            for array, kind in (
                (matrix.indptr, np.int64),
                (matrix.indices, np.int32),
                (matrix.data, np.float64),
            )
        ]
        self._width, self._lengths = X.shape[1], X.sum(axis=1).astype(np.float64)
        self._is_paired = np.zeros((X.shape[0], len(table.rows)), bool)
        self._pairs: list[tuple[Array, ...]] = []

    def predicted(self, smoothing: float) -> tuple[Array, Floats, Floats] | None:
        """As `SmoothingFolds._predicted`, or None if screening does not pay."""
        one, rows = self._weights(np.ones(1), smoothing), np.arange(len(self._codes))
        plain = np.outer(self._lengths, one.class_terms) + one.intercepts
        most = plain + (
            self._bounds[:, 0] * np.float32(one.cells[0]) + self._bounds[:, 1]
        ) * np.float32(1.001)
        wanted, scores = np.zeros_like(self._is_paired), np.full(plain.shape, -np.inf)
        wanted[rows, self._codes] = wanted[rows, most.argmax(axis=1)] = True
        n_scored = 0
        for _ in range(2):  # first the likeliest classes, and then all that can come near them
            if not self._pair(wanted & ~self._is_paired):
                return None
            for at, classes, owners, levels, amounts in self._pairs[n_scored:]:
                sums = np.bincount(
                    owners, amounts * self._weights(levels, smoothing).cells, len(at)
                )
                scores[at, classes] = plain[at, classes] + sums
            n_scored, top = len(self._pairs), scores.max(axis=1, initial=-np.inf)
            wanted = most >= top[:, None] - _MARGIN
        at, classes = np.nonzero(self._is_paired)
        odds = np.bincount(at, np.exp(scores[at, classes] - top[at]), len(rows))
        scored = one.intercepts[self._codes] > -np.inf
        losses = np.log(odds) + (top - scores[rows, self._codes])
        return (
            (scores.argmax(axis=1) != self._codes)[scored],
            losses[scored],
            self._importances[scored],
        )

    def _pair(self, fresh: Array) -> bool:
        self._is_paired |= fresh
        if np.count_nonzero(self._is_paired) > _MOST_SHARE * fresh.size:
            return False
        classes, rows = map(np.ascontiguousarray, np.nonzero(fresh.T))
        if len(rows):
            if (found := screening.levels(*self._data, self._width, rows, classes)) is None:  # type: ignore[call-arg]
                return False
            owners = np.repeat(np.arange(len(rows)), np.diff(found[0]))
            self._pairs.append((rows, classes, owners, *found[1:]))
        return True

    def _weights(self, counts: Floats, smoothing: float) -> Weights:
        """Those of a table that has the fold's classes, and these counts in its cells."""
        cells = np.array([0, len(counts)]), np.zeros(len(counts), np.int32), counts, None
        return self._rule.weights(CountTable(*cells, *self._sizes), smoothing)
