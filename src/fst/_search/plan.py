"""`Plan`: the options of a search, checked, and the search run with them on training data."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from fst import criteria
from fst._data.subset import Subset, as_subset
from fst._data.training import Training
from fst._data.vocabulary import Vocabulary
from fst._models.folds import splits
from fst._models.golden import BOUNDS
from fst._models.scaling import as_whole
from fst._scoring.columnwise import require_two_classes
from fst._scoring.scores import SCORES
from fst._search.search import SEARCHES, Progress, allowed_size, procedure_of, search
from fst._search.selection import Interrupted, Selection, SubsetsBySize
from fst._util.arrays import moderate_number, positive_number, whole_number
from fst._util.types import Ints
from fst._util.wording import counted, option
from fst.criteria._likelihood import hurry

CRITERIA = tuple(dict.fromkeys(["likelihood", "bhattacharyya", *SCORES]))
SAMPLE_SIZE = 50_000
"""Rows by which the likelihood judges by default. docs/benchmarks.md has the reason."""

Features = Iterable[int | str] | Selection | None

_PARAMETERS = {
    "likelihood": ("alpha", "beta", "epsilon"),
    "bhattacharyya": ("alpha", "priors"),
    "estimator": ("cv", "scoring"),
}
_FROM_ALL = ("backward", "floating-backward", "exhaustive")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """See `fst.select`. What can be checked without the data is checked when it is made."""

    criterion: Any = None
    criterion_params: Mapping[str, Any] | None = None
    search: str = "forward"
    delta: int | None = None
    start: Features | Subset = None
    keep: Features | Subset = None
    barred: Features | Subset = None
    time_limit: float | None = None
    sample: int | str | None = None
    is_draft: bool | None = None
    """Whether the subset only stands in for the real one, while other settings are chosen."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Plan":
        """From those of a caller's options that are a search's."""
        return cls(**{f.name: options[f.name] for f in fields(cls) if f.name in options})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        own = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
        return (
            own if self.search != Plan.search else {n: v for n, v in own.items() if n != "search"}
        )

    def __post_init__(self) -> None:
        procedure_of(self.search, self.delta)
        if self.time_limit is not None:
            positive_number(self.time_limit, option("time_limit"))
        if self.sample is not None and self.sample != "all":
            whole_number(self.sample, f'{option("sample")}, unless "all",', 2)
        if not (
            self.criterion is None or self.is_ready_made or self.kind in (*CRITERIA, "estimator")
        ):
            raise ValueError(
                f"unknown criterion {self.criterion!r}; choose from {', '.join(CRITERIA)}"
            )
        if not isinstance(self.criterion_params, Mapping | None):
            raise ValueError("criterion_params must be a mapping, such as {'alpha': 0.5}")
        allowed = (
            _PARAMETERS.get(self.kind or "", ())
            if self.criterion
            else ("priors", *_PARAMETERS["likelihood"])
        )
        for name, value in (self.criterion_params or {}).items():
            if name not in allowed:
                takes = f"takes only {', '.join(allowed)}" if allowed else "takes none"
                raise ValueError(
                    f"{option('criterion_params')} has {name!r}, but the criterion {takes}"
                )
            if name in _PARAMETERS["likelihood"]:
                moderate_number(value, name)
        if self.sample is not None and self.criterion is not None and self.kind != "likelihood":
            raise ValueError(f"{option('sample')} has no use but with the likelihood criterion")

    @property
    def kind(self) -> str | None:
        """The criterion's name, or "estimator". None if it is ready-made or left open."""
        if isinstance(self.criterion, str):
            return self.criterion if self.criterion != "estimator" else None
        return "estimator" if hasattr(self.criterion, "fit") else None

    @property
    def is_ready_made(self) -> bool:
        is_function = callable(self.criterion) and not hasattr(self.criterion, "fit")
        return is_function or isinstance(self.criterion, criteria.Criterion)

    @property
    def _holds_rows(self) -> bool:
        is_function = callable(self.criterion) or isinstance(self.criterion, criteria.Function)
        return self.is_ready_made and not is_function

    def for_folds(self) -> "Plan":
        """Without what `refuse_leak` would refuse, so that held-out rows are new to it."""
        lists = [name for name in ("start", "keep") if isinstance(getattr(self, name), Selection)]
        unset: dict[str, Any] = dict.fromkeys(lists + ["criterion"] * self._holds_rows)
        return replace(self, **unset)

    @property
    def takes_smoothing(self) -> bool:
        """Whether a resolved plan's criterion has a smoothing, and has not been given its own."""
        has_one = "alpha" in _PARAMETERS.get(self.kind or "", ())
        return has_one and "alpha" not in (self.criterion_params or {})

    def for_smoothing(self, alpha: float) -> "Plan":
        if not self.takes_smoothing:
            return self
        params = {"alpha": min(max(alpha or BOUNDS[0], 1e-30), 1e30)}
        return replace(self, criterion_params=params | dict(self.criterion_params or {}))

    def of_all(self) -> "Plan":
        """A resolved plan for a size that leaves out no feature: its search has nowhere to go."""
        return self if self.search == "dynamic" else replace(self, start=~self.subsets[2])

    def refuse_leak(self, *, folds: bool) -> None:
        """Refuse what has seen rows that it is not given, and with `folds` what may have."""
        if self._holds_rows:
            raise ValueError(
                "a criterion made from the data has seen the held-out rows of a cross-validation; "
                "give its name or a classifier here, or run it with fst.search"
            )
        if folds and any(isinstance(given, Selection) for given in (self.start, self.keep)):
            raise ValueError(
                "a Selection as start or keep may have seen the held-out rows of the "
                "cross-validation; if it was made on other data, pass its features or names"
            )

    def resolved(self, training: Training) -> "Plan":
        """With the criterion decided, and with `start`, `keep` and `barred` as subsets."""
        criterion = self.criterion
        if criterion is None:
            criterion = "likelihood" if training.has_rows or self.sample else "bhattacharyya"
        lists = {
            name: _as_subset(getattr(self, name), training.vocabulary, lenient=name == "barred")
            for name in ("start", "keep", "barred")
        }
        return replace(self, criterion=criterion, **lists)  # type: ignore[arg-type]

    @property
    def subsets(self) -> tuple[Subset, Subset, Subset]:
        """`start`, `keep` and `barred`, once they are `resolved`."""
        return self.start, self.keep, self.barred  # type: ignore[return-value]

    @property
    def n_free(self) -> int:
        """How many features a resolved plan may choose."""
        return self.subsets[2].n_features - len(self.subsets[2])

    def run(
        self,
        training: Training,
        k: int,
        progress: Progress | None = None,
        since: float | None = None,
    ) -> Selection:
        """The time limit counts from `since`, or else from now. The result has no names."""
        since = time.monotonic() if since is None else since
        plan, n = self.resolved(training), training.counts.n_features
        require_two_classes(training.counts)
        if training.tags and plan.kind == "estimator":
            raise ValueError("a classifier as the criterion needs one label a row")
        training = training.for_search()
        if (size := allowed_size(k, plan.subsets[2])) < k:
            plan, k = plan.of_all(), size
        if plan.kind != "likelihood":
            training = training.evened()
        elif plan.takes_smoothing:
            training = as_whole(training.counts).applied(training)
        columns, lists = plan._columns_needed(training, k), plan.subsets
        if columns is not None:
            training = training.take(columns)
            training.counts.omitted = n - len(columns)
            lists = tuple(Subset(len(columns), np.flatnonzero(np.isin(columns, s))) for s in lists)  # type: ignore[assignment]
            progress = _widening(progress, columns, n) if callable(progress) else progress
        goal, notes = plan._goal(training)
        if self.criterion is None and plan.criterion == "bhattacharyya":
            notes.append(
                "These counts hold no rows, so the criterion is bhattacharyya. "
                f"Count with {option('sample')} for a more accurate one."
            )
        left = plan.time_limit and max(plan.time_limit - (time.monotonic() - since), 1e-9)
        options = dict(zip(("start", "keep", "barred"), lists, strict=True))
        try:
            found = search(
                goal,
                k,
                plan.search,
                delta=plan.delta,
                time_limit=left,
                progress=progress,
                **options,
            )
        except Interrupted as stop:
            raise Interrupted(_widened(stop.selection, columns, n, notes)) from None
        return _widened(found, columns, n, notes)

    def _columns_needed(self, training: Training, k: int) -> Ints | None:
        """Where most columns are empty: the others, and as many empty ones as a search can take."""
        held = training.counts.held
        if held is None or self.kind not in CRITERIA or self.search in _FROM_ALL:
            return None
        start, keep, barred = self.subsets
        spare = max(k, len(start | keep)) + (self.delta or SEARCHES[self.search].delta or 0) + 1
        low = np.arange(min(len(held) + len(barred) + spare, training.counts.n_features))
        empty = np.setdiff1d(low, np.append(held, barred))[:spare]
        return np.unique(np.concatenate([held, empty, start, keep]))

    def _goal(self, training: Training) -> tuple[criteria.Criterion, list[str]]:
        """The criterion, and notes on it."""
        kind, counts, rows = self.kind, training.counts, training.rows
        given, n_jobs = dict(self.criterion_params or {}), training.n_jobs
        if kind == "likelihood":
            most = self.sample or ("all" if rows is None else SAMPLE_SIZE)
            if self.sample == "all" and rows is None:
                raise ValueError(
                    f'{option("sample")} is "all", but counts do not hold all the rows'
                )
            goal = criteria.Likelihood(training, sample=most, n_jobs=n_jobs, **given)
            if self.is_draft:
                hurry(goal)
            if rows is not None and goal.n_judges == len(rows.codes):
                return goal, []
            everything = (
                "" if rows is None else ' To use all rows, set sample to "all" (--sample all).'
            )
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
                self.criterion, rows.X, labels, sample_weight=weights, **given
            ), []
        if kind == "bhattacharyya":
            return criteria.Bhattacharyya(counts, n_jobs=n_jobs, **given), []
        if kind is not None:
            return criteria.ScoreSum(counts, kind, n_jobs=n_jobs), []
        if not isinstance(self.criterion, criteria.Criterion):
            return criteria.Function(self.criterion, counts.n_features), []
        if self.criterion.n_features != counts.n_features:
            raise ValueError(
                f"the criterion is for {self.criterion.n_features} features, "
                f"not {counts.n_features}"
            )
        return self.criterion, []


