"""What all commands have in common, and the checks of their files before any work starts."""

import errno
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from fst._util.files import refuse_output, writing_to

Decorator = Callable[[Any], Any]

INPUT = click.Path(allow_dash=True, readable=False)
OUTPUT = click.Path(readable=False)

threads = click.option(
    "-j",
    "--threads",
    "n_jobs",
    type=click.IntRange(1),
    metavar="N",
    help="The most threads to use. [default: every CPU]",
)


def bundle(name: str, kind: Any, *options: Decorator, names: Sequence[str] = ()) -> Decorator:
    """Options that a command gets as one argument, `name`, which `kind` makes of them.

    `names` are theirs, if `kind` is no dataclass.
    """
    names = names or [field.name for field in fields(kind)]

    def decorate(function: Callable[..., None]) -> Any:
        @wraps(function)
        def bundled(**given: Any) -> None:
            own = {key: given.pop(key) for key in names if key in given}
            function(**given, **{name: kind(**own)})

        for option in reversed(options):
            option(bundled)
        return bundled

    return decorate


def refuse(options: dict[str, Any], reason: str) -> None:
    """Refuse the first of these options that was given, since the run would not use it."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise click.UsageError(f"--{name.replace('_', '-')} has no use {reason}")


@contextmanager
def usage() -> Iterator[None]:
    """Makes the library's refusal of an option, before any data is read, one of usage."""
    try:
        yield
    except ValueError as error:
        raise click.UsageError(str(error)) from None


class Command(click.Command):
    """Has --quiet, and checks its `INPUT` and `OUTPUT` files first."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.append(
            click.Option(["-q", "--quiet"], is_flag=True, help="Show no progress and no notes.")
        )

    def invoke(self, ctx: click.Context) -> Any:
        ctx.meta["quiet"] = ctx.params.pop("quiet")
        inputs, outputs = list(self._paths(ctx, INPUT)), list(self._paths(ctx, OUTPUT))
        if inputs.count("-") > 1:
            raise click.UsageError("standard input (-) can be read only once")
        for path in inputs:
            if path != "-":
                os.stat(path)  # A missing file is named now, not after a long read of another.
        for path in outputs:
            _check_writable(path)
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise click.UsageError(f"{outputs[-1]} is given for two outputs")
        # The reader checks each further file that it opens, such as the parts of a folder.
        with writing_to(outputs):
            with usage():
                for path in inputs:
                    refuse_output(path)
            return super().invoke(ctx)

    def _paths(self, ctx: click.Context, kind: click.Path) -> Iterator[str]:
        for parameter in self.params:
            if parameter.type is kind and (value := ctx.params[str(parameter.name)]) is not None:
                yield from value if isinstance(value, tuple) else [value]


def _check_writable(path: str) -> None:
    if path in ("", "-"):
        raise click.UsageError(f"an output must be the name of a file, not {path!r}")
    if os.path.isdir(path) or path.endswith(("/", os.sep)):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
    if os.path.isfile(path) or not os.path.exists(path):  # not a device or a pipe
        try:
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
        except OSError as error:
            cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror
            raise ValueError(f"cannot write {path}: {cause}") from None
