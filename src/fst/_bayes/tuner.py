"""Choosing the smoothing by cross-validation."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fst._bayes.rules import Rule
from fst._bayes.table import Table, less
from fst._counts import ClassCounts
from fst._threads import run, shared_pool, thread_count
from fst._types import Codes, Floats, Ints, Sparse
from fstcore import linear, tuning

BOUNDS = 1e-4, 2.0
_GRID_POINTS = 6
_BRACKET = math.log(1.01)
_GOLDEN = (3 - math.sqrt(5)) / 2
_TIED = 1e-12
_KEPT_CELLS = 2**24  # folds past this many cells, or past ten full tables, are made again each time


class Quality(NamedTuple):
    """Weighted means over the held-out rows."""

    error_rate: float
    log_loss: float


@dataclass
class _Fold:
    table: Table
    """The training counts."""
    X: Sparse
    """The rows that are scored, with a column for each feature of the table."""
    codes: Codes
    weights: Floats


class CrossValidation:
    """The held-out quality of a rule at any smoothing. X is checked CSR, and gave `counts`."""

    def __init__(
        self,
        rule: Rule,
        counts: ClassCounts,
        X: Sparse,
        codes: Codes,
        weights: Floats,
        splits: Iterable[tuple[Ints, Ints]],
        n_jobs: int | None,
    ) -> None:
        self._rule, self._table = rule, Table.of(counts, rule.binary)
        self._X, self._codes, self._weights = X, codes, weights
        self._splits = [(*self._left_out(train), test) for train, test in splits if len(test)]
        self._threads = thread_count(n_jobs, X.nnz + len(self._table.counts))
        size = len(self._table.counts) + counts.n_features + X.nnz
        self._room = max(_KEPT_CELLS, 10 * size)
        self._kept: dict[int, _Fold] = {}

    def quality(self, smoothing: float) -> Quality:
        """The error rate and the log loss; both are 0 if no row can be scored."""

        def sums(i: int) -> tuple[float, float, float]:
            fold = self._fold(i)
            weights = self._rule.weights(fold.table, smoothing)
            labels, losses = weights.predict(fold.X, self._rule.binary, linear.LOSS, 1, fold.codes)
            scored = weights.intercepts[fold.codes] > -np.inf
            w = fold.weights[scored]
            return w.sum(), w[(labels != fold.codes)[scored]].sum(), (w * losses[scored, 0]).sum()

        folds = run(sums, range(len(self._splits)), self._threads)
        total, errors, loss = (math.fsum(fold[i] for fold in folds) for i in range(3))
        return Quality(errors / (total or 1), loss / (total or 1))

    def _left_out(self, train: Ints) -> tuple[Ints, Floats]:
        """The rows, by class, whose weight differs in `train`, and what each loses there."""
        lost = self._weights * (1 - np.bincount(train, minlength=len(self._codes)))
        rows = np.flatnonzero(lost)
        rows = rows[np.argsort(self._codes[rows], kind="stable")]
        return rows, lost[rows]

    def _fold(self, i: int) -> _Fold:
        if i in self._kept:
            return self._kept[i]
        fold = self._make_fold(*self._splits[i])
        size = len(fold.table.counts) + len(fold.table.indptr) + fold.X.nnz
        if size <= self._room:
            self._room -= size
            self._kept[i] = fold
        return fold

    def _make_fold(self, left_out: Ints, lost: Floats, test: Ints) -> _Fold:
        whole, X, rule, n_classes = self._table, self._X, self._rule, len(self._table.rows)
        rows = less(whole.rows, np.bincount(self._codes[left_out], lost, n_classes))
        test = test[rows[self._codes[test]] > 0]
        held_out = X[test]
        needed = np.full(whole.n_features, rule.reads_all_features)
        needed[held_out.indices] = True
        features = np.flatnonzero(needed)
        places = np.full(whole.n_features, -1, np.int32)
        places[features] = np.arange(len(features))

        def training(counts: Floats, binary: bool) -> tuple[Ints, Codes, Floats, Floats]:
            indptr, classes, counts = tuning.take_cells(
                whole.indptr, whole.classes, counts, features
            )
            own = left_out, self._codes[left_out], lost
            by_cell, by_class = tuning.count_rows(
                X.indptr, X.indices, X.data, binary, *own, places, indptr, classes, n_classes
            )
            return indptr, classes, less(counts, by_cell), by_class

        indptr, classes, counts, lost_lengths = training(whole.counts, rule.binary)
        presence = None
        if rule.reads_always_on:
            assert whole.presence is not None
            presence = counts if rule.binary else training(whole.presence, True)[2]
        lengths = less(whole.lengths, lost_lengths)
        table = Table(indptr, classes, counts, presence, rows, lengths, whole.n_features)
        columns = places.take(held_out.indices).astype(held_out.indptr.dtype, copy=False)
        local = sparse.csr_array(
            (held_out.data, columns, held_out.indptr), (len(test), len(features))
        )
        return _Fold(table, local, self._codes[test], self._weights[test])


def tune(validation: CrossValidation, scoring: str) -> float | None:
    """The smoothing with the best held-out `scoring`, or None if all do alike.

    Equal accuracies are told apart by their log loss.
    """
    first = 0 if scoring == "accuracy" else 1
    with shared_pool():
        return minimise(lambda smoothing: validation.quality(smoothing)[first:])


def minimise(cost: Callable[[float], tuple[float, ...]]) -> float | None:
    """Search `BOUNDS` by a geometric grid, then by golden sections of the logarithm."""
    grid = np.geomspace(*BOUNDS, _GRID_POINTS).tolist()
    costs = [cost(point) for point in grid]
    at = 0
    for i in range(1, len(grid)):
        if _is_lower(costs[i], costs[at]):
            at = i
    if not any(_is_lower(costs[at], other) for other in costs):
        return None
    low, best, high = grid[max(at - 1, 0)], grid[at], grid[min(at + 1, len(grid) - 1)]
    least = costs[at]
    while math.log(high / low) > _BRACKET:
        far = high if high / best > best / low else low
        trial = best * (far / best) ** _GOLDEN
        if _is_lower(value := cost(trial), least):
            low, high = (best, high) if trial > best else (low, best)
            best, least = trial, value
        else:
            low, high = (low, trial) if trial > best else (trial, high)
    return best


def _is_lower(costs: tuple[float, ...], others: tuple[float, ...]) -> bool:
    """Whether the first cost that is not tied with its counterpart is the lower one."""
    for cost, other in zip(costs, others, strict=True):
        if not math.isclose(cost, other, rel_tol=_TIED):
            return cost < other
    return False
