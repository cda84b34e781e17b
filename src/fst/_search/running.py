"""Running a search on training data: its criterion is made, and its result is described."""

import math
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fst import _defaults, criteria
from fst._data.counts import ClassCounts
from fst._data.subset import Subset, changes, toggled
from fst._fitting.damping import damped, normalizing, search_unit, whole_scaling
from fst._fitting.splits import splits
from fst._fitting.training_data import TrainingData
from fst._models.selection import Interrupted, Selection, SubsetsBySize
from fst._results.terms import describe
from fst._results.words import commonest_words
from fst._scoring.columnwise import require_two_classes
from fst._search.constraints import Constraints
from fst._search.options import CRITERIA, SearchOptions, kind_of, takes_smoothing
from fst._search.previous import renewed
from fst._search.search import SEARCHES, Progress, allowed_size, search
from fst._search.voting import Votes, candidates, parts_of
from fst._util.messages import counted, option
from fst._util.types import Ints
from fst.criteria._likelihood import hurry

_SEARCHES_OF_ALL_FEATURES = ("backward", "floating-backward", "exhaustive")
_PLATEAU = 0.01
"""The share of all that the features after the first add to the value, which counts as nothing."""
_PLATEAU_FEATURES = 5
_PLATEAU_SHARE = 0.2
"""A plateau is worth a note if it has so many features, and this share of the chosen ones."""


class _Problem(NamedTuple):
    """The data and the constraints as the criterion gets them."""

    data: TrainingData
    options: SearchOptions
    constraints: Constraints
    columns: Ints | None
    """The columns of the caller's data that these have, or None for all."""


def run_search(
    data: TrainingData,
    k: int,
    options: SearchOptions,
    constraints: Constraints,
    *,
    plain_counts: ClassCounts,
    progress: Progress | None = None,
    since: float | None = None,
    is_draft: bool = False,
) -> Selection:
    """Choose `k` features of data that may be weighted and damped.

    The features are described by the `plain_counts`, which are neither. The time limit counts from
    `since`, or else from now. A draft only stands in for the real subset while other settings are
    chosen, and so may be rougher.
    """
    start_time = time.monotonic() if since is None else since
    deadline = start_time + (options.time_limit or math.inf)
    require_two_classes(data.counts)
    size = allowed_size(k, constraints.barred)
    if size < k:
        k = size
        constraints = constraints.for_size(k, options.search)
    problem = _problem(data, k, options, constraints)
    if problem.columns is not None and callable(progress):
        progress = _in_all_columns(progress, problem.columns, data.counts.n_features)

    criterion = _criterion(problem.data, problem.options, is_draft=is_draft)
    notes = _notes(criterion, problem.data, options)
    try:
        found = _solve(problem, criterion, k, progress, deadline, is_draft=is_draft)
    except Interrupted as stop:
        raise Interrupted(_described(stop.selection, problem, plain_counts, notes)) from None
    return _described(found, problem, plain_counts, notes)


def criterion_for(data: TrainingData, options: SearchOptions) -> Any:
    """The given criterion, or else the name of the default one."""
    if options.criterion is not None:
        return options.criterion
    return _defaults.criterion(has_rows=data.has_rows or options.sample is not None)


def with_words_and_plateau(
    found: Selection, texts: list[str] | None, data: TrainingData
) -> Selection:
    """The selection with the words behind its substrings, and a note if it ends in a plateau."""
    k = len(found.features)
    if texts and k:
        words = commonest_words(texts, data.vocabulary.take(found.features), data.n_jobs)
        found = replace(found, words=words)
    values = {size: value for size, value in found.values.items() if size <= k}
    if 1 not in values or k not in values:
        return found
    enough = values[k] - _PLATEAU * (values[k] - values[1])
    size = min(size for size, value in values.items() if value >= enough or size == k)
    if k - size < max(_PLATEAU_FEATURES, _PLATEAU_SHARE * k):
        return found
    note = (
        f"Features stopped gaining after the first {size:,}: the other {k - size:,} add less than "
        f"{_PLATEAU:.0%} to the value."
    )
    return replace(found, notes=(*found.notes, note))


