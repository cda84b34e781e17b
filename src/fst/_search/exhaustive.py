"""The search that tries every subset."""

import math
from itertools import combinations

import numpy as np

from fst._data.subset import of_members
from fst._search.walk import Walk

MAX_SUBSETS = 10**7


def exhaustive(walk: Walk) -> None:
    """Every subset of size k. A start of that size is the one to beat."""
    free, size = ~(walk.keep | walk.barred), walk.k - len(walk.keep)
    _refuse_hopeless(len(free), size)
    if walk.start:
        if len(walk.start) != walk.k:
            raise ValueError(f"an exhaustive search needs a start of exactly k = {walk.k} features")
        walk.visit(walk.start)
    kept = tuple(walk.keep)
    for chosen in combinations(free, size):
        walk.visit(of_members(free.n_features, np.array(sorted(chosen + kept), np.int32)))


def _refuse_hopeless(n: int, size: int) -> None:
    digits = (math.lgamma(n + 1) - math.lgamma(size + 1) - math.lgamma(n - size + 1)) / math.log(10)
    if digits > 18 or math.comb(n, size) > MAX_SUBSETS:
        number = f"about 10^{digits:.0f}" if digits > 18 else f"{math.comb(n, size):,}"
        raise ValueError(
            f"an exhaustive search would try {number} subsets, past the limit of {MAX_SUBSETS:,}; "
            "use the floating or oscillating search"
        )
