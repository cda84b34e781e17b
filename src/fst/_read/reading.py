"""`read`, which gives a file as one `Dataset`, and `read_batches`, which streams it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fst._data.counts import frequent
from fst._data.dataset import Dataset, of_texts, with_features, with_texts
from fst._data.labels import WHOLE, as_multilabels, is_multilabel, unused_separator
from fst._data.tokenising import no_terms
from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch, stack
from fst._read.feature_names import FeatureNamer, vocabulary_of
from fst._read.job import Job, as_like
from fst._read.labels import dataset_labels
from fst._read.look_alikes import class_notes
from fst._read.options import ReadOptions
from fst._read.records import Records
from fst._read.sheet import FeatureIds
from fst._read.source import opened
from fst._read.stages import batches
from fst._read.tokenising import tokenise_batch
from fst._util import public
from fst._util.checks import whole_number
from fst._util.messages import Notes, listening, note, noting, option
from fst._util.options import with_options
from fst._util.sparse import without_empty_columns
from fst._util.threads import shared_pool
from fst._util.types import Array

if TYPE_CHECKING:
    from typing import Unpack

    from fst._keywords import ReadKeywords


@public
@with_options(ReadOptions)
def read(
    source: Any,
    *,
    min_df: int = 1,
    like: Any = None,
    allow_missing: bool = False,
    n_jobs: int | None = None,
    **options: "Unpack[ReadKeywords]",
) -> Dataset:
    """Read labelled counts, texts or sequences.

    Parameters
    ----------
    source : path or AnnData
        A file, a folder, or "-" for standard input. A file may be compressed by gzip, bzip2, xz
        or zstd.
    min_df : int, default 1
        Keep only the features that occur in at least this many rows.
    like : Dataset, ClassCounts or fitted estimator, optional
        The training data. The result has its features, matched by name, and needs no labels.
    allow_missing : bool, default False
        With `like`, let a model label the rows even if they lack half of its evidence or more.
    n_jobs : int, optional
        The most threads to use. The default is every CPU.
    **options

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("train.csv").write_text("text,label\\nred red wine,drink\\nred sky,view\\n")
    >>> train = fst.read("train.csv")
    >>> train.feature_names.tolist(), train.y.tolist()
    (['red', 'sky', 'wine'], ['drink', 'view'])

    Sequences take their labels from a table, in any order.

    >>> _ = Path("reads.fasta").write_text(">r1\\nACGT\\n>r2\\nTTTT\\n")
    >>> _ = Path("genera.tsv").write_text("r2\\tVibrio\\nr1\\tBacillus\\n")
    >>> reads = fst.read("reads.fasta", labels="genera.tsv", terms="dna:3")
    >>> reads.feature_names.tolist(), reads.y.tolist()
    (['ACG', 'CGT', 'TTT'], ['Bacillus', 'Vibrio'])
    """
    job = Job(
        ReadOptions.from_keywords(options),
        like=as_like(like),
        needs_labels=like is None or options.get("labels") is not None,
        n_jobs=n_jobs,
        allows_missing=allow_missing,
    )
    return read_for(source, job, min_df)


def read_for(source: Any, job: Job, min_df: int = 1) -> Dataset:
    """What `read` gives, for a job."""
    if whole_number(min_df, option("min_df"), 1) > 1 and not job.sets_features:
        raise ValueError(f"{option('min_df')} has no use where the training data sets the features")
    with noting() as notes, opened(source, job.options.encoding) as file:
        namer = FeatureNamer(file.name, job)
        with shared_pool():
            rows = stack(batches(file, job))
        data = finished(rows, namer, job, min_df)
    return replace(data, notes=tuple(notes))


def finished(rows: Batch, namer: FeatureNamer, job: Job, min_df: int) -> Dataset:
    """All the rows of a source as a Dataset. Texts are tokenised, unless their terms are open."""
    texts = rows.texts
    namer.settle_first_id_by([rows])
    if texts is not None and job.has_open_terms:
        data = _with_classes_checked(dataset_of(rows, namer), job)
    else:
        # The tokeniser can drop rare terms itself, unless rows count by their weights.
        tokeniser_min_df = min_df if texts is not None and rows.weights is None else 1
        data = namer.dataset(tokenise_batch(rows, job, tokeniser_min_df))
        if not data.X.shape[1]:
            if rows.terms:
                raise no_terms(rows.terms, tokeniser_min_df)
            raise ValueError("there are no features")
        data = _with_classes_checked(data, job)
        if min_df != tokeniser_min_df:
            data = _without_rare_features(data, min_df)
    data = replace(
        data, min_df=min_df, has_usual_terms=job.options.terms is None and job.sets_features
    )
    return data if texts is None else with_texts(data, texts)


def dataset_of(batch: Batch, namer: FeatureNamer) -> Dataset:
    """The batch, which is used up. Its texts are left to be tokenised: see `of_texts`."""
    if batch.texts is None:
        return namer.dataset(batch)
    data = of_texts(
        batch.texts,
        y=dataset_labels(batch.y),
        sample_weight=batch.weights,
        groups=batch.groups,
        row_names=batch.row_names,
    )
    return replace(data, vocabulary=vocabulary_of(batch))


def _with_classes_checked(data: Dataset, job: Job) -> Dataset:
    if data.y is None:
        return data
    has_lists = is_multilabel(data.y)
    if has_lists:
        classes = as_multilabels(data.y, len(data.y)).classes
    else:
        classes = np.array(sorted(set(data.y.tolist())), data.y.dtype)
    return replace(data, vocabulary=checked_vocabulary(data.vocabulary, classes, has_lists, job))


def checked_vocabulary(
    vocabulary: Vocabulary, classes: Array, has_lists: bool, job: Job
) -> Vocabulary:
    """The vocabulary of a source, after any notes on its classes.

    If the rows have lists of labels, it gets a separator, by which the cells of later files are
    split.
    """
    if has_lists and job.sets_features and vocabulary.layout.label_separator in (None, WHOLE):
        vocabulary = vocabulary.with_layout(label_separator=unused_separator(classes))
    for sentence in class_notes(classes, vocabulary, refuses=job.sets_features):
        note(sentence)
    return vocabulary


def _without_rare_features(data: Dataset, min_df: int) -> Dataset:
    entry_weights = None
    if data.sample_weight is not None:
        entry_weights = np.repeat(data.sample_weight, np.diff(data.X.indptr))
    used, X = without_empty_columns(data.X)
    document_frequencies = np.bincount(X.indices, entry_weights, minlength=X.shape[1])
    kept = frequent(document_frequencies, min_df)
    return with_features(data, kept if used is None else used[kept])


def read_batches(source: Any, job: Job) -> Iterator[tuple[Dataset, Records | None]]:
    """The rows of `read` in batches, in bounded memory, with their records if the job keeps them.

    Texts for a model of texts are left for it to tokenise: see `of_texts`.
    """

    def from_file() -> Iterator[tuple[Dataset, Records | None]]:
        with opened(source, job.options.encoding, is_live=job.keeps_every_row) as file:
            yield from datasets_of(batches(file, job), file.name, file.path, job)

    return with_their_notes(from_file())


def with_their_notes(
    pairs: Iterator[tuple[Dataset, Records | None]],
) -> Iterator[tuple[Dataset, Records | None]]:
    """Each Dataset gets the notes since the last."""
    notes = Notes()
    while True:
        # The listening ends before each yield, so that it does not catch the caller's notes.
        with listening(notes):
            pair = next(pairs, None)
        if pair is None:
            return
        data, records = pair
        yield replace(data, notes=notes.take()), records


def datasets_of(
    found: Iterable[Batch], name: object, path: Path | None, job: Job
) -> Iterator[tuple[Dataset, Records | None]]:
    """The batches of the source that has this name and path."""
    namer = FeatureNamer(name, job)
    for batch in found:
        if batch.texts is not None and job.trained.terms:
            yield dataset_of(batch, namer), batch.records
            continue
        if isinstance(batch.feature_names, FeatureIds) and namer.needs_first_id:
            ids, width = _ids_of_whole_file(batch.feature_names, batch.X.shape[1], path, job)
            namer.settle_first_id(ids, width, assume=False)
        yield namer.dataset(tokenise_batch(batch, job)), batch.records


def _ids_of_whole_file(
    ids: FeatureIds, width: int, path: Path | None, job: Job
) -> tuple[FeatureIds, int]:
    """The ids and the width of a file, given its first batch's. This may read the file again."""
    if ids.first == 0 or path is None or not (path.is_file() or path.is_dir()):
        return ids, width
    with opened(path, job.options.encoding) as again:
        for batch in batches(again, job):
            assert isinstance(batch.feature_names, FeatureIds)
            ids = ids.joined(batch.feature_names)
            width = max(width, batch.X.shape[1])
    return ids, width
