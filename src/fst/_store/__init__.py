"""`save` and `load`. docs/saved-files.md describes the format, and later releases must read it."""

import os
from typing import TYPE_CHECKING, Any, TypeVar, overload

from fst._data.counts import ClassCounts
from fst._models.model import Model
from fst._models.selection import Selection
from fst._store import archive
from fst._store.data import pack_counts, unpack_counts
from fst._store.estimator import SavedEstimator, pack_estimator, saved_form, unpack_estimator
from fst._store.results import pack_selection, unpack_selection
from fst._store.stand_in import estimator_of
from fst._util import public
from fst._util.files import OF_DATA, PathLike

if TYPE_CHECKING:
    from fst import Classifier

Expected = TypeVar("Expected")

_NOUNS = {"ClassCounts": "counts", "Selection": "a selection"}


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
    if is_data and os.path.isfile(path) and not archive.may_replace(path):
        raise ValueError(f"{path} exists, and was not saved by fst; remove it, or use another name")
    # Estimators come first, as `isinstance` would make a stand-in import scikit-learn.
    if type(thing).__module__.partition(".")[0] == "fst" and (saved := saved_form(thing)):
        archive.write(path, "estimator", pack_estimator(saved, words=words))
    elif isinstance(thing, ClassCounts):
        archive.write(path, "counts", pack_counts(thing))
    elif isinstance(thing, Selection):
        archive.write(path, "selection", pack_selection(thing, words=words))
    else:
        raise ValueError(
            "only ClassCounts, a Selection and fst's own fitted estimators can be saved, "
            f"not {type(thing).__module__}.{type(thing).__name__}"
        )


@overload
def load(path: PathLike) -> "Classifier | Any": ...
@overload
def load(path: PathLike, kind: type[Expected]) -> Expected: ...
@public
def load(path: PathLike, kind: type | None = None) -> Any:
    """Read what `fst.save` or a command saved, in this release or an earlier one.

    Parameters
    ----------
    path : str or Path
        The file. Loading runs no code from it.
    kind : type, optional
        The class that you expect, such as `fst.ClassCounts`. A file of another is refused, and type
        checkers know what you get.

    Returns
    -------
    ClassCounts, Selection or estimator

    Raises
    ------
    ValueError
        If the file is damaged, was not saved by fst, is from a newer release, or is not of the
        `kind`.

    Examples
    --------
    >>> fst.save(fst.ClassCounts.from_data([[2, 0], [0, 3]], ["a", "b"]), "counts.fst")
    >>> fst.load("counts.fst")
    <ClassCounts of 2 rows: 2 classes x 2 features>
    """
    _check_path(path)
    with archive.reading(path) as (kind_in_file, record):
        thing: Any = _unpacked(kind_in_file, record)
        if isinstance(thing, SavedEstimator):
            thing = estimator_of(thing)
    if kind is not None and not isinstance(thing, kind):
        wanted = _NOUNS.get(kind.__name__, f"a {kind.__name__}")
        raise ValueError(f"{path} holds {_described(thing)}, not {wanted}")
    return thing


def is_path(classifier: Any) -> bool:
    """Whether it is a path. `isinstance` would make a stand-in import scikit-learn."""
    return issubclass(type(classifier), str | os.PathLike)


def as_model(classifier: Any) -> Model:
    """The model of one of our classifiers, or of the one that is saved at a path."""
    if is_path(classifier):
        thing = _opened(classifier)
        if not isinstance(thing, SavedEstimator) or thing.model is None:
            raise ValueError(f"{classifier} holds {_described(thing)}, not a classifier")
        return thing.model
    saved = saved_form(classifier)
    if saved is None or saved.model is None:
        kind = type(classifier).__name__
        raise ValueError(f"the model must be one of fst's classifiers, not {kind}")
    return saved.model


def require_rows(path: PathLike) -> None:
    """Refuse a saved file where data is to be read."""
    if isinstance(path, str | os.PathLike) and archive.is_saved(path):
        raise ValueError(
            f"this holds {_described(_opened(path))}, but rows of data are needed here"
        )


def _opened(path: PathLike) -> ClassCounts | Selection | SavedEstimator:
    """What a saved file holds. No estimator is made, as that would take scikit-learn."""
    with archive.reading(path) as (kind, record):
        return _unpacked(kind, record)


def _unpacked(kind: str, record: archive.Record) -> ClassCounts | Selection | SavedEstimator:
    if kind == "counts":
        return unpack_counts(record)
    if kind == "selection":
        return unpack_selection(record)
    if kind == "estimator":
        return unpack_estimator(record)
    raise ValueError(f"it holds an unknown kind of object, {kind!r}")


def _described(thing: Any) -> str:
    if isinstance(thing, ClassCounts | Selection):
        return _NOUNS[type(thing).__name__]
    saved = saved_form(thing) or thing
    return "a classifier" if saved.model else "a transformer"


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the path must be a string or a Path, not {type(path).__name__}")
