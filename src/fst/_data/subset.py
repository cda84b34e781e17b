"""`Subset`: an immutable set of features."""

from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fst._util import public
from fst._util.checks import MAX_FEATURES, check_limit, whole_number
from fst._util.types import Array
from fstcore import subsets


@public
class Subset:
    """An immutable set of features, by column from 0.

    It iterates in ascending order and indexes arrays. It has ``len``, ``in``, ``| & - ^ ~`` and the
    comparisons of a set.

    Parameters
    ----------
    n_features : int
        How many features there are to choose from.
    features : iterable of int, optional
        Those in the set.

    Examples
    --------
    >>> some = fst.Subset(5, [3, 0])
    >>> list(some), list(~some), 3 in some
    ([0, 3], [1, 2, 4], True)
    """

    __slots__ = ("_n_features", "members")

    def __init__(self, n_features: int, features: Iterable[int] = ()) -> None:
        self._n_features = whole_number(n_features, "n_features", 0)
        check_limit(n_features, MAX_FEATURES, "features")
        if not isinstance(features, Iterable):
            raise ValueError(f"features must be a list of indices, not {features!r}")
        members = np.asarray(features if isinstance(features, np.ndarray) else list(features))
        if members.ndim != 1 or (members.size and members.dtype.kind not in "iu"):
            raise ValueError("features must be a flat list of whole-number indices, not a mask")
        if (outside := (members < 0) | (members >= n_features)).any():
            raise ValueError(
                f"feature {members[outside][0]} is out of range for {n_features} features"
            )
        members = np.sort(members.astype(np.int32))
        self.members: NDArray[np.int32] = members[np.diff(members, prepend=-1) > 0]

    @property
    def n_features(self) -> int:
        """How many features there are to choose from."""
        return self._n_features

    def _combine(self, other: "Subset", operation: Callable[..., Array]) -> "Subset":
        if not isinstance(other, Subset):
            return NotImplemented
        return of_members(
            self._n_features, operation(self.members, as_subset(other, self._n_features).members)
        )

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[int]:
        return iter(self.members.tolist())

    def __contains__(self, feature: object) -> bool:
        if not isinstance(feature, Integral) or not 0 <= int(feature) < self._n_features:
            return False
        at = self.members.searchsorted(np.int32(feature))
        return bool(at < len(self) and self.members[at] == feature)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return self.members.astype(dtype or np.int64)

    def __or__(self, other: "Subset") -> "Subset":
        return self._combine(other, np.union1d)

    def __and__(self, other: "Subset") -> "Subset":
        return self._combine(other, np.intersect1d)

    def __sub__(self, other: "Subset") -> "Subset":
        return self._combine(other, np.setdiff1d)

    def __xor__(self, other: "Subset") -> "Subset":
        return self._combine(other, np.setxor1d)

    def __invert__(self) -> "Subset":
        every = np.arange(self._n_features, dtype=np.int32)
        return of_members(self._n_features, np.delete(every, self.members) if self else every)

    def __le__(self, other: "Subset") -> bool:
        return not self - other

    def __lt__(self, other: "Subset") -> bool:
        return self <= other and len(self) < len(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Subset):
            return NotImplemented
        return self.n_features == other.n_features and np.array_equal(self.members, other.members)

    def __hash__(self) -> int:
        return hash((self._n_features, self.members.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Subset, (self._n_features, self.members)

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self.members[:20].tolist()))
        return f"Subset({self._n_features}, [{shown}{', ...' if len(self) > 20 else ''}])"


def as_subset(features: Iterable[int], n_features: int) -> Subset:
    """`features` as a subset of exactly `n_features`."""
    if not isinstance(features, Subset):
        return Subset(n_features, features)
    if features.n_features != n_features:
        raise ValueError(f"the subset is of {features.n_features} features, not of {n_features}")
    return features


def of_members(n_features: int, members: NDArray[np.int32]) -> Subset:
    """A subset from indices that are known to ascend."""
    subset = object.__new__(Subset)
    subset._n_features = n_features
    subset.members = members
    return subset


def toggled(subset: Subset, feature: int) -> Subset:
    """The subset with this feature if it lacks it, and else without."""
    return of_members(subset._n_features, subsets.toggle(subset.members, feature))


def changes(one: Subset, other: Subset) -> list[int]:
    """The features in just one of the two."""
    return subsets.changes(one.members, other.members)


def as_mask(subset: Subset) -> NDArray[np.uint8]:
    mask = np.zeros(subset._n_features, np.uint8)
    mask[subset.members] = 1
    return mask
