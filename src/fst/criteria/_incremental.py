"""The part that criteria with compiled running sums share."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from fst._data.subset import Subset, as_mask, as_subset, changes


class RunningSums(Protocol):
    def toggle(self, features: Iterable[int], /) -> None: ...


S = TypeVar("S", bound=RunningSums)


class Follower(Generic[S]):
    """Brings the sums of one subset to any other, at the cost of the features that differ."""

    def __init__(self, n_features: int, empty: Callable[[], S]) -> None:
        self._n_features, self._empty = n_features, empty
        self._sums = empty()
        self._at: Subset | None = Subset(n_features)

    def __call__(self, subset: Subset) -> S:
        if subset is not self._at:
            subset = as_subset(subset, self._n_features)
            at, self._at = self._at, None  # stays None if Ctrl-C leaves the sums half moved
            if at is None:
                at, self._sums = Subset(self._n_features), self._empty()
            self._sums.toggle(changes(at, subset))
            self._at = subset
        return self._sums


class Masks:
    """The mask of a subset, remembered: a search passes the same one at every step."""

    def __init__(self, n_features: int) -> None:
        self._subset = Subset(n_features)
        self._mask = as_mask(self._subset)

    def __call__(self, subset: Subset) -> NDArray[np.uint8]:
        if subset is not self._subset:
            self._mask, self._subset = as_mask(as_subset(subset, len(self._mask))), subset
        return self._mask
