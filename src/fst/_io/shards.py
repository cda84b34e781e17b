"""Counts made apart: joining them, and naming their numbered features afterwards."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

import numpy as np

from fst._data.counts import ClassCounts, merge
from fst._io.batch import Ids
from fst._io.counting import renamed
from fst._io.naming import Namer
from fst._io.options import Options, PathLike, option
from fst._io.source import Source


def is_numbered(counts: ClassCounts) -> bool:
    """Whether the features have only numbers, as those of an svmlight file or a matrix do."""
    return counts._names is None or counts._names.dtype != object


def join(shards: Sequence[ClassCounts]) -> ClassCounts:
    """`merge`, but an id is never taken for the term that is spelled like it."""
    if len({is_numbered(shard) for shard in shards if shard.n_features}) > 1:
        raise ValueError(
            "counts of numbered and of named features cannot be merged; "
            f"count all of them with {option('feature_names')}, or none"
        )
    return merge(shards)


def with_names(
    counts: ClassCounts,
    path: PathLike,
    options: Options,
    notify: Callable[[str], object],
    *,
    assume: bool,
) -> ClassCounts:
    """Numbered counts, named as `read` names them.

    `path` is only for messages. `assume` is that of `Namer.settle`.
    """
    own = np.arange(counts.n_features) if counts._names is None else counts._names
    is_matrix = counts._names is None or counts._origin.width is not None
    extent = Ids(int(own.min(initial=1)), is_matrix), int(own.max(initial=0)) + 1
    namer = Namer(Source(path, options.encoding, ExitStack()), options)
    if namer.unsettled:
        namer.settle(*extent, assume=assume)
    ids, _ = namer.columns(*extent)
    for note in namer.notes():
        notify(note)
    if spare := ids[-1] + 1 - extent[1]:
        notify(f"The counts have no feature for the last {spare:,} of the names; check the file.")
    return renamed(counts, own, namer, *extent)
