"""`read` and `read_batches`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from fst._data.counts import frequent
from fst._data.dataset import Dataset, of_texts, with_features, with_texts
from fst._data.labels import WHOLE, as_multilabels, is_multilabel, unused_separator
from fst._data.tokenising import no_terms
from fst._read.batch import Ids, stack
from fst._read.job import Job, as_like
from fst._read.labels import as_given, class_notes
from fst._read.naming import Namer
from fst._read.options import ReadOptions
from fst._read.source import Source, opened
from fst._read.stages import batches
from fst._read.text import cut
from fst._util import public
from fst._util.checks import whole_number
from fst._util.messages import Notes, listening, note, noting, option
from fst._util.options import with_options
from fst._util.sparse import without_empty_columns
from fst._util.threads import shared_pool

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
        A file, a folder, or "-" for standard input. A file may be compressed by gzip, bzip2 or xz.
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
        n_jobs=n_jobs,
        allows_missing=allow_missing,
    )
    return read_for(source, job, min_df)


def read_for(source: Any, job: Job, min_df: int = 1) -> Dataset:
    """`read`, given its options as one."""
    if whole_number(min_df, option("min_df"), 1) > 1 and not job.learns:
        raise ValueError(f"{option('min_df')} has no use where the training data sets the features")
    with noting() as notes, opened(source, job.options.encoding) as file:
        namer = Namer(file.name, job)
        with shared_pool():
            whole = stack(batches(file, job))
        # Weighted rows count towards min_df by their weights, which the cutting does not know.
        early = min_df if whole.texts is not None and whole.weights is None else 1
        texts, whole = whole.texts, cut(whole, job, early)
        if isinstance(whole.names, Ids) and namer.unsettled:
            namer.settle(whole.names, whole.X.shape[1], assume=job.learns)
        data = namer.dataset(whole)
        X, weights = data.X, data.sample_weight
        if not X.shape[1]:
            raise (
                no_terms(whole.terms, early) if whole.terms else ValueError("there are no features")
            )
        data = data if data.y is None else _with_classes_checked(data, job)
        if min_df != early:
            shares = None if weights is None else np.repeat(weights, np.diff(X.indptr))
            used, X = without_empty_columns(X)
            kept = frequent(np.bincount(X.indices, shares, X.shape[1]), min_df)
            data = with_features(data, kept if used is None else used[kept])
    is_usual = job.options.terms is None and job.learns
    data = replace(data, notes=tuple(notes), min_df=min_df, has_usual_terms=is_usual)
    return data if texts is None else with_texts(data, texts)


def _with_classes_checked(data: Dataset, job: Job) -> Dataset:
    """Where rows have lists of labels, its vocabulary gets a separator for the cells of others."""
    assert data.y is not None
    own = data.vocabulary
    if not is_multilabel(data.y):
        classes = np.array(sorted(set(data.y.tolist())), data.y.dtype)
    else:
        classes = as_multilabels(data.y, len(data.y)).classes
        if job.learns and own.label_separator in (None, WHOLE):
            own = replace(own, label_separator=unused_separator(classes))
    for sentence in class_notes(classes, own, refuses=job.learns):
        note(sentence)
    return replace(data, vocabulary=own)


def read_batches(source: Any, job: Job) -> Iterator[Dataset]:
    """The rows of `read` in batches, in bounded memory. Each has the notes since the last.

    Texts that are to be cut as in training stay as they are: see `of_texts`.
    """
    notes, found = Notes(), _datasets(source, job)
    while True:
        with listening(notes):
            data = next(found, None)
        if data is None:
            return
        yield replace(data, notes=notes.take())


def _datasets(source: Any, job: Job) -> Iterator[Dataset]:
    with opened(source, job.options.encoding, is_live=job.predicts) as file:
        namer = Namer(file.name, job)
        for batch in batches(file, job):
            if batch.texts is not None and job.trained.terms:
                y = as_given(batch.y)
                yield of_texts(batch.texts, y, batch.weights, batch.groups, batch.row_names)
                continue
            if isinstance(batch.names, Ids) and namer.unsettled:
                namer.settle(*_extent(batch.names, batch.X.shape[1], file, job), assume=False)
            yield namer.dataset(cut(batch, job))


def _extent(ids: Ids, width: int, file: Source, job: Job) -> tuple[Ids, int]:
    """The ids and width of a whole file, given its first batch's. It may take a pass of its own."""
    if ids.first and file.path and (file.path.is_file() or file.is_folder):
        with opened(file.path, file.encoding) as again:
            for batch in batches(again, job):
                assert isinstance(batch.names, Ids)
                ids, width = ids.joined(batch.names), max(width, batch.X.shape[1])
    return ids, width
