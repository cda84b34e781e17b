"""An AnnData in memory, as a `Dataset`."""

from typing import Any

import numpy as np

from fst._data.dataset import Dataset
from fst._data.vocabulary import Vocabulary
from fst._util.arrays import as_rows


def is_annotated(X: Any) -> bool:
    """Whether X is an AnnData, without importing that library."""
    return hasattr(X, "obs") and hasattr(X, "var_names") and hasattr(X, "layers")


def from_annotated(
    cells: Any, y: Any = None, groups: Any = None, *, like: Vocabulary | None = None
) -> Dataset:
    """`y` and `groups` are each the name of a column of ``obs``, a value for each row, or None.

    `like` is the vocabulary of the training data, if the cells are to be predicted.
    """
    label = y if isinstance(y, str) else None
    y, groups = (np.asarray(cells.obs[v]) if isinstance(v, str) else v for v in (y, groups))
    keys = np.array(cells.var_names, object)
    vocabulary = Vocabulary(len(keys), keys, label=label)
    return Dataset(as_rows(cells.X), y, None, (), vocabulary, groups, np.array(cells.obs_names))
