"""Choosing the smoothing by cross-validation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fst._data.cells import less
from fst._data.counts import ClassCounts
from fst._fitting.golden_section import Cost, minimise
from fst._fitting.rows import Rows
from fst._models.naive_bayes import CountTable, Rule
from fst._util import sparse
from fst._util.threads import run, shared_pool, thread_count
from fst._util.types import Array, Codes, Floats, Ints, Sparse
from fstcore import counting, linear, tuning
from fstcore.cells import take_cells

# Folds are cached up to the larger of these two sizes. The others are made again for each trial.
_KEPT_CELLS = 2**24
_KEPT_TABLES = 10


class Quality(NamedTuple):
    """Weighted means over the held-out rows."""

    error_rate: float
    log_loss: float


@dataclass
class CountFold:
    """One fold: the counts of its training rows, and its held-out rows."""

    table: CountTable
    """The training counts."""
    X: Sparse
    """The rows that are scored, with a column for each feature of the table."""
    rows: Ints
    codes: Codes
    weights: Floats


class SmoothingFolds:
    """The held-out quality of a rule at any smoothing. The rows' X is checked CSR."""

    def __init__(
        self,
        rule: Rule,
        counts: ClassCounts,
        rows: Rows,
        splits: Iterable[tuple[Ints, Ints]],
        n_jobs: int | None,
    ) -> None:
        X = rows.X
        self._rule = rule
        self._table = CountTable.of(counts, rule.binary)
        self._X = X
        self._codes = rows.codes
        self._weights = rows.weights
        self._importances = rows.importances
        self._splits = [(*self._left_out(train), test) for train, test in splits if len(test)]
        self._threads = thread_count(n_jobs, X.nnz + len(self._table.counts))
        size = len(self._table.counts) + counts.n_features + X.nnz
        self._room = max(_KEPT_CELLS, _KEPT_TABLES * size)
        self._by_size = np.argsort(np.diff(self._table.indptr).astype(np.uint16), kind="stable")
        cells, starts = counting.group_rows(self._table.classes, len(counts.classes))
        self._by_class = starts, counts.cells.features()[cells], cells
        self._kept: dict[int, CountFold] = {}

    def quality(self, smoothing: float) -> Quality:
        """The error rate and the log loss; both are 0 if no row can be scored."""

        def sums(i: int) -> tuple[float, float, float]:
            is_wrong, losses, importances = self._predicted(i, smoothing)
            return importances.sum(), importances[is_wrong].sum(), (importances * losses).sum()

        folds = run(sums, range(len(self._splits)), self._threads)
        total = math.fsum(weight for weight, _, _ in folds) or 1
        errors = math.fsum(wrong for _, wrong, _ in folds)
        loss = math.fsum(lost for _, _, lost in folds)
        return Quality(errors / total, loss / total)

    def _predicted(self, i: int, smoothing: float) -> tuple[Array, Floats, Floats]:
        """For each row of a fold that can be scored: whether it is wrong, its loss, its weight."""
        fold = self._fold(i)
        weights = self._rule.weights(fold.table, smoothing)
        labels, losses = weights.predict(fold.X, self._rule.binary, linear.LOSS, 1, fold.codes)
        scored = weights.intercepts[fold.codes] > -np.inf
        return (labels != fold.codes)[scored], losses[scored, 0], fold.weights[scored]

    def _left_out(self, train: Ints) -> tuple[Ints, Floats]:
        """The rows, by class, whose weight differs in `train`, and what each loses there."""
        lost = self._weights * (1 - np.bincount(train, minlength=len(self._codes)))
        rows = np.flatnonzero(lost)
        rows = rows[np.argsort(self._codes[rows], kind="stable")]
        return rows, lost[rows]

    def _fold(self, i: int) -> CountFold:
        if i in self._kept:
            return self._kept[i]
        fold = self._make_fold(*self._splits[i])
        size = len(fold.table.counts) + len(fold.table.indptr) + fold.X.nnz
        if size <= self._room:
            self._room -= size
            self._kept[i] = fold
        return fold

    def _make_fold(self, left_out: Ints, lost: Floats, test: Ints) -> CountFold:
        n_features = self._table.n_features
        lost_by_class = np.bincount(self._codes[left_out], lost, len(self._table.rows))
        class_sizes = less(self._table.rows, lost_by_class)
        test = test[class_sizes[self._codes[test]] > 0]
        held_out = self._X[test]

        is_needed = np.full(n_features, self._rule.reads_all_features)
        is_needed[held_out.indices] = True
        # In order of their cells, the kernels' loops are predictable and common features adjacent.
        features = self._by_size[is_needed[self._by_size]]
        table = self._training_table(left_out, lost, features, class_sizes)

        column_of = np.empty(n_features, held_out.indptr.dtype)
        column_of[features] = np.arange(len(features))
        values = (held_out.data > 0).astype(np.int32) if self._rule.binary else held_out.data
        entries = values, column_of.take(held_out.indices), held_out.indptr
        X = sparse.csr_array(entries, (len(test), len(features)))
        return CountFold(table, X, test, self._codes[test], self._importances[test])

    def _training_table(
        self, left_out: Ints, lost: Floats, features: Ints, class_sizes: Floats
    ) -> CountTable:
        """The counts of some features, less the weight that the rows `left_out` have `lost`."""
        whole = self._table
        rule = self._rule
        matrix = self._X.indptr, self._X.indices, self._X.data, whole.n_features
        removed = left_out, self._codes[left_out], lost

        def remaining(counts: Floats, binary: bool) -> tuple[Ints, Codes, Floats, Floats]:
            by_cell, by_class = tuning.count_rows(*matrix, binary, *removed, *self._by_class)
            cells = take_cells(whole.indptr, whole.classes, less(counts, by_cell), features)
            return *cells, by_class

        indptr, classes, counts, lost_lengths = remaining(whole.counts, rule.binary)
        presence = None
        if rule.reads_always_on:
            assert whole.presence is not None
            presence = counts if rule.binary else remaining(whole.presence, True)[2]
        lengths = less(whole.lengths, lost_lengths)
        return CountTable(indptr, classes, counts, presence, class_sizes, lengths, whole.n_features)


def tune(validation: SmoothingFolds, scoring: str) -> float | None:
    """The smoothing with the best held-out `scoring`, or None if all do alike.

    Equal accuracies are told apart by their log loss.
    """

    def cost(smoothing: float) -> Cost:
        quality = validation.quality(smoothing)
        if scoring == "accuracy":
            return quality.error_rate, quality.log_loss
        return (quality.log_loss,)

    with shared_pool():
        return minimise(cost)
