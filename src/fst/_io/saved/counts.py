"""Counts, feature names and their origin in a saved file."""

import re

import numpy as np

from fst._data.cells import Cells
from fst._data.counts import ClassCounts
from fst._data.origin import Origin, Tokeniser
from fst._io.saved.archive import Content, Record, require
from fst._util.limits import MAX_CLASSES, MAX_FEATURES, check_limit
from fst._util.types import Array


def pack_counts(counts: ClassCounts) -> Content:
    cells = counts._cells
    return {
        "classes": _pack_classes(counts.classes),
        "rows": counts.rows,
        "indptr": cells.indptr,
        "indices": cells.classes,
        "tokens": cells.tokens,
        "presence": cells.presence,
        **pack_naming(counts._names, counts._origin),
    }


def unpack_counts(record: Record) -> ClassCounts:
    """The counts, checked for all that the kernels take on trust."""
    is_text = record.has("classes", list)
    classes = np.array(record.strings("classes"), str) if is_text else record.array("classes")
    check_limit(len(classes), MAX_CLASSES, "classes")
    require((classes[1:] > classes[:-1]).all(), "the classes are out of order")
    indptr, indices = record.array("indptr", np.int64), record.array("indices", np.int32)
    check_limit(len(indptr) - 1, MAX_FEATURES, "features")
    require(
        len(indptr)
        and (indptr[0], indptr[-1]) == (0, len(indices))
        and (indptr[1:] >= indptr[:-1]).all(),
        "indptr does not delimit the cells",
    )
    rises = np.append(True, np.append(indices[1:] > indices[:-1], True))
    rises[indptr] = True
    require(
        rises.all() and ((indices >= 0) & (indices < len(classes))).all(),
        "the cells' classes are out of range or of order",
    )
    tokens, presence = (_amounts(record, key, len(indices)) for key in ("tokens", "presence"))
    return ClassCounts(
        classes,
        _amounts(record, "rows", len(classes)),
        Cells(indptr, indices, tokens, presence),
        *unpack_naming(record, len(indptr) - 1),
    )


def pack_naming(names: Array | None, origin: Origin) -> Content:
    tokeniser = origin.tokeniser
    return {
        "names": names.tolist() if names is not None and names.dtype == object else names,
        "tokeniser": tokeniser
        and {"token_pattern": tokeniser.token_pattern, "lowercase": tokeniser.lowercase},
        "label_column": origin.label,
        "text_column": origin.text,
        "ids": origin.ids,
        "width": origin.width,
    }


def unpack_naming(record: Record, n_features: int) -> tuple[Array | None, Origin]:
    names, tokeniser = None, None
    if record.has("names", list):
        names = np.array(record.strings("names"), object)
        require(len(names) == n_features, "names has the wrong size")
    elif record.has("names"):
        names = _unpack_ids(record, "names", n_features)
    if record.has("tokeniser"):
        settings = record.record("tokeniser")
        tokeniser = Tokeniser(settings.get("token_pattern", str), settings.get("lowercase", bool))
        try:
            re.compile(tokeniser.token_pattern)
        except re.error as error:
            raise ValueError(f"token_pattern is not a regular expression: {error}") from None
    label, text, width = (
        record.get(key, kind) if record.has(key) else None
        for key, kind in (("label_column", str), ("text_column", str), ("width", int))
    )
    ids = _unpack_ids(record, "ids", n_features) if record.has("ids") else None
    return names, Origin(tokeniser, label, text, ids, width)


def _unpack_ids(record: Record, key: str, n_features: int) -> Array:
    """A distinct number of at least 0 for each feature."""
    ids = record.array(key, np.int64, n_features)
    require(
        (np.diff(np.sort(ids), prepend=-1) > 0).all() and ids.min(initial=0) >= 0,
        f"{key} are repeated or negative",
    )
    return ids


def _pack_classes(classes: Array) -> Array | list[str]:
    if classes.dtype.kind in "biuf":
        return classes
    labels = classes.tolist()
    if not all(isinstance(label, str) for label in labels):
        raise ValueError(f"only labels that are text or numbers can be saved, not {labels[0]!r}")
    return labels


def _amounts(record: Record, key: str, size: int) -> Array:
    amounts = record.array(key, np.float64, size)
    require(((amounts >= 0) & (amounts < np.inf)).all(), f"{key} are not all finite and at least 0")
    return amounts
