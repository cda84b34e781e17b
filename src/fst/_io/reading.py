"""`read` and `read_batches`."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.counts import frequent
from fst._data.cutting import no_terms
from fst._data.dataset import Dataset
from fst._io.batch import Ids, stack
from fst._io.formats.registry import batches
from fst._io.labels import look_alikes
from fst._io.naming import Namer
from fst._io.options import Options, PathLike
from fst._io.source import Source, opened
from fst._util.arrays import as_labels, whole_number
from fst._util.columns import packed
from fst._util.public import public
from fst._util.wording import option


@public
def read(
    source: PathLike,
    *,
    label: str | None = None,
    text: str | None = None,
    ignore: Collection[str] = (),
    terms: str | None = None,
    min_df: int = 1,
    labels: PathLike | None = None,
    feature_names: PathLike | None = None,
    first_id: int | None = None,
    transpose: bool = False,
    format: str | None = None,
    encoding: str = "utf-8",
    like: Any = None,
    n_jobs: int | None = None,
) -> Dataset:
    """Read labelled counts or texts from a file, a folder or standard input ("-").

    Parameters
    ----------
    label, text
        The columns of a table or ARFF file that hold the labels and the raw text. By default they
        are found where that is plain; the result's `notes` say which were used.
    ignore
        Columns to leave out, such as ids and comments.
    min_df
        Keep only features that occur in at least this many rows.
    labels, feature_names
        Files with a label for each row of a matrix, and a name for each numbered feature.
    first_id
        The svmlight id, 0 or 1, to which the first of `feature_names` belongs.
    transpose
        The matrix is stored as features x rows.
    format
        svmlight, arff, trn, mtx, npz, csv, tsv, jsonl, parquet or folder. By default the file's
        suffix or else its content tells. Any file may be gzipped.
    encoding
        That of text files.
    like
        Training data, counts or a fitted estimator. The result has its features, matched by name,
        and the file need not have labels.
    n_jobs
        The most threads to use; by default every CPU.
    """
    files = labels, feature_names, first_id, transpose, format, encoding
    return read_with(source, Options(label, text, ignore, *files, like, n_jobs, terms), min_df)


def read_with(source: PathLike, options: Options, min_df: int = 1) -> Dataset:
    """`read`, given its options as one."""
    like = options.like
    if whole_number(min_df, option("min_df"), 1) > 1 and like is not None:
        raise ValueError(f"{option('min_df')} has no use where the training data sets the features")
    with opened(source, options.encoding) as file:
        namer = Namer(file, options)
        whole = stack(batches(file, options))
        if isinstance(whole.names, Ids) and namer.unsettled:
            namer.settle(whole.names, whole.X.shape[1], assume=like is None)
        data = namer.dataset(whole)
        X, weights = data.X, data.sample_weight
        if not X.shape[1]:
            raise no_terms(whole.terms, 1) if whole.terms else ValueError("there are no features")
        if data.y is not None:
            classes, _ = as_labels(data.y, X.shape[0])
            data = replace(data, notes=(*data.notes, *look_alikes(classes)))
        if min_df == 1:
            return data
        shares = None if weights is None else np.repeat(weights, np.diff(X.indptr))
        used, X = packed(X)
        kept = frequent(np.bincount(X.indices, shares, X.shape[1]), min_df)
        return data._take(kept if used is None else used[kept])


def read_batches(source: PathLike, **options: Any) -> Iterator[Dataset]:
    """The rows of `read` in batches, in bounded memory. It has the same options but `min_df`.

    Without `like`, batches may differ in their features. Each note comes once.
    """
    chosen = Options(**options)
    with opened(source, chosen.encoding) as file:
        namer = Namer(file, chosen)
        for batch in batches(file, chosen):
            if isinstance(batch.names, Ids) and namer.unsettled:
                extent = _extent(batch.names, batch.X.shape[1], file, chosen)
                namer.settle(*extent, assume=False)
            yield namer.dataset(batch)


def _extent(ids: Ids, width: int, file: Source, options: Options) -> tuple[Ids, int]:
    """The ids and width of a whole file, given its first batch's. It may take a pass of its own."""
    if ids.first and file.path and file.path.is_file():
        with opened(file.path, options.encoding) as again:
            for batch in batches(again, options):
                assert isinstance(batch.names, Ids)
                ids, width = ids.joined(batch.names), max(width, batch.X.shape[1])
    return ids, width
