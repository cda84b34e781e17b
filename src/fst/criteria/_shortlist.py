"""Which candidates of a step are worth their exact value, where estimates cost less."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fst._data.subset import Subset
from fst._util.types import Floats, Ints


class Tier(NamedTuple):
    size: int
    """How many of the leading candidates it has."""
    rows: int
    """By how many of the rows that hold a candidate it is estimated."""


FRONT = Tier(16, 4096)  # estimated again at every step
NEAR, NEAR_PERIOD = Tier(128, 512), 8  # ... every so many moves
POOL, POOL_DRIFT = Tier(1536, 128), 1 / 4  # ... once the subset has changed by this share
ALL, ALL_DRIFT = Tier(2**62, 32), 1
ROUNDS = 4  # of the front in a step, while older estimates outside it are higher
EARLY_CHECKS = 300  # a step checks at most 1 + this / size, since small subsets estimate badly
MARGIN = 0.05  # by which an estimate must beat the best exact gain to be checked too
FEW = 12  # so few candidates are all valued exactly
FORGETTING = 0.9  # of an estimate's last relative error, in a move

Estimate = Callable[[Ints, int], Floats]


class Twins:
    """Finds equal columns: those with equal `fingerprints`."""

    def __init__(self, fingerprints: Floats) -> None:
        self.fingerprints, self._order = fingerprints, np.argsort(fingerprints)
        self._sorted = fingerprints[self._order]

    def of(self, feature: int) -> Ints:
        """The feature itself is among them."""
        mark, search = self.fingerprints[feature], self._sorted.searchsorted
        return self._order[search(mark, "left") : search(mark, "right")]


class Shortlist:
    """The estimated gains of additions (`direction` +1) or removals (-1), kept between steps.

    Gains change slowly, so the nearer a candidate is to the top, the more often and the more
    closely it is estimated. `limits` is the most that each could gain through the rows that hold it.
    """

    def __init__(self, twins: Twins, limits: Floats, direction: int) -> None:
        self._twins, self._limits, self._direction, n = twins, limits, direction, len(limits)
        self._guesses, self._gains, self._errors, self._erred_at = np.zeros((4, n))
        self._renewed_at = np.full(n, -1)
        self._subset = self._all_at = self._pool_at = self._closed = Subset(n)
        self._is_open = np.full(n, direction > 0)
        self._is_closed = np.zeros(n, bool)
        self._pool = np.zeros(0, np.int64)
        self._moves = self._steps = self._near_due = 0
        self._last_gain = 0.0

    def check(
        self, subset: Subset, closed: Subset, estimate: Estimate, exact: Callable[[int], float]
    ) -> None:
        """Call `exact`, the true gain, for the few best moves from `subset` outside `closed`."""
        self._steps += 1
        self._sweep(subset, closed, estimate)
        front = self._front(estimate)
        is_few = len(self._pool) <= FEW
        front = front[np.lexsort((self._direction * front, -self._gains[front]))]
        best = -np.inf
        for feature in front[: FEW if is_few else 1 + EARLY_CHECKS // len(subset)].tolist():
            hope, guess = self._gains[feature], self._guesses[feature]
            if hope - MARGIN * abs(hope) < best and not is_few:
                break
            self._gains[feature] = gain = exact(self._preferred_twin(feature))
            self._errors[feature] = (gain - guess) / max(abs(guess), abs(gain - guess), 1e-300)
            self._erred_at[feature] = self._moves
            best = max(best, gain)
        self._last_gain = best

    def _sweep(self, subset: Subset, closed: Subset, estimate: Estimate) -> None:
        """Renew the tiers behind the front that are due."""
        if is_new := closed is not self._closed:
            self._is_closed = closed._mask() == 1
            self._is_open = (subset._mask() == (self._direction < 0)) & ~self._is_closed
            self._subset = subset
        self._follow(subset)
        if is_new or len(self._pool) < FRONT.size or _drifted(self._all_at, subset, ALL_DRIFT):
            self._pool = self._renewed(self._hopeful(is_new), ALL, estimate)
            self._closed, self._all_at, self._pool_at = closed, subset, Subset(subset.n_features)
        if _drifted(self._pool_at, subset, POOL_DRIFT):
            self._pool = self._renewed(self._pool, POOL, estimate)
            self._pool_at, self._near_due = subset, 0
        if self._moves >= self._near_due:
            self._renewed(self._pool, NEAR, estimate)
            self._near_due = self._moves + NEAR_PERIOD

    def _hopeful(self, is_new: bool) -> Ints:
        """The open candidates, less those too rare to gain half as much as the last step did."""
        features = np.flatnonzero(self._is_open)
        if is_new or self._direction < 0 or len(features) <= POOL.size:
            return features
        limits = self._limits[features]
        return features[
            limits >= min(self._last_gain / 2, np.partition(limits, -POOL.size)[-POOL.size])
        ]

    def _front(self, estimate: Estimate) -> Ints:
        """The leading candidates, newly and closely estimated."""
        front = np.zeros(0, np.int64)
        for _ in range(ROUNDS):
            leaders = self._best(self._pool, FRONT.size)
            is_old = self._renewed_at[leaders] != self._steps
            if not len(leaders) or not is_old[self._gains[leaders].argmax()]:
                break
            front = np.append(front, self._renewed(leaders[is_old], FRONT, estimate))
            self._renewed_at[front] = self._steps
        return front

    def _renewed(self, features: Ints, tier: Tier, estimate: Estimate) -> Ints:
        """The best of some features that a tier has room for, once they are estimated anew."""
        features = self._best(features, tier.size)
        guesses = estimate(features, tier.rows)
        errors = self._errors[features]
        if errors.any():
            errors *= FORGETTING ** (self._moves - self._erred_at[features])
        self._guesses[features], self._gains[features] = guesses, guesses + errors * abs(guesses)
        return features

    def _preferred_twin(self, feature: int) -> int:
        """Of the open columns equal to this one, the lowest to add or the highest to remove."""
        twins = self._twins.of(feature)
        if len(twins) == 1:
            return feature
        twins = twins[self._is_open[twins]]
        return int(twins.min() if self._direction > 0 else twins.max())

    def _follow(self, subset: Subset) -> None:
        """Features that moved since the last step leave the pool, or enter it at the top."""
        moved = np.array(self._subset._changes(subset), np.int64)
        is_open: NDArray[np.bool_] = ~(self._is_open[moved] | self._is_closed[moved])
        self._subset, self._is_open[moved], self._gains[moved] = subset, is_open, np.inf
        self._moves += len(moved)
        self._pool = self._pool[self._is_open[self._pool]]
        if is_open.any():
            self._pool = np.append(self._pool, moved[is_open])

    def _best(self, features: Ints, size: int) -> Ints:
        """The `size` features with the highest gains; in a tie, those that a step prefers."""
        if len(features) <= size:
            return features
        gains = self._gains[features]
        least = np.partition(gains, -size)[-size]
        if len(best := features[gains >= least]) == size:
            return best
        above, tied = features[gains > least], np.sort(features[gains == least])[:: self._direction]
        return np.append(above, tied[: size - len(above)])


def _drifted(then: Subset, now: Subset, share: float) -> bool:
    return len(then._changes(now)) >= share * min(len(then), len(now))
