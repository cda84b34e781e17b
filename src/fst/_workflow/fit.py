"""Step 2: the model of one setting, from one set of rows. It damps, selects, and fits weights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from fst._fitting.blank import blank_answer, prior_answer
from fst._fitting.damping import damped, normalizing, search_unit
from fst._fitting.golden_section import BOUNDS
from fst._fitting.refinement import Refiner
from fst._fitting.training_data import TrainingData, class_factors, for_classes_of
from fst._models.model import InputColumns, Model
from fst._models.naive_bayes import RULES
from fst._models.scaling import Scaling
from fst._models.selection import Selection
from fst._search.constraints import Constraints
from fst._search.options import takes_smoothing
from fst._search.running import run_search
from fst._search.search import Progress
from fst._util.types import Floats, Ints
from fst._workflow.options import ModelOptions, is_naive_bayes, reads_presence, smoothing_of

Stage = TypeVar("Stage")


class Fitter:
    """Fits uncalibrated models to one set of rows. Their settings leave nothing open.

    Each stage remembers its last result, so a change of one setting redoes only what follows.
    `sizes` are the values of k that will be asked for, if there are several: one search may serve
    them all. `advance` is that of `Refiner`, and `is_draft` that of `run_search`.
    """

    def __init__(
        self,
        data: TrainingData,
        class_weight: Any,
        constraints: Constraints,
        sizes: Sequence[int] = (),
        advance: Callable[[float], None] | None = None,
        *,
        is_draft: bool = False,
    ) -> None:
        self._plain_counts = data.counts
        class_weight = for_classes_of(class_weight, data.counts)
        self._weighted = data.weighted(class_weight)
        self.class_factors: Floats = np.ones(len(data.counts.classes))
        if class_weight is not None:
            self.class_factors = class_factors(class_weight, data.counts)
        self._constraints = constraints
        self._sizes = sizes
        self._advance = advance
        self._is_draft = is_draft
        self._stages: dict[str, tuple[Any, Any]] = {}

    def fit(self, settings: ModelOptions, k: int | None) -> Model | None:
        """The model of `k` features, or of all. None if the time limit kept the search from `k`."""
        selection = None
        if k is None:
            features = self._usable_features(settings)
        else:
            selection, features = self.select(settings, k)
            if features is None:
                return None

        data, scaling = self.damped(settings, features)
        if is_naive_bayes(settings):
            model = _naive_bayes(data, settings, scaling)
        else:
            assert settings.penalty is not None
            assert settings.blend is not None
            model = self._refiner(settings, features).model(
                float(settings.penalty), float(settings.blend), float(smoothing_of(settings))
            )
        blank = None
        if not is_naive_bayes(settings):
            blank = blank_answer(model, data, self._plain_counts.rows, self.class_factors)
        elif settings.calibrate and settings.classifier == "multinomial":
            blank = prior_answer(model, self._plain_counts.rows)
        columns = InputColumns(features, self._plain_counts.n_features)
        return replace(model, blank=blank, columns=columns, selection=selection)

    def fit_correction(self, settings: ModelOptions) -> None:
        """Do the slow part of `fit` for a refined model of all features, ahead of its turn."""
        assert settings.penalty is not None
        self._refiner(settings, self._usable_features(settings)).correction(float(settings.penalty))

    def damped(self, settings: ModelOptions, features: Ints | None) -> tuple[TrainingData, Scaling]:
        """The data of some features, or of all, and how it was damped.

        The other features are dropped first, since new rows may come without them.
        """

        def damp() -> tuple[TrainingData, Scaling]:
            data = self._weighted if features is None else self._weighted.take(features)
            scaling = _scaling(settings, data)
            return damped(data, scaling), scaling

        stage = "damping all" if features is None else "damping some"
        return self._remembered(stage, _damping_key(settings, features), damp)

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

        if settings.normalize:  # The unit is then tuned afterwards, for the chosen features.
            unit = search_unit(self._weighted, is_stable=bool(settings.stable))
            settings = replace(settings, unit=unit)

        def search() -> Selection:
            return run_search(
                self.damped(settings, None)[0],
                k,
                settings,
                self._constraints.for_size(k, settings.search),
                plain_counts=self._plain_counts,
                progress=progress,
                is_draft=self._is_draft,
            )

        return self._remembered("search", (_damping_key(settings, None), alpha, k), search)

    def _usable_features(self, settings: ModelOptions) -> Ints | None:
        """Without a search, None for all. Of very many columns, a refined model drops the empty."""
        return None if is_naive_bayes(settings) else self._plain_counts.held

    def _refiner(self, settings: ModelOptions, features: Ints | None) -> Refiner:
        return self._remembered(
            "refining",
            _damping_key(settings, features),
            lambda: Refiner(*self.damped(settings, features), self._advance),
        )

    def _remembered(self, stage: str, key: Any, compute: Callable[[], Stage]) -> Stage:
        """The result of a stage, which is computed anew only if its key has changed."""
        if stage not in self._stages or self._stages[stage][0] != key:
            self._stages.pop(stage, None)  # It goes first, so that two are never in memory.
            self._stages[stage] = key, compute()
        return self._stages[stage][1]


def _naive_bayes(data: TrainingData, settings: ModelOptions, scaling: Scaling) -> Model:
    counts = data.counts.replaced(data.vocabulary, None)  # A model holds none of the rows.
    rule = data.with_priors(RULES[str(settings.classifier)]())
    smoothing = float(smoothing_of(settings))
    return Model.of_counts(rule, counts, smoothing, None if reads_presence(settings) else scaling)


def _scaling(settings: ModelOptions, data: TrainingData) -> Scaling:
    if settings.damping == "presence":
        return Scaling("presence")
    damping = settings.damping or "none"
    unit = float(settings.unit or 1)
    return normalizing(data, damping, unit) if settings.normalize else Scaling(damping, unit)


def _damping_key(settings: ModelOptions, features: Ints | None) -> tuple[Any, ...]:
    """All that `Fitter.damped` depends on."""
    chosen = None if features is None else features.tobytes()
    return settings.damping, settings.normalize, settings.unit, chosen
