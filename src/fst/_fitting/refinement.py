"""Refined weights: Naive Bayes, plus a correction that is fitted to tell the classes apart.

docs/formulas.md has the formulas, and `fstcore.refinement` the fit.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fst import _defaults
from fst._data.terms import PREFIX
from fst._fitting.training_data import Rows, TrainingData
from fst._models.model import Model
from fst._models.naive_bayes import CountTable
from fst._models.scaling import PADDING, Scaling
from fst._util import cached_property, sparse
from fst._util.sparse import tidy
from fst._util.threads import run, thread_count
from fst._util.types import Array, Floats, Sparse
from fstcore import refinement

MOST_PASSES = 100
LEAST_WEIGHT = 0.03
"""A correction is dropped below this size, unless its class holds its feature."""
SUBSTRING_EMPHASIS = 0.125
"""A word has emphasis 1. It has many substrings, which would otherwise outvote it."""
_USUAL_PASSES = 20
"""It serves to estimate the work, and so the number of threads."""


class Correction(NamedTuple):
    weights: Sparse
    """Classes x features, as CSC."""
    intercepts: Floats


class Refiner:
    """Makes refined models, for any settings, of training data that `scaling` has damped."""

    def __init__(
        self,
        training: TrainingData,
        scaling: Scaling,
        advance: Callable[[float], None] | None = None,
    ) -> None:
        """`advance` is told of each share of a fit that is done."""
        self._advance = advance
        self._scaling = scaling
        self._training = training
        self._table = CountTable.of(training.counts, binary=False)
        self.classes = (training.multilabels or training.counts).classes
        # Of two classes, each one's correction is the other's with the opposite sign.
        is_binary = len(self.classes) == 2 and not training.multilabels
        self._n_fitted = 1 if is_binary else len(self.classes)
        self._corrections: dict[float, Correction] = {}

    def model(self, penalty: float, blend: float, alpha: float) -> Model:
        table = self._table
        cells, intercepts = self.correction(penalty)
        n_seen = np.count_nonzero(table.totals > 0)
        lengths = table.lengths[: len(self.classes)]
        class_terms = -blend * np.log(lengths / alpha + n_seen + 1e-300)
        if blend:
            bayes = blend * np.log1p(table.counts / alpha), table.classes, table.indptr
            cells = cells + sparse.csc_array(bayes, cells.shape)
            intercepts = intercepts + blend * self._log_priors
        arrays = {
            "indptr": cells.indptr.astype(np.int64),
            "indices": cells.indices.astype(np.int32),
            "cells": cells.data,
            "class_terms": class_terms - class_terms.mean(),
            "totals": table.totals,
            "intercepts": intercepts,
        }
        return Model.of_weights(self._training.vocabulary, self.classes, self._scaling, arrays)

    @cached_property
    def _log_priors(self) -> Floats:
        """The logarithms of the priors, on the scale that a row of the usual length has."""
        table = self._table
        balance = self._training.balance
        sizes = table.rows if balance is None else balance.priors
        length = PADDING + table.lengths.sum() / table.rows.sum()
        return np.log((sizes / sizes.max()).clip(1e-300)) / np.sqrt(length)

    def correction(self, penalty: float) -> Correction:
        if penalty not in self._corrections:
            self._corrections[penalty] = self._fitted(penalty)
        return self._corrections[penalty]

    def _fitted(self, penalty: float) -> Correction:
        problem, n_entries = self._problem
        tolerance = _defaults.tolerance(n_rows=problem.n_rows)
        blocks = range(0, self._n_fitted, refinement.BLOCK)

        def fit_block(first: int) -> tuple[Array, ...]:
            block = problem.fit(first, 1 / penalty, tolerance, MOST_PASSES, LEAST_WEIGHT)
            if self._advance:
                self._advance(1 / len(blocks))
            return block

        threads = thread_count(self._training.n_jobs, _USUAL_PASSES * n_entries * len(blocks))
        parts = run(fit_block, blocks, threads)
        features, classes, values, intercepts = map(np.concatenate, zip(*parts, strict=True))
        if self._n_fitted < len(self.classes):
            features = np.tile(features, 2)
            classes = np.append(classes, classes + 1)
            values = np.append(values, -values)
            intercepts = np.append(intercepts, -intercepts)
        entries = values, (classes, features)
        shape = len(self.classes), self._training.counts.n_features
        return Correction(sparse.coo_array(entries, shape).tocsc(), intercepts)

    @cached_property
    def _problem(self) -> tuple[refinement.Problem, int]:
        """The kernel's problem, and the number of entries in its rows."""
        rows = self._rows_with_weight()
        X = rows.X
        if rows.multilabels:
            code_indptr = rows.multilabels.marks.indptr
            codes = rows.multilabels.marks.indices.astype(np.int32)
        else:
            code_indptr = np.arange(len(rows.codes) + 1)
            codes = rows.codes
        importances = rows.importances
        weights = (importances / importances.mean()).clip(1e-12).astype(np.float32)

        table = self._table
        problem = refinement.Problem(
            X.indptr.astype(np.int64),
            X.indices.astype(np.int32, copy=False),
            X.data,
            PADDING,
            code_indptr.astype(np.int64),
            codes,
            weights,
            table.indptr,
            table.classes,
            table.counts,
            table.totals,
            self._log_length_ratios(),
            self._emphasis(len(rows.codes)).astype(np.float32),
        )
        return problem, X.nnz

    def _rows_with_weight(self) -> Rows:
        rows = self._training.sampled()
        rows = replace(rows, X=tidy(rows.X))
        if rows.importances.all():
            return rows
        return rows.take(np.flatnonzero(rows.importances))

    def _emphasis(self, n_rows: int) -> Floats:
        """Each feature's smoothed inverse document frequency, lowered for substrings."""
        counts = self._training.counts
        share = counts.cells.by_feature(counts.cells.presence) / counts.rows.sum()
        emphasis = 1 - np.log((share * n_rows + 1) / (n_rows + 1)).clip(max=0)
        terms = counts.vocabulary.terms
        if terms and len(terms.kinds) > 1:
            initials = np.asarray(counts.feature_names, "U1")
            emphasis[initials == PREFIX] *= SUBSTRING_EMPHASIS
        return emphasis

    def _log_length_ratios(self) -> Floats:
        """For each class, the logarithm of its smoothed tokens over those of the other classes."""
        lengths = self._table.lengths
        others = lengths.sum() - lengths
        smoothing = refinement.PRIOR * self._training.counts.n_features
        return np.log((lengths + smoothing) / (others + smoothing))[: self._n_fitted]
