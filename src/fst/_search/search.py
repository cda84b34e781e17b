"""The searches by name, and the one function that runs any of them."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from fst._data.subset import Subset, as_subset
from fst._models.selection import Interrupted, Selection
from fst._search.procedures import (
    dynamic,
    exhaustive,
    floating,
    oscillating,
    rank,
    retreating,
    sequential,
)
from fst._search.walk import Progress, Walk
from fst._util import public
from fst._util.checks import positive_number, whole_number
from fst._util.deadline import Stopped, time_limited
from fst._util.messages import option, warn
from fst._util.threads import shared_pool
from fst.criteria import Criterion

__all__ = ["SEARCHES", "Progress", "SearchName", "allowed_size", "procedure_of", "search"]


class Search(NamedTuple):
    procedure: Callable[..., None]
    delta: int | None = None
    """The default of the procedure's second argument, if it has one."""


SearchName: TypeAlias = Literal[
    "rank",
    "forward",
    "backward",
    "floating",
    "floating-backward",
    "retreating",
    "oscillating",
    "dynamic",
    "exhaustive",
]
SEARCHES = {
    "rank": Search(rank),
    "forward": Search(partial(sequential, direction=+1)),
    "backward": Search(partial(sequential, direction=-1)),
    "floating": Search(partial(floating, direction=+1), delta=5),
    "floating-backward": Search(partial(floating, direction=-1), delta=5),
    "retreating": Search(retreating, delta=5),
    "oscillating": Search(oscillating, delta=2),
    "dynamic": Search(dynamic, delta=2),
    "exhaustive": Search(exhaustive),
}


@public
def search(
    criterion: Criterion,
    k: int,
    search: SearchName = "forward",
    *,
    delta: int | None = None,
    start: Iterable[int] | None = None,
    keep: Iterable[int] | None = None,
    barred: Iterable[int] | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> Selection:
    """Search for the `k` features that are best by a criterion from `fst.criteria`.

    Use it to run several searches on one criterion, or to search by a criterion of your own.

    Parameters
    ----------
    criterion : Criterion
        What gives a set of features its value.
    k : int
        How many features to choose.
    search, delta, time_limit, progress
        As for `fst.select`.
    start, keep, barred : iterable of int, optional
        As for `fst.select`, but only as columns.

    Returns
    -------
    Selection

    Examples
    --------
    >>> nearest = fst.criteria.Function(lambda subset: -abs(sum(subset) - 17), n_features=10)
    >>> fst.search(nearest, 2).features.tolist()
    [8, 9]
    """
    if not isinstance(criterion, Criterion):
        raise ValueError("search takes a criterion from fst.criteria; for names, use fst.select")
    if progress is not None and not callable(progress):
        raise ValueError(f"progress must be a function of a step, not {progress!r}")
    procedure = procedure_of(search, delta)
    seconds = math.inf if time_limit is None else positive_number(time_limit, option("time_limit"))
    barred = _subset_or_empty(barred, criterion.n_features)
    k = allowed_size(k, barred)
    start = _subset_or_empty(start, criterion.n_features)
    keep = _subset_or_empty(keep, criterion.n_features)
    _check_constraints(k, start, keep, barred)
    walk = Walk(criterion, k, (start | keep) if start else None, keep, barred, progress)
    try:
        with time_limited(seconds), shared_pool():
            procedure(walk)
    except Stopped:
        return _best_so_far(walk, search, finished=False)
    except KeyboardInterrupt:
        raise Interrupted(_best_so_far(walk, search, finished=False)) from None
    return _best_so_far(walk, search, finished=True)


def procedure_of(name: str, delta: int | None) -> Callable[[Walk], None]:
    """The function that runs the search of this name, with its `delta` checked."""
    if not isinstance(name, str) or name not in SEARCHES:
        raise ValueError(f"unknown search {name!r}; choose from {', '.join(SEARCHES)}")
    procedure, default = SEARCHES[name]
    if default is not None:
        least = 1 if procedure in (oscillating, dynamic) else 0
        delta = whole_number(default if delta is None else delta, "delta", least)
        return partial(procedure, delta=delta)
    if delta is not None:
        users = ", ".join(other for other, entry in SEARCHES.items() if entry.delta)
        raise ValueError(f"the {name} search does not use delta; these do: {users}")
    return procedure


def allowed_size(k: Any, barred: Subset) -> int:
    """`k`, or with a warning the number of features that may be chosen, if those are fewer."""
    k = whole_number(k, "k", 1)
    n_free = barred.n_features - len(barred)
    if not n_free:
        cause = ": all are barred" if barred else ""
        raise ValueError(f"there is no feature to choose{cause}")
    if k > n_free:
        there = "is only 1 feature" if n_free == 1 else f"are only {n_free:,} features"
        if barred:
            there += " not barred"
        warn(f"k is {k:,}, but there {there}, so all are kept")
    return min(k, n_free)


def _subset_or_empty(features: Iterable[int] | None, n_features: int) -> Subset:
    return as_subset(() if features is None else features, n_features)


def _check_constraints(k: int, start: Subset, keep: Subset, barred: Subset) -> None:
    if len(keep) > k:
        raise ValueError(f"{len(keep)} features must stay, which is more than k = {k}")
    for name, subset in (("keep", keep), ("start", start)):
        if both := subset & barred:
            raise ValueError(f"feature {next(iter(both))} is in both {name} and barred")


def _best_so_far(walk: Walk, name: str, *, finished: bool) -> Selection:
    """The record of the size sought, or else of the nearest size reached."""
    subsets = walk.records.subsets()
    values = walk.records.values()
    size = min(values, key=lambda size: abs(size - walk.answer_size), default=None)
    if size is None:
        features = np.asarray(walk.start or walk.keep)
        value = math.nan
    else:
        features = np.asarray(subsets[size])
        value = values[size]
    additions = walk.records.additions(size, features.tolist())
    return Selection(
        features=features,
        details={"step": [step for step, _ in additions], "gain": [gain for _, gain in additions]},
        value=value,
        finished=finished,
        names=None,
        criterion=walk.criterion.name,
        search=name,
        n_features=walk.criterion.n_features,
        subsets=subsets,
        values=values,
    )
