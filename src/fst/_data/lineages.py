"""`Tree`: classes whose labels are lineages, such as "Bacteria;Firmicutes;Bacilli"."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from fst._util.checks import check_limit
from fst._util.messages import option, shown, spelled
from fst._util.types import Array, Codes, Floats

MAX_RANKS = 64
NAMELESS = r"(([A-Za-z]|D_[0-9]+)?__)?"
"""A rank without a name, as Greengenes, SILVA's files for QIIME and QIIME itself write one."""


def ranks_of(label: Any, separator: str, nameless: str = NAMELESS) -> list[str]:
    """A lineage's ranks from the broadest on, without the last nameless ones, such as "g__"."""
    names = [name.strip() for name in spelled(label).split(separator)]
    while len(names) > 1 and re.fullmatch(nameless, names[-1]):
        names.pop()
    check_limit(len(names), MAX_RANKS, "ranks in one label")
    return names


def key_of(label: Any, ranks: str | None) -> str:
    """A key that is equal for "3" and 3, or with `ranks` for a lineage however it is spaced."""
    return ranks.join(ranks_of(label, ranks)) if ranks else spelled(label)


def with_first_ranks(y: Any, separator: str, most: int) -> Array:
    """Lineages without their ranks after the first `most`. What is not text stays as it is."""
    labels = np.asarray(y, object).ravel().tolist()
    shortened = {
        label: _first_ranks(label, separator, most) if isinstance(label, str) else label
        for label in set(labels)
    }
    return np.fromiter(map(shortened.get, labels, labels), object, len(labels))


def usual_spellings(classes: Array, rows: Floats, separator: str) -> Array:
    """For each class, the spelling of its lineage that has the most `rows`.

    It loses any last nameless ranks, as a label that a threshold has truncated does.
    """
    labels = classes.tolist()
    keys = [key_of(label, separator) for label in labels]
    usual = {keys[at]: labels[at] for at in np.argsort(-rows, kind="stable")[::-1].tolist()}
    for key, label in usual.items():
        depth = len(ranks_of(label, separator))
        if depth <= spelled(label).count(separator):
            usual[key] = _first_ranks(label, separator, depth) or label
    return np.array([usual[key] for key in keys], classes.dtype)


def refuse_joined_lineages(classes: Iterable[Any], separator: str) -> None:
    """Refuse a label in which, after any mark, the first two ranks of a lineage begin again."""
    lineages = {label: ranks_of(label, separator) for label in classes if isinstance(label, str)}
    roots_by_child: dict[str, set[str]] = {}
    for names in lineages.values():
        if len(names) > 1 and names[0] and names[1] not in ("", names[0]):
            roots_by_child.setdefault(names[1], set()).add(names[0])
    for label, names in lineages.items():
        for name, child in pairwise(names[1:]):
            for root in roots_by_child.get(child, ()):
                if name.endswith(root) and not name.removesuffix(root)[-1:].isalnum():
                    raise ValueError(
                        f"a row seems to have several lineages, as in {shown(label)}; give each "
                        f"row one, or split them with {option('label_separator')} in place of "
                        f"{option('ranks')}, or set that to none if this is one lineage"
                    )


def _first_ranks(label: Any, separator: str, depth: int) -> str:
    return separator.join(spelled(label).split(separator)[:depth]).strip()


class Tree:
    """The classes' ancestors. A lineage that ends above the `depth` goes on with nameless ranks."""

    def __init__(
        self,
        classes: Iterable[Any],
        separator: str,
        depth: int | None = None,
        nameless: str = NAMELESS,
    ) -> None:
        self._nameless = nameless
        self._labels = list(classes)
        self._separator = separator
        self.names = [ranks_of(label, separator, nameless) for label in self._labels]
        self.depth = depth or max(map(len, self.names))
        self._numbers: dict[tuple[int, str], int] = {}
        self.nodes = np.array([self._path(names, adds=True) for names in self.names], np.int32)
        """Classes x ranks: a number for each class's ancestor."""

    def nodes_of(self, labels: Iterable[Any]) -> Codes:
        """The ancestors of any labels, as in `nodes`. One that no class has is -1."""
        paths = [self._path(ranks_of(label, self._separator, self._nameless)) for label in labels]
        return np.array(paths, np.int32).reshape(-1, self.depth)

    def truncated(self, code: int, depth: int) -> Any:
        """A class's label down to a depth, spelled as in the label. None at 0."""
        label = self._labels[code]
        if depth >= len(self.names[code]):
            return label
        return _first_ranks(label, self._separator, depth) or None

    def _path(self, names: list[str], *, adds: bool = False) -> list[int]:
        numbers = self._numbers
        path = [-2]  # The root's number must differ from every node's, and from -1.
        padded = names + [""] * self.depth
        for name in padded[: self.depth]:
            key = path[-1], name
            path.append(numbers.setdefault(key, len(numbers)) if adds else numbers.get(key, -1))
        return path[1:]
