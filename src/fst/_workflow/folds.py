"""The fold loop. Whatever is learned is learned anew in each fold, so held-out rows stay unseen."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from statistics import median_high
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fst import _defaults
from fst._fitting.calibration import Margins
from fst._fitting.multilabel import LabelScores
from fst._fitting.rows import Rows
from fst._fitting.splits import check_groups, splits
from fst._fitting.training_data import TrainingData, class_factors
from fst._models.decision import Decision, Prediction
from fst._models.model import Model
from fst._models.report import Report
from fst._models.scaling import Calibration
from fst._models.selection import Interrupted
from fst._results.chance import proportion_error
from fst._results.tally import Tally
from fst._scoring.columnwise import require_two_classes
from fst._util import cached_property
from fst._util.sparse import places_in, renumbered, take_columns
from fst._util.threads import run
from fst._util.ties import is_better
from fst._util.types import Array, Codes, Floats, Ints, Matrix
from fstcore import linear

Size = TypeVar("Size", int, int | None)
Learned = TypeVar("Learned")

Split = tuple[Ints, Ints]
"""The training rows and the held-out rows of one fold."""


class Fold(NamedTuple):
    """A fold's model, and the rows that it has not seen."""

    model: Model
    rows: Rows

    @property
    def X(self) -> Matrix:
        """The rows with the model's features.

        Texts lose the terms that the fold has not seen, as a new text does those that nobody has.
        """
        kept = self.model.columns.kept
        X = self.rows.X if kept is None else take_columns(self.rows.X, kept)
        is_seen = self.model.totals > 0
        if not self.model.vocabulary.terms or is_seen.all():
            return X
        return renumbered(X, np.where(is_seen[X.indices], X.indices, -1), X.shape[1])


