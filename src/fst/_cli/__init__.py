"""The `fst` command. Each subcommand parses its options, calls one public function, and prints."""

from collections.abc import Sequence
from typing import NoReturn

from fst._cli.running import run


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line, and exit with its status."""
    run(arguments)
