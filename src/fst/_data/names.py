"""Feature names, and how those of two tables line up.

Names are held in one array: of int64 where features are numbered (svmlight ids, which then cost no
strings), or of str objects where they are terms. Users always see strings.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from fst._util.limits import MAX_FEATURES, check_limit
from fst._util.types import Array, Ints, Matrix


def as_names(names: Iterable[Any], n_features: int) -> Array:
    """A caller's names, checked. Ascending whole numbers, as numbers or spelled out, are ids."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise ValueError(f"feature names must be a list of names, not {names!r}")
    if isinstance(names, np.ndarray) and _are_ids(names) and len(names) == n_features:
        return names.copy()  # spares spelling them
    terms = [str(name) for name in (names.tolist() if isinstance(names, np.ndarray) else names)]
    if len(terms) != n_features:
        raise ValueError(f"there are {len(terms)} feature names for {n_features} features")
    if len(set(terms)) < len(terms):
        raise ValueError(f"the feature name {Counter(terms).most_common(1)[0][0]!r} is repeated")
    if all(map(_is_id, terms)) and all(a < b for a, b in pairwise(map(int, terms))):
        return np.array(terms, np.int64)
    return np.array(terms, object)


def _are_ids(names: Array) -> bool:
    if names.dtype != np.int64 or names.ndim != 1 or not len(names):
        return False
    return bool(names[0] >= 0 and names[-1] < 10**18 and (names[1:] > names[:-1]).all())


def _is_id(term: str) -> bool:
    return term.isdecimal() and len(term) < 19 and str(int(term)) == term


def column_names(X: Matrix) -> list[str] | None:
    """The names of a data frame's columns, if they are all strings."""
    columns = list(getattr(X, "columns", ()))
    return columns if columns and all(isinstance(name, str) for name in columns) else None


def spell(names: Array) -> Array:
    """The names as str objects."""
    return names if names.dtype == object else np.array(list(map(str, names.tolist())), object)


def shown_names(names: Array) -> Array:
    """The names as users get them: strings, read-only."""
    view = spell(names).view()
    view.flags.writeable = False
    return view


def union(parts: Sequence[Array]) -> Array:
    """Every name in the parts: in their order if all agree, else ids ascending, terms sorted."""
    parts = [part for part in parts if len(part)] or parts
    if all(part.dtype == parts[0].dtype and np.array_equal(part, parts[0]) for part in parts[1:]):
        return parts[0]
    if all(part.dtype != object for part in parts):
        ids = np.sort(np.concatenate(parts), kind="stable")
        names = ids[np.append(True, ids[1:] != ids[:-1])]
    else:
        terms = dict.fromkeys(np.concatenate([spell(part) for part in parts]).tolist())
        names = np.array(sorted(terms), object)
    check_limit(len(names), MAX_FEATURES, "features")
    return names


def positions(names: Array, within: Array) -> Ints:
    """For each of `names`, its position in `within`, or -1."""
    if names.dtype != object and within.dtype != object and len(within):
        order = np.argsort(within, kind="stable")
        at = order[np.searchsorted(within[order], names).clip(max=len(within) - 1)]
        return np.where(within[at] == names, at, -1)
    position = dict(zip(spell(within).tolist(), range(len(within)), strict=True))
    return np.fromiter(map(position.get, spell(names).tolist(), repeat(-1)), np.int64, len(names))
