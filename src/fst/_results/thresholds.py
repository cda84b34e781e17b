"""`Thresholds`: what each threshold would keep of some predictions, and how much is right."""

import numpy as np

from fst._util.messages import counted, option, shown
from fst._util.types import Array, Floats

GRID = np.arange(1001) / 1000
_RISK = 0.025
"""That of each threshold's bound. The best of many is taken, and serves a model of all rows."""
# A curve has a point for each fiftieth of the coverage, and for each 0.05 of the threshold.
_COVERAGE_STEPS = 50
_GRID_STRIDE = 50
_CLASS_GRID = GRID[[*range(0, 900, 50), *range(900, 990, 10), 990, 995, 998, 999]]


class PrecisionNotReached(ValueError):
    """No threshold gives the precision that was asked for."""


class Thresholds:
    """Weights by rank, and by the highest threshold of the `GRID` that a prediction passes."""

    def __init__(self, depth: int) -> None:
        self.depth = depth
        self._rows = np.zeros((depth, len(GRID)))
        self._given = np.zeros((depth, len(GRID)))
        """The labels that are given. Only a multi-label row can get more than one."""
        self._right = np.zeros((depth, len(GRID)))

    def add(self, confidences: Floats, is_right: Array, weights: Floats) -> None:
        """Add one prediction for each row and rank."""
        for rank in range(self.depth):
            given = _binned(confidences[:, rank], weights)
            self._rows[rank] += given
            self._given[rank] += given
            self._right[rank] += _binned(confidences[:, rank], weights * is_right[:, rank])

    def add_labels(self, probabilities: Floats, is_true: Array, weights: Floats) -> None:
        """Add one prediction for each row and label."""
        label_weights = np.broadcast_to(weights[:, None], probabilities.shape)
        self._rows[0] += _binned(probabilities.max(axis=1), weights)
        self._given[0] += _binned(probabilities.ravel(), label_weights.ravel())
        self._right[0] += _binned(probabilities[is_true], label_weights[is_true])

    def curve(self) -> list[dict[str, float]]:
        """The coverage and the precision of the last rank by threshold, as in `Report.curve`."""
        rows = _passing(self._rows)[-1]
        given = _passing(self._given)[-1]
        right = _passing(self._right)[-1]
        coverage = rows / rows[0]
        is_step = np.diff(np.ceil(coverage * _COVERAGE_STEPS), prepend=np.inf) < 0
        is_round = np.arange(len(GRID)) % _GRID_STRIDE == 0
        shown = np.flatnonzero((is_step | is_round) & (given > 0))
        figures = np.column_stack([GRID[shown], coverage[shown], right[shown] / given[shown]])
        keys = "threshold", "coverage", "precision"
        return [dict(zip(keys, line, strict=True)) for line in figures.tolist()]

    def lowest_for(
        self, precision: float, least: float, n_rows: int, label: object = None
    ) -> float:
        """The lowest threshold, from `least` up, at which every rank has this precision.

        The predictions are worth as much as `n_rows` independent ones. They may be of one `label`.
        """
        given = _passing(self._given)
        observed = (_passing(self._right) / np.where(given, given, 1)).clip(max=1)
        n_independent = given * n_rows / self._rows[0].sum()
        lower_bounds = _lower_bound(observed, n_independent)
        supported = np.where(least <= GRID, lower_bounds.min(axis=0), 0.0)
        if supported.max() < precision:
            for_class = "" if label is None else f" for {shown(label)}"
            raise PrecisionNotReached(
                f"no threshold reaches a {option('precision')} of {precision:g}{for_class}: "
                "the most that "
                f"{counted(n_rows, 'independent held-out row')} can vouch for is "
                f"{np.floor(supported.max() * 1000) / 1000:.3f}"
            )
        return float(GRID[np.argmax(supported >= precision)])


class ClassThresholds:
    """The same for each class alone. Only the places of the `GRID` that occur take memory."""

    def __init__(self) -> None:
        self._keys = np.zeros(0, np.int64)
        """A class's code times the length of the grid, plus a place in it. They ascend."""
        self._sums = np.zeros((2, 0))
        """The weight that was given the class, and the weight that rightly was."""

    def add(self, codes: Array, probabilities: Floats, is_right: Array, weights: Floats) -> None:
        places = GRID.searchsorted(probabilities, "right") - 1
        keys = np.append(self._keys, codes.astype(np.int64) * len(GRID) + places)
        sums = np.append(self._sums, [weights, weights * is_right], axis=1)
        self._keys, which = np.unique(keys, return_inverse=True)
        self._sums = np.array([np.bincount(which, values, len(self._keys)) for values in sums])

    def of(self, code: int, total_weight: float) -> Thresholds:
        """One class's predictions, among rows that have this weight in all."""
        thresholds = Thresholds(1)
        thresholds._given[0], thresholds._right[0] = self._on_grid(code)
        thresholds._rows[0, 0] = total_weight
        return thresholds

    def curve(self, code: int, class_weight: float, own: float | None) -> list[list[float]]:
        """Points of a threshold, its recall and its precision. The class's `own` is among them."""
        given, right = _passing(self._on_grid(code))
        is_shown = np.isin(GRID, _CLASS_GRID) | (own == GRID)
        places = np.flatnonzero(is_shown & (given > 0))
        recall = right[places] / (class_weight or 1)
        return np.column_stack([GRID[places], recall, right[places] / given[places]]).tolist()

    def _on_grid(self, code: int) -> Floats:
        start, stop = self._keys.searchsorted([code * len(GRID), (code + 1) * len(GRID)])
        sums = np.zeros((2, len(GRID)))
        sums[:, self._keys[start:stop] % len(GRID)] = self._sums[:, start:stop]
        return sums


def _lower_bound(share: Floats, n: Floats) -> Floats:
    """Clopper and Pearson's one-sided bound, for a share of `n` rows."""
    from scipy.special import betaincinv

    n_right = share * n
    return np.where(n_right > 0, betaincinv(n_right.clip(min=1e-9), n - n_right + 1, _RISK), 0.0)


def _binned(confidences: Floats, weights: Floats) -> Array:
    """The summed weights, by the highest threshold that each confidence passes."""
    return np.bincount(GRID.searchsorted(confidences, "right") - 1, weights, len(GRID))


def _passing(weights: Floats) -> Floats:
    """Ranks x thresholds: the binned weights at or above each threshold."""
    return weights[:, ::-1].cumsum(axis=1)[:, ::-1]
