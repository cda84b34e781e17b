"""The options that all ways of reading share, and how messages speak of them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

from fst._tokeniser import Tokeniser

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Options:
    """See `read`."""

    label: str | None = None
    text: str | None = None
    labels: PathLike | None = None
    feature_names: PathLike | None = None
    first_id: int | None = None
    transpose: bool = False
    format: str | None = None
    encoding: str = "utf-8"
    like: Any = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        for name in ("label", "text"):
            if not isinstance(getattr(self, name), str | None):
                raise ValueError(f"{option(name)} must be the name of a column")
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
        except LookupError:
            raise ValueError(f"{option('encoding')} is unknown: {self.encoding!r}") from None

    @property
    def tokeniser(self) -> Tokeniser:
        """That of the training data, if it has one."""
        return getattr(self.like, "_tokeniser", None) or Tokeniser()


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
