"""`Thresholds`: what each threshold would keep of some predictions, and how much is right."""

import numpy as np

from fst._util.messages import counted, option
from fst._util.types import Array, Floats

GRID = np.arange(1001) / 1000
_CAUTION = 1.0  # standard errors by which a precision is marked down before it is promised
_POINTS = 50  # of a curve, by coverage, beside one for each 0.05 of the threshold


class PrecisionNotReached(ValueError):
    """No threshold gives the precision that was asked for."""


class Thresholds:
    """Weights by rank, and by the highest threshold of the `GRID` that a prediction passes."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self._rows, self._given, self._right = np.zeros((3, depth, len(GRID)))

    def add(self, sure: Floats, is_right: Array, weights: Floats) -> None:
        """One prediction for each row and rank."""
        for rank in range(self.depth):
            self._rows[rank] += (given := _binned(sure[:, rank], weights))
            self._given[rank] += given
            self._right[rank] += _binned(sure[:, rank], weights * is_right[:, rank])

    def add_labels(self, shares: Floats, is_true: Array, weights: Floats) -> None:
        """One prediction for each row and label."""
        each = np.broadcast_to(weights[:, None], shares.shape)
        self._rows[0] += _binned(shares.max(axis=1), weights)
        self._given[0] += _binned(shares.ravel(), each.ravel())
        self._right[0] += _binned(shares[is_true], each[is_true])

    def curve(self) -> list[dict[str, float]]:
        """As in a `Report`."""
        rows, given, right = (_passing(own)[-1] for own in (self._rows, self._given, self._right))
        coverage = rows / rows[0]
        is_step = np.diff(np.ceil(coverage * _POINTS), prepend=np.inf) < 0
        shown = np.flatnonzero((is_step | (np.arange(len(GRID)) % 50 == 0)) & (given > 0))
        figures = np.column_stack([GRID[shown], coverage[shown], right[shown] / given[shown]])
        keys = "threshold", "coverage", "precision"
        return [dict(zip(keys, line, strict=True)) for line in figures.tolist()]

    def lowest_for(self, precision: float, least: float, n_rows: int) -> float:
        """The lowest threshold, from `least` up, at which every rank has this precision.

        The predictions are worth as much as `n_rows` independent ones.
        """
        given, right = _passing(self._given), _passing(self._right)
        n, z = given * n_rows / self._rows[0].sum(), _CAUTION
        share = (right / np.where(given, given, 1)).clip(max=1)
        spread = z * np.sqrt(n * share * (1 - share) + z * z / 4)
        wilson = (n * share + z * z / 2 - spread) / (n + z * z)
        supported = wilson.min(axis=0) * (least <= GRID)
        if supported.max() < precision:
            raise PrecisionNotReached(
                f"no threshold reaches a {option('precision')} of {precision:g}: the most that "
                f"{counted(n_rows, 'independent held-out row')} can vouch for is "
                f"{np.floor(supported.max() * 1000) / 1000:.3f}"
            )
        return float(GRID[np.argmax(supported >= precision)])


def _binned(shares: Floats, weights: Floats) -> Array:
    return np.bincount(GRID.searchsorted(shares, "right") - 1, weights, len(GRID))


def _passing(weights: Floats) -> Floats:
    return weights[:, ::-1].cumsum(axis=1)[:, ::-1]
