"""Which candidates of a step are worth their exact value, where estimates cost less."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fst._data.subset import Subset
from fst._util.types import Floats, Ints

FRONT = 24  # candidates estimated again at every step
NEAR, NEAR_PERIOD = 192, 8  # ... every so many moves
POOL, POOL_DRIFT = 1536, 1 / 5  # ... once the subset has changed by this share of its size
ALL_DRIFT = 1
EARLY_CHECKS = 300  # a step checks at most 1 + this / size, since small subsets estimate badly
MARGIN = 0.05  # by which an estimate must beat the best exact gain to be checked too
FEW = 12  # so few candidates are all valued exactly
FORGETTING = 0.9  # of an estimate's last relative error, in a move


class Twins:
    """Finds equal columns: those with equal `fingerprints`."""

    def __init__(self, fingerprints: Floats) -> None:
        self.fingerprints, self._order = fingerprints, np.argsort(fingerprints, kind="stable")
        self._sorted = fingerprints[self._order]

    def of(self, feature: int) -> Ints:
        """Ascending, the feature itself among them."""
        mark, search = self.fingerprints[feature], self._sorted.searchsorted
        return self._order[search(mark, "left") : search(mark, "right")]


class Shortlist:
    """The estimated gains of additions (`direction` +1) or removals (-1), kept between steps.

    Gains change slowly, so the nearer a candidate is to the top, the more often it is renewed.
    """

    def __init__(self, twins: Twins, direction: int) -> None:
        self._twins, self._direction, n_features = twins, direction, len(twins.fingerprints)
        self._guesses, self._gains, self._errors, self._erred_at = np.zeros((4, n_features))
        self._subset = self._all_at = self._pool_at = Subset(n_features)
        self._members = np.zeros(n_features, bool)
        self._closed, self._closed_mask = self._subset, np.zeros(n_features, bool)
        self._pool = np.zeros(0, np.int64)
        self._moves = self._near_due = 0

    def check(
        self,
        subset: Subset,
        closed: Subset,
        estimate: Callable[[Ints], Floats],
        exact: Callable[[int], float],
    ) -> None:
        """Call `exact`, the true gain, for the few best moves from `subset` outside `closed`."""
        features = self._due(subset, closed)
        estimates = estimate(features)
        errors = self._errors[features] * FORGETTING ** (self._moves - self._erred_at[features])
        self._guesses[features], self._gains[features] = (
            estimates,
            estimates + errors * abs(estimates),
        )
        is_few = len(features) <= FEW
        leaders = self._best(features, FEW if is_few else 1 + EARLY_CHECKS // len(subset))
        best = -np.inf
        for feature in leaders[np.lexsort((self._direction * leaders, -self._gains[leaders]))]:
            hope, guess = self._gains[feature], self._guesses[feature]
            if hope - MARGIN * abs(hope) < best and not is_few:
                break
            self._gains[feature] = gain = exact(self._preferred_twin(feature))
            self._errors[feature] = (gain - guess) / max(abs(guess), abs(gain - guess), 1e-300)
            self._erred_at[feature] = self._moves
            best = max(best, gain)

    def _preferred_twin(self, feature: int) -> int:
        """Of the open columns equal to this one, the lowest to add or the highest to remove."""
        twins = self._twins.of(feature)[:: self._direction]
        return int(next(filter(self._is_open, twins)))

    def _due(self, subset: Subset, closed: Subset) -> Ints:
        """The candidates to estimate now."""
        if is_new := closed is not self._closed:
            self._closed, self._closed_mask = closed, closed._mask() == 1
        self._follow(subset)
        if is_new or len(self._pool) < FRONT or _drifted(self._all_at, subset, ALL_DRIFT):
            self._all_at, self._pool = subset, np.flatnonzero(self._is_open(slice(None)))
        elif not _drifted(self._pool_at, subset, POOL_DRIFT):
            if self._moves < self._near_due:
                return self._best(self._pool, FRONT)
            self._near_due = self._moves + NEAR_PERIOD
            return self._best(self._pool, NEAR)
        self._pool_at, self._near_due = subset, self._moves + NEAR_PERIOD
        return self._pool

    def _follow(self, subset: Subset) -> None:
        """Features that moved since the last step leave the pool, or enter it at the top."""
        moved = np.array(self._subset._changes(subset), np.int64)
        self._subset, self._members[moved] = subset, ~self._members[moved]
        self._moves += len(moved)
        self._gains[moved] = np.inf
        pool = self._best(self._pool[self._is_open(self._pool)], POOL)
        self._pool = np.append(pool, moved[self._is_open(moved)])

    def _is_open(self, features: Ints | slice | int) -> NDArray[np.bool_]:
        return (self._members[features] == (self._direction < 0)) & ~self._closed_mask[features]

    def _best(self, features: Ints, size: int) -> Ints:
        """The `size` features with the highest gains; in a tie, those that a step prefers."""
        if len(features) <= size:
            return features
        gains = self._gains[features]
        least = np.partition(gains, -size)[-size]
        above, tied = features[gains > least], np.sort(features[gains == least])[:: self._direction]
        return np.append(above, tied[: size - len(above)])


def _drifted(then: Subset, now: Subset, share: float) -> bool:
    return len(then._changes(now)) >= share * min(len(then), len(now))
