"""The options that all ways of reading share, and how messages speak of them."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

from fst._data.origin import UNKNOWN, Origin, Tokeniser

PathLike: TypeAlias = str | os.PathLike[str]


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
        if self.like is not None and getattr(self.like, "_names", None) is None:
            raise ValueError("the training data has no feature names to match a file's features to")
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError):
            raise ValueError(f"{option('encoding')} is unknown: {self.encoding!r}") from None

    @property
    def origin(self) -> Origin:
        """That of the training data."""
        return UNKNOWN if self.like is None else self.like._origin

    @property
    def tokeniser(self) -> Tokeniser:
        """That of the training data, if it has one."""
        return self.origin.tokeniser or Tokeniser()


def option(name: str) -> str:
    """An option as Python and the command line spell it."""
    return f"{name} (--{name.replace('_', '-')})"


def shown(text: object) -> str:
    """A piece of a user's file, quoted, short, and with control characters escaped."""
    text = str(text)
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Iterable[object]) -> str:
    """The first few names."""
    first = [shown(name) for name in islice(names, 13)]
    return ", ".join(first if len(first) <= 12 else [*first[:12], "..."])
