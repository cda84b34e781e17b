"""Refined weights: Naive Bayes, plus a correction that is fitted to tell the classes apart.

docs/training.md has the formulas, and `fstcore.refinement` the fit.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fst._data.terms import PREFIX
from fst._fitting.training_data import TrainingData
from fst._models.model import Model
from fst._models.naive_bayes import CountTable
from fst._models.scaling import PADDING, Scaling, per_length
from fst._util import sparse
from fst._util.sparse import tidy
from fst._util.threads import run, thread_count
from fst._util.types import Floats, Sparse
from fstcore import refinement

TOLERANCE, MOST_PASSES = 0.04, 100
LEAST_WEIGHT = 0.03
"""A correction is dropped below this size, unless its class holds its feature."""
SUBSTRING_EMPHASIS = 0.25
"""Beside words. A word has many substrings, which would otherwise outvote it."""


class Correction(NamedTuple):
    weights: Sparse
    """Classes x features, as CSC."""
    intercepts: Floats


class Refiner:
    """Makes refined models, for any settings, of training data that `scaling` has damped."""

    def __init__(self, training: TrainingData, scaling: Scaling) -> None:
        self._scaling = scaling
        self._training, self._table = training, CountTable.of(training.counts, binary=False)
        self.classes = (training.multilabels or training.counts).classes
        self._corrections: dict[float, Correction] = {}

    def model(self, penalty: float, blend: float, alpha: float) -> Model:
        table, (cells, intercepts) = self._table, self.correction(penalty)
        seen, lengths = table.totals > 0, table.lengths[: len(self.classes)]
        lacking = -blend * np.log(lengths / alpha + np.count_nonzero(seen) + 1e-300)
        if blend:
            bayes = blend * np.log1p(table.counts / alpha), table.classes, table.indptr
            cells = cells + sparse.csc_array(bayes, cells.shape)
            intercepts = intercepts + blend * self._priors
        arrays = {
            "indptr": cells.indptr.astype(np.int64),
            "indices": cells.indices.astype(np.int32),
            "cells": cells.data,
            "class_terms": lacking - lacking.mean(),
            "totals": table.totals,
            "intercepts": intercepts,
        }
        return Model.of_weights(self._training.vocabulary, self.classes, self._scaling, arrays)

    @cached_property
    def _priors(self) -> Floats:
        """Their logarithms, on the scale that a row of the usual length has."""
        table, balance = self._table, self._training.balance
        sizes = table.rows if balance is None else balance.priors
        length = PADDING + table.lengths.sum() / table.rows.sum()
        return np.log((sizes / sizes.max()).clip(1e-300)) / np.sqrt(length)

    def correction(self, penalty: float) -> Correction:
        if penalty not in self._corrections:
            self._corrections[penalty] = self._fitted(penalty)
        return self._corrections[penalty]

    def _fitted(self, penalty: float) -> Correction:
        (problem, size), counts = self._problem, self._training.counts
        blocks = range(0, len(self.classes), refinement.BLOCK)
        parts = run(
            lambda first: problem.fit(first, 1 / penalty, TOLERANCE, MOST_PASSES, LEAST_WEIGHT),
            blocks,
            thread_count(self._training.n_jobs, 20 * size * len(blocks)),
        )
        features, classes, values, intercepts = map(np.concatenate, zip(*parts, strict=True))
        entries = values, (classes, features)
        shape = len(self.classes), counts.n_features
        return Correction(sparse.coo_array(entries, shape).tocsc(), intercepts)

    @cached_property
    def _problem(self) -> tuple[refinement.Problem, int]:
        """With its number of entries."""
        counts, table, own = self._training.counts, self._table, self._training.sampled()
        own = replace(own, X=tidy(own.X))
        own = own if own.importances.all() else own.take(np.flatnonzero(own.importances))
        codes, importances = own.codes, own.importances
        X, cells, size = per_length(own.X), counts.cells, counts.n_features
        share = cells.by_feature(cells.presence) / counts.rows.sum()
        emphasis = 1 - np.log((share * len(codes) + 1) / (len(codes) + 1)).clip(max=0)
        if (terms := counts.vocabulary.terms) and len(terms.kinds) > 1:
            initials = np.asarray(counts.feature_names, "U1")
            emphasis[initials == PREFIX] *= SUBSTRING_EMPHASIS
        lengths, others = table.lengths, table.lengths.sum() - table.lengths
        shifts = np.log((lengths + refinement.PRIOR * size) / (others + refinement.PRIOR * size))
        indices, values = (np.zeros(X.nnz + refinement.SPARE, t) for t in (np.int32, np.float32))
        indices[: X.nnz], values[: X.nnz] = X.indices, X.data
        weights = (importances / importances.mean()).clip(1e-12).astype(np.float32)
        ends, shifts = np.arange(len(codes) + 1), shifts[: len(self.classes)]
        if own.multilabels:
            ends, codes = (
                own.multilabels.marks.indptr,
                own.multilabels.marks.indices.astype(np.int32),
            )
        rows = X.indptr.astype(np.int64), indices, values, ends.astype(np.int64), codes, weights
        counted = table.indptr, table.classes, table.counts, table.totals, shifts
        return refinement.Problem(*rows, *counted, emphasis.astype(np.float32)), X.nnz
