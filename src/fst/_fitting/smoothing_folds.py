"""Choosing the smoothing by cross-validation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fst._data.cells import less
from fst._data.counts import ClassCounts
from fst._fitting.golden_section import minimise
from fst._fitting.training_data import Rows
from fst._models.naive_bayes import CountTable, Rule
from fst._util import sparse
from fst._util.threads import run, shared_pool, thread_count
from fst._util.types import Array, Codes, Floats, Ints, Sparse
from fstcore import counting, linear, tuning
from fstcore.cells import take_cells

_KEPT_CELLS = 2**24  # folds past this many cells, or past ten full tables, are made again each time


class Quality(NamedTuple):
    """Weighted means over the held-out rows."""

    error_rate: float
    log_loss: float


@dataclass
class CountFold:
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
        self._rule, self._table = rule, CountTable.of(counts, rule.binary)
        X, self._importances = rows.X, rows.importances
        self._X, self._codes, self._weights = X, rows.codes, rows.weights
        self._splits = [(*self._left_out(train), test) for train, test in splits if len(test)]
        self._threads = thread_count(n_jobs, X.nnz + len(self._table.counts))
        size = len(self._table.counts) + counts.n_features + X.nnz
        self._room = max(_KEPT_CELLS, 10 * size)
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
        total, errors, loss = (math.fsum(fold[i] for fold in folds) for i in range(3))
        return Quality(errors / (total or 1), loss / (total or 1))

    def _predicted(self, i: int, smoothing: float) -> tuple[Array, Floats, Floats]:
        """For each row of a fold that can be scored: whether it is wrong, its loss and its say."""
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
        whole, X, rule, codes = self._table, self._X, self._rule, self._codes
        rows = less(whole.rows, np.bincount(codes[left_out], lost, len(whole.rows)))
        test = test[rows[codes[test]] > 0]
        held_out = X[test]
        needed = np.full(whole.n_features, rule.reads_all_features)
        needed[held_out.indices] = True
        # In order of their cells, the kernels' loops are predictable and common features adjacent.
        features = self._by_size[needed[self._by_size]]

        def training(counts: Floats, binary: bool) -> tuple[Ints, Codes, Floats, Floats]:
            matrix = X.indptr, X.indices, X.data, whole.n_features
            own = left_out, codes[left_out], lost
            by_cell, by_class = tuning.count_rows(*matrix, binary, *own, *self._by_class)
            cells = take_cells(whole.indptr, whole.classes, less(counts, by_cell), features)
            return *cells, by_class

        indptr, classes, counts, lost_lengths = training(whole.counts, rule.binary)
        presence = None
        if rule.reads_always_on:
            assert whole.presence is not None
            presence = counts if rule.binary else training(whole.presence, True)[2]
        lengths = less(whole.lengths, lost_lengths)
        table = CountTable(indptr, classes, counts, presence, rows, lengths, whole.n_features)
        places = np.empty(whole.n_features, held_out.indptr.dtype)
        places[features] = np.arange(len(features))
        values = (held_out.data > 0).astype(np.int32) if rule.binary else held_out.data
        local = values, places.take(held_out.indices), held_out.indptr
        shape = len(test), len(features)
        return CountFold(
            table, sparse.csr_array(local, shape), test, codes[test], self._importances[test]
        )


def tune(validation: SmoothingFolds, scoring: str) -> float | None:
    """The smoothing with the best held-out `scoring`, or None if all do alike.

    Equal accuracies are told apart by their log loss.
    """
    first = 0 if scoring == "accuracy" else 1
    with shared_pool():
        return minimise(lambda smoothing: validation.quality(smoothing)[first:])
