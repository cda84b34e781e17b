"""`Trials`: settings, fitted in folds and compared on the same held-out training rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fst._fitting.calibration import losses
from fst._fitting.training_data import Rows, class_factors, for_part
from fst._search.options import holds_rows
from fst._util.types import Floats
from fst._workflow.fit import Fitter
from fst._workflow.folds import CrossValidation, cross_validate, enough_splits, folds_of
from fst._workflow.options import ModelOptions, is_naive_bayes
from fst._workflow.prepare import Prepared


class Trial(NamedTuple):
    """Some settings, with each fold's model and each held-out row's loss."""

    settings: ModelOptions
    held_out: CrossValidation
    losses: Floats
    importances: Floats
    """The weight of each row's loss, with that of its class."""

    def gain_over(self, other: "Trial") -> float:
        """By how many standard errors its mean loss is the lower."""
        gains = other.losses - self.losses
        mean = np.average(gains, weights=self.importances)
        spread = math.sqrt(np.sum((self.importances * (gains - mean)) ** 2))
        return float(mean / (spread / self.importances.sum() + 1e-6))


class Trials:
    """The folds of one data set. They have the same rows, however the data is prepared.

    `sizes` are those of `Fitter`.
    """

    def __init__(self, prepared: Prepared, sizes: Sequence[int]) -> None:
        counts = prepared.data.counts
        self.splits = enough_splits(prepared.data)
        self.n_held_out = sum(len(test) for _, test in self.splits)
        self.class_factors: Floats = np.ones(len(counts.classes))
        if prepared.options.class_weight is not None:
            class_weight = for_part(prepared.options.class_weight, counts)
            self.class_factors = class_factors(class_weight, counts)
        self._sizes = sizes
        self._prepared: Prepared | None = None
        self._folds: list[tuple[Fitter, Rows]] = []

    def run(self, prepared: Prepared, settings: ModelOptions, k: int | None) -> Trial | None:
        """None if the time limit left some fold without a model."""
        held_out = self.cross_validate(prepared, {k: settings}).get(k)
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
        self, prepared: Prepared, settings_by_size: dict[int | None, ModelOptions]
    ) -> dict[int | None, CrossValidation]:
        in_folds = {k: self._for_folds(settings) for k, settings in settings_by_size.items()}
        return cross_validate(
            self._folds_of(prepared),
            lambda fitter: {k: fitter.fit(settings, k) for k, settings in in_folds.items()},
            prepared.data.counts.classes,
            prepared.data.n_jobs,
        )

    def forget(self) -> None:
        """Free the folds' memory."""
        self._prepared = None
        self._folds = []

    def _for_folds(self, settings: ModelOptions) -> ModelOptions:
        """The folds share the time limit, and do without a criterion that has seen their rows."""
        if holds_rows(settings.criterion):
            settings = replace(settings, criterion=None)
        if settings.time_limit:
            settings = replace(settings, time_limit=settings.time_limit / len(self.splits))
        return settings

    def _folds_of(self, prepared: Prepared) -> list[tuple[Fitter, Rows]]:
        if prepared is not self._prepared:
            self.forget()
            class_weight = prepared.options.class_weight
            constraints = prepared.fold_constraints
            for part, held_out in folds_of(prepared.data, self.splits):
                fitter = Fitter(part, class_weight, constraints, self._sizes, is_draft=True)
                self._folds.append((fitter, held_out))
            self._prepared = prepared
        return self._folds
