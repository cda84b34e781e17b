"""Fitting and tuning, as all four classifiers do them."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from fst._data.cells import Cells
from fst._data.counts import ClassCounts
from fst._estimators.base import columns_of
from fst._estimators.base_classifier import BaseClassifier
from fst._estimators.inputs import as_fitting_data, as_target, sklearn_wording
from fst._fitting.golden_section import BOUNDS
from fst._fitting.smoothing import best_smoothing
from fst._fitting.splits import check_groups
from fst._fitting.training_data import TrainingData, as_training_data
from fst._models.model import Model
from fst._models.naive_bayes import Rule, Smoothing, check_counts, checked_rule, checked_smoothing
from fst._util.checks import as_labels
from fst._util.messages import warn
from fst._util.types import Array


def _learns_in_batches(estimator: "BaseNB") -> bool:
    if estimator._tunes():
        raise AttributeError(f"partial_fit needs a number for {estimator._SMOOTHING}")
    return True


class BaseNB(BaseClassifier):
    """A classifier that is fitted from counts by a `Rule`."""

    _IS_DROP_IN = True
    _RULE: ClassVar[type[Rule]]
    _SMOOTHING: ClassVar[str]
    """The name of the parameter."""
    cv: Any
    scoring: str

    def _rule(self, classes: Array | None = None) -> Rule:
        return checked_rule(self._RULE, vars(self), classes)

    def _checked_smoothing(self, rule: Rule, n_features: int) -> Smoothing:
        """The smoothing to use where the parameter is not "auto"."""
        return checked_smoothing(rule, getattr(self, self._SMOOTHING), n_features)

    def _check_counts(self, rule: Rule, counts: ClassCounts) -> None:
        check_counts(rule, counts)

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
        model = self._model_of(self._training(X, y, sample_weight, groups))
        self._hold(replace(model, columns=columns_of(X)))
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
        if not self.__sklearn_is_fitted__():
            counts = _with_classes(self._training(X, y, sample_weight, None).counts, classes)
            model = self._model_of(TrainingData(counts, None, self.n_jobs))
            self._hold(replace(model, columns=columns_of(X)))
            return self

        earlier = self._model
        if earlier.calibration or earlier.has_class_weights:
            raise ValueError(
                "a model that is calibrated or has class weights cannot learn more rows; "
                "fit it again"
            )
        if isinstance(X, ClassCounts):
            batch = self._training(X, y, sample_weight, None)
        else:
            batch = self._training(self._labelled(X, y, sample_weight), None, None, None)
        counts = self._naive_bayes().counts + _with_classes(batch.counts, classes)
        model = self._model_of(TrainingData(counts, None, self.n_jobs))
        if model.vocabulary.size == earlier.vocabulary.size:
            model = replace(model, columns=earlier.columns, selection=earlier.selection)
        else:  # Counts have brought new features, which no column of the first input had.
            model = replace(model, columns=earlier.columns._replace(kept=None, width=None))
        self._hold(model)
        return self

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> TrainingData:
        scaling = self._rule().scaling
        with sklearn_wording():
            source = as_fitting_data(X, y, sample_weight=sample_weight, groups=groups, lenient=True)
            if not isinstance(source, ClassCounts):
                source = replace(source, X=scaling.for_kernels(source.X))
            elif scaling.threshold:
                raise ValueError("a threshold above 0 needs rows, which counts do not hold")
            return as_training_data(source, self.n_jobs)

    def _model_of(self, training: TrainingData) -> Model:
        counts = training.counts
        if counts.n_sampled:  # A model holds none of the rows.
            counts = counts.replaced(training.vocabulary, None)
        rule = self._rule(counts.classes)
        self._check_counts(rule, counts)
        if self._tunes():
            return Model.of_counts(rule, counts, self._tuned(rule, training))
        return Model.of_counts(rule, counts, self._checked_smoothing(rule, counts.n_features))

    def _tuned(self, rule: Rule, training: TrainingData) -> float:
        """The best smoothing, with a warning if that is at a bound or unknown."""
        if self.scoring not in ("neg_log_loss", "accuracy"):
            raise ValueError(f"scoring must be 'neg_log_loss' or 'accuracy', not {self.scoring!r}")
        check_groups(training)
        name, best = self._SMOOTHING, best_smoothing(rule, training, self.cv, self.scoring)
        if best is None:
            message = f"{name} cannot be tuned, as no held-out row tells its values apart; it is 1"
            warn(message, ConvergenceWarning)
        elif best in BOUNDS:
            message = (
                f"the tuned {name}, {best:g}, is at a bound of the search "
                f"({BOUNDS[0]:g} to {BOUNDS[1]:g}); a number beyond it may do better"
            )
            warn(message, ConvergenceWarning)
        return best or 1.0

    def _tunes(self) -> bool:
        smoothing = getattr(self, self._SMOOTHING)
        return isinstance(smoothing, str) and smoothing == "auto"


def _with_classes(counts: ClassCounts, classes: ArrayLike | None) -> ClassCounts:
    """The counts without a sample, and with those of the classes that they lack, as yet empty."""
    counts = counts.replaced(counts.vocabulary, None)
    if classes is None:
        return counts
    declared = as_labels(as_target(classes), np.size(classes))[0]
    if set(declared.tolist()) <= set(counts.classes.tolist()):
        return counts
    cells = Cells(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0), np.empty(0))
    held = np.empty(0, np.int64)
    return counts + ClassCounts(declared, np.zeros(len(declared)), cells, counts.vocabulary, held)
