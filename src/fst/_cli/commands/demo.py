"""`fst demo`."""

from typing import Any

import click

from fst._cli import options, plots
from fst._cli.commands import select
from fst._cli.docstrings import corpus
from fst._cli.inputs import Data, Training, described
from fst._cli.messages import note, progress
from fst._cli.output import as_table
from fst._cli.searching import search_options


@click.command("demo", cls=options.Command)
@click.option(
    "-k",
    type=click.IntRange(1),
    default=100,
    metavar="K",
    help="How many to choose. [default: 100]",
)
@search_options()
@select.TARGET
@plots.option
@as_table
@options.threads
def command(threads: int | None, **rest: Any) -> None:
    """Run `select` on Python's own docstrings, with no download.

    It finds the terms that tell which package of the standard library a docstring is from.
    """
    with progress("Reading"):
        train, test = corpus()
    counts = train._counts(threads)
    note(f"Python's docstrings, labelled by package: {described(counts)}.")
    note(f"Another {test.X.shape[0]:,} rows are held out.")
    select.run(Data(Training(counts, train), test), threads=threads, **rest)
