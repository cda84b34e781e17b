"""`count`: class counts straight from files, in memory that follows the counts and not the rows."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fst._data.counts import ClassCounts
from fst._data.dataset import Dataset
from fst._data.tokenising import count_all, learn_terms
from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch, stack
from fst._read.feature_names import FeatureNamer, vocabulary_of
from fst._read.job import Job
from fst._read.labels import dataset_labels
from fst._read.look_alikes import note_look_alikes
from fst._read.merge import renumbered_counts
from fst._read.options import ReadOptions
from fst._read.running_sum import RunningSum
from fst._read.sheet import FeatureIds, in_groups
from fst._read.source import NoRows, opened
from fst._read.stages import batches
from fst._util import public
from fst._util.checks import whole_number
from fst._util.files import PathLike, refuse_repeats
from fst._util.messages import Notes, listening, note, noting, option
from fst._util.options import with_options

if TYPE_CHECKING:
    from typing import Unpack

    from fst._keywords import ReadKeywords

BATCH_SIZE = 2**20
"""How much is counted at a time, in rows plus non-zeros or characters."""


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
    paths, job = counting_job(sources, sample, options, n_jobs)
    with noting(notify):
        return count_for(paths, job, sample, progress)


def counting_job(
    sources: Iterable[PathLike] | PathLike,
    sample: int | None,
    keywords: Mapping[str, Any],
    n_jobs: int | None,
) -> tuple[list[PathLike], Job]:
    """The paths and the job for the arguments of `count`, which are checked."""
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
    if options.get("feature"):
        raise ValueError(
            f"{option('feature')} needs all the rows to learn its ranges from, which counts do not "
            "hold; give the files to train, which takes any size"
        )
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ValueError("there are no files to count")
    refuse_repeats(paths)
    return paths, Job(ReadOptions.from_keywords(options), n_jobs=n_jobs, is_shard=len(paths) > 1)


def count_for(
    paths: list[Any], job: Job, sample: int | None, progress: Callable[[int], object] | None = None
) -> ClassCounts:
    """What `count` gives, for a job from `counting_job`."""
    counter = _BatchCounter(sample, job.n_jobs)
    namer = None
    no_rows_error = None
    for path in paths:
        try:
            with opened(path, job.options.encoding) as file:
                namer = namer or FeatureNamer(file.name, job)
                for group in in_groups(batches(file, job), _batch_size, BATCH_SIZE):
                    counter.add(stack(group))
                    if progress:
                        progress(counter.n_rows)
        except NoRows as error:
            no_rows_error = error
            note(f"{file.name} has no rows of data.")
        else:
            job = job.following(group[0].layout, group[0].terms)
    if no_rows_error and not counter.n_rows:
        raise no_rows_error
    counts = counter.total()
    if counter.ids is not None:
        assert namer is not None
        if namer.needs_first_id:  # These counts may be merged with others, so nothing is assumed.
            namer.settle_first_id(counter.ids, counts.n_features, assume=False)
        vocabulary = namer.numbered_vocabulary(counter.ids, counts.n_features)
        counts = renumbered_counts(counts, vocabulary)
    note_look_alikes(counts)
    return counts


def following_first(paths: list[str], job: Job) -> Job:
    """The job for shards that are read apart, which must follow the first file with rows."""
    for path in paths:
        with suppress(NoRows), listening(Notes()), opened(path, job.options.encoding) as file:
            first = next(batches(file, job))
            return job.following(first.layout, first.terms)
    return job


def _batch_size(batch: Batch) -> int:
    if batch.texts is None:
        return batch.n_rows + batch.X.nnz
    return batch.n_rows + sum(map(len, batch.texts))


class _BatchCounter:
    """Counts batches, and adds up their counts."""

    def __init__(self, sample: int | None, n_jobs: int | None) -> None:
        self.n_rows = 0
        self.ids: FeatureIds | None = None
        """The ids of all batches so far, if their features are numbered."""
        self._width = 0
        self._sample = sample
        self._n_jobs = n_jobs
        self._sum = RunningSum(n_jobs)

    def add(self, batch: Batch) -> None:
        if self.n_rows and isinstance(batch.feature_names, FeatureIds) != (self.ids is not None):
            raise ValueError("files with numbered and with named features cannot be counted as one")
        if batch.layout.ranks and batch.terms and batch.terms.is_dna:
            raise ValueError(
                f"a model with {option('ranks')} needs the sequences themselves, and not their "
                "counts; give the files to train, which takes any size. To count whole lineages "
                f"as classes, leave it out, and set {option('label')} to header if they are there"
            )
        X = batch.X
        lexicon = None
        if isinstance(batch.feature_names, FeatureIds):
            vocabulary = self._numbered_vocabulary(batch.feature_names, X.shape[1])
        elif batch.texts is None or batch.terms is None:
            vocabulary = vocabulary_of(batch)
        elif self._sample or len(batch.terms.kinds) > 1:
            # A sample goes by the terms' names, and one lexicon holds only one kind of terms.
            X, names = learn_terms(batch.texts, batch.terms, 1, self._n_jobs)
            vocabulary = vocabulary_of(batch._replace(feature_names=names))
        else:
            X, lexicon = count_all(batch.texts, batch.terms, self._n_jobs)
            vocabulary = replace(vocabulary_of(batch), size=lexicon.size, keys=None)
        data = Dataset(
            X, dataset_labels(batch.y), sample_weight=batch.weights, notes=(), vocabulary=vocabulary
        )
        counts = ClassCounts.from_data(data, sample=self._sample, n_jobs=self._n_jobs)
        self._sum.add(counts, lexicon)
        self.n_rows += batch.n_rows

    def total(self) -> ClassCounts:
        return self._sum.total()

    def _numbered_vocabulary(self, ids: FeatureIds, width: int) -> Vocabulary:
        self.ids = ids.joined(self.ids)
        if self.n_rows and self.ids.is_complete and width != self._width:
            raise ValueError(f"there are {width:,} features, but {self._width:,} in earlier files")
        self._width = width
        return Vocabulary(width, range(width))
