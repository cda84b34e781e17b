"""`merge`: joining counts that were made apart, and naming their numbered features afterwards."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.vocabulary import Vocabulary
from fst._read.feature_names import first_id_of, named_by_file
from fst._read.look_alikes import note_look_alikes
from fst._read.options import ReadOptions
from fst._read.running_sum import RunningSum
from fst._store import load
from fst._util import public
from fst._util.checks import whole_number
from fst._util.files import PathLike, refuse_repeats
from fst._util.messages import note, noting, option
from fst._util.sparse import csr
from fst._util.types import Array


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
        The encoding of the file of names.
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
    running_sum = RunningSum()
    for n_done, part in enumerate(given):
        if progress:
            progress(n_done, len(given))
        counts = part if isinstance(part, ClassCounts) else load(part, ClassCounts)
        if len(given) > 1:
            running_sum.add(counts)
    if len(given) > 1:
        counts = running_sum.total()
    with noting(notify):
        note_look_alikes(counts)
        if feature_names is not None:
            source_name = paths[0] if paths else "counts"
            counts = with_feature_names(counts, source_name, options, assume_first_id=True)
    return counts if min_df == 1 else counts.take(counts.frequent(min_df))


def with_feature_names(
    counts: ClassCounts, source_name: PathLike, options: ReadOptions, *, assume_first_id: bool
) -> ClassCounts:
    """Numbered counts, with the names that `read` would give their features.

    `source_name` is only for messages. See `FeatureNamer.settle_first_id` for what is assumed.
    """
    numbered = counts.vocabulary
    if not numbered.is_numbered:
        raise ValueError(f"{option('feature_names')} has no use: the features have names already")
    named = named_by_file(numbered, source_name, options, assume_first_id=assume_first_id)
    width = int(numbered.numbers(np.array([numbered.size - 1]))[0]) + 1 if numbered.size else 1
    n_spare = first_id_of(named) + named.size - width
    if n_spare:
        note(f"The counts have no feature for the last {n_spare:,} of the names; check the file.")
    return renumbered_counts(counts, named)


def renumbered_counts(counts: ClassCounts, vocabulary: Vocabulary) -> ClassCounts:
    """Numbered counts, moved to the columns of a vocabulary whose ids are consecutive."""
    first_id = first_id_of(vocabulary)

    def new_columns(features: Array) -> Array:
        return counts.vocabulary.numbers(features) - first_id

    columns = new_columns(counts.packed_features)
    inside = np.flatnonzero((columns >= 0) & (columns < vocabulary.size))
    sample = counts.sample
    if sample:
        X = csr(sample.X.data, new_columns(sample.X.indices), sample.X.indptr, vocabulary.size)
        sample = replace(sample, X=X)
    cells = counts.packed.take(inside)
    return ClassCounts(counts.classes, counts.rows, cells, vocabulary, columns[inside], sample)
