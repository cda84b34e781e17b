"""Labels that are text."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from fst._io.options import Options
from fst._io.source import Source
from fst._util.types import Array
from fst._util.wording import shown

LABEL_NAMES = frozenset(["label", "labels", "class", "category", "target", "y"])
"""What a column of labels is usually called."""
_POINT = re.compile(r"\.0*$")
_QUOTED = re.compile(r'\s*"((?:[^"]|"")*+)"\s*')


def clean(label: object) -> str:
    """A label without what cannot be seen: padding, and how its accents are stored."""
    return "" if label is None else unicodedata.normalize("NFC", str(label).strip("\0").strip())


def unquote(cell: str) -> str:
    """A cell without its double quotes, if they enclose all of it."""
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def text_labels(
    cells: Sequence[object],
    lines: Sequence[int],
    source: Source,
    options: Options,
    unit: str = "line",
) -> Array | None:
    """The labels in a column's cells. Equal labels share one string."""
    cleaned = {cell: clean(cell) for cell in set(cells)}
    labels = [cleaned[cell] for cell in cells]
    if all(cleaned.values()):
        return np.array(labels, object)
    missing_label(lines[labels.index("")], source, options, unit)
    return None


def missing_label(line: int, source: Source, options: Options, unit: str = "line") -> None:
    """Refuse a row without a label, unless the data is to be predicted."""
    if options.like is None:
        raise source.error("the label is missing", line, unit)
    source.note("Rows lack a label, so the file counts as unlabelled.")


def look_alikes(names: Array, what: str = "classes") -> list[str]:
    """A note on two of `what` that may be one, typed in two ways."""
    seen: dict[str, str] = {}
    for name in names.tolist() if names.dtype.kind in "OU" else ():
        plain = _POINT.sub("", unicodedata.normalize("NFKC", name).casefold())
        if (first := seen.setdefault(plain, name)) != name:
            return [f"{shown(first)} and {shown(name)} look alike, but are two {what}."]
    return []
