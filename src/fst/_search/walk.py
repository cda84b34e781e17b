"""The moves that every search is written in, and the record of the best subset of each size."""

import math
from collections.abc import Callable

import numpy as np

from fst._data.subset import Subset, changes
from fst._models.selection import SubsetsBySize
from fst._util.deadline import Stopped, check_deadline
from fst._util.ties import is_better
from fst.criteria._base import Criterion, Step, gain_of, next_ranked, valued

Progress = Callable[[Step], object]
Addition = tuple[int, float]
"""The number of the move that added a feature, and what that added to the value."""
_AT_START: Addition = 0, math.nan


class BestSubsets:
    """The best subset and value of each size."""

    def __init__(self, n_features: int) -> None:
        self._last = Subset(n_features)
        self._log: list[int] = []
        """The features that were toggled on the way from each record to the next."""
        self._logged: list[Addition] = []
        """How each feature of the log had come into the subset, at that time."""
        self.entered: dict[int, Addition] = {}
        """How each feature last came into the subset."""
        self._best: dict[int, tuple[int, float]] = {}
        """By size: the length of the log at its best subset, and that subset's value."""

    def __bool__(self) -> bool:
        return bool(self._best)

    def offer(self, step: Step) -> bool:
        """Keep `step` if it is the first or best of its size. Tells whether it beat another."""
        record = self._best.get(len(step.subset))
        if record and not is_better(step.value, record[1]):
            return False
        moved = changes(self._last, step.subset)
        self._log += moved
        self._logged += [self.entered.get(feature, _AT_START) for feature in moved]
        self._last = step.subset
        self._best[len(step.subset)] = len(self._log), step.value
        return record is not None

    def additions(self, size: int | None, features: list[int]) -> list[Addition]:
        """How each feature came into the best subset of a size."""
        end = 0 if size is None else self._best[size][0]
        last = dict(zip(self._log[:end], self._logged, strict=False))
        return [last.get(feature, _AT_START) for feature in features]

    def values(self) -> dict[int, float]:
        return {size: value for size, (_, value) in sorted(self._best.items())}

    def subsets(self) -> SubsetsBySize:
        ends = {size: end for size, (end, _) in sorted(self._best.items())}
        return SubsetsBySize(self._last.n_features, np.array(self._log, np.int64), ends)


class Walk:
    """One run of a search toward size `k`. Each move is recorded and reported, and may end it."""

    def __init__(
        self,
        criterion: Criterion,
        k: int,
        start: Subset | None,
        keep: Subset,
        barred: Subset,
        progress: Progress | None,
    ) -> None:
        self.criterion = criterion
        self.k = k
        self.start = start
        self.keep = keep
        self.barred = barred
        self.smallest = max(1, len(keep))
        self.largest = criterion.n_features - len(barred)
        self.records = BestSubsets(criterion.n_features)
        self.beat_record = False
        """Whether the last move beat an earlier subset of its size."""
        self.answer_size = k
        self._progress = progress
        self._moves = 0

    def begin(self, direction: int) -> Step:
        """The start of a search that grows (+1) or shrinks (-1) to size k."""
        subset = self.start
        if subset is None:
            subset = self.keep if direction > 0 else ~self.barred
        if (self.k - len(subset)) * direction < 0:
            fault, cure = ("more", "backward") if direction > 0 else ("fewer", "forward")
            raise ValueError(
                f"start has {len(subset)} features, {fault} than k = {self.k}; "
                f"use the {cure} or oscillating search"
            )
        return self.visit(subset) if subset else Step(subset, -math.inf)

    def visit(self, subset: Subset) -> Step:
        self._check_time()
        return self._arrive(valued(self.criterion, subset))

    def can_move(self, here: Step, direction: int) -> bool:
        return self.smallest <= len(here.subset) + direction <= self.largest

    def move(self, here: Step, direction: int) -> Step:
        """ADD (+1) or REMOVE (-1) the best feature."""
        self._check_time()
        self._moves += 1
        if direction < 0:
            return self._arrive(self.criterion.best_removal(here.subset, self.keep))
        step = self.criterion.best_addition(here.subset, self.barred)
        gain = gain_of(self.criterion, here, step)
        for feature in changes(here.subset, step.subset):
            self.records.entered[feature] = self._moves, gain
        return self._arrive(step)

    def move_to_size(self, here: Step, size: int) -> Step:
        while len(here.subset) != size:
            here = self.move(here, 1 if len(here.subset) < size else -1)
        return here

    def top_ranked(self, size: int) -> Subset:
        """The start, or else the features that must stay, filled up to `size` from the ranking."""
        subset = self.keep if self.start is None else self.start
        if len(subset) >= size:
            return subset
        more = next_ranked(self.criterion, subset | self.barred, size - len(subset))
        for feature, gain in more.items():
            self._moves += 1
            self.records.entered[feature] = self._moves, gain
        return subset | Subset(subset.n_features, more)

    def _check_time(self) -> None:
        # The first step is free, so even the shortest limit leaves a quick criterion an answer.
        if self.records:
            check_deadline()

    def _arrive(self, step: Step) -> Step:
        self.beat_record = self.records.offer(step)
        if self._progress:
            try:
                self._progress(step)
            except StopIteration:
                raise Stopped from None
        return step
