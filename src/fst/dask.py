"""Training, counting and prediction on your own Dask cluster. Needs the `dask` extra.

Work runs on the current `distributed.Client`, or without one on Dask's local scheduler. Workers
need fst installed, and must see files under the same paths.
"""

import copy
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._cluster import read_on_cluster, summed_in_tree, worker_options, worker_path
from fst._data.counts import ClassCounts, add
from fst._data.dataset import Dataset
from fst._data.vocabulary import Vocabulary
from fst._read.counting import count_for, counting_job, following_first
from fst._read.feature_names import without_names
from fst._read.job import Job
from fst._read.look_alikes import note_look_alikes
from fst._read.merge import with_feature_names
from fst._read.options import ReadOptions
from fst._read.source import NoRows
from fst._read.train import train_on_files
from fst._search.search import Progress
from fst._store import is_path, load
from fst._store.estimator import saved_form
from fst._util import require
from fst._util.files import PathLike
from fst._util.messages import Notes, listening, note, noting
from fst._util.options import with_options
from fst._util.types import Array, Matrix
from fst._workflow.options import ModelOptions

require("dask", "dask")

import dask.array as da  # noqa: E402
from dask.delayed import Delayed, delayed  # noqa: E402

if TYPE_CHECKING:
    from typing import Unpack

    from fst._estimators.base_classifier import BaseClassifier
    from fst._estimators.classifier import Classifier
    from fst._keywords import ReadKeywords, TrainKeywords

__all__ = ["count", "count_files", "predict", "predict_proba", "train"]

_NotedCounts: TypeAlias = tuple[ClassCounts | None, list[str]]
"""Counts, or None for files without rows, and the reader's notes on them."""


