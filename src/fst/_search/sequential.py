"""Searches that go one way, with or without looking back."""

import math

from fst._search.walk import Walk
from fst._util.ties import is_better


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
        here = back = walk.move(here, +1)
        if len(here.subset) >= comparable:
            best = max(best, here.value)
        while walk.can_move(back, -1):
            back = walk.move(back, -1)
            if len(back.subset) >= comparable and is_better(back.value, best):
                here, best = back, back.value
