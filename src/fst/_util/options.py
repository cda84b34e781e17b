"""How an option is declared: once, as a field of a dataclass, with its help and its check.

Signatures and docstrings come from the declaration through `with_options`, and so do the flags of
the commands.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, TypeVar

from fst._util.messages import option

Documented = TypeVar("Documented", bound=Callable[..., Any])
Declared = TypeVar("Declared")

_PLACEHOLDER = re.compile(r"^( *)\*\*options$", re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """All that is said of one option, beside its name, type and default."""

    help: str
    """What it does, for Python and the commands alike."""
    details: str = ""
    """What only the docstrings add."""
    shown_default: str = ""
    """The default in words, where None leaves the choice to fst."""
    accepts: Any = None
    """The type that callers may give, where it is wider than that of the field."""
    check: Callable[[Any, str], object] | None = None
    """Takes a value other than None and the option's name. It refuses a bad value."""
    metavar: str | None = None
    """What stands for the flag's value in --help. A switch has none."""
    parse: Callable[[str], Any] = str
    """Turns the flag's text into the value."""
    switch_value: Any = True
    """The value that a switch gives."""
    repeats: bool = False
    """Whether the flag may be given several times."""
    everyday: bool = False
    """Whether --help lists it first."""


def declare(help: str, *, default: Any = None, **more: Any) -> Any:
    """A dataclass field for an option. `more` are the other fields of a `Declaration`."""
    return field(default=default, metadata={"declaration": Declaration(help=help, **more)})


def declaration_of(declared: Field[Any]) -> Declaration:
    return declared.metadata["declaration"]


def options_of(kind: type[Declared], holder: Any) -> Declared:
    """The options of one dataclass, copied from an object that has them as attributes."""
    names = [declared.name for declared in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: getattr(holder, name) for name in names})


def from_keywords(kind: type[Declared], keywords: Mapping[str, Any]) -> Declared:
    """The options of one dataclass, from a caller's keyword arguments."""
    names = [declared.name for declared in fields(kind)]  # type: ignore[arg-type]
    for name in keywords.keys() - names:
        from difflib import get_close_matches

        hints = "".join(f"; did you mean {near!r}?" for near in get_close_matches(name, names, 1))
        raise TypeError(f"got an unexpected keyword argument {name!r}{hints}")
    return kind(**keywords)


def given_options(options: Any) -> dict[str, Any]:
    """The options that differ from their defaults, by name."""
    given = {}
    for declared in fields(options):
        value = getattr(options, declared.name)
        is_default = type(value) is type(declared.default) and value == declared.default
        if not is_default:
            given[declared.name] = value
    return given


def check_each(options: Any) -> None:
    """Run the declared check of each option that has a value."""
    for declared in fields(options):
        value = getattr(options, declared.name)
        check = declaration_of(declared).check
        if check and value is not None:
            check(value, option(declared.name))


def one_of(choices: Collection[str]) -> Callable[[Any, str], None]:
    """The check of an option whose value is one of some words."""

    def check(value: Any, name: str) -> None:
        if not (isinstance(value, str) and value in choices):
            raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")

    return check


def number_or_word(text: str) -> int | float | str:
    """The `parse` of a flag that takes a number, or a word such as "auto"."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text.lower()


def with_options(*kinds: type) -> Callable[[Documented], Documented]:
    """Spell out the options of some dataclasses where a function or an estimator has `**options`.

    That is in the docstring, on a line of its own, and in the signature, from which scikit-learn
    takes an estimator's parameters. Type checkers and editors get them from `fst/_keywords.pyi`.
    """

    def decorate(thing: Documented) -> Documented:
        function: Any = vars(thing)["__init__"] if isinstance(thing, type) else thing
        added = fields_beside(kinds, inspect.signature(function).parameters)
        if thing.__doc__:
            thing.__doc__ = _PLACEHOLDER.sub(lambda line: _described(added, line[1]), thing.__doc__)
        function.__signature__ = _signature(function, added)
        return thing

    return decorate


def fields_beside(kinds: Iterable[type], taken: Collection[str]) -> list[Field[Any]]:
    """The options of some dataclasses, each name once, and none that is `taken`."""
    by_name: dict[str, Field[Any]] = {}
    for kind in kinds:
        for declared in fields(kind):
            by_name.setdefault(declared.name, declared)
    return [declared for name, declared in by_name.items() if name not in taken]


def _described(options: list[Field[Any]], indent: str) -> str:
    lines = []
    for declared in options:
        declaration = declaration_of(declared)
        sentences = [declaration.help, declaration.details]
        if declaration.shown_default:
            sentences.append(f"Default: {declaration.shown_default}.")
        paragraph = textwrap.fill(" ".join(filter(None, sentences)), 88)
        lines.append(indent + declared.name)
        lines.append(textwrap.indent(paragraph, indent + "    "))
    return "\n".join(lines)


def _signature(function: Callable[..., Any], options: list[Field[Any]]) -> inspect.Signature:
    signature = inspect.signature(function)
    *parameters, _options = signature.parameters.values()
    for declared in options:
        parameters.append(
            inspect.Parameter(
                declared.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=declared.default,
                annotation=declaration_of(declared).accepts or declared.type,
            )
        )
    return signature.replace(parameters=parameters)
