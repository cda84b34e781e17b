"""`count`: class counts straight from files, in memory that follows the counts and not the rows."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.tokenising import count_all, learn_terms
from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch, Ids, groups, stack
from fst._read.job import Choices, Job
from fst._read.labels import as_given, class_notes, look_alikes
from fst._read.naming import Namer, vocabulary_of
from fst._read.options import ReadOptions
from fst._read.source import NoRows, opened
from fst._read.stages import batches
from fst._read.total import Total
from fst._util import public
from fst._util.checks import whole_number
from fst._util.files import PathLike, refuse_repeats
from fst._util.messages import Notes, listening, note, noting, option
from fst._util.options import with_options
from fst._util.sparse import csr
from fst._util.types import Array

if TYPE_CHECKING:
    from typing import Unpack

    from fst._keywords import ReadKeywords

ENTRIES = 2**20
"""Non-zeros and rows counted at a time."""


@public
@with_options(ReadOptions)
def count(
    sources: Iterable[PathLike] | PathLike,
    *,
    sample: int | None = None,
    progress: Callable[[int], object] | None = None,
    notify: Callable[[str], object] | None = None,
    n_jobs: int | None = None,
    **options: "Unpack[ReadKeywords]",
) -> ClassCounts:
    """Stream files into class counts, in memory that does not grow with the rows.

    This is what ``fst count`` saves. Counts of different files add up with `fst.merge`, and they
    stand for ``X, y`` in `fst.select`, `fst.score` and `fst.train`.

    The options are those of `fst.read`, except `min_df` and `like`. A term that is rare here may be
    common after a merge, so give `min_df` to `fst.merge` or `fst.train`.

    Parameters
    ----------
    sources : path or iterable of paths
        Files or folders, as for `fst.read`.
    sample : int, optional
        Also keep a sample of at most this many distinct rows. With it the counts can be searched by
        the likelihood criterion, and give a refined model. 20,000 is a good size.
    progress : callable, optional
        Called now and then with the number of rows so far.
    notify : callable, optional
        Called with each note on how the files were read.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.
    **options

    Returns
    -------
    ClassCounts

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("a.csv").write_text("text,label\\nred wine,drink\\n")
    >>> _ = Path("b.csv").write_text("text,label\\nred sky,view\\nblue sky,view\\n")
    >>> fst.count(["a.csv", "b.csv"], sample=1000)
    <ClassCounts of 3 rows: 2 classes x 4 features, with a sample of 3 rows>
    """
    paths, job = to_count(sources, sample, options, n_jobs)
    with noting(notify):
        return count_for(paths, job, sample, progress)


def count_for(
    paths: list[Any], job: Job, sample: int | None, progress: Callable[[int], object] | None = None
) -> ClassCounts:
    """`count`, given its options as one."""
    total, namer, empty = _Counter(job.n_jobs, sample), None, None
    for path in paths:
        try:
            with opened(path, job.options.encoding) as file:
                namer = namer or Namer(file.name, job)
                for group in groups(batches(file, job), _size, ENTRIES):
                    total.add(stack(group))
                    if progress:
                        progress(total.rows)
        except NoRows as error:
            empty = error
            note(f"{file.name} has no rows of data.")
        else:
            job = replace(job, earlier=job.earlier or group[0].choices)
    if empty and not total.rows:
        raise empty
    assert namer is not None
    counts = total.sum()
    if total.ids is not None:
        if namer.unsettled:  # these counts may be merged with others, so nothing is assumed
            namer.settle(total.ids, counts.n_features, assume=False)
        counts = renamed(counts, namer.numbered(total.ids, counts.n_features))
    note_look_alikes(counts)
    return counts


def to_count(
    sources: Iterable[PathLike] | PathLike,
    sample: int | None,
    keywords: Mapping[str, Any],
    n_jobs: int | None,
) -> tuple[list[PathLike], Job]:
    """The sources as a list, and the options, if they can be counted so."""
    options = dict(keywords)
    if options.pop("min_df", None) is not None:
        raise ValueError(
            f"{option('min_df')} has no use before the merge, as a term that is rare here may be "
            "common elsewhere; give it when you score, select or train"
        )
    if sample is not None:
        whole_number(sample, option("sample"), 2)
    if options.pop("like", None) is not None:
        raise ValueError("like has no use in counting: counts are aligned when they are merged")
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ValueError("there are no files to count")
    refuse_repeats(paths)
    return paths, Job(ReadOptions.from_keywords(options), n_jobs=n_jobs, is_shard=len(paths) > 1)


def first_choices(paths: list[str], job: Job) -> Choices | None:
    """Those of the first file with rows, for shards that are counted apart."""
    for path in paths:
        with suppress(NoRows), listening(Notes()), opened(path, job.options.encoding) as file:
            return next(batches(file, job)).choices
    return None


def note_look_alikes(counts: ClassCounts) -> None:
    """Tell of classes and columns that files may have spelled in different ways."""
    vocabulary, notes = counts.vocabulary, class_notes(counts.classes, counts.vocabulary)
    if not (vocabulary.is_numbered or vocabulary.terms):
        notes += look_alikes(vocabulary.keys, "features")  # type: ignore[arg-type]
    for sentence in notes:
        note(sentence)


def _size(batch: Batch) -> int:
    return batch.X.shape[0] + (batch.X.nnz if batch.texts is None else sum(map(len, batch.texts)))


class _Counter:
    """Counts batches into a total."""

    def __init__(self, n_jobs: int | None, sample: int | None) -> None:
        self.ids: Ids | None = None
        self.rows = self._width = 0
        self._n_jobs, self._sample, self._total = n_jobs, sample, Total(n_jobs)
        self.sum = self._total.sum

    def add(self, batch: Batch) -> None:
        if self.rows and isinstance(batch.names, Ids) != (self.ids is not None):
            raise ValueError("files with numbered and with named features cannot be counted as one")
        X, lexicon, width = batch.X, None, batch.X.shape[1]
        if isinstance(batch.names, Ids):
            self.ids = batch.names.joined(self.ids or batch.names)
            if self.rows and self.ids.complete and width != self._width:
                raise ValueError(
                    f"there are {width:,} features, but {self._width:,} in earlier files"
                )
            vocabulary, self._width = Vocabulary(width, range(width)), width
        elif batch.texts is None or batch.terms is None:
            vocabulary = vocabulary_of(batch)
        elif self._sample or len(batch.terms.kinds) > 1:  # a sample goes by the terms' names
            X, names = learn_terms(batch.texts, batch.terms, 1, self._n_jobs)
            vocabulary = vocabulary_of(batch._replace(names=names))
        else:
            X, lexicon = count_all(batch.texts, batch.terms, self._n_jobs)
            vocabulary = replace(vocabulary_of(batch), size=lexicon.size, keys=None)
        data = Dataset(X, as_given(batch.y), batch.weights, (), vocabulary)
        counts = ClassCounts.from_data(data, sample=self._sample, n_jobs=self._n_jobs)
        self._total.add(counts, lexicon)
        self.rows += X.shape[0]


def renamed(counts: ClassCounts, vocabulary: Vocabulary) -> ClassCounts:
    """Numbered counts with the features of a `Namer`, whose ids are consecutive and hold theirs."""
    first = int(vocabulary.numbers(np.arange(min(1, vocabulary.size))).sum())

    def columns(features: Array) -> Array:
        return counts.vocabulary.numbers(features) - first

    held, sample = columns(counts.packed_features), counts.sample
    inside = np.flatnonzero((held >= 0) & (held < vocabulary.size))
    if sample:
        X = csr(sample.X.data, columns(sample.X.indices), sample.X.indptr, vocabulary.size)
        sample = replace(sample, X=X)
    cells = counts.packed.take(inside)
    return ClassCounts(counts.classes, counts.rows, cells, vocabulary, held[inside], sample)
