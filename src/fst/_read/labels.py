"""Labels that are text."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from fst._util.types import Array
from fst._util.wording import shown

LABEL_NAMES = frozenset(["label", "labels", "class", "category", "target", "y"])
"""What a column of labels is usually called."""
_POINT = re.compile(r"\.0*$")
_BETWEEN = re.compile(r"[,;|]")
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')


def clean(label: object) -> str:
    """A label without what cannot be seen: padding, and how its accents are stored."""
    return unicodedata.normalize("NFC", as_text(label).strip("\0").strip())


def as_text(cell: object) -> str:
    """A cell as text. None and NaN are missing, and so empty."""
    return "" if cell is None or cell != cell else str(cell)


def several_labels() -> str:
    return "several labels a row, but each row must have one"


def unquote(cell: str) -> str:
    """A cell without its double quotes, if they enclose all of it."""
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def cleaned(cells: Sequence[object]) -> Array:
    """Each as a label, and "" for a missing one. Equal ones share one string."""
    known = {cell: clean(cell) for cell in set(cells)}
    return np.fromiter(map(known.__getitem__, cells), object, len(cells))


def look_alikes(names: Array, what: str = "classes") -> list[str]:
    """A note on two of `what` that may be one, typed in two ways."""
    seen: dict[str, str] = {}
    for name in names.tolist() if names.dtype.kind in "OU" else ():
        plain = _POINT.sub("", unicodedata.normalize("NFKC", name).casefold())
        plain = ";".join(_parts(plain)) or plain
        if (first := seen.setdefault(plain, name)) != name:
            return [f"{shown(first)} and {shown(name)} look alike, but are two {what}."]
    return []


def class_notes(classes: Array) -> list[str]:
    """On classes that look alike, look missing, or look like several labels in one cell."""
    notes = look_alikes(classes)
    if classes.dtype.kind not in "OU":
        return notes
    if odd := {"NA", "nan", "NaN", "None"}.intersection(classes.tolist()):
        notes.append(f"{shown(min(odd))} is a class; for no label, leave the cell empty.")
    lists = {n: [part.strip("[]'\" ") for part in _parts(n)] for n in map(str, classes.tolist())}
    alone = {parts[0] for parts in lists.values() if len(parts) == 1}
    firsts = {parts[0] for parts in lists.values() if parts}
    for name, parts in lists.items():
        # In a taxonomy, unlike in a list, a later part never comes first.
        if len(parts) > 1 and (
            firsts.intersection(parts[1:]) or (parts[0] in alone and "," in name)
        ):
            return [*notes, f"{shown(name)} looks like several labels, but was read as one class."]
    return notes


def _parts(label: str) -> list[str]:
    return [" ".join(words) for part in _BETWEEN.split(label) if (words := part.split())]
