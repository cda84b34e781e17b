"""Running a `Plan` on training data."""

import math
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst import criteria
from fst._data.subset import Subset, changes, toggled
from fst._fitting.splits import splits
from fst._fitting.training_data import TrainingData
from fst._models.scaling import Scaling, as_whole, unit_of
from fst._models.selection import Interrupted, Selection, SubsetsBySize
from fst._scoring.columnwise import require_two_classes
from fst._search.plan import CRITERIA, LISTS, SAMPLE_SIZE, Plan
from fst._search.renewing import renewed
from fst._search.search import SEARCHES, Progress, allowed_size, search
from fst._search.voting import Voted, Votes, candidates, parts_of
from fst._util.messages import counted, option
from fst._util.types import Ints
from fst.criteria._likelihood import hurry

_FROM_ALL = ("backward", "floating-backward", "exhaustive")


class _Problem(NamedTuple):
    """A resolved plan and its data, as the criterion gets them: with some `columns`, or all."""

    plan: Plan
    training: TrainingData
    columns: Ints | None


def run(
    plan: Plan,
    training: TrainingData,
    k: int,
    progress: Progress | None = None,
    since: float | None = None,
) -> Selection:
    """The time limit counts from `since`, or else from now. The result has no names."""
    end = (time.monotonic() if since is None else since) + (plan.time_limit or math.inf)
    is_open, plan, n = plan.criterion is None, plan.resolved(training), training.counts.n_features
    require_two_classes(training.counts)
    if (size := allowed_size(k, plan.subsets[2])) < k:
        plan, k = plan.of_all(), size
    plan, training, columns = _posed(plan, training, k)
    if columns is not None and callable(progress):
        progress = _widening(progress, columns, n)
    goal, notes = _goal(plan, training)
    if is_open and plan.criterion == "bhattacharyya":
        notes.append(
            "These counts hold no rows, so the criterion is bhattacharyya. "
            f"Count with {option('sample')} for a more accurate one."
        )
    try:
        _, keep, barred = plan.subsets
        if (previous := plan.previous) and len(keep) <= k:  # the search refuses more
            plan = replace(plan, keep=keep | previous.markers(training.counts, keep, barred, k))
            if previous.features is not None:
                plan = replace(plan, start=renewed(goal, k, *plan.subsets, training, end))
        if plan.stable and k < plan.n_free:
            found = _by_votes(plan, training, goal, k, progress, end)
        else:
            found = _searched(plan, goal, k, progress, end)
    except Interrupted as stop:
        raise Interrupted(_widened(stop.selection, columns, n, notes)) from None
    return _widened(found, columns, n, notes)


def substitutes(
    plan: Plan, training: TrainingData, chosen: Ints, feature: int, most: int
) -> list[dict[str, Any]]:
    """As `Selection.substitutes`, for the features that `run` chose."""
    vocabulary = training.vocabulary
    plan, training, columns = _posed(plan.resolved(training), training, len(chosen))
    every = np.arange(vocabulary.size) if columns is None else columns
    subset, at = Subset(len(every), every.searchsorted(chosen)), int(every.searchsorted(feature))
    goal, barred, costs = _goal(plan, training)[0], plan.subsets[2], {}
    value, rest, closed = goal.value(subset), toggled(subset, at), toggled(barred, at)
    for _ in range(min(2 * most, len(~(subset | barred)))):  # a step may go by estimates
        step = goal.best_addition(rest, closed)
        [other] = changes(rest, step.subset)
        closed, costs[int(every[other])] = toggled(closed, other), value - step.value
    best = sorted(costs, key=costs.__getitem__)[:most]
    names = vocabulary.spell(np.array(best, np.int64))
    return [{"feature": f, "name": n, "cost": costs[f]} for f, n in zip(best, names, strict=True)]


def _posed(plan: Plan, training: TrainingData, k: int) -> _Problem:
    if training.multilabels and plan.kind == "estimator":
        raise ValueError("a classifier as the criterion needs one label a row")
    if plan.stable and not training.is_damped:
        training = Scaling("log", unit_of(training.counts)).applied(training)
    training, n = training.for_search(), training.counts.n_features
    if plan.kind != "likelihood":
        training = training.evened()
    elif plan.takes_smoothing:
        training = as_whole(training.counts).applied(training)
    if (columns := _columns_needed(plan, training, k)) is not None:
        plan, training = plan.narrowed(columns), training.take(columns)
        training.counts.omitted = n - len(columns)
    return _Problem(plan, training, columns)


