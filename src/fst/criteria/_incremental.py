"""The part that criteria with compiled running sums share."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from fst._data.subset import Subset, as_mask, as_subset, changes


class RunningSums(Protocol):
    def toggle(self, features: Iterable[int], /) -> None: ...


Sums = TypeVar("Sums", bound=RunningSums)


class Follower(Generic[Sums]):
    """Brings the sums of one subset to any other, at the cost of the features that differ."""

    def __init__(self, n_features: int, empty: Callable[[], Sums]) -> None:
        self._n_features = n_features
        self._empty = empty
        self._sums = empty()
        self._at: Subset | None = Subset(n_features)

    def __call__(self, subset: Subset) -> Sums:
        if subset is not self._at:
            subset = as_subset(subset, self._n_features)
            at = self._at
            self._at = None  # It stays None if Ctrl-C leaves the sums half moved.
            if at is None:
                at = Subset(self._n_features)
                self._sums = self._empty()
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
            self._mask = as_mask(as_subset(subset, len(self._mask)))
            self._subset = subset
        return self._mask
