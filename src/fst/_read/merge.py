"""`merge`: joining counts that were made apart, and naming their numbered features afterwards."""

import os
from collections.abc import Callable, Iterable

import numpy as np

from fst._data.counts import ClassCounts
from fst._read.batch import Ids
from fst._read.counting import note_look_alikes, renamed
from fst._read.job import Job
from fst._read.naming import Namer
from fst._read.options import ReadOptions
from fst._read.total import Total
from fst._store import load
from fst._util import public
from fst._util.checks import whole_number
from fst._util.files import PathLike, refuse_repeats
from fst._util.messages import note, noting, option


@public
def merge(
    parts: Iterable[ClassCounts | PathLike] | ClassCounts | PathLike,
    *,
    min_df: int = 1,
    feature_names: PathLike | None = None,
    first_id: int | None = None,
    encoding: str = "utf-8",
    progress: Callable[[int, int], object] | None = None,
    notify: Callable[[str], object] | None = None,
) -> ClassCounts:
    """Join counts, as if all their rows had been counted in one pass.

    This is what ``fst merge`` saves. The parts may differ in their classes and features, and their
    order does not matter. Samples merge too, at the smallest size among them.

    Parameters
    ----------
    parts : iterable of ClassCounts or paths
        Counts, or files in which they were saved. Only a few files are in memory at a time.
    min_df : int, default 1
        Keep only the features that occur in at least this many rows of all the parts together. Use
        it for the last merge only.
    feature_names : path, optional
        A file with one name a line, for counts whose features are numbered.
    first_id : {0, 1}, optional
        The svmlight id to which the first of those names belongs.
    encoding : str, default "utf-8"
        That of the file of names.
    progress : callable, optional
        Called with the number of parts done, and their total.
    notify : callable, optional
        Called with each note, such as one on labels that look alike.

    Returns
    -------
    ClassCounts

    Examples
    --------
    >>> monday = fst.ClassCounts.from_data([[2, 1]], ["spam"], feature_names=["buy", "now"])
    >>> tuesday = fst.ClassCounts.from_data([[3, 1]], ["ham"], feature_names=["lunch", "now"])
    >>> fst.save(monday, "monday.fst")
    >>> fst.merge(["monday.fst", tuesday], min_df=2).feature_names.tolist()
    ['now']
    """
    given = [parts] if isinstance(parts, ClassCounts | str | os.PathLike) else list(parts)
    paths = [part for part in given if not isinstance(part, ClassCounts)]
    options = ReadOptions(feature_names=feature_names, first_id=first_id, encoding=encoding)
    min_df = whole_number(min_df, option("min_df"), 1)
    if not given:
        raise ValueError("there are no counts to merge")
    refuse_repeats(paths)
    total = Total()
    for done, part in enumerate(given):
        if progress:
            progress(done, len(given))
        counts = part if isinstance(part, ClassCounts) else load(part, ClassCounts)
        if len(given) > 1:
            total.add(counts)
    counts = total.sum() if len(given) > 1 else counts
    with noting(notify):
        note_look_alikes(counts)
        if feature_names is not None:
            counts = with_names(counts, paths[0] if paths else "counts", options, assume=True)
    return counts if min_df == 1 else counts.take(counts.frequent(min_df))


def with_names(
    counts: ClassCounts,
    path: PathLike,
    options: ReadOptions,
    *,
    assume: bool,
) -> ClassCounts:
    """Numbered counts, named as `read` names them.

    `path` is only for messages. `assume` is that of `Namer.settle`.
    """
    own = counts.vocabulary
    if not own.is_numbered:
        raise ValueError(f"{option('feature_names')} has no use: the features have names already")
    ends = own.numbers(np.array([0, own.size - 1][: 2 * bool(own.size)], np.int64))
    is_matrix = own.keys is None or own.width is not None
    extent = Ids(int(ends.min(initial=1)), is_matrix), int(ends.max(initial=0)) + 1
    namer = Namer(path, Job(options))
    if namer.unsettled:
        namer.settle(*extent, assume=assume)
    vocabulary = namer.numbered(*extent)
    if spare := int(vocabulary.numbers(np.array([vocabulary.size - 1]))[0]) + 1 - extent[1]:
        note(f"The counts have no feature for the last {spare:,} of the names; check the file.")
    return renamed(counts, vocabulary)
