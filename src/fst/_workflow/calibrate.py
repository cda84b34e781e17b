"""Calibration and thresholds: what held-out rows say of how scores should become answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fst._fitting.calibration import ceiling, fit_temperature
from fst._fitting.multilabel import LEAST_THRESHOLD, best_thresholds
from fst._fitting.training_data import TrainingData
from fst._models.decision import REACH, SILENCE, Decision, LineageDecision, MultiLabelDecision
from fst._models.report import Report
from fst._models.scaling import Calibration
from fst._results.chance import guessing_notes
from fst._results.tally import plain_decision
from fst._util.checks import by_label
from fst._util.messages import option
from fst._util.types import Array, Floats
from fst._workflow.folds import CrossValidation
from fst._workflow.options import ModelOptions
from fst._workflow.simulated_reads import SimulatedReads
from fst._workflow.trials import Trial, Trials

_LEAST_CORRELATION = 0.1
"""Of the rows within a group. A few groups may show none by chance."""


def uncalibrated(
    data: TrainingData, options: ModelOptions, classes: Array | None = None
) -> tuple[Calibration | None, Decision]:
    """What a model gets if no row is held out. One of several labels needs a score above 0.

    If the data is a fold, `classes` are those of the whole, so that lineages have the same depth
    in every fold.
    """
    classes = data.counts.classes if classes is None else classes
    decision = plain_decision(classes, data.multilabels, options.ranks)
    if isinstance(decision, LineageDecision) and decision.depth < 2:
        raise ValueError(f"{option('ranks')} is {options.ranks!r}, but no label has two ranks")
    if isinstance(decision, MultiLabelDecision):
        return multilabel_calibration(REACH, np.zeros(len(decision.classes))), decision
    return None, decision


def calibrate(
    trial: Trial,
    trials: Trials,
    data: TrainingData,
    calibration: Calibration | None,
    decision: Decision,
) -> tuple[Calibration | None, Decision, Report]:
    """The calibration and the decision that a trial's settings ask for, and how they do.

    The last two arguments are what `uncalibrated` gives.
    """
    settings = trial.settings
    held_out = trial.held_out
    n_independent = _n_independent(trial)
    class_factors = None if settings.class_weight is None else trials.class_factors
    if settings.calibrate and data.rows and data.rows.texts is not None:
        assert isinstance(decision, LineageDecision)
        reads = SimulatedReads(held_out, trials.training_rows(), data.vocabulary)
        calibration = _fit_single_label(reads.to_calibrate, class_factors, n_independent)
        decision = replace(decision, rank_confidence=reads.rank_confidence(decision))
        held_out = reads.unseen
    elif settings.calibrate and held_out.is_multilabel:
        calibration, decision = fit_multilabel(held_out, decision, ceiling(n_independent))
    elif settings.calibrate:
        calibration = _fit_single_label(held_out, class_factors, n_independent)

    if settings.precision is not None:
        calibrated = held_out.calibrated(calibration, decision)
        decision = _with_thresholds(decision, settings.precision, calibrated, n_independent)
    held_out = held_out.calibrated(calibration, decision)
    notes = guessing_notes(held_out.weighted(trials.class_factors).report(), n_independent)
    report = held_out.report()
    # A model keeps this report, and a curve for each of many classes would swell its file.
    curves = [curve for curve in report.class_curves if curve["class"] in decision.class_thresholds]
    return calibration, decision, replace(report, notes=(*notes, *data.notes), class_curves=curves)


def fit_multilabel(
    held_out: CrossValidation, decision: Decision, ceiling: float = 1.0
) -> tuple[Calibration, Decision]:
    """The calibration of several labels a row, and the decision with each one's threshold."""
    assert isinstance(decision, MultiLabelDecision)
    calibration = replace(multilabel_calibration(*held_out.label_scores.fitted()), ceiling=ceiling)
    calibrated = held_out.calibrated(calibration, decision)
    probabilities = [
        prediction.probabilities
        for fold in calibrated.folds
        for _, prediction in calibrated.predictions(fold)
    ]
    thresholds = best_thresholds(np.concatenate(probabilities), held_out.joined("weights"))
    return calibration, replace(decision, label_thresholds=thresholds)


def multilabel_calibration(slope: float, shifts: Floats) -> Calibration:
    """Under it, the probability of a label is ``ramp(slope * score + shift)``."""
    return Calibration(scale=slope, offsets=(shifts - SILENCE) / slope)


def _fit_single_label(
    held_out: CrossValidation, class_factors: Floats | None, n_independent: int
) -> Calibration:
    model = held_out.folds[0].model
    model.require_finite("calibration")
    if class_factors is not None:
        class_factors = class_factors[: len(held_out.classes)]
    return fit_temperature(
        held_out.margins if class_factors is None else held_out.weighted_margins(class_factors),
        n_independent,
        class_factors,
        by_length=model.naive_bayes is not None,
    )


def _with_thresholds(
    decision: Decision,
    precision: float | Mapping[Any, float],
    held_out: CrossValidation,
    n_independent: int,
) -> Decision:
    """The lowest thresholds that have the precision, and still turn away a blind guess."""
    tally = held_out.tally

    def least(share: float) -> float:
        if held_out.is_multilabel:
            return LEAST_THRESHOLD
        return max(min(share, 0.5), 1 / len(held_out.classes) + 0.05)

    if not isinstance(precision, Mapping):
        threshold = tally.thresholds.lowest_for(precision, least(precision), n_independent)
        return replace(decision, threshold=threshold)
    if isinstance(decision, LineageDecision):
        raise ValueError(f"with {option('ranks')}, {option('precision')} must be one number")
    thresholds = {}
    shares = by_label(precision, decision.classes, option("precision"), default=0.0)
    for label, share in zip(decision.classes.tolist(), shares, strict=True):
        if share:
            [code] = tally.placed(np.array([label], object))
            of_class = tally.class_thresholds.of(code, tally.weight)
            thresholds[label] = of_class.lowest_for(share, least(share), n_independent, label)
    return replace(decision, class_thresholds=thresholds)


def _n_independent(trial: Trial) -> int:
    """What the held-out rows are worth: Kish's effective size, over the design effect of groups."""
    folds = trial.held_out.folds
    weights = np.concatenate([fold.rows.distinct().weights for fold in folds])
    n_rows = 1 / np.sum((weights / weights.sum()) ** 2)
    if folds[0].rows.groups is None:
        return round(n_rows)
    names, groups = np.unique(trial.held_out.joined("groups"), return_inverse=True)
    n_groups = len(names)
    mean_loss = np.average(trial.losses, weights=trial.importances)
    deviations = trial.importances * (trial.losses - mean_loss)
    between = np.sum(np.bincount(groups, deviations) ** 2) * n_groups / max(n_groups - 1, 1)
    # One more error is added, so that noise does not decide where there are none.
    within = deviations @ deviations + np.mean(trial.importances**2)
    design_effect = max(between / within, 1 + _LEAST_CORRELATION * (n_rows / n_groups - 1))
    return round(min(max(n_rows / design_effect, n_groups), n_rows))