def _as_subset(features: Any, vocabulary: Vocabulary, *, lenient: bool) -> Subset:
    """Features given as columns, names or a selection. If `lenient`, some names may be absent."""
    if isinstance(features, Selection):
        by_name = vocabulary.keys is not None and features.names is not None
        features = features.names if by_name else Subset(features.n_features, features.features)
    if isinstance(features, Subset) or not isinstance(features, Iterable):
        return as_subset(() if features is None else features, vocabulary.size)
    given: list[Any] = [features] if isinstance(features, str) else list(features)
    if not (names := [feature for feature in given if isinstance(feature, str)]):
        return Subset(vocabulary.size, given)
    if vocabulary.keys is None:
        raise ValueError(
            "features are given by name, but the data has no feature names; give their columns"
        )
    found, columns = vocabulary.find(names), [f for f in given if not isinstance(f, str)]
    if (found < 0).all() and not columns if lenient else (found < 0).any():
        raise ValueError(f"the data has no feature named {names[found.argmin()]!r}")
    return Subset(vocabulary.size, found[found >= 0]) | Subset(vocabulary.size, columns)


def _widening(progress: Progress, columns: Ints, n: int) -> Progress:
    return lambda step: progress(criteria.Step(Subset(n, columns[step.subset]), step.value))


def _widened(found: Selection, columns: Ints | None, n: int, notes: list[str]) -> Selection:
    """A selection among some `columns` of `n`, as one among all."""
    found = replace(found, notes=tuple(notes))
    if columns is None:
        return found
    subsets = SubsetsBySize(n, columns[found.subsets.log], found.subsets.ends)
    return replace(found, features=columns[found.features], n_features=n, subsets=subsets)
