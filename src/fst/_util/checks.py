"""Checks of a caller's matrix, labels, weights and numbers, and the limits on their sizes.

The caller's arrays are never changed, and are copied only where no kernel takes their type.
"""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fst._util import sparse
from fst._util.messages import listed, spelled, warn
from fst._util.types import Array, Codes, Floats, Matrix, Sparse

MAX_ROWS = 2**31
"""The limit for one matrix. Counts may add up to more."""
MAX_FEATURES = 2**26
MAX_CLASSES = 2**16
MAX_COUNT = 1e100
"""Sums and products of counts up to this limit stay finite."""


def check_limit(size: int, limit: int, what: str) -> None:
    """Refuse `size` of `what` (a plural) if that is past `limit`."""
    if size > limit:
        raise ValueError(f"{size:,} {what} are past the limit of {limit:,}")


_VALUE_TYPES = frozenset(map(np.dtype, (np.int32, np.int64, np.float32, np.float64)))
_INDEX_TYPES = frozenset(map(np.dtype, (np.int32, np.int64)))


def as_matrix(X: Matrix) -> Matrix:
    """X as an array, CSR or CSC in a kernel's types, with a sound shape and ``indptr``.

    Indices and values are not yet checked. A kernel does that as it reads them and, on a fault,
    `check_entries` says where.
    """
    is_sparse = sparse.issparse(X)
    if not is_sparse:
        if np.ma.is_masked(X):
            raise ValueError("X has masked entries; fill them first")
        is_sparse = hasattr(X, "sparse") and all(column.fill_value == 0 for column in X.dtypes)
        X = X.sparse.to_coo() if is_sparse else _values(np.asarray(X))
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows by features, but has shape {X.shape}")
    check_limit(X.shape[0], MAX_ROWS, "rows")
    check_limit(X.shape[1], MAX_FEATURES, "features")
    if not is_sparse:
        return X
    if X.format not in ("csr", "csc"):
        if X.format == "bsr":
            X = X.copy()
            X.check_format(full_check=True)
        X = X.tocoo()
        # Duplicates are summed on the way, which a narrow type would not hold.
        X = sparse.coo_array((_values(X.data).astype(np.float64), X.coords), X.shape).tocsr()
    return _compressed(X)


def _values(values: Array) -> Array:
    if values.dtype in _VALUE_TYPES and values.flags.aligned:
        return values
    if values.dtype.kind not in "biufO":
        raise ValueError(f"X must hold real numbers, not {values.dtype}")
    try:
        return values.astype(np.int32 if np.can_cast(values.dtype, np.int32) else np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"X must hold real numbers: {error}") from None


def _compressed(X: Sparse) -> Sparse:
    indptr, indices = X.indptr, X.indices
    data = _values(X.data)
    line = "row" if X.format == "csr" else "column"
    n_lines = X.shape[0] if X.format == "csr" else X.shape[1]
    if len(indptr) != n_lines + 1 or indptr[0] != 0:
        raise ValueError(
            f"X is damaged: its indptr must start at 0 and have an end for each {line}"
        )
    falls = indptr[1:] < indptr[:-1]
    if falls.any():
        raise ValueError(f"X is damaged: its indptr falls at {line} {falls.argmax()}")
    size = int(indptr[-1])
    if size > min(len(indices), len(data)):
        raise ValueError("X is damaged: its indptr runs past its indices or values")
    if indptr.dtype != indices.dtype or indptr.dtype not in _INDEX_TYPES:
        indptr, indices = indptr.astype(np.int64), indices.astype(np.int64)
    elif (
        data is X.data
        and size == len(data) == len(indices)
        and (indptr.flags.c_contiguous and indices.flags.c_contiguous and data.flags.c_contiguous)
    ):
        return X
    sound = type(X)(X.shape)
    sound.indptr = np.ascontiguousarray(indptr)
    sound.indices = np.ascontiguousarray(indices[:size])
    sound.data = np.ascontiguousarray(data[:size])
    return sound


