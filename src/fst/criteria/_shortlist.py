"""Which candidates of a step are worth an estimate, and how close a one."""

from typing import NamedTuple

import numpy as np

from fst._data.subset import Subset, as_mask, changes
from fst._util import cached_property
from fst._util.types import Floats, Ints
from fst.criteria._valuer import Valuer


class Tier(NamedTuple):
    """The leading candidates down to some depth, and how closely they are estimated."""

    size: int
    """How many of the leading candidates it has."""
    rows: int
    """By how many of the rows that hold a candidate it is estimated."""
    fresh: int = 0
    """How many of its very best must have new estimates."""
    others: int = 0
    """By how many of the other rows its estimate is corrected."""


FRONT = Tier(size=12, rows=4096, fresh=2, others=2048)
"""A single move is chosen from these."""
NEAR = Tier(size=160, rows=320, fresh=40, others=320)
POOL = Tier(size=1536, rows=96, fresh=512)
ALL = Tier(size=2**62, rows=16)

NEAR_PERIOD = 12
"""The near tier is estimated again every so many moves."""
# The two outer tiers are estimated again once the subset has changed by these shares.
POOL_DRIFT = 1 / 2
ALL_DRIFT = 1
SMALL = 48
"""From this size of subset on the shifts are slight, so only the front looks at other rows."""
FEWEST = 24
"""A tier with fewer candidates is used up."""
ROUNDS = 6
"""A tier is renewed in at most so many rounds, while older estimates come to its top."""


class Shortlist:
    """The estimated gains of additions (`direction` +1) or removals (-1), kept between steps.

    Gains change slowly, so the nearer a candidate is to the top, the more often and the more
    closely it is estimated. Equal columns have the same number in `twins`. `limits` is the most
    that each could gain through the rows that hold it.
    """

    def __init__(self, valuer: Valuer, twins: Ints, limits: Floats, direction: int) -> None:
        n_features = len(limits)
        self._valuer = valuer
        self._twins = twins
        self._limits = limits
        self._direction = direction

        self._gains = np.zeros(n_features)
        self._errors = np.zeros(n_features)
        """The errors of the last estimates that were checked, times the subset's size squared."""
        self._stamp = 0
        self._stamps = np.full(n_features, -1)
        """For each feature, what `_stamp` was at its last estimate."""
        self.last_gain = 0.0

        self._subset = Subset(n_features)
        self._first_size = 0
        self._moves = 0
        self._closed = Subset(n_features)
        self._is_closed = np.zeros(n_features, bool)
        self._is_open = np.zeros(n_features, bool)
        self.n_open = 0
        """The number of features that a move may toggle."""

        self._near = np.zeros(0, np.int64)
        self._near_due = 0
        """The move at which the near tier is to be renewed."""
        self._pool = np.zeros(0, np.int64)
        # These are the subsets at which the two outer tiers were last renewed.
        self._pool_at = Subset(n_features)
        self._all_at: Subset | None = None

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
        """Take note that the next moves are from `subset`, and outside `closed`."""
        if closed is not self._closed:
            self._restart(subset, closed)
        # Features that moved since the last step leave the pool, or enter it at the top.
        moved = np.array(changes(self._subset, subset), np.int64)
        is_open = ~(self._is_open[moved] | self._is_closed[moved])
        self.n_open += int(is_open.sum() - self._is_open[moved].sum())
        self._subset = subset
        self._is_open[moved] = is_open
        self._gains[moved] = np.inf
        self._moves += len(moved)
        opened = moved[is_open]
        self._pool = np.append(self._pool[self._is_open[self._pool]], opened)
        self._near = np.append(self._near[self._is_open[self._near]], opened)

    def _restart(self, subset: Subset, closed: Subset) -> None:
        self._closed = closed
        self._all_at = None
        self._is_closed = as_mask(closed) == 1
        is_member = as_mask(subset) == 1
        is_movable = is_member if self._direction < 0 else ~is_member
        self._is_open = is_movable & ~self._is_closed
        self.n_open = int(np.count_nonzero(self._is_open))
        self._subset = subset
        self._first_size = len(subset)

    def _sweep(self) -> None:
        """Renew the tiers that are due."""
        subset = self._subset
        features = self._pool
        is_all = len(features) < FEWEST or _drifted(self._all_at, subset, ALL_DRIFT)
        if is_all:
            features = self._worth_estimating(is_new=self._all_at is None)
            self._renew(features, ALL)
        if is_all or _drifted(self._pool_at, subset, POOL_DRIFT):
            self._pool = self._leaders(features, POOL)
            self._pool_at = subset
            self._near_due = 0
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
            estimates = self._gains[best]
            return self._preferred(best), estimates
        n = min(n, len(self._near) // 4 + 1)
        # A tie goes to the first of these.
        features = np.sort(self._near)[:: self._direction].copy()
        gains = self._gains[features]
        errors = self._errors_of(features)
        places = self._valuer.choose(features, gains, errors, n)
        self._gains[features] = gains
        return self._preferred(features[places]), gains[places]

    def _preferred(self, features: Ints) -> list[int]:
        """The features, but a removal takes the highest of any open columns that are equal.

        `_worth_estimating` has seen to additions.
        """
        if self._direction > 0:
            return features.tolist()
        chosen: list[int] = []
        for feature in features.tolist():
            number = self._twins[feature]
            twins = self._by_twins[self._twin_ends[number] : self._twin_ends[number + 1]]
            twins = twins[self._is_open[twins]][::-1][: len(chosen) + 1]
            chosen.append(next(twin for twin in twins.tolist() if twin not in chosen))
        self._gains[chosen] = self._gains[features]
        return chosen

    def _worth_estimating(self, *, is_new: bool) -> Ints:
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
        twins = self._twins[features]
        firsts = np.full(len(self._twins), len(self._twins))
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
        best = features[gains >= least]
        if len(best) == size:
            return best
        above = features[gains > least]
        tied = np.sort(features[gains == least])[:: self._direction]
        return np.append(above, tied[: size - len(above)])


def _drifted(then: Subset | None, now: Subset, share: float) -> bool:
    """Whether the subset has changed by at least this share of its size."""
    return then is None or len(changes(then, now)) >= share * min(len(then), len(now))
