"""The searches, each a function that moves a `Walk`. docs/formulas.md describes them."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fst._data.subset import of_members
from fst._search.walk import Walk
from fst._util.ties import is_better
from fst.criteria import Step


def rank(walk: Walk) -> None:
    """The first k of the criterion's ranking."""
    if walk.start is not None:
        walk.begin(+1)
    walk.visit(walk.top_ranked(walk.k))


def sequential(walk: Walk, *, direction: int) -> None:
    """ADD from the empty set, or REMOVE from the full set, to size k."""
    walk.move_to_size(walk.begin(direction), walk.k)


def floating(walk: Walk, delta: int, *, direction: int) -> None:
    """After each step, step back for as long as that beats the record of the size reached."""
    end = min(max(walk.k + direction * delta, walk.smallest), walk.largest)
    here = walk.begin(direction)
    while len(here.subset) != end:
        here = walk.move(here, direction)
        while walk.can_move(here, -direction):
            back = walk.move(here, -direction)
            if not walk.beat_record:
                break
            here = back


def retreating(walk: Walk, delta: int) -> None:
    """After each ADD, REMOVE all the way down, but move only to a subset that beats all so far."""
    end = min(walk.k + delta, walk.largest)
    comparable = walk.criterion.least_comparable
    here = walk.begin(+1)
    best = here.value if len(here.subset) >= comparable else -math.inf
    while len(here.subset) != end:
        here = walk.move(here, +1)
        back = here
        if len(here.subset) >= comparable:
            best = max(best, here.value)
        while walk.can_move(back, -1):
            back = walk.move(back, -1)
            if len(back.subset) >= comparable and is_better(back.value, best):
                here = back
                best = back.value


def _swings(walk: Walk, here: Step, delta: int) -> Iterator[Step]:
    """Every step of the swings down and up from `here`, at depth 1, then 2, up to `delta`."""
    size = len(here.subset)
    for depth in range(1, min(delta, walk.largest - walk.smallest) + 1):
        for direction in (-1, +1):
            if not walk.smallest <= size + direction * depth <= walk.largest:
                continue  # It would only repeat a swing of less depth.
            step = here
            for leg in (direction, -direction):
                for _ in range(depth):
                    step = walk.move(step, leg)
                    yield step


def oscillating(walk: Walk, delta: int) -> None:
    """From the top k, adopt the end of any swing that is better, and start again."""
    first = walk.start or walk.top_ranked(walk.k)
    here = walk.move_to_size(walk.visit(first), walk.k)
    while True:
        for step in _swings(walk, here, delta):
            if len(step.subset) == walk.k and is_better(step.value, here.value):
                here = step
                break
        else:
            return


def dynamic(walk: Walk, delta: int) -> None:
    """From the top feature, adopt any step up to size k that is better, or as good and smaller."""
    if walk.criterion.grows_with_size:
        raise ValueError(
            f"the dynamic search cannot choose a size by {walk.criterion.name!r}, which almost "
            "always grows with size; use the likelihood criterion or the oscillating search"
        )
    walk.largest = walk.k
    here = walk.begin(+1)
    if not here.subset:
        here = walk.visit(walk.top_ranked(1))
    best = here.value
    while True:
        walk.answer_size = len(here.subset)
        for step in _swings(walk, here, delta):
            smaller = len(step.subset) < len(here.subset)
            if is_better(step.value, best) or (smaller and not is_better(best, step.value)):
                here = step
                best = max(best, step.value)
                break
        else:
            return


MAX_SUBSETS = 10**7
_MOST_EXACT_DIGITS = 18
"""A number of subsets with more digits is only estimated, as computing it may take long."""


def exhaustive(walk: Walk) -> None:
    """Every subset of size k. A start of that size is the one to beat."""
    free = ~(walk.keep | walk.barred)
    size = walk.k - len(walk.keep)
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
    if digits > _MOST_EXACT_DIGITS:
        number = f"about 10^{digits:.0f}"
    elif math.comb(n, size) > MAX_SUBSETS:
        number = f"{math.comb(n, size):,}"
    else:
        return
    raise ValueError(
        f"an exhaustive search would try {number} subsets, past the limit of {MAX_SUBSETS:,}; "
        "use the floating or oscillating search"
    )