@dataclass
class CrossValidation:
    """What the folds' models make of their held-out rows, whose codes count in `classes`."""

    folds: list[Fold]
    classes: Array
    n_jobs: int | None
    unknown_labels: list[Any] = field(default_factory=list)
    """Those of a caller's validation rows that are no classes. Their codes come after these."""

    @property
    def is_multilabel(self) -> bool:
        return self.folds[0].rows.multilabels is not None

    def joined(self, name: str) -> Array:
        """A field of `Rows`, for all the held-out rows."""
        return np.concatenate([getattr(fold.rows, name) for fold in self.folds])

    def calibrated(self, calibration: Calibration | None, decision: Decision) -> Self:
        """The same folds, with each model calibrated."""
        folds = []
        for model, rows in self.folds:
            fitting = calibration
            if calibration and calibration.offsets is not None and not self.is_multilabel:
                fitting = replace(calibration, offsets=calibration.offsets[self._codes(model)])
            folds.append(Fold(model.calibrated(fitting, decision), rows))
        return replace(self, folds=folds)

    def weighted(self, class_factors: Floats) -> Self:
        """The same folds, in which each held-out row weighs more by the factor of its class."""
        if self.is_multilabel or (class_factors == 1).all():
            return self
        folds = [
            Fold(model, replace(rows, weights=rows.weights * class_factors[rows.codes]))
            for model, rows in self.folds
        ]
        return replace(self, folds=folds)

    def truth(self, fold: Fold) -> Ints:
        """The true class of each row among those of the fold's model, or -1 if that lacks it."""
        return places_in(fold.rows.codes, self._codes(fold.model))

    def _codes(self, model: Model) -> Codes:
        """The places of a fold's classes among all."""
        return self.classes.searchsorted(model.classes).astype(np.int32)

    def predictions(self, fold: Fold) -> Iterator[tuple[slice, Prediction]]:
        """Those for some of a fold's rows at a time."""
        for block, X in fold.model.blocks(fold.X):
            yield block, fold.model.predict(X, self.n_jobs)

    # What a calibration is fitted to

    @cached_property
    def margins(self) -> Margins:
        return self.weighted_margins(None)

    def weighted_margins(self, class_factors: Floats | None) -> Margins:
        """The margins of models whose classes had these weights."""
        parts = []
        for fold in self.folds:
            model = fold.model
            truth = self.truth(fold)
            factors = None if class_factors is None else class_factors[self._codes(model)]
            for block, X in model.blocks(fold.X):
                _, scores = model.uncalibrated_scores(X, linear.SCORES, self.n_jobs)
                lengths = model.lengths(X) if model.naive_bayes else np.zeros(X.shape[0])
                weights = fold.rows.weights[block]
                if model.blank:  # No temperature changes its answer.
                    weights = weights * ~model.is_blank(X)
                parts.append(Margins.of(scores, truth[block], lengths, weights, factors))
        return Margins.joined(parts)

    @cached_property
    def label_scores(self) -> LabelScores:
        scores = []
        truth = []
        for fold in self.folds:
            assert fold.rows.multilabels
            scores.append(fold.model.uncalibrated_scores(fold.X, linear.SCORES, self.n_jobs)[1])
            truth.append(fold.rows.multilabels.marks.astype(bool).toarray())
        return LabelScores(np.concatenate(scores), np.concatenate(truth), self.joined("weights"))

    # Measures

    @property
    def tally(self) -> Tally:
        """The tally of all the folds together."""
        return self._tallies[0]

    def report(self) -> Report:
        return self._report

    def score(self, measure: str) -> float:
        """A measure of the `report`, so that each row counts the same, whatever its fold's size."""
        return getattr(self._report, measure)

    def standard_error(self, measure: str) -> float:
        """The standard error by the folds' spread, but at least that of a proportion.

        A few folds may agree by chance, and a single one has no spread at all.
        """
        scores = self._fold_scores(measure)
        of_folds = np.std(scores, ddof=1) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0
        n_rows = sum(len(fold.rows.codes) for fold in self.folds)
        return max(float(of_folds), proportion_error(self.score(measure), n_rows))

    def subsets(self) -> list[Any]:
        """The features that each fold's model has chosen."""
        columns = [fold.model.columns for fold in self.folds]
        return [np.arange(each.width or 0) if each.kept is None else each.kept for each in columns]

    def summary(self) -> dict[str, Any]:
        """The figures of one size in `Evaluation.results`."""
        subsets = [set(features.tolist()) for features in self.subsets()]
        overlaps = [len(a & b) / len(a | b) for a, b in combinations(subsets, 2)]
        figures = {
            "accuracy": self.score("accuracy"),
            "standard_error": self.standard_error("micro_f1"),
            "macro_f1": self.score("macro_f1"),
            "stability": float(np.mean(overlaps)) if overlaps else np.nan,
        }
        if self.is_multilabel:
            figures["micro_f1"] = self.score("micro_f1")
        return figures

    @cached_property
    def _report(self) -> Report:
        return self.tally.report()

    def _fold_scores(self, measure: str) -> list[float]:
        return [getattr(report, measure) for report in self._fold_reports]

    @cached_property
    def _fold_reports(self) -> list[Report]:
        return [tally.report() for tally in self._tallies[1]]

    @cached_property
    def _tallies(self) -> tuple[Tally, list[Tally]]:
        """The tally of all the folds, and that of each. One pass fills them all."""
        total = self._new_tally()
        tallies = [self._new_tally() for _ in self.folds]
        for tally, fold in zip(tallies, self.folds, strict=True):
            for batch in self._batches(fold):
                tally.add(*batch)
                total.add(*batch)
        return total, tallies

    def reports_by_group(self) -> dict[int, Report]:
        """The report on each group's held-out rows, by the group's code."""
        tallies: dict[int, Tally] = defaultdict(self._new_tally)
        for model, rows in self.folds:
            assert rows.groups is not None
            order = np.argsort(rows.groups, kind="stable")
            groups, starts = np.unique(rows.groups[order], return_index=True)
            for group, members in zip(groups.tolist(), np.split(order, starts[1:]), strict=True):
                for batch in self._batches(Fold(model, rows.take(members))):
                    tallies[group].add(*batch)
        return {group: tally.report() for group, tally in tallies.items()}

    def _new_tally(self) -> Tally:
        decision = self.folds[0].model.decision.for_classes(self.classes)
        if decision.threshold is not None:  # Each fold may have its own, and a report names one.
            thresholds = (fold.model.decision.threshold or 0.0 for fold in self.folds)
            decision = replace(decision, threshold=median_high(thresholds))
        own = [fold.model.decision.class_thresholds for fold in self.folds]
        medians = {label: median_high(one.get(label, 1.0) for one in own) for label in own[0]}
        tally = Tally.of(replace(decision, class_thresholds=medians))
        tally.placed(np.array(self.unknown_labels, object))
        return tally

    def _batches(self, fold: Fold) -> Iterator[tuple[Any, Prediction, Floats, Decision]]:
        """The arguments of `Tally.add`, for some of a fold's rows at a time."""
        model, rows = fold
        truth = rows.multilabels.marks if rows.multilabels else rows.codes
        decision = model.decision.for_classes(self.classes)
        for block, prediction in self.predictions(fold):
            if not rows.multilabels:
                prediction = prediction._replace(best=self._codes(model)[prediction.best])
            yield truth[block], prediction, rows.weights[block], decision


