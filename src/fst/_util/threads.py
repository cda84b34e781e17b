"""Threads for kernels that release the GIL.

A pool lives for one call, never for the process: a pool that outlives a call hangs after a fork.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import islice, pairwise
from numbers import Integral
from pathlib import Path
from threading import Event
from typing import TypeVar

from fst._util.types import Array
from fstcore import interrupt

Task = TypeVar("Task")
Result = TypeVar("Result")

WORK_PER_THREAD = 200_000
"""Elementary steps (about a nanosecond each) that pay for one more thread."""

_MAX_THREADS = 256
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def thread_count(n_jobs: int | None, work: float = math.inf) -> int:
    """The threads worth using on `work` steps. None or -1 allows every CPU, -2 all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    if work < 2 * WORK_PER_THREAD:
        return 1
    if n_jobs is None or n_jobs < 0:
        n_jobs = max(1, available_cpus() + 1 + (n_jobs or -1))
    return int(min(n_jobs, work / WORK_PER_THREAD, _MAX_THREADS))


def ranges(offsets: Array, parts: int) -> list[tuple[int, int]]:
    """At most `parts` ranges of items, of like work. `offsets` is cumulative, as an indptr."""
    n = len(offsets) - 1
    if parts == 1 or n < 2:
        return [(0, n)]
    first = int(offsets[0])
    work = int(offsets[n] - offsets[0])
    bounds = offsets.searchsorted([first + work * i // parts for i in range(1, parts)])
    return list(pairwise(sorted({0, *bounds.tolist(), n})))


@contextmanager
def shared_pool() -> Iterator[ThreadPoolExecutor]:
    """Let every `run` inside the block use the same threads. They start when first needed."""
    if pool := _pool.get():
        yield pool
        return
    with ThreadPoolExecutor(_MAX_THREADS, "fst") as pool:
        token = _pool.set(pool)
        try:
            yield pool
        finally:
            _pool.reset(token)


@contextmanager
def meanwhile(job: Callable[[], object], threads: int) -> Iterator[None]:
    """Do a job on another thread during the block, and wait for it at the end.

    Every `run` in the job or the block takes its helpers from one pool, so that no more than
    `threads` are ever at work, and a thread that falls idle helps wherever work is left. With one
    thread the job is not done, so it must only work ahead for a cache.
    """
    if threads == 1:
        yield
        return
    block_has_ended = Event()
    abandoned = Event()

    def do_job() -> None:
        interrupt.abandoned.set(abandoned)
        job()

    with ThreadPoolExecutor(threads, "fst") as pool:
        token = _pool.set(pool)
        try:
            pool.submit(block_has_ended.wait)  # This holds the place of the caller's own thread.
            done = pool.submit(copy_context().run, do_job)
            yield
            block_has_ended.set()
            done.result()
        finally:
            abandoned.set()
            block_has_ended.set()
            _pool.reset(token)


def ahead(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """``map(work, tasks)``. Inside `shared_pool`, tasks go on while the caller uses a result."""
    tasks = iter(tasks)
    pool = _pool.get()
    if threads == 1 or not pool:
        while some := list(islice(tasks, 2 * threads - 1)):
            yield from run(work, some, threads)
        return
    waiting: deque[tuple[Task, Future[Result]]] = deque()

    def next_result() -> Result:
        task, future = waiting.popleft()
        # Where every thread of the pool is busy, the caller does the task itself.
        return work(task) if future.cancel() else future.result()

    try:
        for task in tasks:
            waiting.append((task, pool.submit(work, task)))
            if len(waiting) == threads:
                yield next_result()
        while waiting:
            yield next_result()
    finally:
        for _, future in waiting:
            future.cancel()


def run(work: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    """``[work(task) for task in tasks]`` on up to `threads` threads, the caller's among them.

    Results must not depend on the thread count: either no sum spans two tasks, or the tasks are
    divided without regard to it.
    """
    if threads == 1 or len(tasks) < 2:
        return [work(task) for task in tasks]
    results: dict[int, Result] = {}
    waiting = list(reversed(range(len(tasks))))
    abandoned = Event()

    def take_tasks() -> None:
        try:
            while True:
                try:
                    i = waiting.pop()
                except IndexError:
                    return
                results[i] = work(tasks[i])
        finally:
            waiting.clear()  # After an error or Ctrl-C, no further task may start.

    def help_out() -> None:
        interrupt.abandoned.set(abandoned)
        take_tasks()

    with shared_pool() as pool:
        try:
            # With the caller's context, a `run` within a task uses the same pool.
            n_helpers = min(threads, len(tasks)) - 1
            helpers = [pool.submit(copy_context().run, help_out) for _ in range(n_helpers)]
            take_tasks()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            abandoned.set()
    return [results[i] for i in range(len(tasks))]


_QUOTA_FILES = {"": ["cpu.max"], "cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}
"""The files that hold a quota, by controller, for control groups of version 2 and version 1."""


def available_cpus() -> int:
    """The least that the affinity, a quota, SLURM and OMP_NUM_THREADS allow."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1, *quotas(Path("/"))]
    for name in ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK"):
        asked = os.environ.get(name, "").partition(",")[0].strip()
        if asked.isdecimal() and int(asked) > 0:
            limits.append(int(asked))
    return min(limits)


@cache
def quotas(root: Path) -> list[int]:
    """The CPUs allowed by our control group, and by each group above it."""
    found = []
    for controller, group in _groups(root):
        for folder in (group, *group.parents):
            directory = root / "sys/fs/cgroup" / controller / folder
            files = [directory / name for name in _QUOTA_FILES[controller]]
            with suppress(OSError, ValueError):
                quota, period = (int(n) for file in files for n in file.read_text().split())
                if quota > 0:
                    found.append(math.ceil(quota / period))
    return found


def _groups(root: Path) -> Iterator[tuple[str, Path]]:
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for controller in _QUOTA_FILES.keys() & controllers.split(","):
                yield controller, Path(group.lstrip("/"))
