"""`LinearNB`."""

from typing import Any

from fst._estimators.naive_bayes import NaiveBayes
from fst._models.rules import Linear
from fst._util import public
from fst._util.types import Floats


@public
class LinearNB(NaiveBayes):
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

    _RULE, _SMOOTHING = Linear, "sigma"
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
