"""`Trials`: settings, fitted in folds and compared on the same held-out training rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst._fitting.calibration import losses
from fst._fitting.rows import Rows
from fst._models.model import Model
from fst._search.options import holds_rows
from fst._util.threads import thread_count
from fst._util.types import Floats
from fst._workflow.fit import Fitter
from fst._workflow.folds import CrossValidation, Split, cross_validate, held_out_rows
from fst._workflow.options import ModelOptions, is_naive_bayes
from fst._workflow.prepare import Prepared

_LEAST_ERROR = 1e-4
"""Where hardly a row is wrong, a gain could otherwise be both certain and worthless."""
_STEPS_OF_A_CELL = 50
"""Roughly the work of a fit, for each cell of the class counts."""


class Trial(NamedTuple):
    """Some settings, with each fold's model and each held-out row's loss."""

    settings: ModelOptions
    held_out: CrossValidation
    losses: Floats
    importances: Floats
    """The weight of each row's loss, with that of its class."""

    @property
    def error_rate(self) -> float:
        """The share of wrong labels. With several labels a row it is unknown, and so 0."""
        if self.held_out.is_multilabel:
            return 0.0
        return float(np.average(~self.held_out.margins.is_right, weights=self.importances))

    def gain_over(self, other: "Trial") -> float:
        """By how many standard errors its mean loss is the lower."""
        return self._in_standard_errors(other.losses - self.losses)

    def accuracy_over(self, other: "Trial") -> float:
        """By how many standard errors its accuracy is the higher. With several labels, 0."""
        if self.held_out.is_multilabel:
            return 0.0
        is_right = self.held_out.margins.is_right
        return self._in_standard_errors(1.0 * is_right - other.held_out.margins.is_right)

    def _in_standard_errors(self, gains: Floats) -> float:
        mean = np.average(gains, weights=self.importances)
        spread = math.sqrt(np.sum((self.importances * (gains - mean)) ** 2))
        return float(mean / (spread / self.importances.sum() + _LEAST_ERROR))


class Trials:
    """The folds of one data set, or else the caller's validation rows and the `fitter` of all rows.

    `sizes` and `advance` are those of `Fitter`.
    """

    def __init__(
        self,
        prepared: Prepared,
        fitter: Fitter,
        splits: list[Split],
        sizes: Sequence[int],
        advance: Callable[[float], None],
    ) -> None:
        self._prepared = prepared
        self._sizes = sizes
        self._advance = advance
        self._splits = splits
        self._held_out = [held_out_rows(prepared.data, test) for _, test in splits]
        self._fitters: dict[int, Fitter] = {}
        """Those of the folds that have been fitted, while other settings may follow."""
        self._unknown_labels: list[Any] = []
        if prepared.validation:
            self._held_out = [prepared.validation.rows]
            self._fitters = {0: fitter}
            self._unknown_labels = prepared.validation.unknown_labels
        self.n_folds = len(self._held_out)
        self.n_held_out = sum(len(rows.codes) for rows in self._held_out)
        self.class_factors = np.append(fitter.class_factors, np.ones(len(self._unknown_labels)))
        data = prepared.data
        work = math.inf if data.stored else _STEPS_OF_A_CELL * len(data.counts.packed.tokens)
        self.n_threads = thread_count(data.n_jobs, work)

    def run(self, settings: ModelOptions, k: int | None, *, is_last: bool = False) -> Trial | None:
        """None if the time limit left some fold without a model."""
        held_out = self.cross_validate({k: settings}, is_last=is_last).get(k)
        if held_out is None:
            return None
        importances = held_out.joined("weights") * self.class_factors[held_out.joined("codes")]
        if held_out.is_multilabel:
            row_losses = held_out.label_scores.losses()
        else:
            margins = held_out.margins._replace(importances=importances)
            row_losses = losses(margins, by_length=is_naive_bayes(settings))
        return Trial(settings, held_out, row_losses, importances)

    def cross_validate(
        self, settings_by_size: dict[int | None, ModelOptions], *, is_last: bool = False
    ) -> dict[int | None, CrossValidation]:
        """The folds are fitted side by side, unless a search or stored rows can use every thread.

        If this `is_last`, a fold's training data is let go as soon as it has its models.
        """
        if not self._prepared.validation:
            settings_by_size = {k: self._for_folds(one) for k, one in settings_by_size.items()}

        def fit(fold: int) -> dict[int | None, Model | None]:
            fitter = self._fitters.get(fold) or self._new_fitter(fold)
            if not is_last:
                self._fitters[fold] = fitter
            return {k: fitter.fit(settings, k) for k, settings in settings_by_size.items()}

        data = self._prepared.data
        results = cross_validate(
            enumerate(self._held_out),
            fit,
            data.counts.classes,
            data.n_jobs,
            side_by_side=1 if data.stored or set(settings_by_size) != {None} else self.n_threads,
        )
        return {k: replace(one, unknown_labels=self._unknown_labels) for k, one in results.items()}

    def training_rows(self) -> list[Rows]:
        """What each fold has learned from."""
        data = self._prepared.data
        assert data.rows
        learned = [train for train, _ in self._splits] or [np.arange(len(data.rows.codes))]
        return [held_out_rows(data, rows) for rows in learned]

    def forget(self) -> None:
        """Free the folds' memory."""
        if self._splits:
            self._fitters = {}

    def _for_folds(self, settings: ModelOptions) -> ModelOptions:
        """The folds share the time limit, and do without a criterion that has seen their rows."""
        if holds_rows(settings.criterion):
            settings = replace(settings, criterion=None)
        if settings.time_limit:
            settings = replace(settings, time_limit=settings.time_limit / self.n_folds)
        return settings

    def _new_fitter(self, fold: int) -> Fitter:
        prepared = self._prepared
        part = prepared.data.part(self._splits[fold][0])
        class_weight = prepared.options.class_weight
        constraints = prepared.fold_constraints
        return Fitter(part, class_weight, constraints, self._sizes, self._advance, is_draft=True)
