"""The fold loop. Whatever is learned is learned anew in each fold, so held-out rows stay unseen."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fst._fitting.splits import check_groups, splits
from fst._fitting.training_data import Rows, TrainingData, class_factors
from fst._models.bayes import Bayes
from fst._models.calibration import Margins, Variety
from fst._models.decision import Decision, Prediction
from fst._models.linear import Model
from fst._models.report import Report
from fst._models.selection import Interrupted
from fst._models.tagging import LabelScores
from fst._results.tally import Tally
from fst._scoring.columnwise import require_two_classes
from fst._util.sparse import places_in, take_columns
from fst._util.ties import is_better
from fst._util.types import Array, Ints, Matrix
from fstcore import linear

Key = TypeVar("Key")
Learning = TypeVar("Learning")
Split = tuple[Ints, Ints]

FOLDS = 5
_ENOUGH_ROWS, _MOST_ROWS = 1000, 10_000  # held out to choose settings
_MOST_SCORES = 2**23  # of those rows, for all classes


class Fit(NamedTuple):
    """A model, perhaps with its counts, and its columns of the training data, or None for all."""

    made: Model | Bayes
    features: Ints | None = None
    decision: Decision | None = None
    """None for the likeliest class."""

    @property
    def model(self) -> Model:
        return self.made.model if isinstance(self.made, Bayes) else self.made


class HeldOut(NamedTuple):
    """A fold's model, and the rows that it has not seen."""

    fit: Fit
    rows: Rows

    @property
    def X(self) -> Matrix:
        """With the model's features."""
        features = self.fit.features
        return self.rows.X if features is None else take_columns(self.rows.X, features)


@dataclass
class Outcome:
    """What the folds' models make of their held-out rows, whose codes count in `classes`."""

    folds: list[HeldOut]
    classes: Array
    n_jobs: int | None

    @property
    def has_tags(self) -> bool:
        return self.folds[0].rows.multilabels is not None

    def joined(self, field: str) -> Array:
        """A field of all the held-out rows."""
        return np.concatenate([getattr(fold.rows, field) for fold in self.folds])

    @cached_property
    def margins(self) -> Margins:
        parts = []
        for fold in self.folds:
            model, weights = fold.fit.model, fold.rows.weights
            truth = places_in(fold.rows.codes, self.classes.searchsorted(model.classes))
            for at, X in model.blocks(fold.X):
                logs = model.predict(X, linear.LOG_PROBA, self.n_jobs)[1]
                lengths = model.lengths(X) if isinstance(fold.fit.made, Bayes) else 0 * weights[at]
                parts.append(Margins.of(logs, truth[at], lengths, weights[at]))
        return Margins.joined(parts)

    @cached_property
    def tag_scores(self) -> LabelScores:
        scores, truth = [], []
        for fold in self.folds:
            assert fold.rows.multilabels
            scores.append(fold.fit.model.uncalibrated(fold.X, linear.SCORES, self.n_jobs)[1])
            truth.append(fold.rows.multilabels.marks.astype(bool).toarray())
        return LabelScores(np.concatenate(scores), np.concatenate(truth), self.joined("weights"))

    def variety(self) -> Variety:
        parts = (fold.fit.model.variety(fold.X) for fold in self.folds)
        return Variety(*map(np.concatenate, zip(*parts, strict=True)))

    def verdicts(self, fold: HeldOut) -> Iterator[tuple[slice, Decision, Prediction]]:
        """On some of a fold's rows at a time."""
        decision = fold.fit.decision or Decision(fold.fit.model.classes)
        for at, X in fold.fit.model.blocks(fold.X):
            yield at, decision, decision.verdict(fold.fit.model, X, self.n_jobs)

    @cached_property
    def tallies(self) -> list[Tally]:
        """That of each fold, and then that of all together."""
        decision = (self.folds[0].fit.decision or Decision(self.classes)).for_classes(self.classes)
        tallies = [Tally.of(decision) for _ in range(len(self.folds) + 1)]
        for tally, fold in zip(tallies, self.folds, strict=False):
            rows = fold.rows
            truth = rows.multilabels.marks if rows.multilabels else rows.codes
            known = None if rows.multilabels else self.classes.searchsorted(fold.fit.model.classes)
            for at, own, verdict in self.verdicts(fold):
                verdict = verdict if known is None else verdict._replace(best=known[verdict.best])
                for each in (tally, tallies[-1]):
                    each.add(truth[at], verdict, rows.weights[at], own)
        return tallies

    def report(self) -> Report:
        """On all the folds together."""
        return self.tallies[-1].report()

    def scores(self, measure: str) -> list[float]:
        return [getattr(tally.report(), measure) for tally in self.tallies[:-1]]

    def standard_error(self, measure: str) -> float:
        """Of the mean over the folds. NaN for one fold."""
        n = len(self.folds)
        return float(np.std(self.scores(measure), ddof=1) / np.sqrt(n)) if n > 1 else np.nan

    @property
    def subsets(self) -> list[Any]:
        return [fold.fit.features for fold in self.folds]

    def summary(self) -> dict[str, Any]:
        """For models of some of the features."""
        pairs = list(combinations([set(own.tolist()) for own in self.subsets], 2))
        overlaps = [len(a & b) / len(a | b) for a, b in pairs]
        report = self.report()
        return {
            "accuracy": float(np.mean(self.scores("accuracy"))),
            "standard_error": self.standard_error("micro_f1"),
            "macro_f1": report.macro_f1,
            "stability": float(np.mean(overlaps)) if pairs else np.nan,
        } | ({"micro_f1": float(np.mean(self.scores("micro_f1")))} if self.has_tags else {})


