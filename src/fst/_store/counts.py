"""Counts and their sample in a saved file."""

import numpy as np

from fst._data.cells import Cells
from fst._data.counts import ClassCounts
from fst._data.merging import is_part
from fst._data.sample import Sample
from fst._store.archive import Content, Record, require
from fst._store.vocabulary import pack_vocabulary, unpack_vocabulary
from fst._util.checks import MAX_CLASSES, MAX_FEATURES, check_limit
from fst._util.sparse import csr
from fst._util.types import Array


def pack_counts(counts: ClassCounts) -> Content:
    cells, sample = counts.packed, counts.sample
    return {
        "classes": pack_classes(counts.classes),
        "rows": counts.rows,
        "n_features": counts.n_features,
        "features": counts.held,
        "indptr": cells.indptr,
        "indices": cells.classes,
        "tokens": cells.tokens,
        "presence": cells.presence,
        "sample": sample and _pack_sample(sample),
        **pack_vocabulary(counts.vocabulary),
    }


def unpack_counts(record: Record) -> ClassCounts:
    """The counts, checked for all that the kernels take on trust."""
    classes = unpack_classes(record)
    indptr, indices = lines(record, len(classes), "cells' classes")
    size, held = len(indptr) - 1, None
    if record.has("features"):
        size, held = record.get("n_features", int), record.array("features", np.int64, size)
        check_limit(size, MAX_FEATURES, "features")
        require((np.diff(held, prepend=-1, append=size) > 0).all(), "features are out of order")
    check_limit(size, MAX_FEATURES, "features")
    tokens, presence = (_amounts(record, key, len(indices)) for key in ("tokens", "presence"))
    cells, rows = Cells(indptr, indices, tokens, presence), _amounts(record, "rows", len(classes))
    counts = ClassCounts(classes, rows, cells, unpack_vocabulary(record, size), held)
    if record.has("sample"):
        return counts.replaced(counts.vocabulary, _unpack_sample(record.record("sample"), counts))
    return counts


def _pack_sample(sample: Sample) -> Content:
    return {
        "limit": sample.limit,
        "indptr": sample.X.indptr.astype(np.int64),
        "indices": sample.X.indices.astype(np.int32),
        "values": sample.X.data,
        "classes": sample.codes,
        "weights": sample.weights,
        "copies": sample.copies,
        "hashes": sample.hashes,
    }


def _unpack_sample(record: Record, counts: ClassCounts) -> Sample:
    indptr, indices = lines(record, counts.n_features, "sample's features")
    n, limit = len(indptr) - 1, record.get("limit", int)
    X = csr(_amounts(record, "values", len(indices)), indices, indptr, counts.n_features)
    codes, hashes = record.array("classes", np.int32, n), record.array("hashes", np.uint64, n)
    weights, copies = _amounts(record, "weights", n), record.array("copies", np.int64, n)
    require(max(n, 2) <= limit < 2**63, "the sample is larger than its limit")
    require(((codes >= 0) & (codes < len(counts.classes))).all(), "the sample has unknown classes")
    require((weights > 0).all() and (copies > 0).all(), "the sample has rows without weight")
    require(len(np.unique(hashes)) == n, "the sample's rows are repeated")
    own = ClassCounts.of_rows(X, counts.classes, codes, weights * copies, counts.vocabulary, None)
    require(is_part(own, counts), "the sample has rows that were not counted")
    return Sample(limit, X, codes, weights, copies, hashes)


def lines(record: Record, width: int, what: str) -> tuple[Array, Array]:
    """The `indptr` and `indices` of a compressed matrix, whose indices ascend in each line."""
    indptr, indices = record.array("indptr", np.int64), record.array("indices", np.int32)
    require(
        len(indptr)
        and (indptr[0], indptr[-1]) == (0, len(indices))
        and (indptr[1:] >= indptr[:-1]).all(),
        f"indptr does not delimit the {what}",
    )
    rises = np.append(True, np.append(indices[1:] > indices[:-1], True))
    rises[indptr] = True
    require(
        rises.all() and ((indices >= 0) & (indices < width)).all(),
        f"the {what} are out of range or of order",
    )
    return indptr, indices


def pack_classes(classes: Array) -> Array | list[str]:
    if classes.dtype.kind in "biuf":
        return classes
    labels = classes.tolist()
    if not all(isinstance(label, str) for label in labels):
        raise ValueError(f"only labels that are text or numbers can be saved, not {labels[0]!r}")
    return labels


def unpack_classes(record: Record, *, in_order: bool = True) -> Array:
    is_text = record.has("classes", list)
    classes = np.array(record.strings("classes"), str) if is_text else record.array("classes")
    check_limit(len(classes), MAX_CLASSES, "classes")
    ordered = classes if in_order else np.sort(classes)
    require((ordered[1:] > ordered[:-1]).all(), "the classes are out of order")
    return classes


def _amounts(record: Record, key: str, size: int) -> Array:
    amounts = record.array(key, np.float64, size)
    require(((amounts >= 0) & (amounts < np.inf)).all(), f"{key} are not all finite and at least 0")
    return amounts
