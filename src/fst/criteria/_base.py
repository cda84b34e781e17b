"""All that a search knows of a criterion."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence, Sized
from typing import NamedTuple

import numpy as np

from fst._data.subset import Subset, as_subset, toggled
from fst._util import public
from fst._util.deadline import check_deadline
from fst._util.ties import ranked, winner
from fst._util.types import Ints


@public
class Step(NamedTuple):
    """A subset and its value. A search passes one to `progress` after every move.

    Parameters
    ----------
    subset : Subset
    value : float

    Examples
    --------
    >>> X, y = [[3, 0, 1], [0, 2, 1]], ["a", "b"]
    >>> found = fst.select(X, y, 2, progress=lambda step: print(step.subset))
    Subset(3, [0])
    Subset(3, [0, 1])
    """

    subset: Subset
    value: float


@public
class Criterion(ABC):
    """The base class of criteria, which give a subset of features a value. Larger is better.

    A subclass defines `value`. The other methods try every candidate, unless it knows better.
    An instance may keep state between calls, so it serves one thread at a time.

    Parameters
    ----------
    n_features : int
        How many features there are to choose from.

    Examples
    --------
    >>> class Spread(fst.criteria.Criterion):
    ...     def value(self, subset):
    ...         return max(subset) - min(subset)
    >>> fst.search(Spread(10), 2).features.tolist()
    [0, 9]
    """

    name = "custom"
    # A criterion whose value almost always grows with the subset cannot choose a size.
    grows_with_size = False
    # The values of subsets smaller than this are on another scale.
    least_comparable = 1

    def __init__(self, n_features: int) -> None:
        self.n_features = n_features

    @abstractmethod
    def value(self, subset: Subset) -> float:
        """The value of a subset.

        Parameters
        ----------
        subset : Subset
            At least one feature. The built-in criteria also take a list of columns.
        """

    def ranking(self) -> Ints:
        """Every feature, the best first."""
        values = self._values_if_toggled(Subset(self.n_features), range(self.n_features))
        return ranked(np.array(values))

    def best_addition(self, subset: Subset, barred: Subset) -> Step:
        """The `Step` to the best subset with one more feature. A tie takes the lowest column.

        Parameters
        ----------
        subset, barred : Subset
            Where the search stands, and the features that may not be added.
        """
        candidates = list(~(subset | barred))
        return best_step(subset, candidates, self._values_if_toggled(subset, candidates), min)

    def best_removal(self, subset: Subset, keep: Subset) -> Step:
        """The `Step` to the best subset with one feature fewer. A tie drops the highest column.

        Parameters
        ----------
        subset, keep : Subset
            Where the search stands, and the features that may not be removed.
        """
        candidates = list(subset - keep)
        return best_step(subset, candidates, self._values_if_toggled(subset, candidates), max)

    def _values_if_toggled(self, subset: Subset, features: Iterable[int]) -> list[float]:
        values = []
        for feature in features:
            check_deadline()
            values.append(valued(self, toggled(subset, feature)).value)
        return values

    def _checked(self, features: Iterable[int]) -> Subset:
        subset = as_subset(features, self.n_features)
        if not subset:
            raise ValueError("the empty subset has no value")
        return subset

    def __sklearn_clone__(self) -> "Criterion":
        """Itself, as a copy may be large. A cloned estimator can then say at once what is wrong."""
        return self

    def _first_gain(self, value: float) -> float:
        """What a first feature with this value has added to the empty set, if that is known."""
        return value if self.grows_with_size else math.nan

    def _fixed_gains(self, features: Ints) -> list[float]:
        """What each feature adds to any subset, if that does not depend on the subset."""
        return [math.nan] * len(features)

    def _next_ranked(self, taken: Subset, n: int) -> Ints:
        """The `n` best of the ranking outside `taken`."""
        ranking = self.ranking()[: len(taken) + n]
        return ranking[~np.isin(ranking, taken.members)][:n]

    def _add_next_ranked(self, subset: Subset, barred: Subset) -> Step:
        free = self._next_ranked(subset | barred, 1)
        require_candidates(free)
        return valued(self, toggled(subset, free[0]))


def valued(criterion: Criterion, subset: Subset) -> Step:
    """The subset with its value, which must not be NaN."""
    value = float(criterion.value(subset))
    if math.isnan(value):
        raise ValueError(f"the criterion's value is NaN for {subset}")
    return Step(subset, value)


def gain_of(criterion: Criterion, before: Step, after: Step) -> float:
    """What an addition added to the value. NaN for a first one, if that is unknown."""
    return after.value - before.value if before.subset else criterion._first_gain(after.value)


def next_ranked(criterion: Criterion, taken: Subset, n: int) -> dict[int, float]:
    """The `n` best of the ranking outside `taken`, each with its gain or NaN."""
    features = criterion._next_ranked(taken, n)
    return dict(zip(features.tolist(), criterion._fixed_gains(features), strict=True))


def require_candidates(features: Sized) -> None:
    if not len(features):
        raise ValueError("no feature is free to be added or removed")


def best_step(
    subset: Subset,
    features: Sequence[int],
    values: Sequence[float],
    prefer: Callable[..., tuple[int, float]],
) -> Step:
    """The best of the moves from `subset` that toggle one of `features`."""
    require_candidates(features)
    feature, value = winner(features, values, prefer)
    return Step(toggled(subset, feature), value)
