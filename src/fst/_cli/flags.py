"""How a command gets its flags: written out with `flag`, or made from a dataclass of options."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import Field
from enum import Enum
from functools import wraps
from typing import Any

import click

from fst._util.messages import flag_of
from fst._util.options import declaration_of

INPUT = click.Path(allow_dash=True, readable=False)
OUTPUT = click.Path(readable=False)
OUTPUT_OR_FOLDER = click.Path(readable=False)


class Section(Enum):
    """The headings of --help, in their order."""

    EVERYDAY = "Everyday options"
    MODEL = "The model"
    SEARCH = "The search for features"
    INPUT = "Reading the data"
    OUTPUT = "Output"


class Flag(click.Option):
    """An option that knows its place in --help."""

    def __init__(self, *arguments: Any, section: Section, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


Decorator = Callable[[Any], Any]


def flag(section: Section, *names: str, **settings: Any) -> Decorator:
    """As `click.option`."""
    return click.option(*names, cls=Flag, section=section, **settings)


threads_flag = flag(
    Section.OUTPUT,
    "-j",
    "--threads",
    "n_jobs",
    type=click.IntRange(1),
    metavar="N",
    help="The most threads to use. [default: every CPU]",
)


def declared_flag(declared: Field[Any], section: Section, **overrides: Any) -> Decorator:
    """The flag of an option that `fst._util.options.declare` has declared. Unused, it is None."""
    declaration = declaration_of(declared)
    name = flag_of(declared.name)
    settings: dict[str, Any] = {"default": None, "help": _help(declared)}
    if declaration.metavar is not None:
        settings["metavar"] = declaration.metavar
        settings["type"] = INPUT if declaration.metavar == "FILE" else declaration.parse
        if declaration.repeats:
            settings.update(multiple=True, callback=_joined)
    elif declaration.switch_value is True and declared.default is None:
        name += f"/--no-{name.removeprefix('--')}"
    else:
        settings["flag_value"] = declaration.switch_value
    section = Section.EVERYDAY if declaration.everyday else section
    return flag(section, name, declared.name, **settings | overrides)


def _help(declared: Field[Any]) -> str:
    declaration = declaration_of(declared)
    sentences = [declaration.help]
    if declaration.repeats:
        sentences.append("May be repeated.")
    default = declaration.shown_default or declared.default
    if default:
        sentences.append(f"[default: {default}]")
    return " ".join(sentences)


def _joined(_context: Any, _flag: Any, values: tuple[Any, ...]) -> Any:
    """The values of a repeated flag: one mapping if they are mappings, and None if it is unused."""
    if values and all(isinstance(value, Mapping) for value in values):
        return {key: value for mapping in values for key, value in mapping.items()}
    if any(isinstance(value, float) for value in values):
        if len(values) > 1:
            raise click.BadParameter("a number for all classes can be given only once, and alone")
        return values[0]
    return values or None


def bundle(name: str, make: Callable[..., Any], *flags: Decorator) -> Decorator:
    """Flags that a command gets as one argument, `name`. `make` is called with those given."""

    def decorate(function: Callable[..., None]) -> Any:
        @wraps(function)
        def bundled(**arguments: Any) -> None:
            values = {key: arguments.pop(key) for key in keys}
            given = {key: value for key, value in values.items() if value is not None}
            function(**arguments, **{name: make(**given)})

        earlier = len(_flags_of(bundled))
        together(*flags)(bundled)
        keys = [str(parameter.name) for parameter in _flags_of(bundled)[earlier:]]
        return bundled

    return decorate


def together(*flags: Decorator) -> Decorator:
    """Several decorators as one, in the order in which --help is to list them."""

    def decorate(function: Any) -> Any:
        for each in reversed(flags):
            function = each(function)
        return function

    return decorate


def _flags_of(function: Any) -> list[click.Parameter]:
    return getattr(function, "__click_params__", [])


def refuse(given: Mapping[str, Any], reason: str, names: Iterable[str] | None = None) -> None:
    """Refuse the first of these options that was given, since the run would not use it."""
    for name in given if names is None else names:
        if given.get(name) is not None and given[name] is not False:
            raise click.UsageError(f"{flag_of(name)} has no use {reason}")


@contextmanager
def usage() -> Iterator[None]:
    """Make the library's refusal of an option, before any data is read, an error of usage."""
    try:
        yield
    except ValueError as error:
        raise click.UsageError(str(error)) from None
