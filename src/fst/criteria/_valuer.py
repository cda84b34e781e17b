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

_TASK = 2**24  # steps between two looks at the time limit
_FEWEST = 8  # rows of an estimate, whatever the `thrift`
_TASKS = 3  # for each thread, which evens out their work


class Valuer:
    """`holders` and `cells` are the rows and the classes that hold each feature."""

    def __init__(
        self,
        empty: Callable[[], LeaveOneOut],
        shape: tuple[int, int],
        holders: Ints,
        cells: Ints,
        n_jobs: int | None,
    ) -> None:
        self._empty, self._holders, self._costs = empty, holders, cells // 4 + 4
        self.cost, self._n_jobs = shape[0] * (shape[1] + 40), thread_count(n_jobs)
        self._rows, self.thrift = empty(), 1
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
        self._at = self._moved(subset)

    def estimate(self, features: Ints, most: int, others: int = 0) -> Floats:
        """The gain of toggling each, by at most so many of its rows, and of the others."""
        most, others = max(most // self.thrift, min(most, _FEWEST)), others // self.thrift
        offsets = np.append(
            0, (np.minimum(self._holders[features], most) + self._costs[features] + others)
        )
        work = 30 * int(offsets.sum())

        def part(span: tuple[int, int]) -> Floats:
            check_deadline()
            return estimates.estimate(self._rows, features[slice(*span)], most, others)

        threads, parts = self._shares(work)
        return np.concatenate(run(part, ranges(offsets.cumsum(), parts), threads))

    def choose(self, features: Ints, gains: Floats, errors: Floats, n: int) -> Ints:
        """The places of the best `n` moves in a row, as `runs.MoveRun` finds them."""
        if n > 1:
            self._sketched = None
        job = runs.MoveRun(self._rows, features, gains, errors, n)
        rows = int(self._holders[features].mean())  # a thread needs some 64 of them
        threads = min(thread_count(self._n_jobs, 200 * n * rows), rows // 64 + 1, runs.MOST_THREADS)
        tasks: list[Any] = [job.lead, *[job.help] * (threads - 1)]
        return run(lambda task: task(), tasks, threads)[0]

    def _moved(self, subset: Subset) -> Subset:
        """Bring the rows to `subset`. `_at` is None while Ctrl-C could leave them half moved."""
        at, self._at = self._at, None
        if at is None:
            at, self._rows, self._sketched = Subset(subset.n_features), self._empty(), None
        self._rows.toggle(changes(at, subset))
        return subset

    def _values(self, subset: Subset, more: list[int], sketched: int = -1) -> list[float]:
        """If the last step is sketched, the rows stay there, and the caller must say so."""
        self._moved(subset)
        self._rows.stage(more)
        job = Valuation(self._rows, sketched)
        self._sketched = self._sketched if sketched < 0 else None
        threads, parts = self._shares(self.cost * (8 + len(more)) // 4)

        def part(span: tuple[int, int]) -> None:
            if more:
                check_deadline()
            job.evaluate(*span)

        # The last rows are the longest, so they go first.
        run(part, ranges(np.arange(job.n_blocks + 1), parts)[::-1], threads)
        self._rows.unstage(adopt=sketched > 0)
        self._at = None if sketched > 0 else subset
        return job.collect()

    def _shares(self, work: int) -> tuple[int, int]:
        """The threads and the tasks for so many steps."""
        threads = thread_count(self._n_jobs, work)
        return threads, max(_TASKS * threads * (threads > 1), work // _TASK, 1)