def check_entries(X: Matrix, *, signed: bool = False) -> None:
    """Refuse an index or value of ``as_matrix(X)`` that is out of range, saying where it is."""
    is_sparse = sparse.issparse(X)
    values = X.data if is_sparse else X
    if not values.size:
        return
    values = np.abs(values) if signed else values

    def place(faults: Array) -> str:
        at = int(faults.argmax())
        if not is_sparse:
            return "row {}, column {}".format(*np.unravel_index(at, X.shape))
        line = np.searchsorted(X.indptr, at, "right") - 1
        if X.format == "csr":
            return f"row {line}, column {X.indices[at]}"
        return f"row {X.indices[at]}, column {line}"

    if is_sparse:
        width = X.shape[1] if X.format == "csr" else X.shape[0]
        if X.indices.min() < 0 or X.indices.max() >= width:
            outside = (X.indices < 0) | (X.indices >= width)
            raise ValueError(f"X has an index out of range for shape {X.shape}: {place(outside)}")
    if not (values.min() >= 0 and values.max() < np.inf):
        faults = ~((values >= 0) & (values < np.inf))
        value = values[faults][0]
        if np.isnan(value):
            kind = "NaN"
        elif value < 0:
            kind = "a negative value"
        else:
            kind = "an infinite value"
        raise ValueError(f"X has {kind} at {place(faults)}; counts are finite and at least 0")


