"""`Command`: what all commands share, such as sectioned help and the checks of their files."""

import errno
import os
import tempfile
from collections.abc import Iterator
from typing import Any

import click

from fst._cli.flags import INPUT, OUTPUT, OUTPUT_OR_FOLDER, Flag, Section, usage
from fst._util.files import refuse_output, writing_to


class Command(click.Command):
    """A command with --quiet, which checks its `INPUT` and `OUTPUT` files before any work."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        help = "Show no progress and no notes."
        self.params.append(Flag(["-q", "--quiet"], section=Section.OUTPUT, is_flag=True, help=help))

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows: dict[Section, list[tuple[str, str]]] = {section: [] for section in Section}
        for parameter in self.get_params(ctx):
            row = parameter.get_help_record(ctx)
            if isinstance(parameter, click.Option) and row:
                rows[getattr(parameter, "section", Section.OUTPUT)].append(row)
        for section, its_rows in rows.items():
            if its_rows:
                with formatter.section(section.value):
                    formatter.write_dl(its_rows)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.meta["quiet"] = ctx.params.pop("quiet")
        inputs = list(self._paths(ctx, INPUT))
        outputs = list(self._paths(ctx, OUTPUT))
        outputs += [path for path in self._paths(ctx, OUTPUT_OR_FOLDER) if not names_folder(path)]
        _check_inputs(inputs)
        _check_outputs(outputs)
        # The reader checks each further file that it opens, such as the parts of a folder.
        with writing_to(outputs):
            with usage():
                for path in inputs:
                    refuse_output(path)
            return super().invoke(ctx)

    def _paths(self, ctx: click.Context, kind: click.Path) -> Iterator[str]:
        for parameter in self.params:
            value = ctx.params.get(str(parameter.name))
            if parameter.type is kind and value is not None:
                yield from value if isinstance(value, tuple) else [value]


def names_folder(path: str) -> bool:
    return os.path.isdir(path) or path.endswith(("/", os.sep))


def _check_inputs(paths: list[str]) -> None:
    if paths.count("-") > 1:
        raise click.UsageError("standard input (-) can be read only once")
    for path in paths:
        if path != "-":
            os.stat(path)  # A missing file is named now, not after a long read of another.


def _check_outputs(paths: list[str]) -> None:
    for path in paths:
        _check_writable(path)
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise click.UsageError(f"{paths[-1]} is given for two outputs")


def _check_writable(path: str) -> None:
    if path in ("", "-"):
        raise click.UsageError(f"an output must be the name of a file, not {path!r}")
    if names_folder(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), path)
    is_device_or_pipe = os.path.exists(path) and not os.path.isfile(path)
    if not is_device_or_pipe:
        try:
            tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))).close()
        except OSError as error:
            cause = "its folder does not exist" if error.errno == errno.ENOENT else error.strerror
            raise ValueError(f"cannot write {path}: {cause}") from None
