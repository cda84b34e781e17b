"""`Finish`: what held-out rows say of how a model's scores should become answers."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fst._data.labels import MultiLabels
from fst._models.bayes import Bayes
from fst._models.calibration import Temperature, fit_temperature
from fst._models.decision import Decision, LineageDecision, untuned
from fst._models.tagging import LEAST_CUT, REACH, SILENCE, best_cuts
from fst._util.messages import option
from fst._util.types import Array, Floats
from fst._workflow.folds import Fit, HeldOut, Outcome
from fst._workflow.recipe import Recipe


class Finish(NamedTuple):
    temperature: Temperature | None = None
    decision: Decision | None = None
    offsets: Floats | None = None
    """What is added to the intercepts, with several labels."""

    @classmethod
    def plain(cls, recipe: Recipe, classes: Array, multilabels: MultiLabels | None) -> "Finish":
        """Without any held-out row. One of several labels is given where its score is above 0."""
        own = untuned(classes, multilabels, recipe.ranks)
        if multilabels:
            return cls(decision=own)._sloped(REACH, np.zeros(len(multilabels.classes)))
        if not isinstance(own, LineageDecision):
            return cls()
        if own.depth < 2:
            raise ValueError(f"{option('ranks')} is {recipe.ranks!r}, but no label has two ranks")
        return cls(decision=own)

    def calibrated(self, outcome: Outcome) -> "Finish":
        first = outcome.folds[0].fit
        first.model.require_finite("calibration")
        if outcome.has_tags:
            finish = self._sloped(*outcome.tag_scores.fitted())
        else:
            is_bayes = isinstance(first.made, Bayes)
            finish = self._replace(temperature=fit_temperature(outcome.margins, by_length=is_bayes))
        assert finish.temperature
        is_text = bool(first.model.vocabulary.terms)
        wary = finish.temperature.wary(outcome.variety(), of_repeats=is_text)
        finish = finish._replace(temperature=wary)
        if not outcome.has_tags:
            return finish
        own = finish.of_folds(outcome)
        shares = [verdict.shares for fold in own.folds for *_, verdict in own.verdicts(fold)]
        return finish.but(cuts=best_cuts(np.concatenate(shares), outcome.joined("weights")))

    def with_precision(self, precision: float, outcome: Outcome, n_rows: int) -> "Finish":
        """With the lowest threshold that has this precision, and turns away a blind guess."""
        chance = 1 / len(outcome.classes)
        least = LEAST_CUT if outcome.has_tags else max(min(precision, 0.5), chance + 0.05)
        threshold = (
            self.of_folds(outcome).tallies[-1].thresholds.lowest_for(precision, least, n_rows)
        )
        finish = self._replace(decision=self.decision or Decision(outcome.classes))
        return finish.but(threshold=threshold)

    def but(self, **fields: object) -> "Finish":
        """With these fields in its decision."""
        assert self.decision
        return self._replace(decision=replace(self.decision, **fields))  # type: ignore[arg-type]

    def of(self, fit: Fit) -> Fit:
        made = replace(fit.made, temperature=self.temperature)
        if self.offsets is not None:
            weights = fit.model.weights
            weights = replace(weights, intercepts=weights.intercepts + self.offsets)
            made = replace(fit.model, weights=weights, temperature=self.temperature)
        classes = made.counts.classes if isinstance(made, Bayes) else made.classes
        return Fit(made, fit.features, self.decision and self.decision.for_classes(classes))

    def of_folds(self, outcome: Outcome) -> Outcome:
        folds = [HeldOut(self.of(Fit(f.model, f.features)), rows) for f, rows in outcome.folds]
        return replace(outcome, folds=folds)

    def _sloped(self, slope: float, shifts: Floats) -> "Finish":
        return self._replace(
            temperature=Temperature(slope, 0.0), offsets=(shifts - SILENCE) / slope
        )
