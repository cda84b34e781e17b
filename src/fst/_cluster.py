"""Work on a Dask cluster: its workers read the shards, and in training hold the blocks of rows.

Every task gives the same result whenever it runs, and changes none of its inputs. So Dask can make
again whatever a dead worker held.
"""

import math
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from fst import _defaults
from fst._data.dataset import Dataset
from fst._fitting.blocks import Block, Blocks, Other, Visiting, order_of_round
from fst._fitting.corpus import Corpus, census_of
from fst._models.model import Model
from fst._read.corpus import batches_of_files, corpus_of, part_of, read_corpus
from fst._read.counting import following_first
from fst._read.feature_names import FeatureNamer, without_names
from fst._read.job import Job
from fst._read.options import ReadOptions
from fst._read.source import NoRows, naming
from fst._read.stages import n_partitions
from fst._util import require
from fst._util.files import PathLike
from fst._util.messages import Notes, listening, note, noting, option
from fst._write.shards import Outcome, Shard, ShardRun
from fstcore import interrupt

require("dask", "dask")

from dask.base import compute, persist  # noqa: E402
from dask.delayed import Delayed, delayed  # noqa: E402

_FAN_IN = 4
"""The results that one task adds up."""
_BLOCKS_IN_ONE = 4
"""A task costs the scheduler about a millisecond, so a block is as large as so many local ones."""
_MOST_CHAINS = 16
"""More would need nearly as many more rounds."""

# A model, or its vocabulary, is sent in the graph so that the scheduler can send it again.
warnings.filterwarnings("ignore", "Sending large graph", UserWarning, "distributed")


class DaskBlocks(Blocks[Block]):
    """`n_shards` is the number of files that the rows came from, and so of tasks that can run."""

    def __init__(
        self, blocks: Sequence[Delayed], n_shards: int, changes: Sequence[Delayed] = ()
    ) -> None:
        self._blocks = blocks
        self._n_shards = n_shards
        self._changes = changes
        self.n_chains = min(len(blocks), n_shards, _MOST_CHAINS)

    def __len__(self) -> int:
        return len(self._blocks)

    def n_blocks_for(self, n_full: float) -> int:
        n_chains = min(self._n_shards, _MOST_CHAINS, math.ceil(n_full))
        return n_chains * math.ceil(n_full / _BLOCKS_IN_ONE / n_chains)

    def then(self, change: Callable[[Block], Other]) -> "DaskBlocks[Other]":
        return DaskBlocks(self._blocks, self._n_shards, [*self._changes, _shared(change)])

    def kept(self) -> "DaskBlocks[Block]":
        return DaskBlocks(persist(*self._changed()), self._n_shards)

    def summed(
        self,
        total: Callable[[Iterable[Block]], Other],
        merge: Callable[[Iterable[Other]], Other] | None = None,
    ) -> Other:
        if merge is None:
            return summed_in_tree(self._changed(), total)
        return self.then(lambda block: total([block])).summed(merge)

    def dealt(
        self,
        targets: Callable[[int], Sequence[int]],
        split: Callable[[int, Block], Sequence[Other]],
        join: Callable[[list[Other]], Other],
    ) -> "DaskBlocks[Other]":
        shared_split = _shared(split)
        pieces = defaultdict(list)
        for place, block in enumerate(self._changed()):
            its_pieces = delayed(_call)(shared_split, place, block)
            for i, target in enumerate(targets(place)):
                pieces[target].append(its_pieces[i])
        blocks = [delayed(join)(pieces[target]) for target in sorted(pieces)]
        return DaskBlocks(persist(*blocks), self._n_shards)

    def visited(self, visitor: Visiting, on_round: Callable[[], object]) -> Visiting:
        blocks = self._changed()
        state = _shared(visitor)
        memos: list[Any] = [None] * len(blocks)
        for round_number in count():
            chains = [state] * self.n_chains
            for i, place in enumerate(order_of_round(len(blocks), round_number)):
                chain = i % self.n_chains
                visit = delayed(_visit, nout=2)(chains[chain], blocks[place], memos[place])
                chains[chain], memos[place] = visit
            state, is_done = delayed(type(visitor).end_round, nout=2)(chains)
            state, is_done, *memos = persist(state, is_done, *memos)
            if is_done.compute():
                break
            interrupt.check()  # This may be a helper thread, whose work has been given up.
            on_round()
        return state.compute()

    def _changed(self) -> list[Delayed]:
        if not self._changes:
            return list(self._blocks)
        return [delayed(_changed)(block, *self._changes) for block in self._blocks]


