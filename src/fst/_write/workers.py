"""Shards side by side on this machine's cores."""

import mmap
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
    as_completed,
)
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from fst._models.model import Model
from fst._util.threads import thread_count
from fst._write.shards import Outcome, Shard, ShardRun

_predict_in_child: Any = None


@contextmanager
def local_outcomes(run: ShardRun, model: Model, shards: list[Shard]) -> Iterator[Iterator[Outcome]]:
    """The outcomes, as the shards end. Leaving the block stops those that have not.

    Parsing holds the GIL, so on Linux the workers are forked, and share the model's memory.
    """
    n_threads = thread_count(run.task.job.n_jobs)
    n_workers = max(min(n_threads, len(shards)), 1)
    job = replace(run.task.job, n_jobs=n_threads // n_workers)
    run = replace(run, task=run.task._replace(job=job))
    if n_workers == 1:
        yield (run.predict(model, shard) for shard in shards)
        return

    model.prepare()
    stop = mmap.mmap(-1, 1)  # Unlike a lock, this byte is safe from a worker that is killed.

    def is_stopped() -> bool:
        return bool(stop[0])

    pool: Executor
    if sys.platform == "linux":
        context = multiprocessing.get_context("fork")
        in_child = partial(run.predict, model, is_stopped=is_stopped)
        pool = ProcessPoolExecutor(n_workers, context, _start_child, (in_child,))
        predict: Any = _predict
    else:
        pool = ThreadPoolExecutor(n_workers)
        predict = partial(run.predict, model, is_stopped=is_stopped)
    try:
        largest_first = sorted(shards, key=lambda shard: -shard.n_bytes)
        futures = [pool.submit(predict, shard) for shard in largest_first]
        yield (future.result() for future in as_completed(futures))
    except BrokenExecutor:
        raise OSError("a worker was killed; does it lack memory? Try fewer --threads") from None
    finally:
        stop[0] = 1
        pool.shutdown(cancel_futures=True)


def _start_child(predict: Any) -> None:
    """The parent handles Ctrl-C, and a child ends as soon as the parent does, however that dies."""
    global _predict_in_child
    _predict_in_child = predict
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _predict(shard: Shard) -> Outcome:
    return _predict_in_child(shard)
