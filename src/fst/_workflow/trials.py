"""`Trials`: recipes, tried and compared on the same held-out training rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst._data.training import Rows, Training, class_factors
from fst._models.calibration import Margins, Temperature, losses
from fst._results.report import Report
from fst._util.types import Floats
from fst._util.wording import counted
from fst._workflow.folds import Fit, Outcome, cross_validate, enough_splits, folds_of
from fst._workflow.learner import Learner
from fst._workflow.preparing import Prepared
from fst._workflow.recipe import Recipe


class Trial(NamedTuple):
    """A recipe, with each fold's model and each held-out row's loss."""

    recipe: Recipe
    fits: list[Fit]
    margins: Margins
    losses: Floats
    says: Floats

    def gain_over(self, other: "Trial") -> float:
        """By how many standard errors its loss is the lower."""
        gains, says = other.losses - self.losses, self.says
        mean = np.average(gains, weights=says)
        return float(mean / (math.sqrt(np.sum((says * (gains - mean)) ** 2)) / says.sum() + 1e-6))


class Trials:
    """`data` gives the data of a recipe, whose rows are those of `training`."""

    def __init__(
        self,
        data: Callable[[Recipe], Prepared],
        training: Training,
        class_weight: Any,
        sizes: Sequence[int],
    ) -> None:
        self._data, self._class_weight, self._sizes = data, class_weight, sizes
        self._classes, self._n_jobs = training.counts.classes, training.n_jobs
        self._factors = np.ones(len(self._classes))
        if class_weight is not None:
            self._factors = class_factors(class_weight, training.counts)
        self._splits = enough_splits(training)
        self.n_rows = sum(len(test) for _, test in self._splits)
        """Those that are held out."""
        self._folds: dict[Any, list[tuple[Learner, Rows]]] = {}

    def of(self, recipe: Recipe) -> Trial | None:
        """None if some fold has no such model."""
        folds, fits = self._folds_of(recipe), []

        def fit(learner: Learner) -> list[tuple[None, Fit]]:
            if (own := learner.fit(recipe)) is None:
                return []
            fits.append(own)
            return [(None, own)]

        if not (outcomes := self._outcomes(folds, fit, margins=True)):
            return None
        margins = Margins.joined(outcomes[None].margins)
        says = margins.says * self._factors[np.concatenate([rows.codes for _, rows in folds])]
        own = losses(margins._replace(says=says), by_length=recipe.is_bayes)
        return Trial(recipe, fits, margins, own, says)

    def smallest_good(self, recipes: Iterable[Recipe]) -> Recipe | None:
        """The first whose accuracy is within one standard error of the best. They share terms."""
        every = list(recipes)

        def fit(learner: Learner) -> Iterable[tuple[Recipe, Fit]]:
            return ((recipe, own) for recipe in every if (own := learner.fit(recipe)))

        outcomes = self._outcomes(self._folds_of(every[0]), fit)
        scores = {recipe: self._scores(own.tally.report())[0] for recipe, own in outcomes.items()}
        enough = (best := max(scores.values(), default=0)) - self._error(best) - 1e-9
        return next((recipe for recipe, score in scores.items() if score >= enough), None)

    def report(self, trial: Trial, temperature: Temperature | None) -> Report:
        def fit(own: Fit) -> list[tuple[None, Fit]]:
            return [(None, Fit(replace(own.model, temperature=temperature), own.features))]

        held_out = (rows for _, rows in self._folds_of(trial.recipe))
        report = self._outcomes(zip(trial.fits, held_out, strict=True), fit)[None].tally.report()
        score, chance = self._scores(report)
        if score > chance + 2 * self._error(chance):
            return report
        rows = counted(self.n_rows, "held-out row")
        return replace(report, notes=(f"On {rows}, the model is no better than guessing.",))

    def forget(self) -> None:
        """Free the folds' memory."""
        self._folds = {}

    def _error(self, accuracy: float) -> float:
        return math.sqrt(max(accuracy * (1 - accuracy), 0) / self.n_rows)

    def _scores(self, report: Report) -> tuple[float, float]:
        """The accuracy, with rows weighted by their class's say, and that of the best guess."""
        says = dict(zip(self._classes.tolist(), self._factors, strict=True))
        rows = np.array([entry["rows"] * says[entry["class"]] for entry in report.per_class])
        recalls = [entry["recall"] for entry in report.per_class]
        return float(np.average(recalls, weights=rows)), float(rows.max() / rows.sum())

    def _outcomes(self, folds: Any, fit: Any, *, margins: bool = False) -> dict[Any, Outcome]:
        return cross_validate(folds, fit, self._classes, self._n_jobs, margins=margins)

    def _folds_of(self, recipe: Recipe) -> list[tuple[Learner, Rows]]:
        if recipe.cut not in self._folds:
            self.forget()
            training, _, plan, _ = self._data(recipe)
            seconds = plan.time_limit and plan.time_limit / len(self._splits)
            plan = replace(plan, time_limit=seconds, is_draft=True)
            self._folds[recipe.cut] = [
                (Learner(part, self._class_weight, plan, self._sizes), rows)
                for part, rows in folds_of(training, self._splits)
            ]
        return self._folds[recipe.cut]