def cross_validate(
    folds: Iterable[tuple[Learned, Rows]],
    fit: Callable[[Learned], Mapping[Size, Model | None]],
    classes: Array,
    n_jobs: int | None,
    *,
    side_by_side: int = 1,
) -> dict[Size, CrossValidation]:
    """For each size that `fit` gives a model of in every fold, those models and their rows.

    A fold is what `fit` learns from, and the held-out rows. So many are fitted `side_by_side`.
    """

    def fitted(fold: tuple[Learned, Rows]) -> dict[Size, Fold]:
        learned, held_out = fold
        return {size: Fold(model, held_out) for size, model in fit(learned).items() if model}

    try:
        if side_by_side == 1:  # Each fold is then made only in its turn, which spares memory.
            by_fold = list(map(fitted, folds))
        else:
            by_fold = run(fitted, list(folds), side_by_side)
    except Interrupted:
        raise KeyboardInterrupt from None  # A fold's subset is no answer for the whole.
    return {
        size: CrossValidation([models[size] for models in by_fold], classes, n_jobs)
        for size in by_fold[0]
        if all(size in models for models in by_fold)
    }


def best_size(results: Mapping[Size, CrossValidation], measure: str) -> Size:
    """The one rule for k: the smallest size that is within one standard error of the best.

    None stands for all the features.
    """
    scores = {size: result.score(measure) for size, result in results.items()}
    best = max(scores, key=scores.__getitem__)
    enough = scores[best] - results[best].standard_error(measure)
    good = [size for size, score in scores.items() if not is_better(enough, score)]
    return min(good, key=lambda size: math.inf if size is None else size)


def all_splits(data: TrainingData, cv: Any, class_weight: Any) -> list[Split]:
    """The splits of a whole cross-validation. Data that allows none is refused."""
    if data.rows is None:
        raise ValueError("cross-validation needs rows, which counts do not hold")
    require_two_classes(data.counts)
    check_groups(data, cv)
    if class_weight is not None:
        class_factors(class_weight, data.counts)  # A fold could not see that a label is wrong.
    every = [
        (train, test) for train, test in splits(cv, data.rows, data.counts.classes) if len(test)
    ]
    if not every:
        raise ValueError("there is nothing to evaluate: no row is held out")
    if not all(_has_two_classes(data.rows, train) for train, _ in every):
        raise ValueError(
            "a fold leaves only one class to learn from; two classes need at least two "
            "rows each, and in different groups if there are groups"
        )
    return every


def enough_splits(data: TrainingData, enough: int) -> list[Split]:
    """As many splits as it takes to hold out `enough` rows. None if the data allows none.

    Some held-out row must be of a class that is learned, unless reads can be simulated.
    """
    if not data.has_rows:
        return []
    rows = _rows_to_hold_out(data)
    most_rows = _defaults.most_rows_of_a_fold(len(data.counts.classes))
    codes = rows.distinct().codes
    n_folds = _defaults.n_folds(
        usual_class_size=np.median(np.bincount(codes)[codes]),
        share_with_sample=data.share_with_sample,
    )
    chosen = []
    n_held_out = n_of_learned_classes = 0
    for train, test in splits(n_folds, rows, data.counts.classes):
        if n_held_out < enough and _has_two_classes(rows, train):
            test = test[:: math.ceil(len(test) / most_rows)]
            chosen.append((train, test))
            n_held_out += _telling_rows(rows, test)
            n_of_learned_classes += int(np.isin(rows.codes[test], rows.codes[train]).sum())
    return chosen if n_of_learned_classes or rows.texts is not None else []


def folds_of(data: TrainingData, chosen: list[Split]) -> Iterator[tuple[TrainingData, Rows]]:
    """Each fold's training data, and its held-out rows."""
    return ((data.part(train), held_out_rows(data, test)) for train, test in chosen)


def held_out_rows(data: TrainingData, test: Ints) -> Rows:
    """Those of a large corpus weigh the more, the more rows they stand for, but 1 in the mean."""
    rows = _rows_to_hold_out(data).take(test)
    if rows.stands_for is None:
        return rows
    ratios = rows.stands_for / rows.stands_for.max()
    return replace(rows, weights=rows.weights * (ratios / ratios.mean()), stands_for=None)


def _rows_to_hold_out(data: TrainingData) -> Rows:
    """The rows, or else the sample's, each weighted by the rows that it stands for."""
    if data.rows:
        return data.rows
    rows = replace(data, balance=None).sampled()
    return Rows(rows.X, rows.codes, rows.importances, copies=data.sample_copies)


def _telling_rows(rows: Rows, chosen: Ints) -> int:
    """A row counts once for each of its labels, and no class counts more than all the others."""
    if rows.multilabels:
        return len(rows.multilabels[chosen].pairs()[0])
    n_others = len(chosen) - int(np.bincount(rows.codes[chosen]).max(initial=0))
    return min(len(chosen), 2 * n_others)


def _has_two_classes(rows: Rows, chosen: Ints) -> bool:
    return len(chosen) > 0 and bool(np.ptp(rows.codes[chosen]))
