"""Labels that are text."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fst._data.labels import SEPARATORS, WHOLE, as_objects, refuse_joined, split
from fst._data.vocabulary import Vocabulary
from fst._util.messages import option, shown
from fst._util.types import Array

LABEL_NAMES = frozenset(["label", "labels", "class", "category", "target", "y"])
"""What a column of labels is usually called."""
_POINT = re.compile(r"\.0*$")
_MARKS: dict[float | str, int] = {0: 0, 1: 1, "false": 0, "true": 1, "no": 0, "yes": 1}
_BETWEEN = re.compile(f"[{SEPARATORS}]")
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')


def clean(label: object) -> str:
    """A label without what cannot be seen: padding, and how its accents are stored."""
    return unicodedata.normalize("NFC", as_text(label).strip("\0").strip())


def as_text(cell: object) -> str:
    """A cell as text. None and NaN are missing, and so empty."""
    return "" if cell is None or cell != cell else str(cell)


def unquote(cell: str) -> str:
    """A cell without its double quotes, if they enclose all of it."""
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def cleaned(cells: Sequence[object]) -> Array:
    """Each as a label, and "" for a missing one. Equal ones share one string.

    A tuple is a row's several labels, and stays one.
    """
    return _mapped(lambda cell: _clean_all(cell) if isinstance(cell, tuple) else clean(cell), cells)


def _clean_all(labels: tuple[object, ...]) -> tuple[str, ...]:
    return tuple(filter(None, map(clean, labels)))


def _mapped(function: Callable[[Any], object], cells: Sequence[object]) -> Array:
    known = {cell: function(cell) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), object, len(cells))


def split_cells(y: Array, separator: str | None) -> Array:
    """Cleaned cells, each as a tuple of labels if there is a separator."""
    if separator is None or y.dtype != object:
        return y
    return _mapped(lambda cell: split(cell, separator) if type(cell) is str else cell, y.tolist())


def marked(columns: Mapping[str, Array], refuse: Callable[[str, int], Exception]) -> Array:
    """For each row of cleaned columns of 0 and 1, a tuple of the headings over its 1s."""
    rows: list[list[str]] = [[] for _ in next(iter(columns.values()))]
    for heading, cells in columns.items():
        marks = _mapped(_mark, cells.tolist())
        if None in (own := marks.tolist()):
            cell = shown(cells[row := own.index(None)])
            raise refuse(f"the label column {shown(heading)} must hold 0 or 1, not {cell}", row)
        for row in np.flatnonzero(marks).tolist():
            rows[row].append(clean(heading))
    return np.fromiter(map(tuple, rows), object, len(rows))


def _mark(cell: str) -> int | None:
    try:
        return _MARKS.get(float(cell))
    except (TypeError, ValueError):
        return _MARKS.get(str(cell).lower())


def as_given(y: Array | None) -> Array | None:
    """As a Dataset has them: if any row has a tuple, then each has a list."""
    if y is None or y.dtype != object or tuple not in set(map(type, cells := y.tolist())):
        return y
    return as_objects([cell if isinstance(cell, tuple) else (cell,) for cell in cells])


def look_alikes(names: Array, what: str = "classes") -> list[str]:
    """A note on two of `what` that may be one, typed in two ways."""
    seen: dict[str, str] = {}
    for name in names.tolist() if names.dtype.kind in "OU" else ():
        plain = _POINT.sub("", unicodedata.normalize("NFKC", name).casefold())
        plain = ";".join(_parts(plain)) or plain
        if (first := seen.setdefault(plain, name)) != name:
            return [f"{shown(first)} and {shown(name)} look alike, but are two {what}."]
    return []


def class_notes(classes: Array, vocabulary: Vocabulary, *, refuses: bool = True) -> list[str]:
    """On classes that look alike, look missing, or may be several labels in one cell.

    Those that plainly are several are refused, unless the vocabulary says how they were read.
    """
    notes = look_alikes(classes)
    if classes.dtype.kind not in "OU":
        return notes
    if odd := {"NA", "nan", "NaN", "None"}.intersection(classes.tolist()):
        notes.append(f"{shown(min(odd))} is a class; for no label, leave the cell empty.")
    if vocabulary.label_separator == WHOLE or vocabulary.ranks:
        return notes
    if refuses and not vocabulary.label_separator:
        refuse_joined(classes.tolist())
    lists = {n: [part.strip("[]'\" ") for part in _parts(n)] for n in map(str, classes.tolist())}
    alone = {parts[0] for parts in lists.values() if len(parts) == 1}
    firsts = {parts[0] for parts in lists.values() if parts}
    for name, parts in lists.items():
        # In a taxonomy, unlike in a list, a later part never comes first.
        if len(parts) > 1 and (
            firsts.intersection(parts[1:]) or (parts[0] in alone and "," in name)
        ):
            cure = f"To split it, set {option('label_separator')}."
            return [*notes, f"{shown(name)} looks like several labels, but is one class. {cure}"]
    return notes


def _parts(label: str) -> list[str]:
    return [" ".join(words) for part in _BETWEEN.split(label) if (words := part.split())]
