"""A linear classifier's weights, and prediction with them.

Smoothing 0 means the limit as it falls to 0. Each logarithm is then ``a + b ln(smoothing)``, and is
held as the complex number ``a + bi``. The formulas only add and subtract logarithms, so they need
no second version. In the limit the classes with the least b share all the probability, by their a.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fst._util import cached_property, sparse
from fst._util.checks import MAX_COUNT, check_entries
from fst._util.sparse import places_in
from fst._util.threads import ranges, run, thread_count
from fst._util.types import Array, Codes, Floats, Ints, Matrix
from fstcore import linear

_NO_CODES = np.empty(0, np.int32)
_BLOCK = 2**20
"""The scores that are held at a time where the limit is taken."""
_TIED = 1e-12
"""How far rounding may part equal powers of the smoothing, relative to the row's length."""


def smoothed_log(counts: Array | float, smoothing: Array | float, times: float = 1) -> Array:
    """``ln(counts + times * smoothing)``, complex where the sum is 0."""
    total = np.asarray(counts + times * smoothing, np.float64)
    if np.all(smoothing) or total.all():
        return np.log(total, out=total)
    return np.log(np.where(total == 0, times, total)) + 1j * (total == 0)


@dataclass
class CellIndex:
    """Which cells of a classes x features table there are, as in `Cells`."""

    indptr: Ints
    classes: Codes

    def for_cells(self, values: Array | float) -> Array | float:
        """A value of each feature, repeated for each of its cells. One for all stays as it is."""
        return np.repeat(values, np.diff(self.indptr)) if np.ndim(values) else values

    def dense(self, values: Array, n_classes: int) -> Array:
        """A value of each cell, as classes x features."""
        dense = np.zeros((n_classes, len(self.indptr) - 1), values.dtype)
        dense[self.classes, self.for_cells(np.arange(dense.shape[1]))] = values  # type: ignore[index]
        return dense


