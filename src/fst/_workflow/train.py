"""From a `Dataset` to a `Model`: prepare the data, choose the settings, and fit all the rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.counts import require_something
from fst._data.dataset import Dataset
from fst._fitting.corpus import as_corpus
from fst._models.model import InputColumns, Model
from fst._search.options import given_for_search
from fst._search.running import with_words_and_plateau
from fst._search.search import Progress, allowed_size
from fst._util.messages import Notify, option
from fst._util.types import Array
from fst._workflow.calibrate import calibrate, uncalibrated
from fst._workflow.choose import Chooser
from fst._workflow.folds import best_size
from fst._workflow.options import ModelOptions, check_size, checked_model_options, given_for_model
from fst._workflow.prepare import Prepared, prepare, with_ranks_limited
from fst._workflow.retraining import changes, inherited
from fst._workflow.stages import Stages
from fst._workflow.terms import TrainingSource, texts_in


def train_model(
    source: TrainingSource,
    k: Any,
    options: ModelOptions,
    *,
    validation: Any = None,
    earlier: Model | None = None,
    progress: Progress | None = None,
    notify: Notify | None = None,
) -> Model:
    """What `fst.train` does. `k` is a size, "auto" or None. `earlier` is its `previous` model."""
    previous = None
    if earlier:
        k, options, previous = inherited(earlier, k, options, source)
    options = checked_model_options(options)
    check_size(k, options)

    stages = Stages(_stage_names(k), notify)
    stages.begin("preparing the data")
    selects = k is not None
    source = with_ranks_limited(source, options)
    if isinstance(source, Dataset):
        source = as_corpus(source, options.label_separator, options.n_jobs) or source
    prepared = prepare(source, options, selects=selects, previous=previous, validation=validation)
    require_something(prepared.data.counts)
    chooser = Chooser(prepared, k, stages=stages)
    if k == "auto":
        k = best_size(chooser.results_by_size(), "micro_f1")
    if k is not None:
        k = allowed_size(k, prepared.constraints.barred)

    model = best_model(chooser, prepared, k, progress=progress)
    if model is None:
        raise ValueError(f"{option('time_limit')} ended the search before it had any subset")
    if model.selection:
        selection = with_words_and_plateau(model.selection, texts_in(source), prepared.data)
        model = replace(model, selection=selection)
    if model.vocabulary.size == model.columns.width:  # No column was dropped.
        model = replace(model, columns=InputColumns())
    if earlier:
        model = replace(model, changes=changes(earlier, model, source, options.n_jobs))
    return model


def best_model(
    chooser: Chooser,
    prepared: Prepared,
    k: int | None,
    *,
    progress: Progress | None = None,
    classes: Array | None = None,
) -> Model | None:
    """The calibrated model of the best settings. None if the time limit kept the search from `k`.

    `classes` are those of `uncalibrated`.
    """
    calibration, decision = uncalibrated(prepared.data, prepared.options, classes)
    settings = chooser.usual_settings(k)

    # The search of all rows comes first, so that Ctrl-C finds a subset that is worth keeping.
    if k is not None:
        chooser.stages.begin("selecting")
        _, features = chooser.fitter.select(settings, k, progress)
        if features is None:
            return None
        if chooser.tuned_after_search:
            settings = chooser.with_best_smoothing(settings, features)

    # The held-out rows choose the settings, and then calibrate.
    validation = None
    with chooser.fitting_ahead(settings, k):
        trial = chooser.best_trial(settings, k)
        if trial is None:
            settings = replace(settings, calibrate=False)
        else:
            chooser.stages.begin("calibrating")
            settings = trial.settings
            calibration, decision, validation = calibrate(
                trial, chooser.trials, prepared.data, calibration, decision
            )
        del trial
        chooser.forget_folds()
        chooser.stages.begin("fitting all rows", n_fits=1)

    model = chooser.fitter.fit(settings, k)
    assert model
    return replace(
        model.rounded().calibrated(calibration, decision),
        columns=_columns_of_source(model.columns, prepared),
        settings=_listed(settings, k),
        has_class_weights=settings.class_weight is not None,
        validation=validation,
    )


def _stage_names(k: Any) -> list[str]:
    names = ["preparing the data"]
    if k == "auto":
        names.append("trying sizes")
    if k is not None:
        names.append("selecting")
    return [*names, "fitting the folds", "tuning", "calibrating", "fitting all rows"]


def _columns_of_source(columns: InputColumns, prepared: Prepared) -> InputColumns:
    """The model's columns, counted among the caller's and not among those that `min_df` left."""
    if prepared.kept is None:
        return columns
    frequent = np.asarray(prepared.kept)
    kept = frequent if columns.kept is None else frequent[columns.kept]
    return InputColumns(kept, prepared.kept.n_features)


def _listed(settings: ModelOptions, k: int | None) -> dict[str, Any]:
    """The options that make the model again, as ``settings_`` has them."""
    listed = given_for_model(settings)
    if k is not None:
        listed = {"k": k} | listed | given_for_search(settings)
    for name in ("class_weight", "label_separator"):
        if getattr(settings, name) is not None:
            listed[name] = getattr(settings, name)
    return listed
