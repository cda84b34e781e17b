"""The four Naive Bayes estimators. Three have the interfaces of scikit-learn's own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.counts import ClassCounts
from fst._estimators.base_classifier import WithCounts
from fst._estimators.base_nb import BaseNB
from fst._models.naive_bayes import (
    Bernoulli,
    Complement,
    Linear,
    Multinomial,
    Rule,
    Smoothing,
    checked_smoothing,
)
from fst._util import public
from fst._util.checks import flag
from fst._util.messages import warn
from fst._util.types import Floats

_LEAST_UNFORCED_ALPHA = 1e-10


class _StandardNB(WithCounts, BaseNB):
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
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs

    def _checked_smoothing(self, rule: Rule, n_features: int) -> Smoothing:
        alpha = super()._checked_smoothing(rule, n_features)
        if not flag(self.force_alpha, "force_alpha") and np.min(alpha) < _LEAST_UNFORCED_ALPHA:
            warn(f"alpha too small: with force_alpha=False it is {_LEAST_UNFORCED_ALPHA:g}")
            return checked_smoothing(rule, np.maximum(alpha, _LEAST_UNFORCED_ALPHA), n_features)
        return alpha


@public
class MultinomialNB(_StandardNB):
    """Multinomial Naive Bayes, for counts. It gives the results of scikit-learn's, faster.

    Parameters
    ----------
    alpha : float, array of one float a feature, or "auto", default 1.0
        The smoothing, which is added to every count. 0 gives the limit, and "auto" chooses it by
        cross-validation.
    force_alpha : bool, default True
        If False, an alpha below 1e-10 is raised to that.
    fit_prior : bool, default True
        Take the class priors from the rows. If False, they are equal.
    class_prior : array-like or mapping of label to float, optional
        The class priors, whatever `fit_prior` is. A list goes by the sorted classes, and a mapping
        or Series by its labels.
    cv : int, splitter or iterable of (train, test) rows, default 10
        The folds for tuning.
    scoring : {"neg_log_loss", "accuracy"}, default "neg_log_loss"
        What tuning maximises.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.

    Attributes
    ----------
    alpha_ : float or array
        The smoothing in use.
    classes_, class_count_, class_log_prior_ : arrays
        The sorted labels, the rows of each, and the logarithm of its prior.
    feature_count_, feature_log_prob_ : arrays
        Classes x features, dense, so they are computed only when you read them.
    n_features_in_, feature_names_in_
        How many features it has, and their names if the training data had names.

    Examples
    --------
    >>> model = fst.MultinomialNB(alpha=0.5).fit([[3, 0, 1], [0, 2, 1]], ["spam", "ham"])
    >>> model.predict([[1, 0, 2]]).tolist()
    ['spam']
    """

    _RULE = Multinomial


@public
class ComplementNB(_StandardNB):
    """Complement Naive Bayes, for counts whose classes differ much in size. As scikit-learn's.

    Each class is described by the rows of all the others. As in scikit-learn, the priors take no
    part, so `class_prior` is ignored, and a class whose rows all have weight 0 can still be
    predicted. It has the attributes of `MultinomialNB`, and ``feature_all_``.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    norm : bool, default False
        Divide each class's weights by their sum.
    cv, scoring, n_jobs
        As for `MultinomialNB`.

    Examples
    --------
    >>> model = fst.ComplementNB().fit([[3, 0, 1], [0, 2, 1]], ["spam", "ham"])
    >>> model.predict([[1, 0, 2]]).tolist()
    ['spam']
    """

    _RULE = Complement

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
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.norm = norm
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs

    @property
    def feature_all_(self) -> Floats:
        """The sum of each feature over all rows."""
        return self._naive_bayes().table.totals.copy()

    def _check_counts(self, rule: Rule, counts: ClassCounts) -> None:
        super()._check_counts(rule, counts)
        if self.class_prior is not None and len(counts.classes) > 1:
            warn(
                "ComplementNB ignores class_prior, as scikit-learn's does; weight the rows instead"
            )


@public
class BernoulliNB(_StandardNB):
    """Bernoulli Naive Bayes, for presence and absence. As scikit-learn's.

    It has the attributes of `MultinomialNB`.

    Parameters
    ----------
    alpha : float or "auto", default 1.0
        The smoothing, the same for all features. "auto" chooses it by cross-validation.
    force_alpha
        As for `MultinomialNB`.
    binarize : float or None, default 0.0
        A feature is present where its value is above this, so values may be negative. With None
        they are taken as they are, and must lie between 0 and 1.
    fit_prior, class_prior, cv, scoring, n_jobs
        As for `MultinomialNB`.

    Examples
    --------
    >>> fst.BernoulliNB().fit([[3, 0, 1], [0, 2, 1]], ["spam", "ham"]).predict([[1, 0, 2]]).tolist()
    ['spam']
    """

    _RULE = Bernoulli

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
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.binarize = binarize
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.binarize is None
        return tags


@public
class LinearNB(BaseNB):
    """Linear Naive Bayes, after Stanford CoreNLP's. It tunes its own smoothing.

    Parameters
    ----------
    sigma : float or "auto", default "auto"
        The smoothing, above 0. "auto" chooses it by cross-validation.
    always_on_as_prior : bool, default False
        Give a feature that is in every training row the log class priors as its weights.
    binarize : bool, default True
        Use the presence of features, not their counts.
    cv : int, splitter or iterable of (train, test) rows, default 10
        The folds for tuning.
    scoring : {"neg_log_loss", "accuracy"}, default "neg_log_loss"
        What tuning maximises.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.

    Attributes
    ----------
    sigma_ : float
        The smoothing in use.
    coef_ : array
        The weights, classes x features, computed only when you read them.
    classes_, class_count_, n_features_in_, feature_names_in_
        As for `MultinomialNB`.

    Examples
    --------
    >>> model = fst.LinearNB(sigma=0.5).fit([[3, 0, 1], [0, 2, 1]], ["spam", "ham"])
    >>> model.predict([[1, 0, 2]]).tolist()
    ['spam']
    """

    _RULE = Linear
    _SMOOTHING = "sigma"
    sigma_: float

    def __init__(
        self,
        *,
        sigma: float | str = "auto",
        always_on_as_prior: bool = False,
        binarize: bool = True,
        cv: Any = 10,
        scoring: str = "neg_log_loss",
        n_jobs: int | None = None,
    ) -> None:
        self.sigma = sigma
        self.always_on_as_prior = always_on_as_prior
        self.binarize = binarize
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs

    @property
    def coef_(self) -> Floats:
        """The weights, classes x features, computed on request. Read-only."""
        return self._naive_bayes().dense_weights