def summed_in_tree(tasks: list[Delayed], total: Callable[[Any], Any]) -> Any:
    """The tree's shape follows the tasks and not the cluster, so results repeat."""
    while True:
        tasks = [delayed(total)(tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)]
        if len(tasks) == 1:
            return tasks[0].compute()


def _shared(thing: Any) -> Delayed:
    """The graph then holds one copy of it, however many tasks need it."""
    return _task(_call, lambda: thing)


def _task(function: Callable[..., Any], *arguments: Any) -> Delayed:
    """A call whose arguments Dask does not search for other tasks."""
    return delayed(partial(function, *arguments))()


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _changed(block: Any, *changes: Callable[[Any], Any]) -> Any:
    for change in changes:
        block = change(block)
    return block


def _visit(visitor: Visiting, block: Any, memo: Any) -> tuple[Visiting, Any]:
    visitor = deepcopy(visitor)
    return visitor, visitor.visit(block, deepcopy(memo))


# Reading


def read_on_cluster(paths: Sequence[PathLike], job: Job, min_df: int = 1) -> Dataset | Corpus:
    """`read_corpus`, with one task for each file. Rows that prove to be few come to the client."""
    files = [worker_path(path) for path in paths]
    job = replace(job, options=worker_options(job.options), n_jobs=1)
    if job.options.row_per_label:
        raise ValueError(f"{option('row_per_label')} needs all the rows on one machine")
    shards = _task(_shards, files, job).compute()
    shard_job = job
    if len(shards) > 1:
        shard_job = _task(following_first, files, replace(job, is_shard=True)).compute()
    parts = persist(
        *(_task(_read_shard, path, replace(shard_job, partition=at)) for path, at in shards)
    )
    has_rows = compute(*(delayed(bool)(part) for part in parts))
    parts = [part for part, is_filled in zip(parts, has_rows, strict=True) if is_filled]
    if parts:
        blocks: Blocks[Dataset] = DaskBlocks(parts, len(parts))
        with noting(), naming(paths[0]):
            census = census_of(blocks)
            size, n_rows = census.size, census.n_rows
            if _defaults.is_large(size=size, n_rows=n_rows, are_texts=census.are_texts):
                for sentence in census.notes:
                    note(sentence)
                return corpus_of(blocks, census, paths[0], job)
    data = _task(read_corpus, files, job, min_df).compute()
    for sentence in data.notes:
        note(sentence)
    return data


def worker_options(options: ReadOptions) -> ReadOptions:
    """The options of reading for a task, whose working directory may be another."""
    if options.labels:
        options = replace(options, labels=worker_path(options.labels))
    if options.feature_names:
        options = replace(options, feature_names=worker_path(options.feature_names))
    return options


def worker_path(path: PathLike) -> str:
    if os.fspath(path) == "-":
        raise ValueError("workers cannot read standard input; give files")
    return os.path.abspath(path)


def _shards(paths: list[str], job: Job) -> list[tuple[str, int | None]]:
    """Each path, with each of its `Job.partition` if it has any."""
    return [(path, at) for path in paths for at in range(n_partitions(path, job.options)) or [None]]


def _read_shard(path: str, job: Job) -> Dataset | None:
    """None if it has no rows."""
    notes = Notes()
    with listening(notes), naming(path):
        try:
            batches = list(batches_of_files([path], job))
        except NoRows:
            return None
        namer = FeatureNamer(path, without_names(job))
        return replace(part_of(batches, namer), notes=notes.take())


# Predicting

_models_by_digest: dict[str, Model] = {}
"""In a worker, the model of the latest run, so that each shard need not make its tables again."""


@contextmanager
def cluster_outcomes(
    run: ShardRun, model: Model, shards: list[Shard]
) -> Iterator[Iterator[Outcome]]:
    """As `local_outcomes`, with a task for each shard."""
    from distributed import as_completed, get_client

    client = get_client()
    job = replace(run.task.job, options=worker_options(run.task.job.options), n_jobs=1)
    shared = _shared((replace(run, task=run.task._replace(job=job)), model.state()))
    futures = client.compute([delayed(partial(_predict_shard, shard))(shared) for shard in shards])
    try:
        yield (future.result() for future in as_completed(futures))
    finally:
        client.cancel(futures)


def _predict_shard(shard: Shard, shared: tuple[ShardRun, dict[str, Any]]) -> Outcome:
    run, state = shared
    digest = run.ledger.run["model"]
    model = _models_by_digest.get(digest) or Model.restored(state)
    _models_by_digest.clear()
    _models_by_digest[digest] = model
    return run.predict(model, shard)
