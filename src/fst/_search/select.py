"""`select`: from data to a selection in one call."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from fst import criteria
from fst._data.counts import ClassCounts
from fst._data.names import as_names, column_names, positions, spell
from fst._data.subset import Subset
from fst._scoring.columnwise import require_two_classes
from fst._scoring.scores import SCORES
from fst._search import search as _searches
from fst._search.selection import Interrupted, Selection
from fst._util.arrays import as_matrix
from fst._util.types import Array, Matrix

CRITERIA = tuple(dict.fromkeys(["likelihood", "bhattacharyya", *SCORES]))

Features = Iterable[int] | Iterable[str] | Selection | None


def select(
    X: Matrix | ClassCounts,
    y: ArrayLike | None = None,
    k: int | None = None,
    *,
    criterion: str | criteria.Criterion | Callable[[Subset], float] | Any = None,
    search: str = "forward",
    delta: int | None = None,
    start: Features = None,
    keep: Features = None,
    barred: Features = None,
    time_limit: float | None = None,
    progress: _searches.Progress | None = None,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    n_jobs: int | None = None,
) -> Selection:
    """Choose the `k` features of X that best tell the classes y apart.

    Parameters
    ----------
    X, y
        Counts, rows by features, and a label for each row. Or `ClassCounts` alone.
    criterion
        "likelihood", "bhattacharyya", the name of a score, a scikit-learn classifier, a function
        from a `Subset` to a number, or one of `fst.criteria`. The default is "likelihood", or
        "bhattacharyya" for `ClassCounts`.
    search
        "rank", "forward", "backward", "floating", "floating-backward", "retreating",
        "oscillating", "dynamic" or "exhaustive".
    delta
        How far past k a floating or retreating search goes (5), or how deep an oscillating or
        dynamic one swings (2).
    start, keep, barred
        The subset to start from, features that must stay, and features that may not be chosen:
        columns, names, or an earlier `Selection`. Barred names may be absent, as in a stop list.
    time_limit
        Seconds of searching, after which the best so far is returned, marked as unfinished.
    progress
        Called with each step's subset and value. It may raise StopIteration to end the search.
    n_jobs
        The most threads to use; by default every CPU. The result does not depend on it.

    Raises
    ------
    Interrupted
        On Ctrl-C: a KeyboardInterrupt whose `selection` is the best so far.
    """
    if k is None:
        raise ValueError("k is missing: say how many features to choose, as in k=100")
    if sample_weight is not None and _is_ready_made(criterion):
        raise ValueError("sample_weight has no use with a function or a criterion object")
    if isinstance(X, ClassCounts):
        if y is not None or sample_weight is not None:
            raise ValueError("ClassCounts already hold the labels and weights; pass neither")
        names = X._names
        goal = _of_counts(X, "bhattacharyya" if criterion is None else criterion, n_jobs)
    else:
        names = None
        feature_names = column_names(X) if feature_names is None else feature_names
        goal = _of_rows(as_matrix(X), y, sample_weight, criterion, n_jobs)
    if feature_names is not None:
        names = as_names(feature_names, goal.n_features)
    try:
        found = _searches.search(
            goal,
            k,
            search,
            delta=delta,
            start=_columns(start, names),
            keep=_columns(keep, names),
            barred=_columns(barred, names, lenient=True),
            time_limit=time_limit,
            progress=progress,
        )
    except Interrupted as stop:
        raise Interrupted(_named(stop.selection, names)) from None
    return _named(found, names)


def _is_ready_made(criterion: Any) -> bool:
    is_function = callable(criterion) and not hasattr(criterion, "fit")
    return is_function or isinstance(criterion, criteria.Criterion)


def _of_rows(
    X: Matrix, y: Any, weights: Any, criterion: Any, n_jobs: int | None
) -> criteria.Criterion:
    if criterion is None or criterion == "likelihood":
        return criteria.Likelihood(X, y, sample_weight=weights, n_jobs=n_jobs)
    if hasattr(criterion, "fit"):
        return criteria.Estimator(criterion, X, y, sample_weight=weights)
    counts = ClassCounts.from_data(X, y, sample_weight=weights, n_jobs=n_jobs)
    return _of_counts(counts, criterion, n_jobs)


def _of_counts(counts: ClassCounts, criterion: Any, n_jobs: int | None) -> criteria.Criterion:
    require_two_classes(counts)
    if criterion == "likelihood" or hasattr(criterion, "fit"):
        raise ValueError(
            f"the criterion {criterion!r} needs rows, and counts hold none; "
            "use 'bhattacharyya' or a score, or give the data itself"
        )
    if isinstance(criterion, criteria.Criterion):
        if criterion.n_features != counts.n_features:
            raise ValueError(
                f"the criterion is for {criterion.n_features} features, not {counts.n_features}"
            )
        return criterion
    if callable(criterion):
        return criteria.Function(criterion, counts.n_features)
    if criterion == "bhattacharyya":
        return criteria.Bhattacharyya(counts, n_jobs=n_jobs)
    if criterion not in CRITERIA:
        raise ValueError(f"unknown criterion {criterion!r}; choose from {', '.join(CRITERIA)}")
    return criteria.ScoreSum(counts, criterion, n_jobs=n_jobs)


def _columns(features: Any, names: Array | None, *, lenient: bool = False) -> Iterable[int] | None:
    """Features given as columns, as names or as a selection, as columns.

    If `lenient`, the data need not have all the names.
    """
    if isinstance(features, Selection):
        if names is None or features.names is None:
            return Subset(features.n_features, features.features)
        features = features.names
    if isinstance(features, Subset) or not isinstance(features, Iterable):
        return features
    given: list[Any] = [features] if isinstance(features, str) else list(features)
    if not any(isinstance(feature, str) for feature in given):
        return given
    if names is None:
        raise ValueError(
            "features are given by name, but the data has no feature names; give their columns"
        )
    given = list(dict.fromkeys(given))
    columns = positions(as_names(given, len(given)), names)
    if (columns < 0).all() if lenient else (columns < 0).any():
        raise ValueError(f"the data has no feature named {given[columns.argmin()]!r}")
    return columns[columns >= 0]


def _named(found: Selection, names: Array | None) -> Selection:
    return found if names is None else replace(found, names=spell(names[found.features]).tolist())
