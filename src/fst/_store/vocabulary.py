"""A `Vocabulary` in a saved file."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from fst._data.names import Names, are_numbers
from fst._data.terms import Terms, as_terms
from fst._data.vocabulary import Vocabulary
from fst._store.archive import Content, Record, require
from fst._util.types import Array


def pack_vocabulary(vocabulary: Vocabulary) -> Content:
    terms = vocabulary.terms
    is_pattern = terms is not None and terms.pattern is not None
    return {
        "names": _pack_names(vocabulary.keys),
        "terms": str(terms) if terms and not is_pattern else None,
        "normalizes": bool(terms and terms.normalizes),
        "tokeniser": {"token_pattern": terms.pattern, "lowercase": terms.lowercase}
        if terms and is_pattern
        else None,
        "label_column": vocabulary.label,
        "text_columns": list(vocabulary.text),
        "layer": vocabulary.layer,
        "left_out": list(vocabulary.left_out),
        "label_separator": vocabulary.label_separator,
        "label_columns": list(vocabulary.label_columns),
        "ranks": vocabulary.ranks,
        "ids": vocabulary.ids,
        "width": vocabulary.width,
    }


def _pack_names(keys: Names | None) -> Any:
    if isinstance(keys, range):
        return keys.start
    return keys if keys is None or are_numbers(keys) else keys.tolist()


def unpack_vocabulary(record: Record, size: int) -> Vocabulary:
    kinds = {"label_column": str, "layer": str, "width": int, "label_separator": str, "ranks": str}
    label, layer, width, separator, ranks = (
        record.get(key, kind) if record.has(key) else None for key, kind in kinds.items()
    )
    text, left_out, columns = (
        tuple(record.strings(key)) if record.has(key) else ()
        for key in ("text_columns", "left_out", "label_columns")
    )
    ids = _unpack_ids(record, "ids", size) if record.has("ids") else None
    keys, terms = _unpack_names(record, size), _unpack_terms(record)
    require(keys is not None or terms is None, "terms has no names")
    return Vocabulary(
        size, keys, terms, ids, width, label, text, layer, left_out, separator, columns, ranks
    )


def _unpack_names(record: Record, size: int) -> Names | None:
    if record.has("names", list):
        names = np.array(record.strings("names"), object)
        require(len(names) == size, "names has the wrong size")
        return names
    if record.has("names", int):
        require((first := record.get("names", int)) in (0, 1), "names must start at 0 or 1")
        return range(first, first + size)
    return _unpack_ids(record, "names", size) if record.has("names") else None


def _unpack_terms(record: Record) -> Terms | None:
    if not record.has("tokeniser"):
        if not record.has("terms"):
            return None
        normalizes = record.has("normalizes") and record.get("normalizes", bool)
        return replace(as_terms(record.get("terms", str)), normalizes=normalizes)
    settings = record.record("tokeniser")
    pattern = settings.get("token_pattern", str)
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"token_pattern is not a regular expression: {error}") from None
    return Terms(normalizes=False, pattern=pattern, lowercase=settings.get("lowercase", bool))


def _unpack_ids(record: Record, key: str, size: int) -> Array:
    """A distinct number of at least 0 for each feature."""
    ids = record.array(key, np.int64, size)
    require(
        (np.diff(np.sort(ids), prepend=-1) > 0).all() and ids.min(initial=0) >= 0,
        f"{key} are repeated or negative",
    )
    return ids
