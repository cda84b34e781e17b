"""Selecting and fitting anew inside each fold, so that no held-out row is ever seen."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from fst._data.subset import Subset
from fst._data.training import Training, class_factors, for_part
from fst._models.fitting import Recipe
from fst._models.folds import check_groups, splits
from fst._results.tally import Tally
from fst._scoring.columnwise import require_two_classes
from fst._search.plan import Plan
from fst._search.selection import Interrupted
from fst._util.columns import take_columns
from fst._util.ties import is_better
from fst._util.types import Ints
from fst._util.wording import option

_USUAL_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
_PATH_END: dict[str, Callable[[list[int]], int]] = {"forward": max, "backward": min}
"""The searches that pass through their answer for each size on the way to the last."""


@dataclass
class Outcome:
    """The folds' results for one size."""

    k: int
    tally: Tally
    subsets: list[Subset] = field(default_factory=list)
    scores: dict[str, list[float]] = field(default_factory=lambda: {"accuracy": [], "macro_f1": []})

    def standard_error(self, measure: str) -> float:
        """Of the mean over the folds. NaN for one fold."""
        n = len(self.subsets)
        return float(np.std(self.scores[measure], ddof=1) / np.sqrt(n)) if n > 1 else np.nan

    def summary(self) -> dict[str, Any]:
        pairs = list(combinations(map(set, self.subsets), 2))
        return {
            "k": self.k,
            "accuracy": float(np.mean(self.scores["accuracy"])),
            "standard_error": self.standard_error("accuracy"),
            "macro_f1": self.tally.report().macro_f1,
            "stability": float(np.mean([len(a & b) / len(a | b) for a, b in pairs]))
            if pairs
            else np.nan,
        }


class Validation:
    """Folds of training rows, on which several plans can be tried."""

    def __init__(self, training: Training, cv: Any, recipe: Recipe, class_weight: Any) -> None:
        if training.rows is None:
            raise ValueError("cross-validation needs rows, which counts do not hold")
        require_two_classes(training.counts)
        check_groups(training, cv)
        if class_weight is not None:
            class_factors(class_weight, training.counts)  # a fold cannot see that a label is wrong
        self._training, self._recipe, self._class_weight = training.by_rows(), recipe, class_weight
        folds = splits(cv, training.rows, training.counts.classes)
        self.folds = [fold for fold in folds if len(fold[1])]
        self.notes: dict[str, None] = {}
        if not self.folds:
            raise ValueError("there is nothing to evaluate: no row is held out")

    def outcomes(self, plan: Plan, sizes: list[int], step: Callable[[], object]) -> list[Outcome]:
        """For each ascending size that the time limit lets every fold reach.

        `plan` is settled. `step` is called after each size of each fold.
        """
        rows, classes, n_jobs = (
            self._training.rows,
            self._training.counts.classes,
            self._training.n_jobs,
        )
        assert rows is not None
        outcomes = {size: Outcome(size, Tally(classes)) for size in sizes}
        for part, test in self.parts():
            held_out, known = rows.X[test], classes.searchsorted(part.counts.classes)
            fitted = part if self._recipe.tunes else replace(part, rows=None)
            for size, subset in self._subsets(plan, part, sizes):
                if subset is not None:
                    features, outcome, own = np.asarray(subset), outcomes[size], Tally(classes)
                    model = self._recipe.fit(fitted.take(features)).model
                    X = take_columns(held_out, features)
                    own.score(model, X, rows.codes[test], rows.weights[test], n_jobs, known)
                    outcome.tally.absorb(own)
                    outcome.subsets.append(subset)
                    report = own.report()
                    for measure, scores in outcome.scores.items():
                        scores.append(getattr(report, measure))
                step()
        if reached := [own for own in outcomes.values() if len(own.subsets) == len(self.folds)]:
            return reached
        raise ValueError(
            f"{option('time_limit')} ended the searches before every fold had reached a size"
        )

    def parts(self) -> Iterator[tuple[Training, Ints]]:
        """Each fold's training data, with its class weights, and its held-out rows."""
        for train, test in self.folds:
            part = self._training.part(train)
            if len(part.counts.classes) < 2:
                raise ValueError(
                    "a fold leaves only one class to learn from; two classes need at least two "
                    "rows each, and in different groups if there are groups"
                )
            yield part.weighted(for_part(self._class_weight, part.counts)), test

    def _subsets(
        self, plan: Plan, part: Training, sizes: list[int]
    ) -> Iterator[tuple[int, Subset | None]]:
        """Each size, with the subset chosen for it unless time ran out."""
        end = _PATH_END.get(plan.search)
        try:
            path = plan.run(part, end(sizes)) if end else None
            for size in sizes:
                if path and (size in path.subsets or not path.finished):
                    found, subset = path, path.subsets.get(size)
                else:
                    found = plan.run(part, size)
                    usable = found.finished or len(found.features) == size
                    subset = Subset(found.n_features, found.features) if usable else None
                self.notes |= dict.fromkeys(found.notes[: not self.notes])
                yield size, subset
        except Interrupted:
            raise KeyboardInterrupt from None  # a fold's subset is no answer for the whole


def usual_sizes(plan: Plan) -> list[int]:
    """Those of 10, 20, 50 ... 2,000 that a settled plan allows, or else the nearest size."""
    start, keep, barred = plan.subsets
    least, most = len(keep), barred.n_features - len(barred) or 1
    if start and "backward" in plan.search:
        most = len(start | keep)
    elif start:
        least = len(start | keep)
    sizes = [size for size in _USUAL_SIZES if least <= size <= most]
    return sizes or [least if least > _USUAL_SIZES[-1] else most]


def smallest_good(outcomes: Iterable[Outcome], measure: str) -> Outcome:
    """That of the smallest size whose measure is within one standard error of the best."""
    scores = [(outcome.summary()[measure], outcome) for outcome in outcomes]
    top, best = max(scores, key=lambda pair: pair[0])
    enough = top - np.nan_to_num(best.standard_error(measure))
    return next(outcome for score, outcome in scores if not is_better(enough, score))
