"""`save` and `load`. docs/saved-files.md describes the format, which later releases must read."""

import os
from typing import Any

from fst._data.counts import ClassCounts
from fst._io.saved.archive import is_saved, reading, write
from fst._io.saved.counts import pack_counts, unpack_counts
from fst._io.saved.selection import pack_selection, unpack_selection
from fst._search.selection import Selection

__all__ = ["is_saved", "load", "save"]


def save(thing: Any, path: str | os.PathLike[str]) -> None:
    """Write a `ClassCounts`, a `Selection` or one of fst's fitted estimators to one file.

    The file holds no pickle, and an earlier one at `path` stays whole if writing fails.
    """
    _check_path(path)
    if isinstance(thing, ClassCounts):
        write(path, "counts", pack_counts(thing))
    elif isinstance(thing, Selection):
        write(path, "selection", pack_selection(thing))
    else:
        from fst._io.saved.estimators import pack_estimator  # imports scikit-learn

        write(path, "estimator", pack_estimator(thing))


def load(path: str | os.PathLike[str]) -> Any:
    """What `save` wrote. A damaged, foreign or newer file raises a ValueError that says so."""
    _check_path(path)
    with reading(path) as (kind, record):
        if kind == "counts":
            return unpack_counts(record)
        if kind == "selection":
            return unpack_selection(record)
        if kind == "estimator":
            from fst._io.saved.estimators import unpack_estimator  # imports scikit-learn

            return unpack_estimator(record)
        raise ValueError(f"it holds an unknown kind of object, {kind!r}")


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path must be a string or a Path, not {type(path).__name__}")
