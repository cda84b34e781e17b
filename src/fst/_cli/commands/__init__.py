"""A module for each command."""

import warnings
from collections.abc import Sequence
from importlib import import_module

import click

from fst._cli.messages import show
from fst._util.messages import listening

_NAMES = ["demo", "select", "score", "evaluate", "train", "predict", "export", "count", "merge"]
"""In the order of use, in which --help lists them."""


class _Commands(click.Group):
    """Only the command that runs is imported."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For an unknown name, click needs all the commands in order to suggest one.
        names = [cmd_name] if cmd_name in _NAMES else _NAMES
        for name in names:
            self.add_command(import_module(f"{__name__}.{name}").command)
        return super().get_command(ctx, cmd_name)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fst-select", message="fst %(version)s")
def group() -> None:
    """Text classification and feature selection for words, k-mers and genes. Try `fst demo`."""


def invoke(arguments: Sequence[str] | None) -> int:
    """Run a command, and give its exit status unless it fails."""
    warnings.showwarning = lambda message, *_, **__: show(f"Warning: {message}")
    try:
        with listening(show):
            return group.main(arguments, "fst", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
