"""`MultinomialNB`, `ComplementNB` and `BernoulliNB`, with scikit-learn's interfaces."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._bayes.rules import Bernoulli, Complement, Multinomial, Rule, Smoothing, WithPrior
from fst._data.cells import less
from fst._data.counts import ClassCounts
from fst._estimators.base import NaiveBayes
from fst._estimators.inputs import flag
from fst._util.arrays import check_entries
from fst._util.limits import MAX_COUNT
from fst._util.types import Floats, Matrix

_LEAST_UNFORCED_ALPHA = 1e-10


class _StandardNB(NaiveBayes):
    _SMOOTHING = "alpha"
    alpha_: Smoothing

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        cv: Any = 10,
        scoring: str = "neg_log_loss",
        n_jobs: int | None = None,
    ) -> None:
        self.alpha, self.force_alpha = alpha, force_alpha
        self.fit_prior, self.class_prior = fit_prior, class_prior
        self.cv, self.scoring, self.n_jobs = cv, scoring, n_jobs

    @property
    def class_log_prior_(self) -> Floats:
        """The logarithm of each class's prior."""
        rule = self._fitted().rule
        assert isinstance(rule, WithPrior)
        return rule.log_prior(self._classifier.counts.rows)

    @property
    def feature_count_(self) -> Floats:
        """The counts, classes x features, computed on request. Read-only."""
        return self._fitted().dense_counts

    @property
    def feature_log_prob_(self) -> Floats:
        """As scikit-learn's, classes x features, computed on request. Read-only."""
        return self._fitted().dense_weights

    def _priors(self) -> tuple[bool, Floats | None]:
        priors = None
        if self.class_prior is not None:
            priors = _numbers(self.class_prior)
            if priors is None or priors.ndim != 1 or not priors.any():
                raise ValueError("class_prior must be a list of numbers of at least 0, not all 0")
        return flag(self.fit_prior, "fit_prior"), priors

    def _check_counts(self, rule: Rule, counts: ClassCounts) -> None:
        super()._check_counts(rule, counts)
        assert isinstance(rule, WithPrior)
        if rule.class_prior is not None and len(rule.class_prior) != len(counts.classes):
            raise ValueError(
                "Number of priors must match number of classes: class_prior has "
                f"{len(rule.class_prior)} for {len(counts.classes)} classes"
            )

    def _checked_smoothing(self, value: Any, n_features: int) -> Smoothing:
        alpha = _numbers(value)
        if alpha is None:
            raise ValueError(
                f'alpha must be "auto", a number from 0 to {MAX_COUNT:g}, or one such number for '
                f"each feature, not {value!r}"
            )
        if alpha.shape not in ((), (n_features,)):
            raise ValueError(f"alpha has shape {alpha.shape}, but there are {n_features} features")
        if not flag(self.force_alpha, "force_alpha") and alpha.min() < _LEAST_UNFORCED_ALPHA:
            warnings.warn(
                f"alpha too small: with force_alpha=False it is {_LEAST_UNFORCED_ALPHA:g}",
                stacklevel=5,
            )
            alpha = np.maximum(alpha, _LEAST_UNFORCED_ALPHA)
        return alpha if alpha.ndim else float(alpha)


class MultinomialNB(_StandardNB):
    """Multinomial Naive Bayes, in place of scikit-learn's.

    Parameters
    ----------
    alpha : float, array of one float a feature, or "auto"
        The smoothing. 0 gives the limit, and "auto" chooses it by cross-validation.
    force_alpha : bool
        If False, an alpha below 1e-10 is raised to that.
    fit_prior : bool
        Take the class priors from the rows. If False, they are equal.
    class_prior : array of one float a class, or None
        The class priors, whatever `fit_prior` is.
    cv : int, splitter or iterable of (train, test) rows
        The folds for tuning.
    scoring : "neg_log_loss" or "accuracy"
        What tuning maximises.
    n_jobs : int or None
        The most threads to use. None allows every CPU.

    Attributes
    ----------
    alpha_ : float or array
        The smoothing in use.
    classes_, class_count_, class_log_prior_, feature_count_, feature_log_prob_
    n_features_in_, feature_names_in_
    """

    def _rule(self) -> Multinomial:
        return Multinomial(*self._priors())


