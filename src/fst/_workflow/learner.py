"""`Learner`: select, then fit. It makes the model of any full recipe from one set of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from fst._fitting.refinement import Refiner
from fst._fitting.training_data import TrainingData, for_part
from fst._models.bayes import Bayes, rule_for
from fst._models.linear import Model
from fst._models.rules import RULES
from fst._models.scaling import Scaling
from fst._models.selection import Selection
from fst._search.plan import Plan
from fst._search.search import Progress
from fst._util.types import Ints
from fst._workflow.folds import Fit
from fst._workflow.recipe import Recipe
from fst._workflow.select import choose

Value = TypeVar("Value")

_USUAL_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000)
_PATH_END: dict[str, Callable[[list[int]], int]] = {"forward": max, "backward": min}
"""The searches that pass through their answer for each size on the way to the last."""


class Learner:
    """Each stage remembers its last result, so a change of one setting redoes only what follows.

    `plan` is resolved. `sizes` are those that will be asked for, which one search may serve.
    """

    def __init__(
        self, training: TrainingData, class_weight: Any, plan: Plan, sizes: Sequence[int] = ()
    ) -> None:
        self._plain = training
        self._weighted = training.weighted(for_part(class_weight, training.counts))
        self._plan, self._sizes = plan, sizes
        self._stages: dict[str, tuple[Any, Any]] = {}
        self.progress: Progress | None = None
        self.selection: Selection | None = None
        """That of the last search."""

    def fit(self, recipe: Recipe) -> Fit | None:
        """None if the time limit kept the search from the size."""
        # Of very many columns, a refined model keeps only those that are not empty.
        features = self._plain.counts.held if not recipe.is_bayes else None
        if recipe.k is not None and (features := self.features(recipe)) is None:
            return None
        scaling, key = scaling_of(recipe), None if features is None else features.tobytes()
        if recipe.is_bayes:
            data = replace(self.damped(recipe), rows=None)
            counts = data.counts.replaced(data.vocabulary, None)  # a model holds none of the rows
            counts = counts if features is None else counts.take(features)
            rule = rule_for(RULES[str(recipe.classifier)](), data)
            own = None if recipe.reads_presence else scaling
            return Fit(Bayes(rule, counts, float(recipe.smoothing), None, own), features)

        def refining() -> tuple[TrainingData, Refiner]:
            data = self.damped(recipe) if features is None else self.damped(recipe).take(features)
            return data, Refiner(data)

        data, refiner = self._stage("refining", (scaling, key), refining)
        weights = refiner.weights(*map(float, (recipe.penalty, recipe.blend, recipe.alpha)))  # type: ignore[arg-type]
        scaling = replace(scaling, by_length=True)
        return Fit(
            Model(data.vocabulary, refiner.classes, weights, scaling, refiner.totals),
            features,
        )

    def at_each_size(self, recipe: Recipe) -> Iterator[tuple[int, Fit]]:
        return ((size, fit) for size in self._sizes if (fit := self.fit(recipe.but(k=size))))

    def damped(self, recipe: Recipe) -> TrainingData:
        scaling = scaling_of(recipe)
        return self._stage("damping", scaling, lambda: scaling.applied(self._weighted))

    def features(self, recipe: Recipe) -> Ints | None:
        """The `k` that the search chooses."""
        k, free = recipe.k, self._plan.n_free
        end = None if self._plan.stable else _PATH_END.get(self._plan.search)
        if end and k < free and k in self._sizes:
            path = self._search(recipe, end([size for size in self._sizes if size < free]))
            if k in path.subsets:
                return np.asarray(path.subsets[k])
            if not path.finished:
                return None
        found = self._search(recipe, k)
        is_usable = found.finished or len(found.features) == k or k not in self._sizes
        return found.features if is_usable and len(found.features) else None

    def _search(self, recipe: Recipe, k: int) -> Selection:
        plan = self._plan if recipe.alpha is None else self._plan.for_smoothing(recipe.alpha)
        plan = plan.of_all() if k == plan.n_free else plan
        self.selection = found = self._stage(
            "search",
            (scaling_of(recipe), plan.criterion_params, k),
            lambda: choose(plan, self._plain, self.damped(recipe), k, self.progress),
        )
        return found

    def _stage(self, name: str, key: Any, compute: Callable[[], Value]) -> Value:
        if name not in self._stages or self._stages[name][0] != key:
            self._stages.pop(name, None)  # first, so that two are never in memory
            self._stages[name] = key, compute()
        return self._stages[name][1]


def scaling_of(recipe: Recipe) -> Scaling:
    damping = recipe.damping or "none"
    return Scaling(damping, 1.0 if damping == "presence" else float(recipe.unit or 1))


def usual_sizes(plan: Plan) -> list[int]:
    """Those of 10, 20, 50 ... 2,000 that a resolved plan allows, or else the nearest size."""
    start, keep, _ = plan.subsets
    least, most = len(keep), plan.n_free or 1
    if start and "backward" in plan.search:
        most = len(start | keep)
    elif start:
        least = len(start | keep)
    sizes = [size for size in _USUAL_SIZES if least <= size <= most]
    return sizes or [least if least > _USUAL_SIZES[-1] else most]
