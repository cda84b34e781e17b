"""Step 3: choose the settings that the options leave open, on held-out training rows.

The usual values, and the others that are tried, come from `fst._defaults`. docs/training.md
describes the procedure.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fst import _defaults
from fst._data.tokenising import NoTerms
from fst._fitting.damping import low_value
from fst._fitting.smoothing import best_smoothing
from fst._models.naive_bayes import RULES
from fst._scoring.scores import top_features
from fst._search.options import takes_smoothing
from fst._util.messages import Notify, option
from fst._util.types import Ints
from fst._workflow.calibrate import fit_multilabel, uncalibrated
from fst._workflow.fit import Fitter
from fst._workflow.folds import best_size
from fst._workflow.options import (
    ModelOptions,
    asks_for_refining,
    filled,
    is_naive_bayes,
    reads_presence,
    smoothing_name,
    smoothing_of,
    with_smoothing,
)
from fst._workflow.prepare import Prepared, prepare
from fst._workflow.trials import Trial, Trials
from fstcore import refinement


class Chooser:
    """Chooses settings for one data set, and keeps what several choices can share.

    `k` is that of `train`: a size, "auto" or None. If several sizes will be asked for, they are
    `sizes`, and `k` is any of them. `notify` is told of each stage.
    """

    def __init__(
        self, prepared: Prepared, k: Any, sizes: Sequence[int] = (), notify: Notify | None = None
    ) -> None:
        self.notify = notify or (lambda _: None)
        self._data = prepared.data
        self._first = prepared
        self._given = prepared.options
        if self._data.multilabels:
            self._given = _for_multilabel(self._given)
        self._k = k
        self._sizes = sizes
        if k == "auto":
            sizes = prepared.constraints.usual_sizes(self._given.search)
        self._tried_sizes = sizes
        self.trials = Trials(prepared, sizes)
        self._prepared = {_terms_and_min_df(self._given): prepared}
        self._fitters: dict[Any, Fitter] = {}
        self._require_held_out_rows()
        self._usual: ModelOptions | None = None

    # What `train.py` calls, in this order

    def best_size(self) -> int | None:
        """The size for ``k="auto"``. None stands for all the features."""
        sizes: list[int | None] = [*self._tried_sizes]
        if not self._first.constraints.barred:
            sizes.append(None)
        settings = {k: self.usual_settings(k) for k in sizes}
        self.notify("trying sizes")
        results = self.trials.cross_validate(self._first, settings)
        if not results:
            raise ValueError(f"{option('time_limit')} ended the searches before they had any size")
        for k, held_out in results.items():
            if held_out.is_multilabel:  # Only its calibration tells which labels a row gets.
                _, decision = uncalibrated(self._data, self._given)
                held_out = held_out.calibrated(*fit_multilabel(held_out, decision))
            results[k] = held_out.weighted(self.trials.class_factors)
        return best_size(results, "micro_f1")

    def usual_settings(self, k: int | None) -> ModelOptions:
        """The options, with the usual value for each that is open.

        Only the smoothing of Naive Bayes may stay open, if it is `tuned_after_search`.
        """
        if self._usual is None:
            self._usual = self._settings_for_any_size()
        return self._with_refinement(self._usual, k)

    @property
    def tuned_after_search(self) -> bool:
        """Whether the smoothing of Naive Bayes is open, and the search has no use for it."""
        given = self._given
        if self._k in (None, "auto") or smoothing_of(given) is not None:
            return False
        search_needs_it = smoothing_name(given) == "alpha" and takes_smoothing(given)
        return self._classifier() != "refined" and not search_needs_it

    def with_best_smoothing(
        self, settings: ModelOptions, features: Ints | None = None
    ) -> ModelOptions:
        """The settings of a plain Naive Bayes, with the smoothing that suits these features."""
        self.notify(f"tuning {smoothing_name(settings)}")
        data = self.fitter(settings).damped(settings)
        if features is not None:
            data = data.take(features)
        best = best_smoothing(data.with_priors(RULES[str(settings.classifier)]()), data)
        return with_smoothing(settings, float(f"{best or 1:.3g}"))

    def best_trial(self, usual: ModelOptions, k: int | None) -> Trial | None:
        """Try the open settings one at a time. None if no row can be held out, or need be."""
        names = self._settings_to_try(usual, k)
        has_no_use = is_naive_bayes(usual) and not usual.calibrate and not names
        if has_no_use or not self.trials.n_held_out:
            return None
        self.notify("trying the usual settings")
        best = self.trials.run(self._first, usual, k)
        if best is None or not self._can_compare:
            return best
        for name in names:
            best = self._best_value(best, name, k)
        others = [name for name in names if name != "blend"]
        if "blend" in names and any(getattr(best.settings, n) != getattr(usual, n) for n in others):
            best = self._best_value(best, "blend", k)  # It was chosen under other settings.
        return best

    def may_calibrate(self) -> bool:
        """Several labels a row are not calibrated on very few rows, unless the caller asks."""
        return not self._data.multilabels or self._can_compare or self._must_calibrate

    def forget_folds(self) -> None:
        """Free their memory, unless further sizes will be asked for."""
        if not self._sizes:
            self.trials.forget()

    def prepared(self, settings: ModelOptions) -> Prepared:
        """The data with the terms and the `min_df` of these settings."""
        key = _terms_and_min_df(settings)
        if key not in self._prepared:
            options = replace(self._first.options, terms=settings.terms, min_df=settings.min_df)
            self._prepared[key] = prepare(self._first.source, options, selects=False)
        return self._prepared[key]

    def fitter(self, settings: ModelOptions) -> Fitter:
        """The fitter of all rows. Only the last one is kept, to spare memory."""
        key = _terms_and_min_df(settings)
        if key not in self._fitters:
            prepared = self.prepared(settings)
            fitter = Fitter(prepared.data, settings.class_weight, prepared.constraints, self._sizes)
            self._fitters = {key: fitter}
        return self._fitters[key]

    # The usual values

    def _settings_for_any_size(self) -> ModelOptions:
        """The options, with a value for every setting that a search depends on."""
        given = self._given
        names_naive_bayes = is_naive_bayes(given)
        selects = self._k is not None
        settings = filled(
            given,
            classifier=self._classifier(),
            # The infinite weights of a smoothing of 0 cannot be calibrated.
            calibrate=self._must_calibrate or smoothing_of(given) != 0,
        )
        if not reads_presence(settings):
            unit = _defaults.unit(
                low_value(self._data.counts),
                names_naive_bayes=names_naive_bayes,
                gives_smoothing=smoothing_of(given) is not None,
            )
            damping = _defaults.damping(names_naive_bayes=names_naive_bayes)
            settings = filled(settings, damping=damping, unit=unit)

        if is_naive_bayes(settings):
            if smoothing_of(settings) is None and not self.tuned_after_search:
                pilot = self._pilot_features(settings) if selects else None
                settings = self.with_best_smoothing(settings, pilot)
            return settings
        settings = filled(settings, alpha=_defaults.refined_alpha(selects=selects))
        if selects and self._tries_damping_before_search():
            # A search for each damping would cost too much, so models of all features decide.
            usual = self.trials.run(self._first, self._with_refinement(settings, None), None)
            assert usual
            best = self._best_value(usual, "damping", None)
            settings = replace(settings, damping=best.settings.damping)
        return settings

    def _classifier(self) -> str:
        data = self._data
        if is_naive_bayes(self._given):
            return str(self._given.classifier)
        if asks_for_refining(self._given):
            self._require_rows("refining")
            return "refined"
        return _defaults.classifier(
            n_rows=len(data.rows.codes) if data.rows else data.counts.n_sampled,
            n_classes=int(np.count_nonzero(data.counts.rows)),
            is_taxonomy=self._is_taxonomy,
            is_unsmoothed=self._given.alpha == 0,
        )

    def _with_refinement(self, settings: ModelOptions, k: int | None) -> ModelOptions:
        if is_naive_bayes(settings):
            return settings
        selects = k is not None
        return filled(
            settings,
            penalty=_defaults.penalty(selects=selects, is_noisy=self._is_noisy),
            blend=_defaults.blend(selects=selects),
        )

    def _pilot_features(self, settings: ModelOptions) -> Ints | None:
        """Features that stand in for those which a search will choose. None for all."""
        data = self.fitter(settings).damped(settings)
        if data.counts.n_features <= _defaults.PILOT_FEATURES:
            return None
        return np.sort(top_features(data.counts, "chi2", _defaults.PILOT_FEATURES, data.n_jobs))

    # Trying other values

    def _settings_to_try(self, usual: ModelOptions, k: int | None) -> list[str]:
        """The names of the open settings that are worth trying, in the order of their trials."""
        names = []
        if not is_naive_bayes(usual):
            names = ["blend", "penalty", "alpha"] if k is None else ["blend", "penalty"]
            names = [name for name in names if getattr(self._given, name) is None]
        if k is not None:  # Any other setting would need a new search.
            return names
        if self._is_costly:
            return [name for name in names if name != "penalty"]  # These need no new fit.
        return names + [name for name in ("damping", "min_df", "terms") if self._others(name)]

    def _others(self, name: str) -> Sequence[Any]:
        """The other values of `damping`, `min_df` or `terms`."""
        if name != "damping":
            return self._first.alternatives.get(name, ())
        is_open = self._given.damping is None and not is_naive_bayes(self._given)
        return _defaults.OTHER_DAMPINGS if is_open else ()

    def _tries_damping_before_search(self) -> bool:
        if self._data.vocabulary.terms or not self._others("damping"):
            return False
        return self._can_compare and not self._is_noisy and not self._is_costly

    def _best_value(self, start: Trial, name: str, k: int | None) -> Trial:
        """The trial with the best value of one setting.

        A number is raised for as long as that gains. If the first step up does not, it is lowered.
        """
        if name in _defaults.OTHER_VALUES:
            value = getattr(start.settings, name)
            scale = _defaults.OTHER_VALUES[name]
            higher = [other for other in scale if other > value]
            lower = [other for other in reversed(scale) if other < value]
            best = self._walk(start, name, higher, k)
            if best is start:
                best = self._walk(start, name, lower, k)
        else:
            best = self._walk(start, name, self._others(name), k)
        return best if best.gain_over(start) > _defaults.CLEAR_GAIN else start

    def _walk(self, start: Trial, name: str, values: Sequence[Any], k: int | None) -> Trial:
        """The last trial along some values, each of which has gained over the one before."""
        best = start
        for value in values:
            self.notify(f"trying {name} {value}")
            trial = self._trial(replace(start.settings, **{name: value}), k)
            if trial is None or trial.gain_over(best) <= _defaults.CLEAR_GAIN / 2:
                break
            best = trial
        return best

    def _trial(self, settings: ModelOptions, k: int | None) -> Trial | None:
        try:
            prepared = self.prepared(settings)
        except NoTerms:
            return None
        if is_naive_bayes(settings) and smoothing_of(self._given) is None:
            settings = self.with_best_smoothing(settings)
        return self.trials.run(prepared, settings, k)

    # Facts about the data

    @property
    def _is_taxonomy(self) -> bool:
        terms = self._data.vocabulary.terms
        return bool(self._given.ranks and terms and terms.is_dna)

    @property
    def _is_noisy(self) -> bool:
        n_classes = len(self._data.counts.classes)
        return _defaults.is_noisy(is_stable=bool(self._given.stable), n_classes=n_classes)

    @property
    def _is_costly(self) -> bool:
        if not self._data.has_rows:
            return False
        # The kernel fits a block of classes in the time of one.
        n_classes = max(len(self._data.counts.classes), refinement.BLOCK)
        return _defaults.is_costly(n_nonzeros=self._data.sampled().X.nnz, n_classes=n_classes)

    @property
    def _can_compare(self) -> bool:
        return self.trials.n_held_out >= _defaults.FEWEST_ROWS_TO_COMPARE

    @property
    def _must_calibrate(self) -> bool:
        return bool(self._given.calibrate or self._given.precision)

    def _require_rows(self, job: str) -> None:
        if not self._data.has_rows:
            raise ValueError(
                f"{job} needs rows, which these counts do not hold; count with {option('sample')}"
            )

    def _require_held_out_rows(self) -> None:
        """Refuse an option that depends on held-out rows, if the data has none to give."""
        rows = self._data.rows
        has_sequences = rows is not None and rows.texts is not None
        if self._is_taxonomy and self._given.calibrate is not False and not has_sequences:
            raise ValueError(
                f"{option('ranks')} needs the sequences themselves, and not their counts, to learn "
                "how sure it may be of a short read"
            )
        if self._k == "auto":
            job = 'k="auto"'
        elif self._must_calibrate:
            job = option("precision" if self._given.precision else "calibrate")
        else:
            return
        self._require_rows(job)
        if not self.trials.n_held_out:
            raise ValueError(f"{job} needs two classes, and at least two rows in one of them")


def _terms_and_min_df(settings: ModelOptions) -> tuple[str | None, int | None]:
    """The settings that decide which features there are."""
    return settings.terms, settings.min_df


def _for_multilabel(options: ModelOptions) -> ModelOptions:
    """Only the correction of a refined model can give several labels, so Naive Bayes has no say."""
    if is_naive_bayes(options) or options.alpha == 0:
        raise ValueError("plain Naive Bayes gives one label a row; several need the refined one")
    for name in ("blend", "ranks"):
        if getattr(options, name):
            raise ValueError(f"{option(name)} has no use with several labels a row")
    return filled(replace(options, classifier="refined", blend=0.0), alpha=_defaults.UNTUNED_ALPHA)
