"""A caller's data and labels, with scikit-learn's conversions and messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, column_or_1d

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.labels import is_multilabel
from fst._fitting.training_data import as_source
from fst._util.checks import as_matrix, refuse_measurements
from fst._util.types import Matrix


def as_fitting_data(X: Any, y: Any, **arguments: Any) -> Dataset | ClassCounts:
    """`as_source`, with scikit-learn's conversions and messages."""
    source = as_source(X, y, to_matrix=as_input, **arguments)
    if isinstance(source, ClassCounts):
        return source
    return replace(source, y=as_target(source.y))


def as_input(X: Matrix) -> Matrix:
    """``as_matrix(X)``, not empty. Unusual input gets scikit-learn's conversions and messages."""
    plain = (isinstance(X, np.ndarray) or sparse.issparse(X)) and X.dtype.kind in "biuf"
    if hasattr(X, "sparse") and 0 not in X.shape:
        return as_matrix(X)  # scikit-learn would take a sparse frame's fill value for 0.
    if not plain or X.ndim != 2 or 0 in X.shape:
        X = check_array(X, accept_sparse=True, ensure_all_finite=False, input_name="X")
    return as_matrix(X)


def as_target(y: Any) -> Any:
    """The labels, of which a column is taken with scikit-learn's warning."""
    if y is None:
        raise ValueError("y is missing: fitting requires y to be passed, but the target y is None")
    if is_multilabel(y):
        return y
    try:
        labels = np.asarray(y)
    except ValueError:  # Labels and lists are mixed, which `as_labels` says better.
        return y
    refuse_measurements(labels)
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
