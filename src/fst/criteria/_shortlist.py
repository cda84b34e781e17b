"""Which candidates of a step are worth their exact value, where estimates cost less."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fst._data.subset import Subset, as_mask, changes
from fst._util.types import Floats, Ints


class Tier(NamedTuple):
    size: int
    """How many of the leading candidates it has."""
    rows: int
    """By how many of the rows that hold a candidate it is estimated."""
    fresh: int = 0
    """How many of its very best must have new estimates."""


FRONT = Tier(24, 16384, 2)  # estimated again at every step
NEAR, NEAR_PERIOD = Tier(192, 768, 48), 12  # ... every so many moves
POOL, POOL_DRIFT = Tier(1536, 96, 512), 1 / 3  # ... once the subset has changed by this share
ALL, ALL_DRIFT = Tier(2**62, 32), 1
ROUNDS = 6  # in which a tier is renewed at most, while older estimates come to its top
WILD, RESCUES = 2.0, 4  # the margin of further checks, and how many there may be
MARGIN = 0.05  # by which an estimate must beat the best exact gain to be checked too
INERTIA = 0.5  # of what the last move gained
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
    closely it is estimated. `limits` is the most that each could gain through the rows that hold
    it. A step usually checks at most 1 + `early_checks` / size, since small subsets estimate badly.
    """

    def __init__(self, twins: Twins, limits: Floats, direction: int, early_checks: int) -> None:
        self._early_checks = early_checks
        self._twins, self._limits, self._direction, n = twins, limits, direction, len(limits)
        self._guesses, self._gains, self._errors, self._erred_at = np.zeros((4, n))
        self._stamps = np.full(n, -1)
        self._subset = self._all_at = self._pool_at = self._closed = Subset(n)
        self._is_open = np.full(n, direction > 0)
        self._is_closed = np.zeros(n, bool)
        self._pool = self._near = np.zeros(0, np.int64)
        self._moves = self._stamp = self._near_due = 0
        self._last_gain = 0.0

    def check(
        self,
        subset: Subset,
        closed: Subset,
        estimate: Estimate,
        exact: Callable[[int], float],
        back: int | None = None,
    ) -> None:
        """Call `exact`, the true gain, for the few best moves from `subset` outside `closed`.

        The move `back` undoes the last one. Others are tried only if they promise clearly more.
        """
        self._sweep(subset, closed, estimate)
        n_checks = 1 + self._early_checks // len(subset)
        tier = FRONT._replace(size=min(FRONT.size, FEW + n_checks))
        front = self._leaders(
            self._near if len(self._near) >= FRONT.size else self._pool, tier, estimate
        )
        is_few = len(self._pool) <= FEW
        front = front[np.lexsort((self._direction * front, -self._gains[front]))]
        best = -np.inf
        if back is not None and not is_few and self._is_open[back]:
            self._gains[back] = gain = exact(back)
            best, front = gain + INERTIA * abs(gain), front[front != back]
        for turn, feature in enumerate(front.tolist()):
            hope, guess = self._gains[feature], self._guesses[feature]
            # Past the usual checks, it goes on only while the estimates prove wildly wrong.
            enough = hope - (MARGIN if turn < n_checks else WILD) * abs(hope)
            if not is_few and (enough < best or turn >= n_checks + RESCUES):
                break
            self._gains[feature] = gain = exact(self._preferred_twin(feature))
            self._errors[feature] = (gain - guess) / max(abs(guess), abs(gain - guess), 1e-300)
            self._erred_at[feature] = self._moves
            best = max(best, gain)
        self._last_gain = best

    def _sweep(self, subset: Subset, closed: Subset, estimate: Estimate) -> None:
        """Renew the tiers behind the front that are due."""
        if is_new := closed is not self._closed:
            self._is_closed = as_mask(closed) == 1
            self._is_open = (as_mask(subset) == (self._direction < 0)) & ~self._is_closed
            self._subset = subset
        self._follow(subset)
        features = self._pool
        if (
            is_all := is_new
            or len(features) < FRONT.size
            or _drifted(self._all_at, subset, ALL_DRIFT)
        ):
            features = self._hopeful(is_new)
            self._renew(features, ALL, estimate)
        if is_all or _drifted(self._pool_at, subset, POOL_DRIFT):
            self._pool = self._leaders(features, POOL, estimate)
            self._pool_at, self._near_due = subset, 0
        if is_all:
            self._closed, self._all_at = closed, subset
        if self._moves >= self._near_due:
            self._near = self._leaders(self._pool, NEAR, estimate)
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

    def _leaders(self, features: Ints, tier: Tier, estimate: Estimate) -> Ints:
        """The best of some features, as many as a tier holds.

        Those that fall when they are estimated anew make room for others, which are then estimated
        too, until the best are fresh.
        """
        self._stamp += 1
        for turn in range(ROUNDS + 1):
            leaders = self._best(features, tier.size)
            is_old = self._stamps[leaders] != self._stamp
            if turn == ROUNDS or not is_old.any():
                break
            gains = self._gains[leaders]
            if turn and np.count_nonzero(gains > gains[is_old].max()) >= tier.fresh:
                break
            self._renew(leaders[is_old], tier, estimate)
        return leaders

    def _renew(self, features: Ints, tier: Tier, estimate: Estimate) -> None:
        guesses = estimate(features, tier.rows)
        errors = self._errors[features] * FORGETTING ** (self._moves - self._erred_at[features])
        self._guesses[features], self._gains[features] = guesses, guesses + errors * abs(guesses)
        self._stamps[features] = self._stamp

    def _preferred_twin(self, feature: int) -> int:
        """Of the open columns equal to this one, the lowest to add or the highest to remove."""
        twins = self._twins.of(feature)
        if len(twins) == 1:
            return feature
        twins = twins[self._is_open[twins]]
        return int(twins.min() if self._direction > 0 else twins.max())

    def _follow(self, subset: Subset) -> None:
        """Features that moved since the last step leave the pool, or enter it at the top."""
        moved = np.array(changes(self._subset, subset), np.int64)
        is_open: NDArray[np.bool_] = ~(self._is_open[moved] | self._is_closed[moved])
        self._subset, self._is_open[moved], self._gains[moved] = subset, is_open, np.inf
        self._moves += len(moved)
        self._pool, self._near = (tier[self._is_open[tier]] for tier in (self._pool, self._near))
        if is_open.any():
            self._pool, self._near = (
                np.append(t, moved[is_open]) for t in (self._pool, self._near)
            )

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
    return len(changes(then, now)) >= share * min(len(then), len(now))