@with_options(ModelOptions, ReadOptions)
def train(
    sources: Iterable[PathLike] | PathLike,
    k: int | Literal["auto"] | None = None,
    *,
    groups: str | None = None,
    validation: Any = None,
    previous: "BaseClassifier | None" = None,
    progress: Progress | None = None,
    notify: Callable[[str], object] | None = None,
    feature_names: PathLike | None = None,
    **options: "Unpack[TrainKeywords]",
) -> "Classifier":
    """`fst.train` on the cluster, from all the rows of some files.

    The workers read, tokenise and fit. The client gets the counts, a sample of the rows and the
    model. Each file is read by one task, and must fit in a worker's memory.

    Parameters
    ----------
    sources : path or iterable of paths
        Files, or a folder of them, which the workers must see under the same paths.
    k, groups, validation, previous, progress, notify, feature_names
        As for `fst.train` on files.
    **options

    Examples
    --------
    >>> import pathlib, fst.dask
    >>> _ = pathlib.Path("a.csv").write_text("text,topic\\nred wine,drink\\n")
    >>> _ = pathlib.Path("b.csv").write_text("text,topic\\nblue sky,view\\n")
    >>> fst.dask.train(["a.csv", "b.csv"], label="topic").predict(["wine"]).tolist()
    ['drink']
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    if not paths:
        raise ValueError("there are no files to train on")
    return train_on_files(
        paths,
        k,
        {"groups": groups, "feature_names": feature_names, **options},
        read_on_cluster,
        validation=validation,
        previous=previous,
        progress=progress,
        notify=notify,
    )


def count(
    X: da.Array,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
    sample: int | None = None,
) -> ClassCounts:
    """`ClassCounts.from_data` for a Dask array. Each block of rows is one task.

    Parameters
    ----------
    X : dask.array.Array
        Counts, rows by features, in NumPy or SciPy sparse blocks.
    y, sample_weight : array-like
        A label and, if given, a weight for each row, as Dask arrays or ordinary ones.
    feature_names : iterable of str, optional
        A name for each column.
    sample : int, optional
        Also keep a sample of at most this many distinct rows, the same as in one pass.

    Examples
    --------
    >>> import dask.array, fst.dask
    >>> X = dask.array.from_array([[3, 0], [2, 1], [0, 4]], chunks=(2, 2))
    >>> fst.dask.count(X, ["a", "a", "b"], sample=100)
    <ClassCounts of 3 rows: 2 classes x 2 features, with a sample of 3 rows>
    """
    blocks = _row_blocks(X)
    vocabulary = Vocabulary.named(feature_names, X.shape[1])
    # Only a sample needs the names in each task, to rank its rows as one pass would.
    shared = delayed(vocabulary if sample else Vocabulary(vocabulary.size), traverse=False)
    labels = _in_row_blocks(X, y, "y")
    weights = [None] * len(blocks)
    if sample_weight is not None:
        weights = _in_row_blocks(X, sample_weight, "sample_weight")
    tasks = [
        delayed(_count_block)(block, labels[i], weights[i], i, shared, sample)
        for i, block in enumerate(blocks)
    ]
    counts, _ = summed_in_tree(tasks, _add)
    return counts.replaced(vocabulary, counts.sample)


@with_options(ReadOptions)
def count_files(
    sources: Iterable[PathLike] | PathLike,
    *,
    sample: int | None = None,
    notify: Callable[[str], object] | None = None,
    n_jobs: int | None = None,
    **options: "Unpack[ReadKeywords]",
) -> ClassCounts:
    """`fst.count` on the cluster. Each file is streamed by one task.

    Parameters
    ----------
    sources : path or iterable of paths
        Files, which the workers must see under the same paths.
    sample, notify
        As for `fst.count`.
    n_jobs : int, optional
        The most threads that each task uses. The default is one.
    **options

    Examples
    --------
    >>> import pathlib, fst.dask
    >>> _ = pathlib.Path("a.csv").write_text("text,label\\nred wine,drink\\n")
    >>> _ = pathlib.Path("b.csv").write_text("text,label\\nred sky,view\\n")
    >>> fst.dask.count_files(["a.csv", "b.csv"])
    <ClassCounts of 2 rows: 2 classes x 3 features>
    """
    paths, job = counting_job(sources, sample, options, n_jobs)
    names_afterwards = job.options.feature_names is not None and job.is_shard
    reading = (without_names(job) if names_afterwards else job).options
    worker_job = replace(job, options=worker_options(reading), n_jobs=job.n_jobs or 1)
    files = [worker_path(path) for path in paths]
    if job.is_shard:
        worker_job = delayed(partial(following_first, job=worker_job))(files).compute()
    tasks = [delayed(partial(_count_file, worker_job, sample))(file) for file in files]
    counts, notes = summed_in_tree(tasks, _add)
    with noting(notify):
        for sentence in notes:
            note(sentence)
        note_look_alikes(counts)
        if names_afterwards:
            counts = with_feature_names(counts, paths[0], job.options, assume_first_id=False)
    return counts


def predict(model: Any, X: Any) -> Any:
    """A classifier's label for each row, lazily: an array, a Series or a bag, parted as X is.

    Parameters
    ----------
    model : classifier or path
        A fitted classifier, or its file. It is copied now, so a later fit changes no result.
    X : Dask array, Series, DataFrame or bag
        An array has the columns of the training data, in their order. A Series or a bag holds
        texts. A DataFrame, or a bag of dicts, has the model's columns by name.

    Examples
    --------
    >>> import dask.array, fst.dask
    >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> fst.dask.predict(model, dask.array.from_array([[0, 1], [1, 0]])).compute().tolist()
    ['b', 'a']
    """
    model = load(model) if is_path(model) else model
    if _is_partitioned(X):
        return _by_partition(model, "predict", X)
    saved = saved_form(model)
    if saved and saved.model and saved.model.is_multilabel:
        raise ValueError("this gives one label a row; for several, use predict_proba >= threshold_")
    # A model that may abstain gives None for some rows.
    dtype = model.classes_.dtype if getattr(model, "threshold_", None) is None else object
    return _by_block(model, "predict", X, np.empty(0, dtype))


def predict_proba(model: Any, X: Any) -> Any:
    """Each class's probability, lazily: an array, a DataFrame, or a bag of lists.

    Parameters
    ----------
    model, X
        As for `predict`.

    Examples
    --------
    >>> import dask.array, fst.dask
    >>> model = fst.MultinomialNB().fit([[3, 0], [0, 3]], ["a", "b"])
    >>> fst.dask.predict_proba(model, dask.array.from_array([[1, 0]])).compute()
    array([[0.8, 0.2]])
    """
    model = load(model) if is_path(model) else model
    if _is_partitioned(X):
        return _by_partition(model, "predict_proba", X)
    return _by_block(model, "predict_proba", X, np.empty((0, len(model.classes_))))


def _is_partitioned(X: Any) -> bool:
    """Whether X is a Dask Series, DataFrame or bag."""
    return hasattr(type(X), "map_partitions")


def _by_partition(model: Any, method: str, X: Any) -> Any:
    shared = delayed(copy.deepcopy(model), traverse=False)
    if not hasattr(X, "index"):
        return X.map_partitions(partial(_answers, method), shared)
    import pandas

    if method == "predict":
        empty = pandas.Series([], dtype=object, name="prediction")
    else:
        empty = pandas.DataFrame(np.empty((0, len(model.classes_))), columns=model.classes_)
    return X.map_partitions(partial(_answers_like, empty, method), shared, meta=empty)


def _answers(method: str, rows: Any, model: Any) -> list[Any]:
    rows = rows if hasattr(rows, "iloc") else list(rows)
    answers = getattr(model, method)(rows) if len(rows) else []
    return answers if isinstance(answers, list) else np.asarray(answers).tolist()


def _answers_like(empty: Any, method: str, rows: Any, model: Any) -> Any:
    """A partition's answers, in the form of an `empty` Series or DataFrame."""
    answers = _answers(method, rows, model)
    if method == "predict":
        return type(empty)(answers, rows.index, object, empty.name)
    return type(empty)(answers, rows.index, empty.columns, float)


