"""Refined weights: Naive Bayes, plus a correction that is fitted to tell the classes apart.

docs/formulas.md has the formulas, and `fst._fitting.svm` the fit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fst._data.terms import PREFIX
from fst._fitting.svm import Svm
from fst._fitting.training_data import TrainingData
from fst._models.model import Model
from fst._models.naive_bayes import CountTable
from fst._models.scaling import PADDING, Scaling
from fst._util import cached_property, sparse
from fst._util.threads import run, thread_count
from fst._util.types import Array, Floats, Sparse
from fstcore import refinement

CATEGORY_EMPHASIS = 4.0
"""A category is one term beside a text's many. From 2 to 8, this gains 0.2 to 0.3 points."""
SUBSTRING_EMPHASIS = 0.125
"""A word has emphasis 1. It has many substrings, which would otherwise outvote it."""
_USUAL_PASSES = 20
"""It serves to estimate the work, and so the number of threads."""
_SHARE_OF_A_PASS = 0.15
"""Progress takes each pass for this share of what is left of a fit."""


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
        svm = self._svm
        firsts = range(0, self._n_fitted, refinement.CLASSES_AT_ONCE)

        def fit_some(first: int) -> tuple[Array, ...]:
            left = 1 / len(firsts)

            def advance(share_of_rest: float = _SHARE_OF_A_PASS) -> None:
                nonlocal left
                if self._advance:
                    self._advance(left * share_of_rest)
                left *= 1 - share_of_rest

            part = svm.fit(first, penalty, advance)
            advance(1)
            return part

        threads = thread_count(self._training.n_jobs, _USUAL_PASSES * svm.n_entries * len(firsts))
        parts = run(fit_some, firsts, threads)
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
    def _svm(self) -> Svm:
        rows = self._training.blocks()
        return Svm(rows, self._table, self._log_length_ratios(), self._emphasis)

    def _emphasis(self, n_rows: int) -> Floats:
        """Each feature's smoothed inverse document frequency, lowered for substrings."""
        counts = self._training.counts
        share = counts.cells.by_feature(counts.cells.presence) / counts.rows.sum()
        emphasis = 1 - np.log((share * n_rows + 1) / (n_rows + 1)).clip(max=0)
        terms = counts.vocabulary.terms
        if terms and len(terms.kinds) > 1:
            initials = np.asarray(counts.feature_names, "U1")
            emphasis[initials == PREFIX] *= SUBSTRING_EMPHASIS
        for field in terms.fields if terms else ():
            if not field.cuts:
                columns = counts.vocabulary.find(field.terms)
                emphasis[columns[columns >= 0]] *= CATEGORY_EMPHASIS
        return emphasis

    def _log_length_ratios(self) -> Floats:
        """For each class, the logarithm of its smoothed tokens over those of the other classes."""
        lengths = self._table.lengths
        others = lengths.sum() - lengths
        smoothing = refinement.PRIOR * self._training.counts.n_features
        return np.log((lengths + smoothing) / (others + smoothing))[: self._n_fitted]
