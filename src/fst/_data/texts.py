"""Telling a caller's texts from a matrix, and checking them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fst._util import sparse
from fst._util.arrays import column_names, is_missing


def are_texts(X: Any) -> bool:
    """Whether X is meant as texts, rightly given or not."""
    if isinstance(X, str | bytes | Iterator):
        return True
    if not isinstance(X, list | tuple):
        if sparse.issparse(X) or getattr(X, "shape", (0,))[1:] not in ((), (1,)):
            return False
        if not hasattr(X, "__array__") or (X := np.asarray(X)).dtype.kind not in "OUST":
            return False
        X = X.ravel()
    first = next((x for x in X if not (x is None or isinstance(x, float))), None)
    return isinstance(first, str | bytes) or str(first) == "<NA>"


def is_list_of_strings(X: Any) -> bool:
    """Whether X is texts that need no conversion or check. There is at least one."""
    return type(X) is list and set(map(type, X)) == {str}


def as_texts(X: Any) -> Iterable[str]:
    """The strings of a list, array, Series, iterator or frame of one column. A list if possible."""
    if isinstance(X, str | bytes):
        raise ValueError("X is one string, but must be a list of texts; write [text] for one text")
    if isinstance(X, Mapping | set | frozenset) or not (
        isinstance(X, Iterable) or hasattr(X, "__array__")
    ):
        raise ValueError(f"X must be a list of texts, not {type(X).__name__}")
    if hasattr(X, "__array__") or sparse.issparse(X):
        if sparse.issparse(X) or np.shape(X)[1:] not in ((), (1,)):
            what = "pass the column of texts" if column_names(X) else "it must be a list of texts"
            raise ValueError(f"X has shape {X.shape}; {what}")
        X = np.asarray(X).ravel().tolist()
    if isinstance(X, list | tuple) and set(map(type, X)) <= {str}:
        return X
    return map(_checked, enumerate(X))


def _checked(entry: tuple[int, Any]) -> str:
    row, text = entry
    if isinstance(text, str):
        return text
    if isinstance(text, bytes):
        raise ValueError(f"the text at row {row} is bytes; decode it, as with text.decode('utf-8')")
    if np.ndim(text) == 0 and is_missing(text):
        raise ValueError(f'the text at row {row} is missing ({text}); drop the row, or write ""')
    raise ValueError(f"the text at row {row} must be a string, not {type(text).__name__}")
