"""The likelihood's kernels on threads: the exact values of subsets, and estimates of moves."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fst._data.subset import Subset, changes
from fst._util.deadline import check_deadline
from fst._util.threads import ranges, run, thread_count
from fst._util.types import Floats, Ints
from fstcore import estimates, runs
from fstcore.likelihood import LeaveOneOut
from fstcore.valuation import Valuation

_STEPS_PER_TASK = 2**24
"""The time limit is checked between tasks."""
_TASKS_PER_THREAD = 3
"""Several tasks for each thread even out their work."""
_FEWEST_ROWS = 8
"""`thrift` does not bring an estimate below so many rows."""
_ROWS_PER_THREAD = 64
"""In choosing a run, a thread needs about so many rows of the mean feature."""
# These rough costs, in the steps of `thread_count`, decide only how work is shared out.
_STEPS_PER_ESTIMATED_ROW = 30
_STEPS_PER_MOVED_ROW = 200


class Valuer:
    """Values subsets exactly, and estimates the gains of moves from a sketch of one subset.

    `shape` is rows x classes. `holders` and `cells` are the numbers of rows and of classes that
    hold each feature.
    """

    def __init__(
        self,
        empty: Callable[[], LeaveOneOut],
        shape: tuple[int, int],
        holders: Ints,
        cells: Ints,
        n_jobs: int | None,
    ) -> None:
        self._empty = empty
        self._holders = holders
        self._feature_costs = cells // 4 + 4
        """What estimating each feature costs beside its rows, counted in rows."""
        self._n_jobs = thread_count(n_jobs)
        n_rows, n_classes = shape
        self.cost = n_rows * (n_classes + 40)
        """The steps that one exact value takes, roughly."""
        self.thrift = 1
        """The rows of each estimate are divided by this."""
        self._rows = empty()
        self._at: Subset | None = Subset(len(holders))
        self._sketched: Subset | None = None

    def value(self, subset: Subset) -> float:
        return self._values(subset, [])[0]

    def along(self, path: Sequence[Subset], features: list[int]) -> list[float]:
        """The values of the subsets that toggling leads to, after the first. It ends sketched."""
        if features[0] in path[0]:
            values = self._values(path[-1], features[:0:-1], sketched=0)[::-1]
        else:
            values = self._values(path[0], features, sketched=len(features))[1:]
            self._at = path[-1]
        self._sketched = path[-1]
        return values

    def sketch(self, subset: Subset) -> None:
        """Get ready to estimate moves from `subset`."""
        if subset != self._sketched:
            self._values(subset, [], sketched=0)
            self._sketched = subset
        self._move_rows(subset)
        self._at = subset

    def estimate(self, features: Ints, most: int, others: int = 0) -> Floats:
        """The gain of toggling each, by at most so many of its rows, and of the others."""
        most = max(most // self.thrift, min(most, _FEWEST_ROWS))
        others //= self.thrift
        costs = np.minimum(self._holders[features], most) + self._feature_costs[features] + others
        offsets = np.append(0, costs)
        work = _STEPS_PER_ESTIMATED_ROW * int(offsets.sum())

        def part(span: tuple[int, int]) -> Floats:
            check_deadline()
            return estimates.estimate(self._rows, features[slice(*span)], most, others)

        threads, parts = self._threads_and_tasks(work)
        return np.concatenate(run(part, ranges(offsets.cumsum(), parts), threads))

    def choose(self, features: Ints, gains: Floats, errors: Floats, n: int) -> Ints:
        """The places of the best `n` moves in a row, as `runs.MoveRun` finds them."""
        if n > 1:
            self._sketched = None
        job = runs.MoveRun(self._rows, features, gains, errors, n)
        mean_rows = int(self._holders[features].mean())
        threads = min(
            thread_count(self._n_jobs, _STEPS_PER_MOVED_ROW * n * mean_rows),
            mean_rows // _ROWS_PER_THREAD + 1,
            runs.MOST_THREADS,
        )
        helpers = [job.help] * (threads - 1)
        tasks: list[Any] = [job.lead, *helpers]
        return run(lambda task: task(), tasks, threads)[0]

    def _move_rows(self, subset: Subset) -> None:
        """Bring the rows to `subset`. The caller then sets `_at`.

        It is None meanwhile, since Ctrl-C could leave the rows half moved.
        """
        at = self._at
        self._at = None
        if at is None:
            at = Subset(subset.n_features)
            self._rows = self._empty()
            self._sketched = None
        self._rows.toggle(changes(at, subset))

    def _values(self, subset: Subset, more: list[int], sketched: int = -1) -> list[float]:
        """The value of `subset`, and then the value after toggling each of `more` in turn.

        `sketched` is the step to sketch, or -1. If it is the last of `more`, the rows stay there,
        and the caller must set `_at`.
        """
        self._move_rows(subset)
        self._rows.stage(more)
        job = Valuation(self._rows, sketched)
        if sketched >= 0:
            self._sketched = None
        threads, parts = self._threads_and_tasks(self.cost * (8 + len(more)) // 4)

        def part(span: tuple[int, int]) -> None:
            if more:
                check_deadline()
            job.evaluate(*span)

        # The last rows are the longest, so they go first.
        run(part, ranges(np.arange(job.n_blocks + 1), parts)[::-1], threads)
        self._rows.unstage(adopt=sketched > 0)
        self._at = None if sketched > 0 else subset
        return job.collect()

    def _threads_and_tasks(self, work: int) -> tuple[int, int]:
        """The threads and the tasks for so many steps."""
        threads = thread_count(self._n_jobs, work)
        fewest_tasks = _TASKS_PER_THREAD * threads if threads > 1 else 1
        return threads, max(fewest_tasks, work // _STEPS_PER_TASK)