def substitutes(
    data: TrainingData,
    options: SearchOptions,
    constraints: Constraints,
    chosen: Ints,
    feature: int,
    most: int,
) -> list[dict[str, Any]]:
    """As `Selection.substitutes`, for the features that `run_search` chose."""
    problem = _problem(data, len(chosen), options, constraints)
    columns = np.arange(data.vocabulary.size) if problem.columns is None else problem.columns
    criterion = _criterion(problem.data, problem.options, is_draft=False)
    subset = Subset(len(columns), columns.searchsorted(chosen))
    place = int(columns.searchsorted(feature))
    value = criterion.value(subset)

    rest = toggled(subset, place)
    barred = problem.constraints.barred
    excluded = toggled(barred, place)
    costs = {}
    # Twice as many are tried, as a step may go by estimates.
    for _ in range(min(2 * most, len(~(subset | barred)))):
        step = criterion.best_addition(rest, excluded)
        [other] = changes(rest, step.subset)
        excluded = toggled(excluded, other)
        costs[int(columns[other])] = value - step.value
    best = sorted(costs, key=costs.__getitem__)[:most]
    names = data.vocabulary.spell(np.array(best, np.int64))
    return [
        {"feature": column, "name": name, "cost": costs[column]}
        for column, name in zip(best, names, strict=True)
    ]


def _problem(
    data: TrainingData, k: int, options: SearchOptions, constraints: Constraints
) -> _Problem:
    options = replace(options, criterion=criterion_for(data, options))
    kind = kind_of(options.criterion)
    if data.multilabels and kind == "estimator":
        raise ValueError("a classifier as the criterion needs one label a row")
    if options.stable and not data.is_damped:
        data = damped(data, normalizing(data, unit=search_unit(data, is_stable=True)))
    data = data.for_search()
    if kind != "likelihood":
        data = data.evened()
    elif takes_smoothing(options) and not data.is_damped:
        data = damped(data, whole_scaling(data.counts))

    columns = _columns_needed(data, k, options, constraints)
    if columns is None:
        return _Problem(data, options, constraints, None)
    narrow = data.take(columns)
    narrow.counts.omitted = data.counts.n_features - len(columns)
    return _Problem(narrow, options, constraints.narrowed(columns), columns)


def _columns_needed(
    data: TrainingData, k: int, options: SearchOptions, constraints: Constraints
) -> Ints | None:
    """Where most columns are empty: the others, and as many empty ones as a search can take."""
    filled = data.counts.held
    if filled is None or kind_of(options.criterion) not in CRITERIA:
        return None
    if options.search in _SEARCHES_OF_ALL_FEATURES:
        return None
    given = constraints.start | constraints.keep
    delta = options.delta or SEARCHES[options.search].delta or 0
    n_spare = max(k, len(given)) + delta + 1
    lowest = np.arange(min(len(filled) + len(constraints.barred) + n_spare, data.counts.n_features))
    empty = np.setdiff1d(lowest, np.append(filled, constraints.barred))[:n_spare]
    return np.unique(np.concatenate([filled, empty, given]))


def _criterion(data: TrainingData, options: SearchOptions, *, is_draft: bool) -> criteria.Criterion:
    given: Any = options.criterion
    kind: Any = kind_of(given)
    params = dict(options.criterion_params or {})
    if kind == "likelihood":
        if options.sample == "all" and data.rows is None:
            raise ValueError(f'{option("sample")} is "all", but counts do not hold all the rows')
        sample = options.sample or ("all" if data.rows is None else _defaults.EVALUATION_ROWS)
        likelihood = criteria.Likelihood(data, sample=sample, n_jobs=data.n_jobs, **params)
        if is_draft:
            hurry(likelihood)
        return likelihood
    if kind == "bhattacharyya":
        return criteria.Bhattacharyya(data.counts, n_jobs=data.n_jobs, **params)
    if kind == "estimator":
        return _estimator_criterion(given, data, params)
    if kind is not None:
        return criteria.ScoreSum(data.counts, kind, n_jobs=data.n_jobs)
    n_features = data.counts.n_features
    if not isinstance(given, criteria.Criterion):
        return criteria.Function(given, n_features)
    if given.n_features != n_features:
        raise ValueError(f"the criterion is for {given.n_features} features, not {n_features}")
    return given


def _estimator_criterion(
    classifier: Any, data: TrainingData, params: dict[str, Any]
) -> criteria.Estimator:
    rows = data.rows
    if rows is None:
        raise ValueError(
            "a classifier as the criterion needs rows, and counts hold none; "
            "use 'bhattacharyya' or a score, or give the data itself"
        )
    classes = data.counts.classes
    if rows.groups is not None:
        params["cv"] = list(splits(params.get("cv", _defaults.FOLDS), rows, classes))
    weights = rows.weights if (rows.weights != 1).any() else None
    return criteria.Estimator(
        classifier, rows.X, classes[rows.codes], sample_weight=weights, **params
    )


