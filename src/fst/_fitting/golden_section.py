"""The search for the best smoothing: a geometric grid, then golden sections of the logarithm."""

import math
from collections.abc import Callable

import numpy as np

from fst._util.ties import TIE

Cost = tuple[float, ...]
"""Lower is better. Each value after the first only breaks ties in those before it."""

BOUNDS = 1e-4, 2.0
_GRID_POINTS = 6
_N_INTERPOLATED = 5
"""The polynomial goes through so many of the points nearest to the best."""
_BRACKET = math.log(1.01)
_LEAST_STEP = 0.49 * _BRACKET
"""Just under half, so that one such step to each side closes the bracket."""
_GOLDEN = (3 - math.sqrt(5)) / 2


def minimise(cost: Callable[[float], Cost]) -> float | None:
    """The point within `BOUNDS` of least cost, bracketed to 1%. None if the grid finds no slope.

    A cost of one value is taken to be smooth. Then, much as in Brent's method, the minimum of a
    polynomial through the nearest points replaces a section for as long as such steps shrink.
    """
    grid = np.geomspace(*BOUNDS, _GRID_POINTS).tolist()
    costs = {point: cost(point) for point in grid}
    lowest = 0
    for i in range(1, len(grid)):
        if _is_lower(costs[grid[i]], costs[grid[lowest]]):
            lowest = i
    best = grid[lowest]
    if not any(_is_lower(costs[best], other) for other in costs.values()):
        return None

    low = grid[max(lowest - 1, 0)]
    high = grid[min(lowest + 1, len(grid) - 1)]
    step_sizes = [math.inf, math.inf]
    while math.log(high / low) > _BRACKET:
        step = _next_step(costs, low, best, high, longest=step_sizes[-2] / 2)
        step_sizes.append(abs(step))
        trial = best * math.exp(step)
        costs[trial] = cost(trial)
        if _is_lower(costs[trial], costs[best]):
            if step > 0:
                low = best
            else:
                high = best
            best = trial
        elif step > 0:
            high = trial
        else:
            low = trial
    return best


def _next_step(
    costs: dict[float, Cost], low: float, best: float, high: float, longest: float
) -> float:
    """A step in the logarithm: interpolated if that is under `longest`, else a golden section."""
    down = math.log(low / best)
    up = math.log(high / best)
    longer_side = up if up > -down else down
    is_smooth = len(costs[best]) == 1
    step = _to_minimum(costs, best) if is_smooth else math.nan
    if abs(step) < _LEAST_STEP:
        # The minimum is near enough, so it remains to close the bracket.
        step = math.copysign(_LEAST_STEP, longer_side)
    if down < step < up and abs(step) < longest:
        return step
    return _GOLDEN * longer_side


def _to_minimum(costs: dict[float, Cost], best: float) -> float:
    """The step in the logarithm from `best` to the interpolant's nearest minimum, or NaN."""
    points = sorted(costs, key=lambda point: abs(math.log(point / best)))[:_N_INTERPOLATED]
    powers = np.vander(np.log(np.divide(points, best)))
    rises = [costs[point][0] - costs[best][0] for point in points]
    slope = np.polyder(np.linalg.solve(powers, rises))
    stationary = [float(root.real) for root in np.roots(slope) if root.imag == 0]
    minima = [step for step in stationary if np.polyval(np.polyder(slope), step) > 0]
    return min(minima, key=abs, default=math.nan)


def _is_lower(cost: Cost, other: Cost) -> bool:
    for mine, theirs in zip(cost, other, strict=True):
        if not math.isclose(mine, theirs, rel_tol=TIE):
            return mine < theirs
    return False
