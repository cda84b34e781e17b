"""Step 2: the model of one setting, from one set of rows. It damps, selects, and fits weights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from fst._fitting.damping import damped
from fst._fitting.golden_section import BOUNDS
from fst._fitting.refinement import Refiner
from fst._fitting.training_data import TrainingData, for_part
from fst._models.model import InputColumns, Model
from fst._models.naive_bayes import RULES
from fst._models.scaling import Scaling
from fst._models.selection import Selection
from fst._search.constraints import Constraints
from fst._search.options import takes_smoothing
from fst._search.running import run_search
from fst._search.search import Progress
from fst._util.types import Ints
from fst._workflow.options import ModelOptions, is_naive_bayes, reads_presence, smoothing_of

Stage = TypeVar("Stage")


class Fitter:
    """Fits uncalibrated models to one set of rows. Their settings leave nothing open.

    Each stage remembers its last result, so a change of one setting redoes only what follows.
    `sizes` are the values of k that will be asked for, if there are several: one search may serve
    them all. `is_draft` is that of `run_search`.
    """

    def __init__(
        self,
        data: TrainingData,
        class_weight: Any,
        constraints: Constraints,
        sizes: Sequence[int] = (),
        *,
        is_draft: bool = False,
    ) -> None:
        self._plain_counts = data.counts
        self._weighted = data.weighted(for_part(class_weight, data.counts))
        self._constraints = constraints
        self._sizes = sizes
        self._is_draft = is_draft
        self._stages: dict[str, tuple[Any, Any]] = {}

    def fit(self, settings: ModelOptions, k: int | None) -> Model | None:
        """The model of `k` features, or of all. None if the time limit kept the search from `k`."""
        selection = None
        if k is not None:
            selection, features = self.select(settings, k)
            if features is None:
                return None
        elif is_naive_bayes(settings):
            features = None
        else:  # Of very many columns, a refined model keeps only those that are not empty.
            features = self._plain_counts.held

        if is_naive_bayes(settings):
            model = self._naive_bayes(settings, features)
        else:
            model = self._refined(settings, features)
        columns = InputColumns(features, self._plain_counts.n_features)
        return replace(model, columns=columns, selection=selection)

    def damped(self, settings: ModelOptions) -> TrainingData:
        scaling = _scaling(settings)
        return self._remembered("damping", scaling, lambda: damped(self._weighted, scaling))

    def select(
        self, settings: ModelOptions, k: int, progress: Progress | None = None
    ) -> tuple[Selection, Ints | None]:
        """A search, and its `k` features. Those are None if the time limit kept it from `k`."""
        sizes = [size for size in self._sizes if size < self._constraints.n_free]
        if k in sizes and not settings.stable and settings.search in ("forward", "backward"):
            # These searches pass through their answer for each size on the way to the last.
            last = max(sizes) if settings.search == "forward" else min(sizes)
            path = self._search(settings, last, progress)
            if k in path.subsets:
                return path, np.asarray(path.subsets[k])
            if not path.finished:
                return path, None
        found = self._search(settings, k, progress)
        # The best so far will do for a lone size, but it cannot be compared with other sizes.
        is_usable = found.finished or len(found.features) == k or k not in self._sizes
        return found, found.features if is_usable and len(found.features) else None

    def _search(self, settings: ModelOptions, k: int, progress: Progress | None) -> Selection:
        alpha = None
        if settings.alpha is not None and takes_smoothing(settings):
            # The criterion gets the model's smoothing, within the range that it accepts.
            alpha = min(max(float(settings.alpha) or BOUNDS[0], 1e-30), 1e30)
            params = {"alpha": alpha, **(settings.criterion_params or {})}
            settings = replace(settings, criterion_params=params)

        def search() -> Selection:
            return run_search(
                self.damped(settings),
                k,
                settings,
                self._constraints.for_size(k, settings.search),
                plain_counts=self._plain_counts,
                progress=progress,
                is_draft=self._is_draft,
            )

        return self._remembered("search", (_scaling(settings), alpha, k), search)

    def _naive_bayes(self, settings: ModelOptions, features: Ints | None) -> Model:
        data = self.damped(settings)
        counts = data.counts.replaced(data.vocabulary, None)  # A model holds none of the rows.
        if features is not None:
            counts = counts.take(features)
        rule = data.with_priors(RULES[str(settings.classifier)]())
        scaling = None if reads_presence(settings) else _scaling(settings)
        return Model.of_counts(rule, counts, float(smoothing_of(settings)), scaling)

    def _refined(self, settings: ModelOptions, features: Ints | None) -> Model:
        scaling = _scaling(settings)

        def new_refiner() -> Refiner:
            data = self.damped(settings)
            return Refiner(data if features is None else data.take(features), scaling)

        key = scaling, None if features is None else features.tobytes()
        refiner = self._remembered("refining", key, new_refiner)
        assert settings.penalty is not None
        assert settings.blend is not None
        alpha = smoothing_of(settings)
        return refiner.model(float(settings.penalty), float(settings.blend), float(alpha))

    def _remembered(self, stage: str, key: Any, compute: Callable[[], Stage]) -> Stage:
        """The result of a stage, which is computed anew only if its key has changed."""
        if stage not in self._stages or self._stages[stage][0] != key:
            self._stages.pop(stage, None)  # It goes first, so that two are never in memory.
            self._stages[stage] = key, compute()
        return self._stages[stage][1]


def _scaling(settings: ModelOptions) -> Scaling:
    if settings.damping == "presence":
        return Scaling("presence")
    return Scaling(settings.damping or "none", float(settings.unit or 1))
