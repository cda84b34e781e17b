"""Lists of feature names, and how two of them line up.

Names are str objects where they are terms. Where features are numbered, as in svmlight, they are
int64 or a range, and so cost no strings. Users always see strings.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, TypeAlias

import numpy as np

from fst._util.checks import MAX_FEATURES, check_limit
from fst._util.sparse import places_in
from fst._util.types import Array, Ints

Names: TypeAlias = Array | range


def as_names(names: Iterable[Any], n_features: int) -> Array:
    """A caller's names, checked. Ascending whole numbers, as numbers or spelled out, are ids."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise ValueError(f"feature names must be a list of names, not {names!r}")
    if isinstance(names, np.ndarray) and _are_ids(names) and len(names) == n_features:
        return names.copy()  # This spares spelling them.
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


def are_numbers(names: Names) -> bool:
    return isinstance(names, range) or names.dtype != object


def as_array(names: Names) -> Array:
    return np.arange(names.start, names.stop) if isinstance(names, range) else names


def pick(names: Names, features: Array) -> Array:
    """``names[features]``."""
    return features.astype(np.int64) + names.start if isinstance(names, range) else names[features]


def spell(names: Names) -> Array:
    """The names as str objects."""
    names = as_array(names)
    return np.array(list(map(str, names.tolist())), object) if are_numbers(names) else names


def are_same(a: Names | None, b: Names | None) -> bool:
    if a is None or b is None or a is b:
        return a is b
    if isinstance(a, range) and isinstance(b, range):
        return a == b
    alike = len(a) == len(b) and are_numbers(a) == are_numbers(b)
    return alike and np.array_equal(as_array(a), as_array(b))


def union(parts: Sequence[Names]) -> Names:
    """Every name in the parts: in their order if all agree, else ids ascending, terms sorted."""
    parts = [part for part in parts if len(part)] or parts
    if all(are_same(part, parts[0]) for part in parts[1:]):
        return parts[0]
    spans = [part for part in parts if isinstance(part, range) and part.start <= 1]
    if len(spans) == len(parts):
        return range(min(span.start for span in spans), max(span.stop for span in spans))
    if all(map(are_numbers, parts)):
        ids = np.sort(np.concatenate(list(map(as_array, parts))), kind="stable")
        names = ids[np.append(True, ids[1:] != ids[:-1])]
    else:
        terms = dict.fromkeys(np.concatenate([spell(part) for part in parts]).tolist())
        names = np.array(sorted(terms), object)
    check_limit(len(names), MAX_FEATURES, "features")
    return names


def positions(names: Array, within: Names) -> Ints:
    """For each of `names`, its position in `within`, or -1."""
    if not are_numbers(within):
        return looked_up(names, index_of(within))
    if not are_numbers(names):
        names = np.array([int(n) if _is_id(n) else -1 for n in names.tolist()], np.int64)
    if isinstance(within, range):
        return np.where((names >= within.start) & (names < within.stop), names - within.start, -1)
    order = np.argsort(within, kind="stable")
    return np.append(order, -1)[places_in(names, within[order])]


def index_of(names: Names) -> dict[str, int]:
    return dict(zip(spell(names).tolist(), range(len(names)), strict=True))


def looked_up(names: Array, index: dict[str, int]) -> Ints:
    return np.fromiter(map(index.get, spell(names).tolist(), repeat(-1)), np.int64, len(names))
