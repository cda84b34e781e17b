"""What every estimator does with its input: scikit-learn's conventions over our own checks."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from fst._data.names import as_names, column_names, shown_names
from fst._data.origin import Origin
from fst._util.arrays import as_matrix
from fst._util.types import Array, Ints, Matrix


class CountEstimator(BaseEstimator):
    """An estimator on counts that knows the names of its features."""

    _names: Array | None
    """As in `fst._data.names`."""
    _origin: Origin
    _from_frame: bool
    """Whether the names came from a data frame, so that later input should have them too."""
    _numbered_columns: Ints | None = None
    """A training frame's columns, where they are whole numbers."""
    n_features_in_: int

    @property
    def feature_names_in_(self) -> Array:
        """The names of the features, where the frame or the counts had them."""
        self._check_fitted()
        if self._names is None:
            raise AttributeError(f"this {type(self).__name__} was fitted without feature names")
        return shown_names(self._names)

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.target_tags.required = True
        return tags

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _note_columns(self, X: Matrix) -> None:
        """Remember how the training input labelled its columns."""
        self._from_frame = column_names(X) is not None
        self._numbered_columns = _column_numbers(X)

    def _matching(self, X: Matrix) -> Matrix:
        """``as_input(X)``, which must have the features of the training data, in their order."""
        self._check_fitted()
        if hasattr(X, "columns"):
            self._check_numbers(_column_numbers(X))
            validate_data(self, X, reset=False, skip_check_array=True)
        matrix = as_input(X)
        if self._from_frame and not hasattr(X, "columns"):
            validate_data(self, matrix, reset=False, skip_check_array=True)  # it warns
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return matrix

    def _check_numbers(self, columns: Ints | None) -> None:
        """scikit-learn takes numbered columns by position, even when they have been reordered."""
        known = self._numbered_columns if self._names is None else self._names
        if columns is None or known is None or known.dtype == object:
            return
        if not np.array_equal(columns, known) and set(columns) == set(known):
            raise ValueError("X has the columns of the training data in another order")


def _column_numbers(X: Matrix) -> Ints | None:
    columns = np.asarray(getattr(X, "columns", ()))
    return columns.astype(np.int64) if columns.dtype.kind in "iu" else None


def as_input(X: Matrix) -> Matrix:
    """``as_matrix(X)``, not empty. Unusual input gets scikit-learn's conversions and messages."""
    plain = (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.dtype.kind in "biuf"
    if hasattr(X, "sparse") and 0 not in X.shape:
        return as_matrix(X)  # scikit-learn would take a sparse frame's fill value for 0
    if not plain or X.ndim != 2 or 0 in X.shape:
        X = check_array(X, accept_sparse=True, ensure_all_finite=False, input_name="X")
    return as_matrix(X)


def frame_names(X: Matrix) -> Array | None:
    """The names of a frame's columns, as in `fst._data.names`."""
    columns = column_names(X)
    return None if columns is None else as_names(columns, len(columns))


def as_target(y: ArrayLike | None) -> ArrayLike:
    """The labels, of which a column is taken with scikit-learn's warning."""
    if y is None:
        raise ValueError("fitting requires y to be passed, but the target y is None")
    labels = np.asarray(y)
    if labels.dtype.kind == "f":
        known = labels[~np.isnan(labels)]  # a missing label has its own message
        if np.isinf(known).any():
            raise ValueError("Input y contains infinity")
        if (known != np.rint(known)).any():
            raise ValueError(
                "Unknown label type: continuous. y must hold classes, not measurements"
            )
    return column_or_1d(labels, warn=True) if labels.shape[1:] == (1,) else y


@contextmanager
def sklearn_wording() -> Iterator[None]:
    """Begin the refusal of a negative value with the words that scikit-learn's callers look for."""
    try:
        yield
    except ValueError as error:
        if str(error).startswith("X has a negative value"):
            raise ValueError(f"Negative values in data: {error}") from None
        raise


def flag(value: Any, name: str) -> bool:
    """The parameter `name`, which must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)
