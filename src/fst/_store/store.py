"""`save` and `load`."""

import os
from importlib import import_module
from typing import Any

from fst._data.counts import ClassCounts
from fst._search.selection import Selection
from fst._store.archive import is_saved, may_replace, reading, write
from fst._util.files import OF_DATA, PathLike
from fst._util.public import public


@public
def save(thing: Any, path: PathLike) -> None:
    """Write counts, a selection or a fitted estimator to one file, which later releases can open.

    The file holds no pickle. If writing fails, an earlier file at `path` stays whole.

    Parameters
    ----------
    thing : ClassCounts, Selection or estimator
        An estimator must be one of fst's own, and fitted.
    path : str or Path
        It may have any name, but a file of data, such as a .csv, is not replaced.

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
    kind = {"counts": "counts", "a selection": "selection"}.get(_described(thing), "estimator")
    write(path, kind, _coder("pack", kind)(thing))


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
    _check_path(path)
    with reading(path) as (kind, record):
        if kind not in ("counts", "selection", "estimator"):
            raise ValueError(f"it holds an unknown kind of object, {kind!r}")
        return _coder("unpack", kind)(record)


def load_as(path: PathLike, wanted: str) -> Any:
    """The content of a saved file, which must be "counts", "a selection" or "a classifier"."""
    if (found := _described(thing := load(path))) != wanted:
        raise ValueError(f"{path} holds {found}, not {wanted}")
    return thing


def as_classifier(model: Any) -> Any:
    """One of our classifiers, or the one that is saved at a path."""
    if isinstance(model, str | os.PathLike):
        return load_as(model, "a classifier")
    if not hasattr(type(model), "_model"):
        raise ValueError(f"the model must be one of fst's classifiers, not {type(model).__name__}")
    return model


def require_rows(path: PathLike) -> None:
    """Refuse a saved file where data is to be read."""
    if isinstance(path, str | os.PathLike) and is_saved(path):
        raise ValueError(f"this holds {_described(load(path))}, but rows of data are needed here")


def _coder(way: str, kind: str) -> Any:
    """Imported only when needed, as that of estimators imports scikit-learn."""
    return getattr(import_module(f"fst._store.{kind}"), f"{way}_{kind}")


def _described(thing: Any) -> str:
    if isinstance(thing, ClassCounts):
        return "counts"
    if isinstance(thing, Selection):
        return "a selection"
    return "a classifier" if hasattr(thing, "predict") else "a transformer"


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path must be a string or a Path, not {type(path).__name__}")
