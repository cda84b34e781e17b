"""`Tree`: classes whose labels are lineages, such as "Bacteria;Firmicutes;Bacilli"."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from fst._util.checks import check_limit
from fst._util.messages import spelled
from fst._util.types import Array, Codes, Floats, Ints

MAX_RANKS = 64
_UNNAMED = re.compile(r"([A-Za-z]__)?")


def ranks_of(label: Any, separator: str) -> list[str]:
    """From the broadest on, and without the last ones that have no name, such as "g__"."""
    names = [name.strip() for name in spelled(label).split(separator)]
    while len(names) > 1 and _UNNAMED.fullmatch(names[-1]):
        names.pop()
    check_limit(len(names), MAX_RANKS, "ranks in one label")
    return names


def key_of(label: Any, ranks: str | None) -> str:
    """Equal for all spellings of a label: "3" and 3, or with `ranks` a lineage however spaced."""
    return ranks.join(ranks_of(label, ranks)) if ranks else spelled(label)


def commonest_spellings(classes: Array, rows: Floats, separator: str) -> Ints:
    """For each class, the place of the one with the most `rows` among those of its lineage."""
    keys = [key_of(label, separator) for label in classes.tolist()]
    usual = {keys[at]: at for at in np.argsort(-rows, kind="stable")[::-1].tolist()}
    return np.array([usual[key] for key in keys], np.int64)


class Tree:
    """A lineage that ends above the `depth` goes on with nameless ranks of its own."""

    def __init__(self, classes: Iterable[Any], separator: str, depth: int | None = None) -> None:
        self._labels, self._separator = list(classes), separator
        self.names = [ranks_of(label, separator) for label in self._labels]
        self.depth = depth or max(map(len, self.names))
        self._numbers: dict[tuple[int, str], int] = {}
        self.nodes = np.array([self._path(own, adds=True) for own in self.names], np.int32)
        """Classes x ranks: a number for each class's ancestor."""

    def nodes_of(self, labels: Iterable[Any]) -> Codes:
        """As `nodes`, for any labels. An ancestor that no class has is -1."""
        paths = [self._path(ranks_of(label, self._separator)) for label in labels]
        return np.array(paths, np.int32).reshape(-1, self.depth)

    def truncated(self, code: int, depth: int) -> Any:
        """A class's label down to a depth, spelled as in the label. None at 0."""
        label = self._labels[code]
        if depth >= len(self.names[code]):
            return label
        return self._separator.join(spelled(label).split(self._separator)[:depth]).strip() or None

    def _path(self, names: list[str], *, adds: bool = False) -> list[int]:
        path, numbers = [-2], self._numbers
        for name in (names + [""] * self.depth)[: self.depth]:
            key = path[-1], name
            path.append(numbers.setdefault(key, len(numbers)) if adds else numbers.get(key, -1))
        return path[1:]
