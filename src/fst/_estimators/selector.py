"""`FeatureSelector`."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin

from fst._data.counts import ClassCounts
from fst._data.origin import UNKNOWN, Origin
from fst._data.subset import Subset, as_subset
from fst._estimators.inputs import CountEstimator, as_input, as_target, frame_names, sklearn_wording
from fst._evaluation.evaluate import (
    Evaluation,
    evaluate,
    refuse_leak,
    smallest_good_size,
    usual_sizes,
)
from fst._search.search import Progress
from fst._search.select import Features, _columns, select
from fst._search.selection import Selection
from fst._util.arrays import as_weights, check_entries, whole_number
from fst._util.types import Array, Matrix


class FeatureSelector(SelectorMixin, CountEstimator):
    """`fst.select` as a scikit-learn transformer.

    Parameters
    ----------
    k : int or "auto"
        How many features to keep; with a warning, all of them if there are fewer. "auto" takes the
        smallest of 10, 20, 50 ... 2,000 whose cross-validated accuracy is within one standard
        error of the best, selecting anew inside each fold.
    criterion, search, delta, start, keep, barred, time_limit, progress, n_jobs
        As for `fst.select`, but a criterion object, which holds data of its own, is refused.
    cv : int, splitter or iterable of (train, test) rows
        The folds for ``k="auto"``.

    Attributes
    ----------
    selection_ : Selection
        What the search found on all the rows.
    k_ : int
        How many features are kept.
    cv_results_ : dict of arrays
        Only for ``k="auto"``: "k", "accuracy", "standard_error", "macro_f1" and "stability".
    n_features_in_, feature_names_in_
    """

    def __init__(
        self,
        k: int | str = "auto",
        *,
        criterion: Any = None,
        search: str = "forward",
        delta: int | None = None,
        start: Features = None,
        keep: Features = None,
        barred: Features = None,
        time_limit: float | None = None,
        progress: Progress | None = None,
        cv: Any = 5,
        n_jobs: int | None = None,
    ) -> None:
        self.k, self.criterion, self.search, self.delta = k, criterion, search, delta
        self.start, self.keep, self.barred = start, keep, barred
        self.time_limit, self.progress, self.cv, self.n_jobs = time_limit, progress, cv, n_jobs

    def fit(
        self, X: Matrix, y: ArrayLike | None = None, *, row_weight: ArrayLike | None = None
    ) -> Self:
        """Choose features from the rows X and their labels y, or from a `ClassCounts` as X.

        `row_weight` is the `sample_weight` of `fst.select`. To scikit-learn that name promises
        that weight 2 equals a repeated row, which fails where a criterion holds rows out whole.
        """
        refuse_leak(self.criterion)
        if isinstance(X, ClassCounts):
            data, n_features, names, origin = X, X.n_features, X._names, X._origin
        else:
            data, y, names, origin = as_input(X), as_target(y), frame_names(X), UNKNOWN
            n_features = data.shape[1]
            if not as_weights(row_weight, data.shape[0]).any():
                raise ValueError("there is nothing to select on: the weights of all rows are zero")
        options = self._options(n_features, names)
        allowed, results = ~options["barred"], None
        with sklearn_wording():
            if isinstance(self.k, str) and self.k == "auto":
                evaluations = self._evaluate(data, y, row_weight, options)
                columns = map(np.array, zip(*evaluations, strict=True))
                results = dict(zip(Evaluation._fields, columns, strict=True))
                k = smallest_good_size(evaluations)
            else:
                k = whole_number(self.k, 'k, unless "auto",', 1)
            if k >= len(allowed) > 0 and self.search != "dynamic":  # for which k is only a bound
                options["start"] = allowed  # so that the search has nowhere to go
                if k > len(allowed):
                    message = f"k is {k}, but there are only {len(allowed)} features; all are kept"
                    warnings.warn(message, stacklevel=2)
            options.update(sample_weight=row_weight, feature_names=names, progress=self.progress)
            found = select(data, y, min(k, len(allowed)) or k, **options)
        self._adopt(found, names, origin, results)
        self._note_columns(X)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """The chosen columns of X, in their order. Sparse input stays sparse."""
        X = self._matching(X)
        with sklearn_wording():
            check_entries(X)
        return X[:, self.selection_.features]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Array:
        self._check_fitted()
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selection_.features] = True
        return mask

    def _options(self, n_features: int, names: Array | None) -> dict[str, Any]:
        """The options of `select` that hold for every search, with features as subsets."""
        plain = "criterion", "search", "delta", "time_limit", "n_jobs"
        options = {name: getattr(self, name) for name in plain}
        for name in ("start", "keep", "barred"):
            columns = _columns(getattr(self, name), names, lenient=name == "barred")
            options[name] = as_subset(() if columns is None else columns, n_features)
        return options

    def _evaluate(
        self, X: Matrix, y: Any, sample_weight: ArrayLike | None, options: dict[str, Any]
    ) -> list[Evaluation]:
        if isinstance(X, ClassCounts):
            raise ValueError('k="auto" needs rows, which counts do not hold: give k a number')
        if isinstance(self.start, Selection) or isinstance(self.keep, Selection):
            raise ValueError(
                'with k="auto", a Selection as start or keep may have seen the held-out rows; '
                "if it was made on other data, pass its features or names"
            )
        start: Subset = options["start"] and options["start"] | options["keep"]
        least, most = len(options["keep"]), len(~options["barred"])
        if start and self.search in ("backward", "floating-backward"):
            most = len(start)
        elif start:
            least = len(start)
        sizes = usual_sizes(most or 1, least)
        return evaluate(X, y, sizes, sample_weight=sample_weight, cv=self.cv, **options)

    def _adopt(
        self,
        found: Selection,
        names: Array | None,
        origin: Origin,
        results: dict[str, Array] | None,
    ) -> None:
        self.selection_, self.k_, self.n_features_in_ = found, len(found.features), found.n_features
        self._names, self._origin = names, origin
        if results is not None:
            self.cv_results_ = results
        elif hasattr(self, "cv_results_"):
            del self.cv_results_
