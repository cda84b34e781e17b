"""A vocabulary, and counts with their sample, in a saved file."""

from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.cells import Cells
from fst._data.counts import ClassCounts, is_part
from fst._data.names import Names, are_numbers
from fst._data.sample import Sample
from fst._data.terms import PLAIN_PATTERN, Terms, as_terms
from fst._data.vocabulary import Layout, Vocabulary
from fst._store.archive import Content, Record, require
from fst._util.checks import MAX_CLASSES, MAX_FEATURES, check_limit
from fst._util.sparse import csr
from fst._util.types import Array

_MOST_CUTS = 1024
_TERMS_FLAGS = "normalizes", "replaces"
_PLAIN_TOKENISER = {"token_pattern": PLAIN_PATTERN, "lowercase": True}
"""What stands in place of `terms` for words that end at a combining mark."""


def pack_vocabulary(vocabulary: Vocabulary) -> Content:
    terms = vocabulary.terms
    return {
        "names": _pack_names(vocabulary.keys),
        "terms": str(terms) if terms and terms.keeps_marks else None,
        "normalizes": bool(terms and terms.normalizes),
        "replaces": bool(terms and terms.replaces),
        "tokeniser": _PLAIN_TOKENISER if terms and not terms.keeps_marks else None,
        "fields": _pack_fields(terms),
        "label_column": vocabulary.layout.label,
        "text_columns": list(vocabulary.layout.text),
        "layer": vocabulary.layout.layer,
        "left_out": list(vocabulary.layout.left_out),
        "label_separator": vocabulary.layout.label_separator,
        "label_columns": list(vocabulary.layout.label_columns),
        "ranks": vocabulary.layout.ranks,
        "max_ranks": vocabulary.layout.max_ranks,
        "ids": vocabulary.ids,
        "width": vocabulary.width,
    }


def _pack_fields(terms: Terms | None) -> Content | None:
    if terms is None or not terms.fields:
        return None
    return {
        str(place): {
            "name": field.name,
            "categories": list(field.categories),
            "cuts": np.array(field.cuts, np.float64),
        }
        for place, field in enumerate(terms.fields)
    }


def _unpack_fields(record: Record) -> list[tuple[str, list[str], list[float]]]:
    if not record.has("fields"):
        return []
    fields = record.record("fields")
    states = []
    for place in range(len(fields.values)):
        field = fields.record(str(place))
        cuts = field.array("cuts", np.float64)
        are_in_order = np.isfinite(cuts).all() and (np.diff(cuts) > 0).all()
        require(are_in_order and len(cuts) < _MOST_CUTS, "cuts are out of range or of order")
        states.append((field.get("name", str), field.strings("categories"), cuts.tolist()))
    return states


def _pack_names(keys: Names | None) -> Any:
    if isinstance(keys, range):
        return keys.start
    return keys if keys is None or are_numbers(keys) else keys.tolist()


def unpack_vocabulary(record: Record, size: int) -> Vocabulary:
    def headings(key: str) -> tuple[str, ...]:
        return tuple(record.strings(key)) if record.has(key) else ()

    keys = _unpack_names(record, size)
    terms = _unpack_terms(record)
    terms = terms and terms.with_fields(_unpack_fields(record))
    require(keys is not None or terms is None, "terms has no names")
    max_ranks = record.optional("max_ranks", int)
    require(max_ranks is None or (max_ranks > 0 and record.has("ranks")), "max_ranks is wrong")
    layout = Layout(
        label=record.optional("label_column", str),
        text=headings("text_columns"),
        features=tuple(field.name for field in terms.fields) if terms else (),
        layer=record.optional("layer", str),
        left_out=headings("left_out"),
        label_separator=record.optional("label_separator", str),
        label_columns=headings("label_columns"),
        ranks=record.optional("ranks", str),
        max_ranks=max_ranks,
    )
    ids = _unpack_ids(record, "ids", size) if record.has("ids") else None
    return Vocabulary(size, keys, terms, ids, record.optional("width", int), layout)


def _unpack_terms(record: Record) -> Terms | None:
    if record.has("tokeniser"):
        tokeniser = record.record("tokeniser")
        settings = {key: tokeniser.values.get(key) for key in _PLAIN_TOKENISER}
        require(settings == _PLAIN_TOKENISER, "tokeniser has a token_pattern that fst never writes")
        return Terms(normalizes=False, keeps_marks=False, replaces=False)
    if not record.has("terms"):
        return None
    terms = as_terms(record.get("terms", str))
    flags: dict[str, Any] = {key: bool(record.optional(key, bool)) for key in _TERMS_FLAGS}
    return replace(terms, **flags)


def _unpack_names(record: Record, size: int) -> Names | None:
    if record.has("names", list):
        names = np.array(record.strings("names"), object)
        require(len(names) == size, "names has the wrong size")
        return names
    if record.has("names", int):
        first = record.get("names", int)
        require(first in (0, 1), "names must start at 0 or 1")
        return range(first, first + size)
    return _unpack_ids(record, "names", size) if record.has("names") else None


def _unpack_ids(record: Record, key: str, size: int) -> Array:
    """A distinct number of at least 0 for each feature."""
    ids = record.array(key, np.int64, size)
    require(
        (np.diff(np.sort(ids), prepend=-1) > 0).all() and ids.min(initial=0) >= 0,
        f"{key} are repeated or negative",
    )
    return ids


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
    indptr, indices = unpack_indices(record, len(classes), "cells' classes")
    size = len(indptr) - 1
    held = None
    if record.has("features"):
        size = record.get("n_features", int)
        held = record.array("features", np.int64, len(indptr) - 1)
        check_limit(size, MAX_FEATURES, "features")
        require((np.diff(held, prepend=-1, append=size) > 0).all(), "features are out of order")
    check_limit(size, MAX_FEATURES, "features")
    tokens = _amounts(record, "tokens", len(indices))
    presence = _amounts(record, "presence", len(indices))
    cells = Cells(indptr, indices, tokens, presence)
    rows = _amounts(record, "rows", len(classes))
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
    indptr, indices = unpack_indices(record, counts.n_features, "sample's features")
    n = len(indptr) - 1
    limit = record.get("limit", int)
    X = csr(_amounts(record, "values", len(indices)), indices, indptr, counts.n_features)
    codes = record.array("classes", np.int32, n)
    hashes = record.array("hashes", np.uint64, n)
    weights = _amounts(record, "weights", n)
    copies = record.array("copies", np.int64, n)
    require(max(n, 2) <= limit < 2**63, "the sample is larger than its limit")
    require(((codes >= 0) & (codes < len(counts.classes))).all(), "the sample has unknown classes")
    require((weights > 0).all() and (copies > 0).all(), "the sample has rows without weight")
    require(len(np.unique(hashes)) == n, "the sample's rows are repeated")
    sampled = ClassCounts.of_rows(
        X, counts.classes, codes, weights * copies, counts.vocabulary, None
    )
    require(is_part(sampled, counts), "the sample has rows that were not counted")
    return Sample(limit, X, codes, weights, copies, hashes)


def unpack_indices(record: Record, width: int, what: str) -> tuple[Array, Array]:
    """The `indptr` and `indices` of a compressed matrix, whose indices ascend in each line."""
    indptr = record.array("indptr", np.int64)
    indices = record.array("indices", np.int32)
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
