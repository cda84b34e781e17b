"""Criteria that call the user's code for each subset."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._data.counts import ClassCounts
from fst._data.inputs import as_dataset
from fst._data.subset import Subset
from fst._scoring.columnwise import require_two_classes
from fst._util import public, sparse
from fst._util.checks import as_labels, as_weights
from fst._util.deadline import check_deadline
from fst._util.types import Matrix
from fst.criteria._base import Criterion


@public
class Function(Criterion):
    """A function of your own as a criterion.

    Parameters
    ----------
    function : callable
        Takes a `fst.Subset`, and gives a number. Larger is better.
    n_features : int
        How many features there are to choose from.

    Examples
    --------
    >>> fst.search(fst.criteria.Function(sum, n_features=5), 2).features.tolist()
    [3, 4]
    """

    name = "function"

    def __init__(self, function: Callable[[Subset], float], n_features: int) -> None:
        super().__init__(n_features)
        self._function = function

    def value(self, subset: Subset) -> float:
        result = self._function(self._checked(subset))
        try:
            return float(result)
        except (TypeError, ValueError):
            raise ValueError(f"the criterion must return a number, not {result!r}") from None


@public
class Estimator(Criterion):
    """The mean cross-validated score of a scikit-learn classifier on the subset's columns.

    Each candidate of each step costs a whole cross-validation, so it suits few features.

    Parameters
    ----------
    estimator : classifier
        It is cloned for every fit.
    X, y, sample_weight
        As for `fst.ClassCounts.from_data`.
    cv, scoring
        As for scikit-learn's ``cross_val_score``. Every subset meets the same folds.

    Examples
    --------
    >>> X, y = [[3, 0, 1], [2, 0, 1], [0, 2, 1], [0, 3, 1]], ["a", "a", "b", "b"]
    >>> fst.criteria.Estimator(fst.MultinomialNB(), X, y, cv=2).value([0, 1])
    1.0
    """

    name = "estimator"

    def __init__(
        self,
        estimator: Any,
        X: Matrix,
        y: ArrayLike | None = None,
        *,
        cv: Any = 5,
        scoring: Any = None,
        sample_weight: ArrayLike | None = None,
    ) -> None:
        from sklearn.base import is_classifier
        from sklearn.metrics import check_scoring
        from sklearn.model_selection import check_cv

        if isinstance(estimator, type) or not is_classifier(estimator):
            raise ValueError(f"the criterion must be a classifier object, but {estimator!r} is not")
        data = as_dataset(X, y, sample_weight=sample_weight)
        X = data.X
        y = data.y
        sample_weight = data.sample_weight
        if sample_weight is not None and not _takes_weights(estimator):
            raise ValueError(f"{estimator!r} does not take sample_weight")
        require_two_classes(ClassCounts.from_data(X, y, sample_weight=sample_weight))
        super().__init__(X.shape[1])
        classes, codes = as_labels(y, X.shape[0])
        self._estimator = estimator
        self._scorer = check_scoring(estimator, scoring)
        self._X = X.tocsc() if sparse.issparse(X) else X
        self._y = classes[codes]
        self._folds = list(check_cv(cv, codes, classifier=True).split(X, codes))
        self._weights = None if sample_weight is None else as_weights(sample_weight, len(codes))

    def value(self, subset: Subset) -> float:
        from sklearn.base import clone

        X = self._X[:, self._checked(subset).members]
        X = X.tocsr() if sparse.issparse(X) else X
        scores = []
        for train, test in self._folds:
            check_deadline()
            fitted = clone(self._estimator).fit(X[train], self._y[train], **self._weigh(train))
            scores.append(self._scorer(fitted, X[test], self._y[test], **self._weigh(test)))
        return float(np.mean(scores))

    def _weigh(self, rows: Any) -> dict[str, Any]:
        return {} if self._weights is None else {"sample_weight": self._weights[rows]}


def _takes_weights(estimator: Any) -> bool:
    return any(
        parameter.name == "sample_weight" or parameter.kind is parameter.VAR_KEYWORD
        for parameter in signature(estimator.fit).parameters.values()
    )