def column_names(X: Matrix) -> list[str] | None:
    """The names of the columns of a data frame or an Arrow table, if they are all strings."""
    is_arrow = hasattr(type(X), "column_names")
    columns = list(X.column_names if is_arrow else getattr(X, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def check_same_order(X: Any, *, lenient: bool = False, **others: Any) -> None:
    """Refuse a Series whose index is that of X in another order, since rows go by position.

    If `lenient`, as a drop-in for scikit-learn's estimators must be, only warn.
    """
    index: Any = getattr(X, "obs_names" if hasattr(X, "var_names") else "index", None)
    if not hasattr(index, "equals"):
        return
    for name, values in others.items():
        other_index: Any = getattr(values, "index", None)
        if not hasattr(other_index, "equals") or len(other_index) != len(index):
            continue
        if not other_index.equals(index) and other_index.isin(index).all():
            message = (
                f"X and {name} have the same index in different orders; pass {name}.loc[X.index] "
                f"to match rows by index, or {name}.to_numpy() to match them by position"
            )
            if not lenient:
                raise ValueError(message)
            warn(message)


def by_label(values: Any, classes: Array, name: str, default: float | None = None) -> Any:
    """A mapping or Series of labels as a list in the order of `classes`. Anything else stays.

    A Series that only counts from 0, where the labels do not, is a list.
    """
    if not (isinstance(values, Mapping) or hasattr(values, "iloc")):
        return values
    given = {spelled(label): value for label, value in values.items()}
    labels = list(map(spelled, classes.tolist()))
    counts_up = list(given) == list(map(str, range(len(labels))))
    if counts_up and set(given) != set(labels) and not isinstance(values, Mapping):
        return list(given.values())
    if unknown := given.keys() - labels:
        raise ValueError(f"{name} has labels that are no classes: {listed(sorted(unknown))}")
    if default is None:
        lacking = [label for label in labels if label not in given]
        if lacking:
            raise ValueError(f"{name} lacks the classes {listed(lacking)}")
    return [given.get(label, default) for label in labels]


def as_rows(X: Matrix) -> Sparse:
    """X as a fully checked CSR array. It may share X's arrays, duplicates and stored zeros."""
    X = as_matrix(X)
    check_entries(X)
    return sparse.csr_array(X)


COLLECTIONS = list, tuple, set, frozenset, np.ndarray
ONE_LABEL = (
    "y must hold one label a row here; train, select and evaluate take several, from the rows "
    "themselves and not from their counts"
)


def as_labels(y: ArrayLike | None, n_rows: int, most: int = MAX_CLASSES) -> tuple[Array, Codes]:
    """The sorted classes of y, and each row's position among them."""
    if y is None:
        raise ValueError("y is missing: each row needs a label")
    if isinstance(y, str):
        raise ValueError(f"y must hold a label for each row, but is the string {y!r}")
    try:
        labels = np.asarray(y)
    except ValueError:  # NumPy refuses lists of several lengths.
        raise ValueError(ONE_LABEL) from None
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        labels = np.asarray(y, dtype=object)  # NumPy would spell a NaN among strings as "nan".
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y has shape {getattr(y, 'shape', labels.shape)}, but {ONE_LABEL}")
    if len(labels) != n_rows:
        raise ValueError(f"y has length {len(labels)}, but X has {n_rows} rows")
    if labels.dtype.kind in "OTU":
        classes, codes = _object_labels(labels.tolist())
    elif labels.dtype.kind == "i" and n_rows and labels.min() >= 0 and labels.max() < 4 * n_rows:
        used = np.bincount(labels) > 0
        classes = np.flatnonzero(used).astype(labels.dtype)
        codes = (used.cumsum() - 1)[labels]
    else:
        missing = labels != labels
        if missing.any():
            raise ValueError(f"y has a missing label at row {missing.argmax()}")
        classes, codes = np.unique(labels, return_inverse=True)
    check_limit(len(classes), most, "classes")
    return classes, codes.astype(np.int32)


def refuse_measurements(labels: Array) -> None:
    """Refuse labels that are not whole numbers, in the words that scikit-learn's callers expect."""
    if labels.dtype.kind != "f":
        return
    known = labels[~np.isnan(labels)]  # A missing label has its own message.
    if np.isinf(known).any():
        raise ValueError("Input y contains infinity")
    if (known != np.rint(known)).any():
        raise ValueError("Unknown label type: continuous. y must hold classes, not measurements")


def is_missing(label: object) -> bool:
    """Whether it is None, NaN or pandas' NA, which compares as NA and has no truth value."""
    return label is None or str(label == label) != "True"


def _object_labels(labels: list[Any]) -> tuple[Array, Array]:
    if labels and isinstance(labels[0], COLLECTIONS):
        raise ValueError(ONE_LABEL)
    try:
        distinct = set(labels)
        if any(map(is_missing, distinct)):
            row = list(map(is_missing, labels)).index(True)
            raise ValueError(f"y has a missing label at row {row}")
        classes = sorted(distinct)
    except TypeError:
        if any(isinstance(label, COLLECTIONS) for label in labels):
            raise ValueError(
                "y mixes labels and lists; for several, give each row a list"
            ) from None
        raise ValueError("the labels in y must be all text or all numbers") from None
    position = {label: i for i, label in enumerate(classes)}
    codes = np.fromiter(map(position.__getitem__, labels), np.int32, len(labels))
    return np.array(classes), codes


def as_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """One finite weight of at least 0 for each row; 1 by default."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim and weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    weights = np.ascontiguousarray(np.broadcast_to(weights, n_rows))
    faults = ~((weights >= 0) & (weights < np.inf))
    if faults.any():
        row = faults.argmax()
        raise ValueError(
            f"sample_weight is {weights[row]} at row {row}; it must be finite and >= 0"
        )
    return weights


def as_floats(values: Any, name: str) -> Floats:
    """The argument `name`, which must be a number or an array of them."""
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold numbers, not {type(values).__name__}") from None


def whole_number(value: Any, name: str, least: int) -> int:
    """The argument `name`, which must be an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive_number(value: Any, name: str) -> float:
    """The argument `name`, which must be finite and above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def moderate_number(value: Any, name: str) -> float:
    """The argument `name`, small enough either way that products with counts stay in range."""
    if not 1e-30 <= positive_number(value, name) <= 1e30:
        raise ValueError(f"{name} must be between 1e-30 and 1e30, not {value!r}")
    return float(value)


def flag(value: Any, name: str) -> bool:
    """The parameter `name`, which must be True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)