def cross_validate(
    folds: Iterable[tuple[Learning, Rows]],
    fit: Callable[[Learning], Iterable[tuple[Key, Fit]]],
    classes: Array,
    n_jobs: int | None,
) -> dict[Key, Outcome]:
    """The outcome of each model that `fit` makes in every fold, by the key that it gives it."""
    made: dict[Key, list[HeldOut]] = {}
    n_folds = 0
    try:
        for learning, rows in folds:
            n_folds += 1
            for key, own in fit(learning):
                made.setdefault(key, []).append(HeldOut(own, rows))
    except Interrupted:
        raise KeyboardInterrupt from None  # a fold's subset is no answer for the whole
    return {key: Outcome(own, classes, n_jobs) for key, own in made.items() if len(own) == n_folds}


def all_splits(training: TrainingData, cv: Any, class_weight: Any) -> list[Split]:
    """Those of a whole cross-validation. Data that allows none is refused."""
    if training.rows is None:
        raise ValueError("cross-validation needs rows, which counts do not hold")
    require_two_classes(training.counts)
    check_groups(training, cv)
    if class_weight is not None:
        class_factors(class_weight, training.counts)  # a fold cannot see that a label is wrong
    every = [split for split in splits(cv, training.rows, training.counts.classes) if len(split[1])]
    if not every:
        raise ValueError("there is nothing to evaluate: no row is held out")
    if not all(_teaches(training.rows, train) for train, _ in every):
        raise ValueError(
            "a fold leaves only one class to learn from; two classes need at least two "
            "rows each, and in different groups if there are groups"
        )
    return every


def enough_splits(training: TrainingData) -> list[Split]:
    """As many of the folds as it takes to choose settings. None if the data allows none.

    Some held-out row must be of a class that is learned, unless pieces of sequences can stand in.
    """
    if not training.has_rows:
        return []
    rows, some, n_held, n_known = _labelled(training), [], 0, 0
    most = min(max(_MOST_SCORES // len(training.counts.classes), _ENOUGH_ROWS), _MOST_ROWS)
    for train, test in splits(FOLDS, rows, training.counts.classes):
        if n_held < _ENOUGH_ROWS and _teaches(rows, train):
            some.append((train, test := test[:: -(-len(test) // most)]))
            n_held += len(test)
            n_known += int(np.isin(rows.codes[test], rows.codes[train]).sum())
    return some if n_known or rows.texts is not None else []


def folds_of(training: TrainingData, some: list[Split]) -> Iterator[tuple[TrainingData, Rows]]:
    """Each fold's training data, and its held-out rows."""
    rows = _labelled(training)
    return ((training.part(train), rows.take(test)) for train, test in some)


def _labelled(training: TrainingData) -> Rows:
    """The rows, or else the sample's, each weighted by the rows that it stands for."""
    if training.rows is not None:
        return training.rows
    rows = replace(training, balance=None).sampled()
    return Rows(rows.X, rows.codes, rows.importances)


def _teaches(rows: Rows, train: Ints) -> bool:
    return len(train) > 0 and bool(np.ptp(rows.codes[train]))


def smallest_good(outcomes: dict[int, Outcome], measure: str) -> int:
    """The smallest size whose measure is within one standard error of the best."""
    scores = {size: outcome.summary()[measure] for size, outcome in outcomes.items()}
    best = max(scores, key=scores.__getitem__)
    enough = scores[best] - np.nan_to_num(outcomes[best].standard_error(measure))
    return min(size for size, score in scores.items() if not is_better(enough, score))
