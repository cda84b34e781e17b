"""Searches that swing around a subset, ever wider, until no swing improves it."""

from collections.abc import Iterator

from fst._search.walk import Walk
from fst._util.ties import is_better
from fst.criteria import Step


def _swings(walk: Walk, here: Step, delta: int) -> Iterator[Step]:
    """Every step of the swings down and up from `here`, at depth 1, then 2, up to `delta`."""
    size = len(here.subset)
    for depth in range(1, min(delta, walk.largest - walk.smallest) + 1):
        for direction in (-1, +1):
            if walk.smallest <= size + direction * depth <= walk.largest:  # else as at less depth
                step = here
                for move in [direction] * depth + [-direction] * depth:
                    step = walk.move(step, move)
                    yield step


def oscillating(walk: Walk, delta: int) -> None:
    """From the top k, adopt the end of any swing that is better, and start again."""
    first = walk.top_ranked(walk.k) if not walk.start else walk.start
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
                here, best = step, max(best, step.value)
                break
        else:
            return
