"""Where public names say that they live."""

from typing import TypeVar

Thing = TypeVar("Thing")


def public(thing: Thing) -> Thing:
    """Give a class or function its public path, which pickles then name, so that it may move."""
    is_criterion = thing.__module__.startswith("fst.criteria")
    thing.__module__ = "fst.criteria" if is_criterion else "fst"
    return thing
