"""Counting and prediction on your own Dask cluster. Needs the `dask` extra.

Work runs on the current `distributed.Client`, or without one on Dask's local scheduler. Workers
need fst installed, and must see files under the same paths.
"""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from fst._data.counts import ClassCounts
from fst._data.names import as_names
from fst._io.counting import count_files as count_here
from fst._io.counting import merge_notes, paths_to_count
from fst._io.options import Options, PathLike, option
from fst._io.shards import is_numbered, join, with_names
from fst._util.extras import require
from fst._util.types import Array, Matrix

require("dask", "dask")

import dask.array as da  # noqa: E402
from dask.delayed import Delayed, delayed  # noqa: E402

__all__ = ["count", "count_files", "predict", "predict_proba"]

_FAN_IN = 4
_Counted = tuple[ClassCounts, list[str]]
"""Counts, and the reader's notes on them."""


def count(
    X: da.Array,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    feature_names: Iterable[Any] | None = None,
) -> ClassCounts:
    """`ClassCounts.from_data` for a Dask array of NumPy or SciPy sparse blocks.

    `y` and `sample_weight` are Dask arrays or ordinary ones.
    """
    blocks = _row_blocks(X)
    names = None if feature_names is None else as_names(feature_names, X.shape[1])
    labels = _cut_like(X, y, "y")
    weights = [None] * len(blocks)
    if sample_weight is not None:
        weights = _cut_like(X, sample_weight, "sample_weight")
    parts = zip(blocks, labels, weights, range(len(blocks)), strict=True)
    counts, _ = _reduce([delayed(_count_block)(*part) for part in parts])
    return counts._named(names)


def count_files(
    sources: Iterable[PathLike] | PathLike,
    *,
    notify: Callable[[str], object] | None = None,
    **options: Any,
) -> ClassCounts:
    """The counts of one pass over all the files, each of which is streamed by one task.

    The options are those of `fst.read`, but for `min_df` and `like`. `notify` is called with each
    of the reader's notes.
    """
    if "min_df" in options:
        raise ValueError("min_df has no use in counting, as later counts may be added to these")
    chosen, notify = Options(**options), notify or (lambda note: None)
    paths = paths_to_count(sources, chosen)
    # Which id has the first name shows only in all the files together.
    name_later = chosen.feature_names is not None and len(paths) > 1
    if name_later:
        options |= {"feature_names": None, "first_id": None}
    for name in ("labels", "feature_names"):
        options[name] = options.get(name) and _for_workers(options[name])
    counts, notes = _reduce([delayed(_count_file)(_for_workers(path), options) for path in paths])
    for note in dict.fromkeys([*notes, *merge_notes(counts)]):
        notify(note)
    if name_later and not is_numbered(counts):
        raise ValueError(f"{option('feature_names')} has no use: the files name their features")
    return with_names(counts, paths[0], chosen, notify, assume=False) if name_later else counts


def predict(model: Any, X: da.Array) -> da.Array:
    """A fitted classifier's label for each row, as a lazy array with the row blocks of X."""
    return _by_block(model, "predict", X, model.classes_[:0])


def predict_proba(model: Any, X: da.Array) -> da.Array:
    """Rows x classes of probabilities, as a lazy array with the row blocks of X."""
    return _by_block(model, "predict_proba", X, np.empty((0, len(model.classes_))))


def _row_blocks(X: da.Array) -> list[Delayed]:
    if not isinstance(X, da.Array) or X.ndim != 2 or math.isnan(X.shape[1]):
        raise ValueError("X must be a Dask array of rows by features, of known width")
    return [row[0] if len(row) == 1 else delayed(_side_by_side)(*row) for row in X.to_delayed()]


def _side_by_side(*blocks: Matrix) -> Matrix:
    return sparse.hstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.hstack(blocks)


def _cut_like(X: da.Array, values: Any, name: str) -> list[Any]:
    """One value a row, in the row blocks of X."""
    is_lazy = isinstance(values, da.Array)
    if not is_lazy:
        values = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if values.ndim != 1:
        raise ValueError(f"{name} must hold one value a row, but has shape {values.shape}")
    if math.isnan(X.shape[0] + values.shape[0]):
        if not is_lazy or values.numblocks[0] != X.numblocks[0]:
            raise ValueError(f"the blocks of X and {name} may differ; call compute_chunk_sizes()")
        return list(values.to_delayed())
    if len(values) != len(X):
        raise ValueError(f"{name} has length {len(values)}, but X has {len(X)} rows")
    if is_lazy:
        return list(values.rechunk((X.chunks[0],)).to_delayed())
    return np.split(values, np.cumsum(X.chunks[0])[:-1])


def _for_workers(path: PathLike) -> str:
    if os.fspath(path) == "-":
        raise ValueError("workers cannot read standard input; give files")
    return os.path.abspath(path)


def _count_block(X: Matrix, y: Array, weights: Array | None, number: int) -> _Counted:
    try:
        return ClassCounts.from_data(X, y, sample_weight=weights, n_jobs=1), []
    except ValueError as error:
        raise ValueError(f"in row block {number}, {error}") from None


def _count_file(path: str, options: dict[str, Any]) -> _Counted:
    notes: list[str] = []
    options = options | {"n_jobs": options.get("n_jobs") or 1}
    return count_here(path, notify=notes.append, **options), notes


def _reduce(parts: list[Delayed]) -> _Counted:
    """Add up in a tree whose shape follows the parts and not the cluster, so results repeat."""
    while len(parts) > 1:
        parts = [delayed(_add)(parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return parts[0].compute()


def _add(parts: Sequence[_Counted]) -> _Counted:
    notes = dict.fromkeys(note for _, own in parts for note in own)
    return join([counts for counts, _ in parts]), list(notes)


def _by_block(model: Any, method: str, X: da.Array, empty: Array) -> da.Array:
    blocks = _row_blocks(X)
    if X.shape[1] != model.n_features_in_:
        raise ValueError(f"X has {X.shape[1]} features, but the model has {model.n_features_in_}")
    shared = delayed(model, traverse=False)  # one copy in the graph, however many blocks
    results = [
        da.from_delayed(
            delayed(_apply)(shared, method, block, empty), (rows, *empty.shape[1:]), meta=empty
        )
        for block, rows in zip(blocks, X.chunks[0], strict=True)
    ]
    return da.concatenate(results)


def _apply(model: Any, method: str, X: Matrix, empty: Array) -> Array:
    return getattr(model, method)(X) if X.shape[0] else empty
