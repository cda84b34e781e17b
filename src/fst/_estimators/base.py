"""Fitting and tuning, as all four classifiers do them."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from fst._data.cells import Cells
from fst._data.counts import ClassCounts
from fst._data.training import Training, as_training
from fst._estimators.inputs import as_fitting_data, as_target, sklearn_wording
from fst._estimators.predictor import Predictor
from fst._models.bayes import Bayes
from fst._models.fitting import rule_for, tuned
from fst._models.folds import check_groups
from fst._models.rules import Rule, Smoothing
from fst._util.arrays import as_labels
from fst._util.types import Array, Ints


def _learns_in_batches(estimator: "NaiveBayes") -> bool:
    if estimator._tunes():
        raise AttributeError(f"partial_fit needs a number for {estimator._SMOOTHING}")
    return True


class NaiveBayes(Predictor, ABC):
    """A classifier that is fitted from counts by a `Rule`."""

    _SMOOTHING: ClassVar[str]
    """The name of the parameter."""
    cv: Any
    scoring: str
    _is_weighted = False
    """Whether `train` had class weights, which later batches would lack."""

    @abstractmethod
    def _rule(self, classes: Array | None = None) -> Rule:
        """The formula, with its parameters checked. Priors by label need `classes`."""

    @abstractmethod
    def _checked_smoothing(self, value: Any, n_features: int) -> Smoothing:
        """The smoothing to use where the parameter is `value`, and not "auto"."""

    def _check_counts(self, rule: Rule, counts: ClassCounts) -> None:
        """Refuse counts that the rule cannot learn from."""
        if not counts.rows.any():
            raise ValueError("there is nothing to learn from: the weights of all rows are zero")
        if not counts.n_features:
            raise ValueError("there is nothing to learn from: the counts have no features")

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Any = None,
    ) -> Self:
        """Learn from labelled rows, or from their counts.

        Parameters
        ----------
        X : matrix, Dataset, AnnData or ClassCounts
            Counts, rows by features. For texts, use `fst.train`.
        y : array-like, optional
            A label for each row. A Dataset and ClassCounts have their own.
        sample_weight : array-like, optional
            A weight for each row.
        groups : array-like, optional
            The group of each row. Tuning keeps a group's rows in one fold.

        Examples
        --------
        >>> fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"]).classes_.tolist()
        ['a', 'b']
        """
        self._learn(self._training(X, y, sample_weight, groups))
        self._note_columns(X)
        self._narrow(None)
        self._is_weighted = False
        return self

    @available_if(_learns_in_batches)
    def partial_fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch of rows to what has been learned. The smoothing must be a number.

        Parameters
        ----------
        X : matrix, Dataset, AnnData or ClassCounts
            The batch. Named counts may bring new features. A model of texts also takes texts.
        y : array-like, optional
            A label for each row. Any batch may bring new classes.
        classes : array-like, optional
            Classes to declare ahead of their rows.
        sample_weight : array-like, optional
            A weight for each row.

        Examples
        --------
        >>> model = fst.MultinomialNB().partial_fit([[3, 0]], ["a"]).partial_fit([[0, 3]], ["b"])
        >>> model.predict([[0, 1]]).tolist()
        ['b']
        """
        is_first = not self.__sklearn_is_fitted__()
        if not is_first and (self._bayes.temperature or self._is_weighted):
            raise ValueError(
                "a model that is calibrated or has class weights cannot learn more rows; "
                "train it again"
            )
        if is_first or isinstance(X, ClassCounts):
            counts = self._training(X, y, sample_weight, None).counts
        else:
            counts = self._training(self._labelled(X, y, sample_weight), None, None, None).counts
        counts = counts._with(counts._vocabulary, None)
        if not is_first:
            counts = self._bayes.counts + counts
        if classes is not None:
            declared = as_labels(as_target(classes), np.size(classes))[0]
            if not set(declared.tolist()) <= set(counts.classes.tolist()):
                counts = counts + _no_rows(declared, counts)
        has_grown = not is_first and counts.n_features != self.n_features_in_
        self._learn(Training(counts, None, self.n_jobs))
        if is_first:
            self._note_columns(X)
        elif has_grown:
            self._narrow(None)
        return self

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> Training:
        scaling = self._rule().scaling
        with sklearn_wording():
            if isinstance(X, ClassCounts):
                if scaling.threshold:
                    raise ValueError("a threshold above 0 needs rows, which counts do not hold")
                return as_training(
                    X, y, sample_weight=sample_weight, groups=groups, n_jobs=self.n_jobs
                )
            data = as_fitting_data(X, y, sample_weight, groups)
            return as_training(replace(data, X=scaling.for_kernels(data.X)), n_jobs=self.n_jobs)

    def _learn(self, training: Training) -> None:
        """Become the classifier of this data, or raise and stay as before."""
        counts = (
            training.counts._with(training.vocabulary, None)
            if training.counts.n_sampled
            else training.counts
        )
        rule = rule_for(self._rule(counts.classes), training)
        self._check_counts(rule, counts)
        smoothing: Smoothing
        if self._tunes():
            check_groups(training)
            smoothing = tuned(rule, training, self.cv, self.scoring, self._SMOOTHING)
        else:
            smoothing = self._checked_smoothing(getattr(self, self._SMOOTHING), counts.n_features)
        self._adopt(Bayes(rule, counts, smoothing))

    def _adopt(self, bayes: Bayes) -> None:
        counts = bayes.counts
        self._bayes, self._vocabulary = bayes, counts._vocabulary
        self.classes_, self.class_count_ = counts.classes.copy(), counts.rows.copy()
        self.n_features_in_ = counts.n_features
        setattr(self, f"{self._SMOOTHING}_", bayes.smoothing)

    def _narrow(self, source: tuple[Ints, int] | None, selection: Any = None) -> None:
        """Remember which of the data's features are ours, and the search that chose them."""
        self._source = source
        if selection is None:
            self.__dict__.pop("selection_", None)
        else:
            self.selection_ = selection

    def _tunes(self) -> bool:
        smoothing = getattr(self, self._SMOOTHING)
        return isinstance(smoothing, str) and smoothing == "auto"


def _no_rows(classes: Array, like: ClassCounts) -> ClassCounts:
    """Counts that have these classes, and the features of `like`, but nothing in them."""
    cells = Cells(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0), np.empty(0))
    held = np.empty(0, np.int64)
    return ClassCounts(classes, np.zeros(len(classes)), cells, like._vocabulary, held)
