"""Fitting, tuning and prediction, as all four classifiers do them."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from fst._bayes.classifier import Classifier
from fst._bayes.folds import splits
from fst._bayes.golden import BOUNDS
from fst._bayes.rules import Rule, Smoothing
from fst._bayes.tuner import CrossValidation, tune
from fst._data.cells import Cells
from fst._data.counts import ClassCounts
from fst._data.origin import UNKNOWN, Origin
from fst._estimators.inputs import (
    CountEstimator,
    as_input,
    as_target,
    frame_names,
    sklearn_wording,
)
from fst._util.arrays import as_labels, as_weights
from fst._util.types import Array, Codes, Floats, Matrix
from fstcore import linear


def _has_fixed_smoothing(estimator: "NaiveBayes") -> bool:
    if estimator._tunes():
        raise AttributeError(f"partial_fit needs a number for {estimator._SMOOTHING}")
    return True


class NaiveBayes(ClassifierMixin, CountEstimator, ABC):
    """A scikit-learn classifier over a `Classifier`."""

    _SMOOTHING: ClassVar[str]
    """The name of the parameter."""
    cv: Any
    scoring: str
    n_jobs: int | None

    @abstractmethod
    def _rule(self) -> Rule:
        """The formula, with the parameters that it takes, checked."""

    @abstractmethod
    def _checked_smoothing(self, value: Any, n_features: int) -> Smoothing:
        """The smoothing to use where the parameter is `value`, and not "auto"."""

    def _check_counts(self, rule: Rule, counts: ClassCounts) -> None:
        """Refuse counts that the rule cannot learn from."""
        if not counts.rows.any():
            raise ValueError("there is nothing to learn from: the weights of all rows are zero")
        if not counts.n_features:
            raise ValueError("there is nothing to learn from: the counts have no features")

    def _as_counts(self, rule: Rule, X: Matrix) -> Matrix:
        """What is counted and scored of a matrix, or taken of a `ClassCounts`."""
        return X

    def fit(
        self, X: Matrix, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from the rows X and their labels y, or from a `ClassCounts` given as X."""
        if not isinstance(X, ClassCounts):
            self._fit_named(X, y, sample_weight, frame_names(X), UNKNOWN)
        elif self._tunes():
            raise ValueError(
                f"tuning needs rows, which counts do not hold: give {self._SMOOTHING} a number"
            )
        else:
            rule = self._rule()
            self._adopt(rule, self._given(rule, X, y, sample_weight))
        self._note_columns(X)
        return self

    @available_if(_has_fixed_smoothing)
    def partial_fit(
        self,
        X: Matrix,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add a batch of rows, or a `ClassCounts`, to what has been learned.

        Any batch may bring new classes, and `classes` declares some ahead of their rows. Named
        counts may bring new features.
        """
        rule, is_first = self._rule(), not self.__sklearn_is_fitted__()
        if isinstance(X, ClassCounts):
            counts = self._given(rule, X, y, sample_weight)
        elif is_first:
            counts = self._count(rule, as_input(X), y, sample_weight)[1]._named(frame_names(X))
        else:
            counts = self._count(rule, self._matching(X), y, sample_weight)[1]
            counts = counts._named(self._names, self._origin)
        if not is_first:
            counts = self._classifier.counts + counts
        if classes is not None:
            declared = as_labels(as_target(classes), np.size(classes))[0]
            if not set(declared.tolist()) <= set(counts.classes.tolist()):
                counts = counts + _no_rows(declared, counts)
        self._adopt(rule, counts)
        if is_first:
            self._note_columns(X)
        return self

    def predict(self, X: Matrix) -> Array:
        """The most probable class of each row. A tie goes to the first."""
        codes = self._predict(X, linear.LABELS)[0]
        return self.classes_[codes]

    def predict_proba(self, X: Matrix) -> Floats:
        """Rows x classes: the probability of each class, in the order of ``classes_``."""
        return self._predict(X, linear.PROBA)[1]

    def predict_log_proba(self, X: Matrix) -> Floats:
        """The logarithm of `predict_proba`, exact also where that rounds to 0."""
        return self._predict(X, linear.LOG_PROBA)[1]

    def predict_joint_log_proba(self, X: Matrix) -> Floats:
        """Rows x classes: the scores of which `predict_proba` is the softmax."""
        return self._predict(X, linear.SCORES)[1]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on data that are not counts
        return tags

    def _fit_named(
        self,
        X: Matrix,
        y: ArrayLike | None,
        sample_weight: ArrayLike | None,
        names: Array | None,
        origin: Origin,
    ) -> Self:
        """`fit` on rows whose columns have `names`. Later input may come without them."""
        rule = self._rule()
        X, counts = self._count(rule, as_input(X), y, sample_weight)
        smoothing = None
        if self._tunes():
            self._check_counts(rule, counts)
            smoothing = self._tune(rule, counts, X, np.ravel(np.asarray(y)), sample_weight)
        self._adopt(rule, counts._named(names, origin), smoothing)
        self._note_columns(None)
        return self

    def _adopt(self, rule: Rule, counts: ClassCounts, smoothing: Smoothing | None = None) -> None:
        """Become the classifier of these counts, or raise and stay as before."""
        self._check_counts(rule, counts)
        if smoothing is None:
            smoothing = self._checked_smoothing(getattr(self, self._SMOOTHING), counts.n_features)
        self._classifier = Classifier(rule, counts, smoothing)
        self._names, self._origin = counts._names, counts._origin
        self.classes_, self.class_count_ = counts.classes.copy(), counts.rows.copy()
        self.n_features_in_ = counts.n_features
        setattr(self, f"{self._SMOOTHING}_", smoothing)

    def _fitted(self) -> Classifier:
        self._check_fitted()
        return self._classifier

    def _tunes(self) -> bool:
        smoothing = getattr(self, self._SMOOTHING)
        return isinstance(smoothing, str) and smoothing == "auto"

    def _given(self, rule: Rule, counts: ClassCounts, y: Any, sample_weight: Any) -> ClassCounts:
        if y is not None or sample_weight is not None:
            raise ValueError("counts already hold their labels and weights; pass them alone")
        return self._as_counts(rule, counts)

    def _count(
        self, rule: Rule, X: Matrix, y: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> tuple[Matrix, ClassCounts]:
        """The matrix as it was counted, and its counts."""
        with sklearn_wording():
            X, y = self._as_counts(rule, X), as_target(y)
            return X, ClassCounts.from_data(X, y, sample_weight=sample_weight, n_jobs=self.n_jobs)

    def _tune(
        self, rule: Rule, counts: ClassCounts, X: Matrix, y: Array, sample_weight: ArrayLike | None
    ) -> float:
        if self.scoring not in ("neg_log_loss", "accuracy"):
            raise ValueError(f"scoring must be 'neg_log_loss' or 'accuracy', not {self.scoring!r}")
        X = sparse.csr_array(X)
        (classes, codes), weights = as_labels(y, X.shape[0]), as_weights(sample_weight, X.shape[0])
        folds = splits(self.cv, X, classes, codes, weights)
        validation = CrossValidation(rule, counts, X, codes, weights, folds, self.n_jobs)
        best, name = tune(validation, self.scoring), self._SMOOTHING
        if best is None:
            message = f"{name} cannot be tuned, as no held-out row tells its values apart; it is 1"
        elif best in BOUNDS:
            message = (
                f"the tuned {name}, {best:g}, is at a bound of the search "
                f"({BOUNDS[0]:g} to {BOUNDS[1]:g}); a number beyond it may do better"
            )
        else:
            return best
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return best or 1.0

    def _predict(self, X: Matrix, output: int) -> tuple[Codes, Floats]:
        X, classifier = self._matching(X), self._classifier
        with sklearn_wording():
            return classifier.predict(self._as_counts(classifier.rule, X), output, self.n_jobs)


def _no_rows(classes: Array, like: ClassCounts) -> ClassCounts:
    """Counts that have these classes, and the features of `like`, but nothing in them."""
    indptr = np.zeros(like.n_features + 1, np.int64)
    cells = Cells(indptr, np.empty(0, np.int32), np.empty(0), np.empty(0))
    return ClassCounts(classes, np.zeros(len(classes)), cells, like._names, like._origin)
