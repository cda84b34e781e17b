"""`Trainer`: chooses what a recipe leaves open, on held-out rows, and then fits all rows.

docs/training.md describes the procedure.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst._data.counts import require_something
from fst._data.tokenising import NoTerms
from fst._fitting.smoothing import best_smoothing
from fst._models.bayes import rule_for
from fst._models.report import Report
from fst._models.rules import RULES
from fst._models.scaling import as_whole, unit_of
from fst._models.selection import Selection
from fst._scoring.scores import top_features
from fst._search.search import Progress, allowed_size
from fst._util.messages import Notify, option
from fst._util.types import Array, Ints
from fst._workflow.finish import Finish
from fst._workflow.folds import Fit
from fst._workflow.learner import Learner, usual_sizes
from fst._workflow.preparing import Prepared, are_scarce
from fst._workflow.recipe import Recipe
from fst._workflow.trials import Trial, Trials
from fstcore import refinement

_SCALES = {
    "blend": (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0),
    "penalty": (1 / 32, 1 / 8, 1 / 2, 2.0, 8.0, 32.0, 128.0),
    "alpha": (0.003, 0.03, 0.3, 3.0),
}
_FEWEST_ROWS = 30  # held out; fewer cannot tell two settings apart
_CLEAR_GAIN = 1.0  # standard errors, for a value to replace the usual one
_MOST_WORK = 2e9  # non-zeros x classes, past which no setting is worth another correction
_PILOT = 500  # features on which a smoothing is tuned ahead of a search


class Trained(NamedTuple):
    fit: Fit
    recipe: Recipe
    selection: Selection | None
    validation: Report | None


class Trainer:
    """`data` gives the data of a recipe. `cuts` has the candidates for `terms` and `min_df`.

    `sizes` are those that will be asked for, if there are several. If the data is a fold,
    `classes` are those of the whole, so that lineages have the same depth in every fold.
    """

    def __init__(
        self,
        data: Callable[[Recipe], Prepared],
        cuts: Mapping[str, Sequence[Any]],
        given: Recipe,
        class_weight: Any,
        sizes: Sequence[int] = (),
        notify: Notify | None = None,
        classes: Array | None = None,
    ) -> None:
        self._data, self._class_weight = data, class_weight
        self._sizes, self._notify = sizes, notify or (lambda _: None)
        start = given.but(**{name: values[0] for name, values in cuts.items()})
        self._training, self._plan, *_ = data(start)
        require_something(self._training.counts)
        if multilabels := self._training.multilabels:
            given, start = given.for_several_labels(), start.for_several_labels()
        classes = self._training.counts.classes if classes is None else classes
        self._given, self._plain = given, Finish.plain(given, classes, multilabels)
        self._tried_sizes = usual_sizes(self._plan) if given.k == "auto" else sizes
        self._trials = Trials(data, self._training, class_weight, self._tried_sizes)
        self._learners: dict[Any, Learner] = {}
        self._others = {name: values[1:] for name, values in cuts.items()}
        is_plain = given.is_bayes or given.damping is not None
        self._others["damping"] = [] if is_plain else ["presence"]
        self._require_held_out_rows()
        self._start = self._usual(start)

    def train(self, k: Any, progress: Progress | None = None) -> Trained | None:
        """None if the time limit kept the search from the size."""
        if k == "auto":
            k = self._smallest_good()
        recipe = self._with_weights(self._start.but(k=k and allowed_size(k, self._plan.subsets[2])))
        if recipe.k:  # first, so that an interrupt finds a subset of all the rows
            self._notify("selecting")
            (learner := self._learner(recipe)).progress = progress
            if (features := learner.features(recipe)) is None:
                return None
            if self._tunes_after_search:
                recipe = self._tuned(recipe, features)
        finish, validation = self._plain, None
        if trial := self._chosen(recipe):
            is_scant = self._training.multilabels and not (
                self._can_compare or self._needs_calibration
            )
            recipe = trial.recipe.but(calibrate=False) if is_scant else trial.recipe
            finish, validation = self._trials.finished(trial._replace(recipe=recipe), finish)
            del trial
        if not self._sizes:
            self._trials.forget()
        self._notify("fitting all rows")
        fit = (learner := self._learner(recipe)).fit(recipe)
        assert fit
        if not recipe.is_bayes:
            fit = fit._replace(made=replace(fit.model, weights=fit.model.weights.rounded()))
        recipe = recipe.but(calibrate=bool(recipe.calibrate and validation))
        return Trained(finish.of(fit), recipe, learner.selection if k else None, validation)

    def _usual(self, recipe: Recipe) -> Recipe:
        """With a value for every setting that a search depends on."""
        counts, is_named = self._training.counts, recipe.is_bayes
        recipe = recipe.filled(
            classifier=self._classifier(),
            calibrate=self._needs_calibration or recipe.smoothing != 0,
        )
        if not recipe.reads_presence:
            unit = as_whole(counts).unit if is_named else unit_of(counts)
            is_literal = is_named and recipe.smoothing is not None
            recipe = recipe.filled(damping="none" if is_named else "log")
            recipe = recipe.filled(unit=1.0 if is_literal else unit)
        if not recipe.is_bayes:
            recipe = recipe.filled(alpha=1.0 if recipe.k else 0.03)
        elif recipe.smoothing is None and not self._tunes_after_search:
            recipe = self._tuned(recipe, self._pilot(recipe))
        # A search for each damping would cost too much, so models of all features decide.
        is_worth_it = recipe.k and not counts.vocabulary.terms and self._others["damping"]
        is_worth_it = is_worth_it and not self._is_noisy
        if is_worth_it and not recipe.is_bayes and self._can_compare and not self._is_costly:
            trial = self._trials.of(self._with_weights(recipe.but(k=None)))
            assert trial
            recipe = recipe.but(damping=self._best(trial, "damping").recipe.damping)
        return recipe

    def _classifier(self) -> str:
        training, given = self._training, self._given
        if given.is_bayes:
            return str(given.classifier)
        if given.asks_for_refining:
            self._require_rows("refining")
            return "refined"
        n_classes = int(np.count_nonzero(training.counts.rows))
        if not training.has_rows or given.alpha == 0 or n_classes < 2 or self._is_taxonomy:
            return "multinomial"
        return "multinomial" if are_scarce(len(training.sampled().codes), n_classes) else "refined"

    @property
    def _is_taxonomy(self) -> bool:
        terms = self._training.vocabulary.terms
        return bool(self._given.ranks and terms and terms.is_dna)

    @property
    def _is_noisy(self) -> bool:
        """Whether votes choose features for two classes. Held-out rows then say little."""
        return bool(self._plan.stable) and len(self._training.counts.classes) == 2

    @property
    def _needs_calibration(self) -> bool:
        return bool(self._given.calibrate or self._given.precision)

    def _with_weights(self, recipe: Recipe) -> Recipe:
        blend, penalty = 0.1 if recipe.k else 0.01, 8.0 if recipe.k and self._is_noisy else 0.5
        return recipe if recipe.is_bayes else recipe.filled(penalty=penalty, blend=blend)

    @property
    def _tunes_after_search(self) -> bool:
        """Whether the smoothing of Naive Bayes is open, and the search has no use for it."""
        given = self._given
        is_used = given.parameter == "alpha" and self._plan.takes_smoothing
        is_open = given.smoothing is None and self._classifier() != "refined"
        return bool(given.k) and given.k != "auto" and is_open and not is_used

    def _pilot(self, recipe: Recipe) -> Ints | None:
        """Features that stand in for those which a search will choose."""
        data = self._learner(recipe).damped(recipe)
        if not recipe.k or data.counts.n_features <= _PILOT:
            return None
        return np.sort(top_features(data.counts, "chi2", _PILOT, data.n_jobs))

    def _tuned(self, recipe: Recipe, features: Ints | None = None) -> Recipe:
        """With the best smoothing of Naive Bayes."""
        self._notify(f"tuning {recipe.parameter}")
        data = self._learner(recipe).damped(recipe)
        data = data if features is None else data.take(features)
        best = best_smoothing(rule_for(RULES[str(recipe.classifier)](), data), data)
        return recipe.with_smoothing(float(f"{best or 1:.3g}"))

    @property
    def _can_compare(self) -> bool:
        return self._trials.n_rows >= _FEWEST_ROWS

    @property
    def _is_costly(self) -> bool:
        n_classes = max(len(self._training.counts.classes), refinement.BLOCK)
        return self._training.has_rows and self._training.sampled().X.nnz * n_classes > _MOST_WORK

    def _chosen(self, recipe: Recipe) -> Trial | None:
        """The best trial. None if no row can be held out, or none needs to be."""
        names = [] if recipe.is_bayes else ["blend", "penalty", *["alpha"] * (not recipe.k)]
        names = [name for name in names if getattr(self._given, name) is None]
        names += [name for name, others in self._others.items() if others and not recipe.k][::-1]
        if not recipe.k and self._is_costly:
            names = [name for name in names if name in ("blend", "alpha")]
        if not self._trials.n_rows or (recipe.is_bayes and not (recipe.calibrate or names)):
            return None
        self._notify("trying the usual settings")
        if (best := self._trials.of(recipe)) is None or not self._can_compare:
            return best
        for name in names:
            best = self._best(best, name)
        if "blend" in names and best.recipe.but(blend=recipe.blend) != recipe:
            best = self._best(best, "blend")
        return best

    def _best(self, start: Trial, name: str) -> Trial:
        """The trial with the best value of one setting. A scale is walked while that gains."""
        value, best, scale = getattr(start.recipe, name), start, _SCALES.get(name, ())
        walks = [[x for x in scale if x > value], [x for x in scale[::-1] if x < value]]
        for walk in walks if scale else [self._others[name]]:
            for other in walk:
                self._notify(f"trying {name} {other}")
                trial = self._tried(start.recipe.but(**{name: other}))
                if trial is None or trial.gain_over(best) <= _CLEAR_GAIN / 2:
                    break
                best = trial
            if best is not start:
                break
        return best if best.gain_over(start) > _CLEAR_GAIN else start

    def _tried(self, recipe: Recipe) -> Trial | None:
        try:
            self._data(recipe)
        except NoTerms:
            return None
        retunes = recipe.is_bayes and self._given.smoothing is None
        return self._trials.of(self._tuned(recipe) if retunes else recipe)

    def _smallest_good(self) -> int | None:
        """None stands for all features."""
        self._notify("trying sizes")
        sizes = [*self._tried_sizes, *[None] * (not self._plan.subsets[2])]
        recipes = (self._with_weights(self._start.but(k=k)) for k in sizes)
        best = self._trials.smallest_good(recipes, self._plain)
        if best is None:
            raise ValueError(f"{option('time_limit')} ended the searches before they had any size")
        return best.k

    def _learner(self, recipe: Recipe) -> Learner:
        """That of all rows."""
        if recipe.cut not in self._learners:
            training, plan, *_ = self._data(recipe)
            self._learners = {recipe.cut: Learner(training, self._class_weight, plan, self._sizes)}
        return self._learners[recipe.cut]

    def _require_rows(self, job: str) -> None:
        if not self._training.has_rows:
            raise ValueError(
                f"{job} needs rows, which these counts do not hold; count with {option('sample')}"
            )

    def _require_held_out_rows(self) -> None:
        """If an option depends on them."""
        given, rows = self._given, self._training.rows
        if self._is_taxonomy and given.calibrate is not False and (not rows or rows.texts is None):
            raise ValueError(
                f"{option('ranks')} needs the sequences themselves, and not their counts, to learn "
                "how sure it may be of a short read"
            )
        if given.k != "auto" and not self._needs_calibration:
            return
        job = option("precision" if given.precision else "calibrate")
        self._require_rows(job := 'k="auto"' if given.k == "auto" else job)
        if not self._trials.n_rows:
            raise ValueError(f"{job} needs two classes, and at least two rows in one of them")
