"""Step 3: choose the settings that the options leave open, on held-out rows.

The usual values, and the others that are tried, come from `fst._defaults`. docs/training.md
describes the procedure.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np

from fst import _defaults
from fst._fitting.damping import low_value
from fst._fitting.smoothing import best_smoothing
from fst._models.naive_bayes import RULES
from fst._scoring.scores import top_features
from fst._search.options import takes_smoothing
from fst._util.messages import option
from fst._util.threads import meanwhile
from fst._util.types import Ints
from fst._workflow.calibrate import fit_multilabel, uncalibrated
from fst._workflow.fit import Fitter
from fst._workflow.folds import CrossValidation, Split, enough_splits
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
from fst._workflow.prepare import Prepared
from fst._workflow.stages import Stages
from fst._workflow.trials import Trial, Trials
from fstcore.refinement import CLASSES_AT_ONCE


class Chooser:
    """Chooses settings for one data set, and keeps what several choices can share.

    `k` is that of `train`: a size, "auto" or None. If several sizes will be asked for, they are
    `sizes`, and `k` is any of them. `splits` take the place of the usual folds.
    """

    def __init__(
        self,
        prepared: Prepared,
        k: Any,
        sizes: Sequence[int] = (),
        *,
        splits: list[Split] | None = None,
        stages: Stages | None = None,
    ) -> None:
        self.stages = stages or Stages([], None)
        self._prepared = prepared
        self._data = prepared.data
        self._given = prepared.options
        if self._data.multilabels:
            self._given = _for_multilabel(self._given)
        self._k = k
        self._keeps_folds = bool(sizes)
        self.fitter = Fitter(
            self._data, self._given.class_weight, prepared.constraints, sizes, self.stages.advance
        )
        """The fitter of all rows."""

        if k == "auto":
            sizes = prepared.constraints.usual_sizes(self._given.search)
        self._sizes = sizes
        if splits is None and prepared.validation is None:
            enough = _defaults.enough_held_out_rows(chooses_size=k == "auto")
            splits = enough_splits(self._data, enough)
        self.trials = Trials(prepared, self.fitter, splits or [], sizes, self.stages.advance)
        self._require_held_out_rows()
        self._usual: ModelOptions | None = None

    # What `train.py` calls, in this order

    def results_by_size(self) -> dict[int | None, CrossValidation]:
        """How the usual settings do at each size of ``k="auto"``. None is all the features."""
        self.stages.begin("trying sizes")
        sizes = self._prepared.constraints.and_all(self._sizes)
        results = self.trials.cross_validate({k: self.usual_settings(k) for k in sizes})
        if not results:
            raise ValueError(f"{option('time_limit')} ended the searches before they had any size")
        for k, held_out in results.items():
            if held_out.is_multilabel:  # Only its calibration tells which labels a row gets.
                _, decision = uncalibrated(self._data, self._given)
                held_out = held_out.calibrated(*fit_multilabel(held_out, decision))
            results[k] = held_out.weighted(self.trials.class_factors)
        return results

    def usual_settings(self, k: int | None) -> ModelOptions:
        """The options, with the usual value for each that is open.

        Only the smoothing of Naive Bayes may stay open, if it is `tuned_after_search`.
        """
        if self._usual is None:
            self._usual = self._settings_for_any_size()
        settings = self._usual
        if is_naive_bayes(settings):
            is_open = k is None and smoothing_of(settings) is None
            return self.with_best_smoothing(settings) if is_open else settings
        are_texts = self._data.vocabulary.terms is not None
        blend = _defaults.blend(selects=k is not None, are_texts=are_texts)
        alpha = _defaults.refined_alpha(selects=k is not None)
        penalty = _defaults.penalty(n_classes=len(self._data.counts.classes))
        return filled(settings, alpha=alpha, penalty=penalty, blend=blend)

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
        data, _ = self.fitter.damped(settings, features)
        if self._prepared.is_taxonomy:  # Its counts are many, and any part has its smoothing.
            data = data.sample_alone()
        rule = data.with_priors(RULES[str(settings.classifier)]())
        best = best_smoothing(rule, data)
        return with_smoothing(settings, float(f"{best or 1:.3g}"))

    def fitting_ahead(self, settings: ModelOptions, k: int | None) -> AbstractContextManager[None]:
        """During the block, the SVM of all rows is fitted beside those of the folds.

        Trials of `blend` leave it as it is, and others seldom change it, except with several labels
        a row. A search needs every thread for itself.
        """
        is_of_use = k is None and not is_naive_bayes(settings)
        is_of_use &= self._prepared.validation is None and self._data.multilabels is None
        if self._data.stored:  # A long fit is risked only on threads that would be idle.
            is_of_use &= len(self._data.counts.classes) <= CLASSES_AT_ONCE
        threads = self.trials.n_threads if is_of_use else 1
        return meanwhile(lambda: self.fitter.fit_correction(settings), threads)

    def best_trial(self, usual: ModelOptions, k: int | None) -> Trial | None:
        """Try the open settings one at a time. None if no row can be held out, or need be."""
        is_wanted = self._prepared.validation or usual.calibrate or not is_naive_bayes(usual)
        if not (is_wanted and self.trials.n_held_out):
            return None
        self.stages.begin("fitting the folds", n_fits=self.trials.n_folds + 1)
        tunes = self._can_compare and not is_naive_bayes(usual)
        best = self.trials.run(usual, k, is_last=not (tunes or self._keeps_folds))
        if best is not None and tunes:
            for name in self._settings_to_try(best, k):
                best = self._best_value(best, name, k)
        return best

    def forget_folds(self) -> None:
        """Free their memory, unless further sizes will be asked for."""
        if not self._keeps_folds:
            self.trials.forget()

    # The usual values

    def _settings_for_any_size(self) -> ModelOptions:
        """The options, with a value for every setting that does not depend on k."""
        given = self._given
        names_naive_bayes = is_naive_bayes(given)
        settings = filled(given, classifier=self._classifier(), calibrate=self._calibrates())
        if not reads_presence(settings):
            settings = filled(
                settings,
                damping=_defaults.damping(names_naive_bayes=names_naive_bayes),
                normalize=_defaults.normalizes(
                    names_naive_bayes=names_naive_bayes, gives_unit=given.unit is not None
                ),
            )
            unit = 1.0
            if not settings.normalize:
                unit = _defaults.unit(
                    low_value(self._data.counts),
                    names_naive_bayes=names_naive_bayes,
                    gives_smoothing=smoothing_of(given) is not None,
                )
            settings = filled(settings, unit=unit)
        is_open = is_naive_bayes(settings) and smoothing_of(settings) is None
        if is_open and self._k is not None and not self.tuned_after_search:
            return self.with_best_smoothing(settings, self._pilot_features(settings))
        return settings

    def _classifier(self) -> str:
        if is_naive_bayes(self._given):
            return str(self._given.classifier)
        if asks_for_refining(self._given):
            self._require_rows("refining")
            return "refined"
        return _defaults.classifier(
            has_rows=self._data.has_rows,
            n_classes=int(np.count_nonzero(self._data.counts.rows)),
            is_taxonomy=self._prepared.is_taxonomy,
            is_unsmoothed=self._given.alpha == 0,
        )

    def _calibrates(self) -> bool:
        if self._must_calibrate:
            return True
        if self._data.multilabels:  # Each label's threshold depends on its calibration.
            return self._can_compare
        return smoothing_of(self._given) != 0  # Infinite weights cannot be calibrated.

    def _pilot_features(self, settings: ModelOptions) -> Ints | None:
        """Features that stand in for those which a search will choose. None for all."""
        data, _ = self.fitter.damped(settings, None)
        if data.counts.n_features <= _defaults.PILOT_FEATURES:
            return None
        return np.sort(top_features(data.counts, "chi2", _defaults.PILOT_FEATURES, data.n_jobs))

    # Trying other values

    def _settings_to_try(self, first: Trial, k: int | None) -> list[str]:
        usual = first.settings
        is_table = self._data.vocabulary.terms is None
        names = _defaults.settings_to_try(
            selects=k is not None,
            is_normalized_table=is_table and bool(usual.normalize) and usual.damping == "log",
            is_multilabel=first.held_out.is_multilabel,
            error_rate=first.error_rate,
        )
        return [name for name in names if getattr(self._given, name) is None]

    def _best_value(self, start: Trial, name: str, k: int | None) -> Trial:
        """The trial with the best value of one setting.

        It is raised for as long as that gains. If the first step up does not, it is lowered. A
        value that is hardly different is passed over.
        """
        value = getattr(start.settings, name)
        scale = _defaults.OTHER_VALUES[name]
        best = self._walk(start, name, [other for other in scale if other > 1.5 * value], k)
        if best is start:
            best = self._walk(
                start, name, [other for other in scale[::-1] if 1.5 * other < value], k
            )
        is_better = best.gain_over(start) > _defaults.CLEAR_GAIN
        is_less_accurate = best.accuracy_over(start) < -_defaults.CLEAR_GAIN
        return best if is_better and not is_less_accurate else start

    def _walk(self, start: Trial, name: str, values: list[Any], k: int | None) -> Trial:
        """The last trial along some values, each of which has gained over the one before."""
        best = start
        for value in values:
            self.stages.begin("tuning", f"{name} {value:g}")
            trial = self.trials.run(replace(start.settings, **{name: value}), k)
            if trial is None or trial.gain_over(best) <= _defaults.CLEAR_GAIN / 2:
                break
            best = trial
        return best

    # Facts about the data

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
        simulates_reads = self._prepared.is_taxonomy and self._given.ranks
        if simulates_reads and self._given.calibrate is not False and not has_sequences:
            raise ValueError(
                f"{option('ranks')} needs the sequences themselves, and not their counts, to learn "
                "how sure it may be of a short read"
            )
        if self.trials.n_held_out or not (self._k == "auto" or self._must_calibrate):
            return
        job = option("precision" if self._given.precision else "calibrate")
        if self._k == "auto":
            job = 'k="auto"'
        self._require_rows(job)
        raise ValueError(f"{job} needs two classes, and at least two rows in one of them")


def _for_multilabel(options: ModelOptions) -> ModelOptions:
    """Only the correction of a refined model can give several labels, so Naive Bayes has no say."""
    if is_naive_bayes(options) or options.alpha == 0:
        raise ValueError("plain Naive Bayes gives one label a row; several need the refined one")
    for name in ("blend", "ranks"):
        if getattr(options, name):
            raise ValueError(f"{option(name)} has no use with several labels a row")
    return replace(options, classifier="refined", blend=0.0)
