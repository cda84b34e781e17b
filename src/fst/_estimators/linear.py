"""`LinearNB`."""

from typing import Any

from fst._bayes.rules import Linear
from fst._estimators.base import NaiveBayes
from fst._estimators.inputs import flag
from fst._util.arrays import positive_number
from fst._util.limits import MAX_COUNT
from fst._util.types import Floats


class LinearNB(NaiveBayes):
    """Linear Naive Bayes, after Stanford CoreNLP's, which tunes its own smoothing.

    Parameters
    ----------
    sigma : float or "auto"
        The smoothing, above 0. "auto" chooses it by cross-validation.
    always_on_as_prior : bool
        Give a feature that is in every training row the log class priors as its weights.
    binarize : bool
        Use the presence of features, not their counts.
    cv : int, splitter or iterable of (train, test) rows
        The folds for tuning.
    scoring : "neg_log_loss" or "accuracy"
        What tuning maximises.
    n_jobs : int or None
        The most threads to use. None allows every CPU.

    Attributes
    ----------
    sigma_ : float
        The smoothing in use.
    classes_, class_count_, coef_, n_features_in_, feature_names_in_
    """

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
        self.sigma, self.always_on_as_prior, self.binarize = sigma, always_on_as_prior, binarize
        self.cv, self.scoring, self.n_jobs = cv, scoring, n_jobs

    @property
    def coef_(self) -> Floats:
        """The weights, classes x features, computed on request. Read-only."""
        return self._fitted().dense_weights

    def _rule(self) -> Linear:
        return Linear(
            flag(self.always_on_as_prior, "always_on_as_prior"), flag(self.binarize, "binarize")
        )

    def _checked_smoothing(self, value: Any, n_features: int) -> float:
        sigma = positive_number(value, 'sigma, unless "auto",')
        if sigma > MAX_COUNT:
            raise ValueError(f"sigma is past the limit of {MAX_COUNT:g}")
        return sigma