def _searched(
    plan: Plan, goal: criteria.Criterion, k: int, progress: Progress | None, end: float
) -> Selection:
    left = None if end == math.inf else max(end - time.monotonic(), 1e-9)
    lists = dict(zip(LISTS, plan.subsets, strict=True))
    return search(
        goal, k, plan.search, delta=plan.delta, time_limit=left, progress=progress, **lists
    )


def _by_votes(
    plan: Plan,
    training: TrainingData,
    goal: criteria.Criterion,
    k: int,
    progress: Progress | None,
    end: float,
) -> Selection:
    """The features on which searches of parts of the rows agree, with their values on all."""
    votes, (start, keep, barred) = Votes(goal.n_features), plan.subsets
    for part in parts_of(training, is_draft=bool(plan.is_draft)):
        columns = np.union1d(candidates(part, barred, k), np.asarray(start | keep))
        own = replace(plan.narrowed(columns), is_draft=True)
        votes.add(_searched(own, _goal(own, part.take(columns))[0], k, None, end), columns)
        if not votes.are_finished:
            break
    voted, size = Voted(goal, votes.ranking()), max(min(k, len(votes.ranking())), len(keep), 1)
    found = search(voted, size, keep=keep, barred=barred, progress=progress)
    details = (found.details or {}) | {"votes": votes.shares[found.features].tolist()}
    finished = found.finished and votes.are_finished
    return replace(found, search=plan.search, details=details, finished=finished)


def _columns_needed(plan: Plan, training: TrainingData, k: int) -> Ints | None:
    """Where most columns are empty: the others, and as many empty ones as a search can take."""
    held = training.counts.held
    if held is None or plan.kind not in CRITERIA or plan.search in _FROM_ALL:
        return None
    start, keep, barred = plan.subsets
    spare = max(k, len(start | keep)) + (plan.delta or SEARCHES[plan.search].delta or 0) + 1
    low = np.arange(min(len(held) + len(barred) + spare, training.counts.n_features))
    empty = np.setdiff1d(low, np.append(held, barred))[:spare]
    return np.unique(np.concatenate([held, empty, start, keep]))


def _goal(plan: Plan, training: TrainingData) -> tuple[criteria.Criterion, list[str]]:
    """The criterion, and notes on it."""
    kind, counts, rows = plan.kind, training.counts, training.rows
    given, n_jobs = dict(plan.criterion_params or {}), training.n_jobs
    if kind == "likelihood":
        most = plan.sample or ("all" if rows is None else SAMPLE_SIZE)
        if plan.sample == "all" and rows is None:
            raise ValueError(f'{option("sample")} is "all", but counts do not hold all the rows')
        goal = criteria.Likelihood(training, sample=most, n_jobs=n_jobs, **given)
        if plan.is_draft:
            hurry(goal)
        if rows is not None and goal.n_judges == len(rows.codes):
            return goal, []
        everything = "" if rows is None else ' To use all rows, set sample to "all" (--sample all).'
        return goal, [
            f"Subsets were judged by a sample of {counted(goal.n_judges, 'row')}.{everything}"
        ]
    if kind == "estimator":
        if rows is None:
            raise ValueError(
                "a classifier as the criterion needs rows, and counts hold none; "
                "use 'bhattacharyya' or a score, or give the data itself"
            )
        if rows.groups is not None:
            given["cv"] = list(splits(given.get("cv", 5), rows, counts.classes))
        weights = rows.weights if (rows.weights != 1).any() else None
        labels = counts.classes[rows.codes]
        return criteria.Estimator(
            plan.criterion, rows.X, labels, sample_weight=weights, **given
        ), []
    if kind == "bhattacharyya":
        return criteria.Bhattacharyya(counts, n_jobs=n_jobs, **given), []
    if kind is not None:
        return criteria.ScoreSum(counts, kind, n_jobs=n_jobs), []
    if not isinstance(plan.criterion, criteria.Criterion):
        return criteria.Function(plan.criterion, counts.n_features), []
    if plan.criterion.n_features != counts.n_features:
        raise ValueError(
            f"the criterion is for {plan.criterion.n_features} features, not {counts.n_features}"
        )
    return plan.criterion, []


def _widening(progress: Progress, columns: Ints, n: int) -> Progress:
    return lambda step: progress(criteria.Step(Subset(n, columns[step.subset]), step.value))


def _widened(found: Selection, columns: Ints | None, n: int, notes: list[str]) -> Selection:
    """A selection among some `columns` of `n`, as one among all."""
    found = replace(found, notes=tuple(notes))
    if columns is None:
        return found
    subsets = SubsetsBySize(n, columns[found.subsets.log], found.subsets.ends)
    return replace(found, features=columns[found.features], n_features=n, subsets=subsets)
