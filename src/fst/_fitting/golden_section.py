"""The search for the best smoothing: a geometric grid, then golden sections of the logarithm."""

import math
from collections.abc import Callable

import numpy as np

from fst._util.ties import TIE

Cost = tuple[float, ...]
"""Lower is better. Each value after the first only breaks ties in those before it."""

BOUNDS = 1e-4, 2.0
_GRID_POINTS = 6
_INTERPOLATED = 5
_BRACKET = math.log(1.01)
_LEAST_STEP = 0.49 * _BRACKET
_GOLDEN = (3 - math.sqrt(5)) / 2


def minimise(cost: Callable[[float], Cost]) -> float | None:
    """The point within `BOUNDS` of least cost, bracketed to 1%. None if the grid finds no slope.

    A cost of one value is taken to be smooth. Then, much as in Brent's method, the minimum of a
    polynomial through the nearest points replaces a section for as long as such steps shrink.
    """
    grid = np.geomspace(*BOUNDS, _GRID_POINTS).tolist()
    costs = {point: cost(point) for point in grid}
    at = 0
    for i in range(1, len(grid)):
        if _is_lower(costs[grid[i]], costs[grid[at]]):
            at = i
    low, best, high = grid[max(at - 1, 0)], grid[at], grid[min(at + 1, len(grid) - 1)]
    if not any(_is_lower(costs[best], other) for other in costs.values()):
        return None
    steps = [math.inf, math.inf]
    while math.log(high / low) > _BRACKET:
        down, up = math.log(low / best), math.log(high / best)
        far = up if up > -down else down
        step = _to_minimum(costs, best) if len(costs[best]) == 1 else math.nan
        if abs(step) < _LEAST_STEP:  # near enough: close the bracket's longer side
            step = math.copysign(_LEAST_STEP, far)
        if not (down < step < up and abs(step) < steps[-2] / 2):
            step = _GOLDEN * far
        steps.append(abs(step))
        trial = best * math.exp(step)
        costs[trial] = cost(trial)
        if _is_lower(costs[trial], costs[best]):
            low, best, high = (best, trial, high) if step > 0 else (low, trial, best)
        else:
            low, high = (low, trial) if step > 0 else (trial, high)
    return best


def _to_minimum(costs: dict[float, Cost], best: float) -> float:
    """The step in the logarithm from `best` to the interpolant's nearest minimum, or NaN."""
    points = sorted(costs, key=lambda point: abs(math.log(point / best)))[:_INTERPOLATED]
    powers = np.vander(np.log(np.divide(points, best)))
    slope = np.polyder(np.linalg.solve(powers, [costs[p][0] - costs[best][0] for p in points]))
    level = [float(root.real) for root in np.roots(slope) if root.imag == 0]
    minima = [step for step in level if np.polyval(np.polyder(slope), step) > 0]
    return min(minima, key=abs, default=math.nan)


def _is_lower(cost: Cost, other: Cost) -> bool:
    for mine, theirs in zip(cost, other, strict=True):
        if not math.isclose(mine, theirs, rel_tol=TIE):
            return mine < theirs
    return False
