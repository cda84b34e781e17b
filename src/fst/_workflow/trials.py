"""`Trials`: recipes, tried and compared on the same held-out training rows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst._fitting.training_data import Rows, TrainingData, class_factors
from fst._models.calibration import losses
from fst._models.decision import LineageDecision
from fst._models.report import Report
from fst._util.messages import counted
from fst._util.types import Floats
from fst._workflow.finish import Finish
from fst._workflow.folds import Fit, Outcome, cross_validate, enough_splits, folds_of
from fst._workflow.learner import Learner
from fst._workflow.pieces import Pieces
from fst._workflow.preparing import Prepared
from fst._workflow.recipe import Recipe

_KINSHIP = 0.1  # the least correlation within a group, as a few groups may show no error at all


class Trial(NamedTuple):
    """A recipe, with each fold's model and each held-out row's loss."""

    recipe: Recipe
    outcome: Outcome
    losses: Floats
    importances: Floats

    @property
    def n_independent(self) -> int:
        """What the held-out rows are worth: Kish's effective size, over the design effect."""
        held = [fold.rows for fold in self.outcome.folds]
        weights = np.concatenate([rows.distinct().weights for rows in held])
        n = 1 / np.sum((weights / weights.sum()) ** 2)
        if held[0].groups is None:
            return round(n)
        names, groups = np.unique(self.outcome.joined("groups"), return_inverse=True)
        gaps = self.importances * (self.losses - np.average(self.losses, weights=self.importances))
        between = np.sum(np.bincount(groups, gaps) ** 2) * len(names) / max(len(names) - 1, 1)
        within = gaps @ gaps + np.mean(self.importances**2)  # and one error, lest noise decide
        effect = max(between / within, 1 + _KINSHIP * (n / len(names) - 1))
        return round(min(max(n / effect, len(names)), n))

    def gain_over(self, other: "Trial") -> float:
        """By how many standard errors its loss is the lower."""
        gains, importances = other.losses - self.losses, self.importances
        mean = np.average(gains, weights=importances)
        return float(
            mean
            / (math.sqrt(np.sum((importances * (gains - mean)) ** 2)) / importances.sum() + 1e-6)
        )


class Trials:
    """`data` gives the data of a recipe, whose rows are those of `training`."""

    def __init__(
        self,
        data: Callable[[Recipe], Prepared],
        training: TrainingData,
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
        if (outcome := self._outcomes([recipe]).get(recipe)) is None:
            return None
        importances = outcome.joined("weights") * self._factors[outcome.joined("codes")]
        if outcome.has_tags:
            return Trial(recipe, outcome, outcome.tag_scores.losses(), importances)
        own = losses(outcome.margins._replace(importances=importances), by_length=recipe.is_bayes)
        return Trial(recipe, outcome, own, importances)

    def smallest_good(self, recipes: Iterable[Recipe], plain: Finish) -> Recipe | None:
        """The first whose micro F1 is within one standard error of the best. They share terms."""
        scores = {}
        for recipe, own in self._outcomes(list(recipes)).items():
            own = plain.calibrated(own).of_folds(own) if own.has_tags else own
            scores[recipe] = self._scores(own.report())[0]
        enough = (best := max(scores.values(), default=0)) - self._error(best) - 1e-9
        return next((recipe for recipe, score in scores.items() if score >= enough), None)

    def finished(self, trial: Trial, plain: Finish) -> tuple[Finish, Report]:
        """All that the recipe asks of held-out rows, and how the result does on them."""
        recipe, outcome, finish = trial.recipe, trial.outcome, plain
        training = self._data(recipe).training
        if recipe.calibrate and training.rows and training.rows.texts is not None:
            assert isinstance(plain.decision, LineageDecision)
            learned = [training.rows.take(train) for train, _ in self._splits]
            pieces = Pieces(outcome, learned, training.vocabulary)
            finish = plain.calibrated(pieces.to_calibrate).but(gauge=pieces.gauge(plain.decision))
            outcome = pieces.unseen
        elif recipe.calibrate:
            finish = plain.calibrated(outcome)
        if recipe.precision is not None:
            finish = finish.with_precision(recipe.precision, outcome, trial.n_independent)
        report = finish.of_folds(outcome).report()
        score, chance = self._scores(report)
        if score > chance + 2 * self._error(chance):
            return finish, report
        rows = counted(self.n_rows, "held-out row")
        return finish, replace(report, notes=(f"On {rows}, the model is no better than guessing.",))

    def forget(self) -> None:
        """Free the folds' memory."""
        self._folds = {}

    def _error(self, accuracy: float) -> float:
        return math.sqrt(max(accuracy * (1 - accuracy), 0) / self.n_rows)

    def _scores(self, report: Report) -> tuple[float, float]:
        """The micro F1, with rows weighted by their class's factor, and that of the best guess."""
        if report.several_labels:  # the guess is the commonest labels, for every row
            sizes = np.sort([entry["rows"] for entry in report.per_class])[::-1]
            claims = sum(entry["rows"] for entry in report.bins) * np.arange(1, len(sizes) + 1)
            return report.micro_f1, float((2 * sizes.cumsum() / (sizes.sum() + claims)).max())
        factors = dict(zip(self._classes.tolist(), self._factors, strict=True))
        rows = np.array([entry["rows"] * factors[entry["class"]] for entry in report.per_class])
        recalls = [entry["recall"] for entry in report.per_class]
        return float(np.average(recalls, weights=rows)), float(rows.max() / rows.sum())

    def _outcomes(self, recipes: list[Recipe]) -> dict[Recipe, Outcome]:
        def fit(learner: Learner) -> Iterable[tuple[Recipe, Fit]]:
            return ((recipe, own) for recipe in recipes if (own := learner.fit(recipe)))

        return cross_validate(self._folds_of(recipes[0]), fit, self._classes, self._n_jobs)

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
