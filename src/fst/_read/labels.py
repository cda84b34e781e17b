"""From the cells of a file to labels: cleaning and splitting them, and columns of 0 and 1."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fst._data.labels import as_objects, split
from fst._util.messages import shown
from fst._util.types import Array

LABEL_HEADINGS = frozenset(["label", "labels", "class", "category", "target", "y"])
"""What a column of labels is usually called."""
_INDICATORS: dict[float | str, int] = {0: 0, 1: 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')


def clean(cell: object) -> str:
    """A cell as text, without what cannot be seen: padding, and how its accents are stored."""
    return unicodedata.normalize("NFC", as_text(cell).strip("\0").strip())


def as_text(cell: object) -> str:
    """A cell as text. None and NaN are missing, and so empty."""
    return "" if cell is None or cell != cell else str(cell)


def unquote(cell: str) -> str:
    """A cell without its double quotes, if they enclose all of it."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def clean_labels(cells: Sequence[object]) -> Array:
    """The cells as labels, with "" for a missing one. Equal labels share one string.

    A tuple is a row's several labels, and stays one.
    """
    return _map_distinct(_clean_label, cells)


def _clean_label(cell: object) -> str | tuple[str, ...]:
    if isinstance(cell, tuple):
        return tuple(label for label in map(clean, cell) if label)
    return clean(cell)


def _map_distinct(function: Callable[[Any], object], cells: Sequence[object]) -> Array:
    """The function's result for each cell. It is called once for each distinct cell."""
    results = {cell: function(cell) for cell in set(cells)}
    return np.fromiter(map(results.__getitem__, cells), object, len(cells))


def split_cells(y: Array, separator: str | None) -> Array:
    """Clean labels, each split into a tuple if there is a separator."""
    if separator is None or y.dtype != object:
        return y

    def split_cell(cell: object) -> object:
        return split(cell, separator) if type(cell) is str else cell

    return _map_distinct(split_cell, y.tolist())


def labels_of_indicators(
    columns: Mapping[str, Array], error: Callable[[str, int], Exception]
) -> Array:
    """For each row of clean columns of 0 and 1, a tuple of the headings over its 1s.

    `error` makes the exception for any other value, from the cause and the row.
    """
    first_column = next(iter(columns.values()))
    labels: list[list[str]] = [[] for _ in first_column]
    for heading, cells in columns.items():
        indicators = _map_distinct(_indicator, cells.tolist()).tolist()
        if None in indicators:
            row = indicators.index(None)
            cause = f"the label column {shown(heading)} must hold 0 or 1, not {shown(cells[row])}"
            raise error(cause, row)
        label = clean(heading)
        for row in np.flatnonzero(indicators).tolist():
            labels[row].append(label)
    return np.fromiter(map(tuple, labels), object, len(labels))


def _indicator(cell: str) -> int | None:
    try:
        return _INDICATORS.get(float(cell))
    except (TypeError, ValueError):
        return _INDICATORS.get(str(cell).lower())


def dataset_labels(y: Array | None) -> Array | None:
    """The labels as a Dataset has them: if any row has a tuple, then each has a list."""
    if y is None or y.dtype != object:
        return y
    cells = y.tolist()
    if tuple not in set(map(type, cells)):
        return y
    return as_objects([cell if isinstance(cell, tuple) else (cell,) for cell in cells])
