"""Calibration and thresholds: what held-out rows say of how scores should become answers."""

from dataclasses import replace

import numpy as np

from fst._fitting.calibration import fit_temperature, with_trust
from fst._fitting.multilabel import LEAST_THRESHOLD, best_thresholds
from fst._fitting.training_data import TrainingData
from fst._models.decision import REACH, SILENCE, Decision, LineageDecision, MultiLabelDecision
from fst._models.report import Report
from fst._models.scaling import Calibration
from fst._results.tally import plain_decision
from fst._util.messages import counted, option
from fst._util.types import Array, Floats
from fst._workflow.folds import CrossValidation, proportion_error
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
    trial: Trial, trials: Trials, data: TrainingData, plain: tuple[Calibration | None, Decision]
) -> tuple[Calibration | None, Decision, Report]:
    """The calibration and the decision that a trial's settings ask for, and how they do.

    `plain` is what `uncalibrated` gives.
    """
    settings = trial.settings
    held_out = trial.held_out
    calibration, decision = plain
    if settings.calibrate and data.rows and data.rows.texts is not None:
        assert isinstance(decision, LineageDecision)
        references = [data.rows.take(train) for train, _ in trials.splits]
        reads = SimulatedReads(held_out, references, data.vocabulary)
        calibration = _fit_single_label(reads.to_calibrate)
        decision = replace(decision, rank_confidence=reads.rank_confidence(decision))
        held_out = reads.unseen
    elif settings.calibrate and held_out.is_multilabel:
        calibration, decision = fit_multilabel(held_out, decision)
    elif settings.calibrate:
        calibration = _fit_single_label(held_out)

    if settings.precision is not None:
        calibrated = held_out.calibrated(calibration, decision)
        threshold = _threshold_for(settings.precision, calibrated, _n_independent(trial))
        decision = replace(decision, threshold=threshold)
    return calibration, decision, _validation(held_out.calibrated(calibration, decision), trials)


def fit_multilabel(held_out: CrossValidation, decision: Decision) -> tuple[Calibration, Decision]:
    """The calibration of several labels a row, and the decision with each one's threshold."""
    assert isinstance(decision, MultiLabelDecision)
    calibration = _with_trust(multilabel_calibration(*held_out.label_scores.fitted()), held_out)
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


def _fit_single_label(held_out: CrossValidation) -> Calibration:
    model = held_out.folds[0].model
    model.require_finite("calibration")
    calibration = fit_temperature(held_out.margins, by_length=model.naive_bayes is not None)
    return _with_trust(calibration, held_out)


def _with_trust(calibration: Calibration, held_out: CrossValidation) -> Calibration:
    are_texts = held_out.folds[0].model.vocabulary.terms is not None
    return with_trust(calibration, held_out.variety(), are_texts=are_texts)


def _threshold_for(precision: float, held_out: CrossValidation, n_independent: int) -> float:
    """The lowest threshold that has this precision, and still turns away a blind guess."""
    if held_out.is_multilabel:
        least = LEAST_THRESHOLD
    else:
        chance = 1 / len(held_out.classes)
        least = max(min(precision, 0.5), chance + 0.05)
    return held_out.tally.thresholds.lowest_for(precision, least, n_independent)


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


def _validation(held_out: CrossValidation, trials: Trials) -> Report:
    """The report on the held-out rows, with a note if the model does no better than a guess."""
    report = held_out.report()
    weighted = held_out.weighted(trials.class_factors).report()
    chance = _best_guess(weighted)
    if weighted.micro_f1 > chance + 2 * proportion_error(chance, trials.n_held_out):
        return report
    rows = counted(trials.n_held_out, "held-out row")
    return replace(report, notes=(f"On {rows}, the model is no better than guessing.",))


def _best_guess(report: Report) -> float:
    """The micro F1 of giving every row the commonest label, or the few commonest labels."""
    if not report.several_labels:
        return report.majority
    sizes = np.sort([entry["rows"] for entry in report.per_class])[::-1]
    n_rows = sum(entry["rows"] for entry in report.bins)
    n_given = n_rows * np.arange(1, len(sizes) + 1)
    return float((2 * sizes.cumsum() / (sizes.sum() + n_given)).max())
