"""The `fst` command. Each subcommand is one module, and imports heavy libraries only as it runs."""

import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from fst._cli.commands import count, demo, evaluate, merge, predict, score, select, train
from fst._cli.running import run


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="fst-select", message="fst %(version)s")
def fst() -> None:
    """Feature selection and Naive Bayes for count data. Try `fst demo`."""


for _module in (demo, select, score, evaluate, train, predict, count, merge):
    fst.add_command(_module.command)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line, and exit with its status."""
    sys.exit(run(fst, arguments))
