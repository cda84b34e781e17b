"""`save` and `load`."""

import os
from collections.abc import Callable
from typing import Any

from fst._data.counts import ClassCounts
from fst._estimators.dormant import estimator_of
from fst._estimators.parts import Parts, parts_of
from fst._models.selection import Selection
from fst._store.archive import is_saved, may_replace, reading, write
from fst._store.counts import pack_counts, unpack_counts
from fst._store.estimator import pack_estimator, unpack_estimator
from fst._store.selection import pack_selection, unpack_selection
from fst._util import public
from fst._util.files import OF_DATA, PathLike


@public
def save(thing: Any, path: PathLike, *, words: bool = False) -> None:
    """Write counts, a selection or a fitted estimator to one file, which later releases can open.

    The file holds no pickle. If writing fails, an earlier file at `path` stays whole.

    Parameters
    ----------
    thing : ClassCounts, Selection or estimator
        An estimator must be one of fst's own, and fitted.
    path : str or Path
        It may have any name, but a file of data, such as a .csv, is not replaced.
    words : bool, default False
        Also save a selection's `words`, which come from the training texts.

    Examples
    --------
    >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
    >>> fst.save(model, "model.fst")
    >>> fst.load("model.fst").predict(["cheap loans"]).tolist()
    ['spam']
    """
    _check_path(path)
    is_data = os.path.splitext(path)[1].lower() in OF_DATA
    if is_data and os.path.isfile(path) and not may_replace(path):
        raise ValueError(f"{path} exists, and was not saved by fst; remove it, or use another name")
    if isinstance(thing, ClassCounts):
        write(path, "counts", pack_counts(thing))
    elif isinstance(thing, Selection):
        write(path, "selection", pack_selection(thing, words=words))
    elif thing.__class__.__module__.partition(".")[0] == "fst" and (parts := parts_of(thing)):
        write(path, "estimator", pack_estimator(parts, words=words))
    else:
        raise ValueError(
            "only ClassCounts, a Selection and fst's own fitted estimators can be saved, "
            f"not {type(thing).__module__}.{type(thing).__name__}"
        )


@public
def load(path: PathLike) -> Any:
    """Read what `fst.save` or a command saved, in this release or an earlier one.

    Parameters
    ----------
    path : str or Path
        The file. Loading runs no code from it.

    Returns
    -------
    ClassCounts, Selection or estimator

    Raises
    ------
    ValueError
        If the file is damaged, was not saved by fst, or is from a newer release.

    Examples
    --------
    >>> fst.save(fst.ClassCounts.from_data([[2, 0], [0, 3]], ["a", "b"]), "counts.fst")
    >>> fst.load("counts.fst")
    <ClassCounts of 2 rows: 2 classes x 2 features>
    """
    return _opened(path, estimator_of)


def load_as(path: PathLike, wanted: str) -> Any:
    """The content of a file, which must be "counts", "a selection" or "a classifier" (`Parts`)."""
    if (found := _described(thing := _opened(path))) != wanted:
        raise ValueError(f"{path} holds {found}, not {wanted}")
    return thing


def as_classifier(model: Any) -> Parts:
    """The parts of one of our classifiers, or of the one that is saved at a path."""
    if isinstance(model, str | os.PathLike):
        return load_as(model, "a classifier")
    if not (parts := parts_of(model)) or not parts.made:
        raise ValueError(f"the model must be one of fst's classifiers, not {type(model).__name__}")
    return parts


def require_rows(path: PathLike) -> None:
    """Refuse a saved file where data is to be read."""
    if isinstance(path, str | os.PathLike) and is_saved(path):
        held = _described(_opened(path))
        raise ValueError(f"this holds {held}, but rows of data are needed here")


def _opened(path: PathLike, assemble: Callable[[Parts], Any] = lambda parts: parts) -> Any:
    _check_path(path)
    with reading(path) as (kind, record):
        if kind == "estimator":
            return assemble(unpack_estimator(record))
        if kind not in ("counts", "selection"):
            raise ValueError(f"it holds an unknown kind of object, {kind!r}")
        return unpack_counts(record) if kind == "counts" else unpack_selection(record)


def _described(thing: ClassCounts | Selection | Parts) -> str:
    if isinstance(thing, Parts):
        return "a classifier" if thing.made else "a transformer"
    return "counts" if isinstance(thing, ClassCounts) else "a selection"


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path must be a string or a Path, not {type(path).__name__}")