class ComplementNB(_StandardNB):
    """Complement Naive Bayes, in place of scikit-learn's.

    It has the parameters and attributes of `MultinomialNB`. With ``norm=True``, each class's
    weights are divided by their sum.
    """

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        norm: bool = False,
        cv: Any = 10,
        scoring: str = "neg_log_loss",
        n_jobs: int | None = None,
    ) -> None:
        self.alpha, self.force_alpha, self.norm = alpha, force_alpha, norm
        self.fit_prior, self.class_prior = fit_prior, class_prior
        self.cv, self.scoring, self.n_jobs = cv, scoring, n_jobs

    @property
    def feature_all_(self) -> Floats:
        """The sum of each feature over all rows."""
        return self._fitted().table.totals.copy()

    def _rule(self) -> Complement:
        return Complement(*self._priors(), flag(self.norm, "norm"))


class BernoulliNB(_StandardNB):
    """Bernoulli Naive Bayes, in place of scikit-learn's.

    It has the parameters and attributes of `MultinomialNB`, but only one alpha for all features.
    A feature is present where its value is above `binarize`, so values may be negative. With
    ``binarize=None`` they are taken as they are, and lie between 0 and 1.
    """

    def __init__(
        self,
        *,
        alpha: float | str = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        cv: Any = 10,
        scoring: str = "neg_log_loss",
        n_jobs: int | None = None,
    ) -> None:
        self.alpha, self.force_alpha, self.binarize = alpha, force_alpha, binarize
        self.fit_prior, self.class_prior = fit_prior, class_prior
        self.cv, self.scoring, self.n_jobs = cv, scoring, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.binarize is None
        return tags

    def _rule(self) -> Bernoulli:
        threshold = self.binarize
        if threshold is not None and (_numbers(threshold) is None or np.ndim(threshold)):
            raise ValueError(f"binarize must be None or a number of at least 0, not {threshold!r}")
        return Bernoulli(*self._priors(), None if threshold is None else float(threshold))

    def _checked_smoothing(self, value: Any, n_features: int) -> Smoothing:
        if np.ndim(value):
            raise ValueError("BernoulliNB takes one alpha, not one for each feature")
        return super()._checked_smoothing(value, n_features)

    def _check_counts(self, rule: Rule, counts: ClassCounts) -> None:
        super()._check_counts(rule, counts)
        cells = counts._cells
        if not rule.binary and less(cells.tokens, counts.rows[cells.classes]).any():
            raise ValueError("with binarize=None, values must lie between 0 and 1")

    def _as_counts(self, rule: Rule, X: Matrix) -> Matrix:
        assert isinstance(rule, Bernoulli)
        if isinstance(X, ClassCounts):
            if rule.binarize:
                raise ValueError("a threshold above 0 needs rows, which counts do not hold")
            return X
        values = X.data if sparse.issparse(X) else X
        if rule.binarize is None or (rule.binarize == 0 and values.min(initial=0) >= 0):
            return X  # the kernels take presence themselves
        return _above(X, rule.binarize)


def _above(X: Matrix, threshold: float) -> Matrix:
    """1 where ``as_matrix(X)``, whose values must be finite, is above the threshold, else 0."""
    if not sparse.issparse(X):
        check_entries(np.abs(X))
        return (threshold < X).astype(np.int32)
    X = X.copy()
    if X.dtype.kind == "i":
        X.data = X.data.astype(np.float64)  # repeated entries are summed, and must not overflow
    values, X.data = X.data, np.abs(X.data)
    check_entries(X)
    X.data = values
    X.sum_duplicates()
    X.data = (X.data > threshold).astype(np.int32)
    return X


def _numbers(value: Any) -> Floats | None:
    """A copy of `value` as floats, if they are all numbers from 0 to the limit of counts."""
    try:
        numbers = np.asarray(value)
    except ValueError:
        return None
    if numbers.dtype.kind not in "iuf":
        return None
    numbers = numbers.astype(np.float64)
    return numbers if ((numbers >= 0) & (numbers <= MAX_COUNT)).all() else None
