"""Labels as files write them: cleaning and splitting cells, and notes on doubtful classes."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fst._data.labels import SEPARATORS, WHOLE, as_objects, refuse_joined, split
from fst._data.vocabulary import Vocabulary
from fst._util.messages import option, shown
from fst._util.types import Array

LABEL_HEADINGS = frozenset(["label", "labels", "class", "category", "target", "y"])
"""What a column of labels is usually called."""
_TRAILING_POINT = re.compile(r"\.0*$")
_INDICATORS: dict[float | str, int] = {0: 0, 1: 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")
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


def look_alike_notes(names: Array, plural_noun: str) -> list[str]:
    """A note on the first two names that may be one, typed in two ways, if there are such."""
    if names.dtype.kind not in "OU":
        return []
    first_spellings: dict[str, str] = {}
    for name in names.tolist():
        plain = _TRAILING_POINT.sub("", unicodedata.normalize("NFKC", name).casefold())
        plain = ";".join(_label_parts(plain)) or plain
        first = first_spellings.setdefault(plain, name)
        if first != name:
            return [f"{shown(first)} and {shown(name)} look alike, but are two {plural_noun}."]
    return []


def class_notes(classes: Array, vocabulary: Vocabulary, *, refuses: bool = True) -> list[str]:
    """Notes on classes that look alike, look missing, or may be several labels in one cell.

    If it `refuses`, classes that plainly are several labels are an error, unless the vocabulary
    says how they were read.
    """
    if classes.dtype.kind not in "OU":
        return []
    notes = look_alike_notes(classes, "classes")
    names = classes.tolist()
    if like_missing := {"NA", "nan", "NaN", "None"}.intersection(names):
        notes.append(f"{shown(min(like_missing))} is a class; for no label, leave the cell empty.")
    if vocabulary.label_separator == WHOLE or vocabulary.ranks:
        return notes
    if refuses and not vocabulary.label_separator:
        refuse_joined(names)
    joined = _class_like_several_labels(list(map(str, names)))
    if joined is not None:
        notes.append(
            f"{shown(joined)} looks like several labels, but is one class. "
            f"To split it, set {option('label_separator')}."
        )
    return notes


def _class_like_several_labels(names: list[str]) -> str | None:
    parts_by_name = {name: [part.strip("[]'\" ") for part in _label_parts(name)] for name in names}
    single_parts = {parts[0] for parts in parts_by_name.values() if len(parts) == 1}
    first_parts = {parts[0] for parts in parts_by_name.values() if parts}
    for name, parts in parts_by_name.items():
        if len(parts) < 2:
            continue
        # In a taxonomy, unlike in a list, a later part never comes first.
        if first_parts.intersection(parts[1:]) or (parts[0] in single_parts and "," in name):
            return name
    return None


def _label_parts(label: str) -> list[str]:
    """What stands between the usual separators, with single spaces."""
    parts = (" ".join(part.split()) for part in _ANY_SEPARATOR.split(label))
    return [part for part in parts if part]
