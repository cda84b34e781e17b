"""A module for each command."""

import warnings
from collections.abc import Sequence

import click

from fst._cli.commands import count, demo, evaluate, export, merge, predict, score, select, train
from fst._cli.messages import show
from fst._util.messages import listening


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fst-select", message="fst %(version)s")
def group() -> None:
    """Feature selection and Naive Bayes for count data. Try `fst demo`."""


for _module in (demo, select, score, evaluate, train, predict, export, count, merge):
    group.add_command(_module.command)


def invoke(arguments: Sequence[str] | None) -> int:
    """Run a command, and give its exit status unless it fails."""
    warnings.showwarning = lambda message, *_, **__: show(f"Warning: {message}")
    try:
        with listening(show):
            return group.main(arguments, "fst", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
