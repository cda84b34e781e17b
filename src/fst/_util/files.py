"""Whether two paths lead to one file."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


def identity(path: PathLike) -> object:
    """Equal for two ways to one existing file."""
    if path == "-":
        with suppress(OSError):
            return os.fstat(0)[1:3]
        return path
    status = os.stat(path)
    return status[1:3] if status.st_ino else os.path.realpath(path)  # the inode and the device


def refuse_repeats(paths: Iterable[PathLike]) -> None:
    """Refuse a file that is given twice, as its rows would count twice."""
    seen = set()
    for path in paths:
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"a path must be a string or a Path, not {type(path).__name__}")
        if (own := identity(path)) in seen:
            raise ValueError(f"{path} is given twice, so its rows would count twice")
        seen.add(own)