def _row_blocks(X: da.Array) -> list[Delayed]:
    """The blocks of rows of X, each with all its columns."""
    if not isinstance(X, da.Array) or X.ndim != 2 or math.isnan(X.shape[1]):
        raise ValueError("X must be a Dask array of rows by features, of known width")
    return [row[0] if len(row) == 1 else delayed(_side_by_side)(*row) for row in X.to_delayed()]


def _side_by_side(*blocks: Matrix) -> Matrix:
    if sparse.issparse(blocks[0]):
        return sparse.hstack(blocks, "csr")
    if any(map(np.ma.is_masked, blocks)):
        return np.ma.hstack(blocks)
    return np.hstack(blocks)


def _in_row_blocks(X: da.Array, values: Any, name: str) -> list[Any]:
    """The values, of which there is one for each row, split as the rows of X are."""
    is_lazy = isinstance(values, da.Array)
    if not is_lazy:
        values = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if values.ndim != 1:
        raise ValueError(f"{name} must hold one value a row, but has shape {values.shape}")
    if math.isnan(X.shape[0]) or math.isnan(values.shape[0]):  # Dask does not know the length.
        if not is_lazy or values.numblocks[0] != X.numblocks[0]:
            raise ValueError(f"the blocks of X and {name} may differ; call compute_chunk_sizes()")
        return list(values.to_delayed())
    if len(values) != len(X):
        raise ValueError(f"{name} has length {len(values)}, but X has {len(X)} rows")
    if is_lazy:
        return list(values.rechunk((X.chunks[0],)).to_delayed())
    return np.split(values, np.cumsum(X.chunks[0])[:-1])


def _count_block(
    X: Matrix,
    y: Array,
    weights: Array | None,
    block_number: int,
    vocabulary: Vocabulary,
    sample: int | None,
) -> _NotedCounts:
    data = Dataset(X, y, sample_weight=weights, notes=(), vocabulary=vocabulary)
    try:
        counts = ClassCounts.from_data(data, sample=sample, n_jobs=1)
    except ValueError as error:
        raise ValueError(f"in row block {block_number}, {error}") from None
    return counts, []


def _count_file(job: Job, sample: int | None, path: str) -> _NotedCounts:
    notes = Notes()
    with listening(notes):
        try:
            counts = count_for([path], job, sample)
        except NoRows:
            if job.earlier is None:  # No other file has rows either.
                raise
            counts = None
    return counts, list(notes.take())


def _add(parts: Sequence[_NotedCounts]) -> _NotedCounts:
    distinct_notes = dict.fromkeys(sentence for _, notes in parts for sentence in notes)
    with_rows = [counts for counts, _ in parts if counts is not None]
    total = add(with_rows) if with_rows else None
    return total, list(distinct_notes)


def _by_block(model: Any, method: str, X: da.Array, empty: Array) -> da.Array:
    """A method's result for each block of rows, lazily. `empty` is its result for no rows."""
    blocks = _row_blocks(X)
    saved = saved_form(model)
    training_width = saved.model.columns.width if saved and saved.model else None
    if X.shape[1] not in (model.n_features_in_, training_width):
        raise ValueError(f"X has {X.shape[1]} features, but the model has {model.n_features_in_}")
    # The graph then holds one copy of the model, however many blocks there are.
    shared = delayed(copy.deepcopy(model), traverse=False)
    results = []
    for block, n_rows in zip(blocks, X.chunks[0], strict=True):
        task = delayed(_apply)(shared, method, block, empty)
        results.append(da.from_delayed(task, (n_rows, *empty.shape[1:]), meta=empty))
    return da.concatenate(results)


def _apply(model: Any, method: str, X: Matrix, empty: Array) -> Array:
    return getattr(model, method)(X) if X.shape[0] else empty
