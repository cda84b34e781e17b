"""When values are tied, and who wins then."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from fst._util.types import Floats, Ints

TIE = 1e-12
"""Values within this relative distance are equal. So rounding decides nothing, and searches end."""


def is_better(value: float, other: float) -> bool:
    return value > other and not math.isclose(value, other, rel_tol=TIE)


def winner(
    features: Sequence[int], values: Sequence[float], prefer: Callable[..., tuple[int, float]]
) -> tuple[int, float]:
    """The feature with the best value, and that value. `prefer`, min or max, settles a tie."""
    best = max(values)
    return prefer(
        pair for pair in zip(features, values, strict=True) if not is_better(best, pair[1])
    )


def ranked(values: Floats) -> Ints:
    """Indices from the best value to the worst; among ties, the lowest first."""
    order = np.argsort(-values)
    above, below = values[order[:-1]], values[order[1:]]
    with np.errstate(invalid="ignore"):  # The difference of infinite values is NaN.
        drops = (below < above) & ~(above - below < TIE * np.maximum(abs(above), abs(below)))
    tier = np.append(0, drops.cumsum())
    return np.sort(tier * len(values) + order) % len(values)


def best_first(values: Floats, k: int | None) -> Ints:
    """``ranked(values)[:k]`` for values of at least 0, without sorting all of a long array."""
    if k is None or 8 * k > len(values):
        return ranked(values)[:k]
    positive = np.flatnonzero(values)
    if len(positive) < k:
        best = positive[ranked(values[positive])[: len(positive)]]
        first_zeros = np.setdiff1d(np.arange(k), positive)
        return np.append(best, first_zeros)[:k]
    kth_best = np.partition(values[positive], -k)[-k]
    # Values just below the kth may be tied with it, so they are ranked too.
    near = positive[values[positive] >= kth_best * (1 - 1e-6)]
    return near[ranked(values[near])[:k]]