@dataclass
class Weights:
    """``(cell + feature term + class term if the feature is active) / divisor``, and intercepts."""

    index: CellIndex
    cells: Array
    feature_terms: Array
    class_terms: Array
    intercepts: Array
    active: Array | bool = True
    divisors: Array | float = 1.0

    def spreads(self) -> Floats:
        """For each feature, how far its cells set the classes apart."""
        indptr = self.index.indptr
        cells = np.real(self.cells) - np.imag(self.cells)
        sizes = np.diff(indptr)
        starts = indptr[:-1][sizes > 0]
        is_full = sizes[sizes > 0] == len(self.intercepts)
        high = np.maximum.reduceat(cells, starts)
        low = np.minimum.reduceat(cells, starts)
        spreads = np.zeros(len(indptr) - 1)
        spreads[sizes > 0] = np.where(is_full, high - low, high.clip(min=0) - low.clip(max=0))
        return spreads

    def dense(self) -> Floats:
        """The weights as classes x features."""
        features, classes = np.ogrid[: len(self.index.indptr) - 1, : len(self.intercepts)]
        cells = self.index.dense(self.cells, len(self.intercepts)).T
        return _value(self._divided(self._sums(cells, features, classes))).T

    def at(self, features: Array, classes: Array) -> Floats:
        """The weight of each pair of a feature and a class. Not for a limit."""
        wanted = features.astype(np.int64) * len(self.intercepts) + classes
        cells = self._padded_cells[places_in(wanted, self._keys)]
        divisors = np.broadcast_to(self.divisors, len(self.intercepts))
        return self._sums(cells, features, classes) / divisors[classes]

    def _sums(self, cells: Array, features: Array, classes: Array) -> Array:
        n_features = len(self.index.indptr) - 1
        active = np.broadcast_to(self.active, n_features)[features]
        feature_terms = np.broadcast_to(self.feature_terms, n_features)[features]
        return cells + self.class_terms[classes] * active + feature_terms

    @cached_property
    def _keys(self) -> Array:
        features = self.index.for_cells(np.arange(len(self.index.indptr) - 1))
        return features * len(self.intercepts) + self.index.classes

    @cached_property
    def _padded_cells(self) -> Array:
        return np.append(self.cells, 0)

    def predict(
        self, X: Matrix, binary: bool, output: int, n_jobs: int | None, truth: Codes = _NO_CODES
    ) -> tuple[Codes, Floats]:
        """The best class of each row of an array or CSR matrix, and an `output` of the kernel."""
        if self.is_limit:
            return self._predict_limit(X, binary, output, n_jobs)
        n_rows, n_classes = X.shape[0], len(self.intercepts)
        labels = np.empty(n_rows, np.int32)
        n_outputs = {linear.LABELS: 0, linear.LOSS: 1}.get(output, n_classes)
        out = np.empty((n_rows, n_outputs))
        model = self.kernel
        is_sparse = sparse.issparse(X)

        def score(rows: tuple[int, int]) -> bool:
            at = slice(*rows)
            job = linear.ScoringJob(
                model, binary, MAX_COUNT, output, labels[at], out[at], truth[at]
            )
            if is_sparse:
                return job.score_csr(X.indptr[rows[0] : rows[1] + 1], X.indices, X.data)
            return job.score_dense(X[at])

        size = len(X.data) if is_sparse else X.size
        threads = thread_count(n_jobs, size * (1 + min(n_classes, 64) / 16) + n_rows * n_classes)
        tasks = [(0, n_rows)]
        if threads > 1:
            tasks = ranges(np.arange(n_rows + 1) + (X.indptr if is_sparse else 0), 4 * threads)
        if not all(run(score, tasks, threads)):
            check_entries(X)
            raise ValueError(f"X has a count past the limit of {MAX_COUNT:g}")
        return labels, out

    @cached_property
    def kernel(self) -> linear.WeightTable:
        n_features, n_classes = len(self.index.indptr) - 1, len(self.intercepts)
        return linear.WeightTable(
            self.index.indptr,
            self.index.classes,
            np.ascontiguousarray(self.cells),
            np.full(n_features, self.feature_terms),
            np.full(n_features, self.active),
            np.ascontiguousarray(self.class_terms),
            np.full(n_classes, 1 / self.divisors),
            np.ascontiguousarray(self.intercepts),
        )

    @cached_property
    def is_limit(self) -> bool:
        return any(map(np.iscomplexobj, self._terms().values()))

    @cached_property
    def _parts(self) -> list["Weights"]:
        """The real and the imaginary part, undivided."""
        terms = self._terms().items()
        return [
            replace(self, divisors=1.0, **{name: part(term) for name, term in terms})
            for part in (np.real, np.imag)
        ]

    def _terms(self) -> dict[str, Any]:
        names = "cells", "feature_terms", "class_terms", "intercepts"
        return {name: getattr(self, name) for name in names}

    def _divided(self, values: Array) -> Array:
        """The limit of `values`, with a column for each class, over the divisors."""
        divisors = np.asarray(self.divisors)
        grows = divisors.imag != 0
        if not grows.any():
            return values if np.all(divisors == 1) else values / divisors.real
        return np.where(grows, values.imag, values) / np.where(grows, divisors.imag, divisors.real)

    def _predict_limit(
        self, X: Matrix, binary: bool, output: int, n_jobs: int | None
    ) -> tuple[Codes, Floats]:
        check_entries(X)
        real_part, imaginary_part = self._parts
        labels = []
        out = []
        step = max(1, _BLOCK // len(self.intercepts))
        for start in range(0, X.shape[0], step):
            block = X[start : start + step]
            _, finite = real_part.predict(block, binary, linear.SCORES, n_jobs)
            _, power = imaginary_part.predict(block, binary, linear.SCORES, n_jobs)
            scores = self._divided(finite + 1j * power)
            # A power of the smoothing is a sum of the row's counts, and is rounded as one.
            lengths = np.asarray((block != 0 if binary else block).sum(axis=1, dtype=np.float64))
            slack = _TIED * lengths.reshape(-1, 1)
            power = np.where(scores.real == -np.inf, np.inf, scores.imag)
            best = np.where(power <= power.min(axis=1, keepdims=True) + slack, scores.real, -np.inf)
            labels.append(best.argmax(axis=1).astype(np.int32))
            if output == linear.SCORES:
                out.append(_value(np.where(np.abs(power) <= slack, scores.real, scores)))
            elif output == linear.LABELS:
                out.append(best[:, :0])
            else:
                out.append(log_softmax(best))
        values = np.concatenate(out)
        return np.concatenate(labels), np.exp(values) if output == linear.PROBA else values


def log_softmax(scores: Floats) -> Floats:
    """The logarithm of the softmax of each row."""
    from scipy import special

    return special.log_softmax(scores, axis=1)


def _value(logs: Array) -> Floats:
    """The limits of logarithms, some of which may be infinite."""
    if not np.iscomplexobj(logs):
        return logs
    return np.where(logs.imag == 0, logs.real, np.copysign(np.inf, -logs.imag))
