"""Which candidates of a step are worth an estimate, and how close a one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fst._data.subset import Subset, as_mask, changes
from fst._util.types import Floats, Ints
from fst.criteria._valuer import Valuer


class Tier(NamedTuple):
    size: int
    """How many of the leading candidates it has."""
    rows: int
    """By how many of the rows that hold a candidate it is estimated."""
    fresh: int = 0
    """How many of its very best must have new estimates."""
    others: int = 0
    """By how many of the other rows its estimate is corrected."""


FRONT = Tier(12, 4096, 2, 2048)  # those from which a single move is chosen
NEAR, NEAR_PERIOD = Tier(160, 320, 40, 320), 12  # estimated again every so many moves
POOL, POOL_DRIFT = Tier(1536, 96, 512), 1 / 2  # ... once the subset has changed by this share
ALL, ALL_DRIFT = Tier(2**62, 16), 1
SMALL = 48  # from this size on the shifts are slight, so only the front looks at other rows
FEWEST = 24  # candidates in a tier that is not yet used up
ROUNDS = 6  # in which a tier is renewed at most, while older estimates come to its top


class Shortlist:
    """The estimated gains of additions (`direction` +1) or removals (-1), kept between steps.

    Gains change slowly, so the nearer a candidate is to the top, the more often and the more
    closely it is estimated. Equal columns have the same number in `twins`. `limits` is the most
    that each could gain through the rows that hold it.
    """

    def __init__(self, valuer: Valuer, twins: Ints, limits: Floats, direction: int) -> None:
        self._valuer, self._twins, self._limits = valuer, twins, limits
        self._direction, n = direction, len(limits)
        self._gains, self._stamps = np.zeros(n), np.full(n, -1)
        self._errors = np.zeros(n)
        """Of the last estimates that were checked, times the square of the subset's size."""
        self._subset = self._pool_at = self._closed = Subset(n)
        self._all_at: Subset | None = None
        self._is_open = self._is_closed = np.zeros(n, bool)
        self._pool = self._near = np.zeros(0, np.int64)
        self._moves = self._stamp = self._near_due = self._first_size = self.n_open = 0
        self.last_gain = 0.0

    @cached_property
    def _by_twins(self) -> Ints:
        return np.argsort(self._twins, kind="stable")

    @cached_property
    def _twin_ends(self) -> Ints:
        return np.append(0, np.bincount(self._twins).cumsum())

    @property
    def progress(self) -> int:
        """How far the search has come in our direction."""
        return max(self._direction * (len(self._subset) - self._first_size), 0)

    def follow(self, subset: Subset, closed: Subset) -> None:
        """The next moves are from `subset`, and outside `closed`."""
        if closed is not self._closed:
            self._closed, self._all_at = closed, None
            self._is_closed = as_mask(closed) == 1
            self._is_open = (as_mask(subset) == (self._direction < 0)) & ~self._is_closed
            self._subset, self._first_size = subset, len(subset)
            self.n_open = int(np.count_nonzero(self._is_open))
        # Features that moved since the last step leave the pool, or enter it at the top.
        moved = np.array(changes(self._subset, subset), np.int64)
        is_open = ~(self._is_open[moved] | self._is_closed[moved])
        self.n_open += int(is_open.sum() - self._is_open[moved].sum())
        self._subset, self._is_open[moved], self._gains[moved] = subset, is_open, np.inf
        self._moves += len(moved)
        self._pool, self._near = (
            np.append(tier[self._is_open[tier]], moved[is_open])
            for tier in (self._pool, self._near)
        )

    def _sweep(self) -> None:
        """Renew the tiers that are due."""
        subset, features, is_new = self._subset, self._pool, self._all_at is None
        is_all = len(features) < FEWEST or _drifted(self._all_at, subset, ALL_DRIFT)
        if is_all:
            self._renew(features := self._hopeful(is_new), ALL)
        if is_all or _drifted(self._pool_at, subset, POOL_DRIFT):
            self._pool = self._leaders(features, POOL)
            self._pool_at, self._near_due = subset, 0
        if is_all:
            self._all_at = subset
        if self._moves >= self._near_due or len(self._near) < FEWEST:
            self._near = self._leaders(self._pool, NEAR)
            self._near_due = self._moves + NEAR_PERIOD

    def correct(self, features: list[int], gains: Floats) -> None:
        """Take note of true gains. An error comes mostly from the shifts, and fades as they do."""
        self._errors[features] += (gains - self._gains[features]) * len(self._subset) ** 2
        self._gains[features] = gains

    def moves(self, n: int, *, closely: bool) -> tuple[list[int], Floats]:
        """At most `n` best moves in a row, or one that is `closely` estimated, with estimates."""
        self._valuer.sketch(self._subset)
        self._sweep()
        if closely:
            best = self._best(self._leaders(self._near, FRONT), 1)
            hopes = self._gains[best]
            return self._preferred(best), hopes
        n = min(n, len(self._near) // 4 + 1)
        features = np.sort(self._near)[:: self._direction].copy()  # a tie goes to the first
        gains, errors = self._gains[features], self._errors_of(features)
        places = self._valuer.choose(features, gains, errors, n)
        self._gains[features] = gains
        return self._preferred(features[places]), gains[places]

    def _preferred(self, features: Ints) -> list[int]:
        """Of open columns that are equal, the highest goes first. `_hopeful` sees to additions."""
        if self._direction > 0:
            return features.tolist()
        chosen: list[int] = []
        for feature in features.tolist():
            twins = self._by_twins[slice(*self._twin_ends[self._twins[feature] :][:2])]
            twins = twins[self._is_open[twins]][::-1][: len(chosen) + 1]
            chosen.append(next(twin for twin in twins.tolist() if twin not in chosen))
        self._gains[chosen] = self._gains[features]
        return chosen

    def _hopeful(self, is_new: bool) -> Ints:
        """The open candidates, less those that need not be tried for addition.

        Those are all but the first of equal columns, and those too rare to gain half as much as the
        last steps did.
        """
        features = np.flatnonzero(self._is_open)
        if self._direction < 0 or len(features) <= FEWEST:
            return features
        if not is_new and len(features) > POOL.size:
            limits = self._limits[features]
            least = min(self.last_gain / 2, np.partition(limits, -POOL.size)[-POOL.size])
            features = features[limits >= least]
        firsts, twins = np.full(len(self._twins), len(self._twins)), self._twins[features]
        np.minimum.at(firsts, twins, features)
        return features[firsts[twins] == features]

    def _leaders(self, features: Ints, tier: Tier) -> Ints:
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
            self._renew(leaders[is_old], tier)
        return leaders

    def _renew(self, features: Ints, tier: Tier) -> None:
        others = tier.others if tier is FRONT or len(self._subset) < SMALL else 0
        estimates = self._valuer.estimate(features, tier.rows, others)
        self._gains[features] = estimates + self._errors_of(features)
        self._stamps[features] = self._stamp

    def _errors_of(self, features: Ints) -> Floats:
        return self._errors[features] / len(self._subset) ** 2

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


def _drifted(then: Subset | None, now: Subset, share: float) -> bool:
    return then is None or len(changes(then, now)) >= share * min(len(then), len(now))
