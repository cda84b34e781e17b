"""The options that all ways of reading share, and what is remembered from file to file."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from fst._data.inputs import check_terms
from fst._data.terms import Terms, as_terms
from fst._data.vocabulary import Vocabulary
from fst._util.files import PathLike
from fst._util.wording import option

__all__ = ["Choices", "Options", "PathLike"]
_UNTRAINED = Vocabulary(0)
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


class Choices(NamedTuple):
    """What was chosen in reading a file. Columns go by their headings."""

    label: str | None = None
    text: tuple[str, ...] = ()
    layer: str | None = None
    left_out: tuple[str, ...] = ()
    """Columns of numbers that were taken for row ids."""
    counts: frozenset[str] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `read`."""

    label: str | None = None
    text: Collection[str] = ()
    ignore: Collection[str] = ()
    groups: str | None = None
    id: str | None = None
    terms: str | None = None
    labels: PathLike | None = None
    feature_names: PathLike | None = None
    first_id: int | None = None
    gene_names: str | None = None
    layer: str | None = None
    transpose: bool = False
    no_header: bool = False
    separator: str | None = None
    quotes: bool | None = None
    format: str | None = None
    encoding: str = "utf-8"
    like: Any = None
    n_jobs: int | None = None
    shared: bool = False
    """Whether they were given for another file too, so that this one need not use them all."""
    predicting: bool = False
    """Whether each row is to get a label, so that none may be left out."""
    for_training: bool = False
    """Whether texts are best cut as `train` usually has them, to spare it the work."""
    is_shard: bool = False
    """Whether other files are counted with this one."""
    earlier: Choices | None = None
    """Those of the first such file, which hold for the rest."""

    def __post_init__(self) -> None:
        for name in ("label", "groups", "id", "layer", "gene_names"):
            if not isinstance(value := getattr(self, name), str | None):
                raise ValueError(f"{option(name)} must be a name, as a string, not {_kind(value)}")
        for name in ("text", "ignore"):
            names = [value] if isinstance(value := getattr(self, name), str) else value
            names = () if names is None else names
            if not isinstance(names, Collection) or not all(isinstance(n, str) for n in names):
                raise ValueError(f"{option(name)} must be the name of a column, or a list of names")
            object.__setattr__(self, name, tuple(dict.fromkeys(names)))
        for name in ("labels", "feature_names"):
            if not isinstance(getattr(self, name), str | os.PathLike | None):
                raise ValueError(f"{option(name)} must be the path of a file")
        if self.first_id not in (None, 0, 1):
            raise ValueError(f"{option('first_id')} must be 0 or 1, not {self.first_id!r}")
        if self.first_id is not None and self.feature_names is None:
            raise ValueError(f"{option('first_id')} has no use without {option('feature_names')}")
        if self.quotes not in (None, True, False):
            raise ValueError(f"quotes must be True, False or None, not {self.quotes!r}")
        if self.separator is not None:
            mark = _SEPARATORS.get(str(self.separator).lower(), str(self.separator))
            if len(mark) != 1 or mark in '"\r\n':
                raise ValueError(
                    f"{option('separator')} must be one character, tab or space, not {mark!r}"
                )
            object.__setattr__(self, "separator", mark)
        if self.like is not None and getattr(self.like, "_vocabulary", _UNTRAINED).keys is None:
            raise ValueError("the training data has no feature names to match a file's features to")
        if self.terms is not None:
            as_terms(self.terms)
        if self.trained.terms:
            check_terms(self.terms, self.trained)
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError):
            raise ValueError(f"{option('encoding')} is unknown: {self.encoding!r}") from None

    @property
    def trained(self) -> Vocabulary:
        """That of the training data, or else an empty one."""
        return _UNTRAINED if self.like is None else self.like._vocabulary

    @property
    def remembered(self) -> Choices:
        """Those of an earlier file, or else of the training data."""
        return self.earlier or Choices(self.trained.label, self.trained.text, self.trained.layer)

    def cut(self, usual: Terms) -> Terms:
        """How text is cut: as in training, else as the option says, else as is `usual`."""
        return self.trained.terms or (usual if self.terms is None else as_terms(self.terms))


def _kind(value: object) -> str:
    return type(value).__name__
