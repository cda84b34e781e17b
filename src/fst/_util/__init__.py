"""Helpers that know nothing of the objects above them. This module itself imports no NumPy, so
that a command has Ctrl-C in hand before anything slow."""

import functools
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

Thing = TypeVar("Thing")


if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """That of Python 3.12. In 3.11 all instances share a lock, which a fork may leave held."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


def public(thing: Thing) -> Thing:
    """Give a class or function its public path, which pickles then name, so that it may move."""
    is_criterion = thing.__module__.startswith("fst.criteria")
    thing.__module__ = "fst.criteria" if is_criterion else "fst"
    return thing


def require(extra: str, *packages: str) -> None:
    """Raise an ImportError that says what to install, unless the extra's packages are there."""
    missing = [package for package in packages if find_spec(package) is None]
    if missing:
        raise ImportError(
            f"this needs {' and '.join(missing)}: run `pip install {' '.join(missing)}`, "
            f'or `pip install ".[{extra}]"` in a clone of fst'
        )


def data_frame(content: Any) -> Any:
    """A pandas frame of some columns or records."""
    require("frames", "pandas")
    import pandas

    return pandas.DataFrame(content)
