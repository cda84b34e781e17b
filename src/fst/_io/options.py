"""The options that all ways of reading share, and how messages speak of them."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from fst._data.inputs import check_terms
from fst._data.terms import Terms, as_terms
from fst._data.vocabulary import Vocabulary
from fst._util.files import PathLike
from fst._util.wording import option

__all__ = ["Options", "PathLike"]
_UNTRAINED = Vocabulary(0)


@dataclass(frozen=True)
class Options:
    """See `read`."""

    label: str | None = None
    text: str | None = None
    ignore: Collection[str] = ()
    labels: PathLike | None = None
    feature_names: PathLike | None = None
    first_id: int | None = None
    transpose: bool = False
    format: str | None = None
    encoding: str = "utf-8"
    like: Any = None
    n_jobs: int | None = None
    terms: str | None = None
    shared: bool = False
    """Whether they were given for another file too, so that this one need not use them all."""

    def __post_init__(self) -> None:
        for name in ("label", "text"):
            if not isinstance(getattr(self, name), str | None):
                raise ValueError(f"{option(name)} must be the name of a column")
        names = [self.ignore] if isinstance(self.ignore, str) else self.ignore
        if not isinstance(names, Collection) or not all(isinstance(name, str) for name in names):
            raise ValueError(f"{option('ignore')} must be a list of the names of columns")
        object.__setattr__(self, "ignore", tuple(names))
        for name in ("labels", "feature_names"):
            if not isinstance(getattr(self, name), str | os.PathLike | None):
                raise ValueError(f"{option(name)} must be the path of a file")
        if self.first_id not in (None, 0, 1):
            raise ValueError(f"{option('first_id')} must be 0 or 1, not {self.first_id!r}")
        if self.first_id is not None and self.feature_names is None:
            raise ValueError(f"{option('first_id')} has no use without {option('feature_names')}")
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
    def cut(self) -> Terms:
        """How text is cut: as in training, else as the option says, else into words."""
        return self.trained.terms or (Terms() if self.terms is None else as_terms(self.terms))