def _notes(criterion: criteria.Criterion, data: TrainingData, options: SearchOptions) -> list[str]:
    """What the user should know of a criterion that fst made."""
    if options.criterion is None and isinstance(criterion, criteria.Bhattacharyya):
        return [
            "These counts hold no rows, so the criterion is bhattacharyya. "
            f"Count with {option('sample')} for a more accurate one."
        ]
    if criterion is options.criterion or not isinstance(criterion, criteria.Likelihood):
        return []
    note = f"Subsets were evaluated on a sample of {counted(criterion.n_judges, 'row')}."
    if data.rows is None:
        return [note]
    if data.stored or criterion.n_judges < len(data.rows.codes):
        return [f'{note} To use all rows, set sample to "all" (--sample all).']
    return []


def _solve(
    problem: _Problem,
    criterion: criteria.Criterion,
    k: int,
    progress: Progress | None,
    deadline: float,
    *,
    is_draft: bool,
) -> Selection:
    data, options, constraints, _ = problem
    previous = constraints.previous
    if previous and len(constraints.keep) <= k:  # The search itself refuses more.
        markers = previous.markers(data.counts, constraints.keep, constraints.barred, k)
        keep = constraints.keep | markers
        start = constraints.start
        if previous.features is not None:
            start = renewed(criterion, k, start, keep, constraints.barred, data, deadline)
        constraints = replace(constraints, start=start, keep=keep)
    if not options.stable or k == constraints.n_free:
        return _search(criterion, k, options, constraints, progress, deadline)

    votes = _votes(data, k, options, constraints, deadline, is_draft=is_draft)
    kept = np.asarray(constraints.keep)
    ranking = np.append(kept, np.setdiff1d(votes.ranking(), kept, assume_unique=True))
    winners = Subset(criterion.n_features, ranking[:k])
    if not winners:  # The time limit ended the first search before its first step.
        return _search(criterion, k, options, constraints, progress, deadline)
    # One more search puts the winners in order, so that each smaller subset of them is good too.
    found = search(criterion, len(winners), keep=kept, barred=~winners, progress=progress)
    return replace(
        found,
        search=options.search,
        details=(found.details or {}) | {"votes": votes.shares[found.features].tolist()},
        finished=found.finished and votes.are_finished,
        notes=votes.notes(),
    )


def _search(
    criterion: criteria.Criterion,
    k: int,
    options: SearchOptions,
    constraints: Constraints,
    progress: Progress | None,
    deadline: float,
) -> Selection:
    return search(
        criterion,
        k,
        options.search,
        delta=options.delta,
        start=constraints.start,
        keep=constraints.keep,
        barred=constraints.barred,
        time_limit=None if deadline == math.inf else max(deadline - time.monotonic(), 1e-9),
        progress=progress,
    )


def _votes(
    data: TrainingData,
    k: int,
    options: SearchOptions,
    constraints: Constraints,
    deadline: float,
    *,
    is_draft: bool,
) -> Votes:
    """The votes of searches on parts of the rows."""
    votes = Votes(data.counts)
    given = np.asarray(constraints.start | constraints.keep)
    for part, held_out in parts_of(data, is_draft=is_draft):
        columns = np.union1d(candidates(part, constraints.barred, k), given)
        criterion = _criterion(part.take(columns), options, is_draft=True)
        found = _search(criterion, k, options, constraints.narrowed(columns), None, deadline)
        votes.add(found, columns)
        if not is_draft:
            votes.test(part, columns[found.features], held_out)
        if not votes.are_finished:
            break
    return votes


def _in_all_columns(progress: Progress, columns: Ints, n_features: int) -> Progress:
    """For a search among some columns, a `progress` that reports them as the caller knows them."""
    return lambda step: progress(
        criteria.Step(Subset(n_features, columns[step.subset]), step.value)
    )


def _described(
    found: Selection, problem: _Problem, counts: ClassCounts, notes: list[str]
) -> Selection:
    """The selection in the caller's columns, with the names and details of its features."""
    columns = problem.columns
    if columns is not None:
        subsets = SubsetsBySize(counts.n_features, columns[found.subsets.log], found.subsets.ends)
        found = replace(
            found, features=columns[found.features], n_features=counts.n_features, subsets=subsets
        )
    vocabulary = counts.vocabulary
    return replace(
        found,
        names=None if vocabulary.keys is None else vocabulary.spell(found.features),
        details=(found.details or {}) | describe(counts, found.features),
        notes=(*notes, *found.notes),
    )
