"""`fst demo`."""

from typing import Any

import click

from fst._cli.command import Command
from fst._cli.commands import select
from fst._cli.flags import Section, flag
from fst._cli.messages import progress
from fst._cli.reading import CommandData
from fst._cli.searching import search_flags
from fst._read.demo_corpus import corpus
from fst._results.overview import described, sizes
from fst._util.messages import note


@click.command("demo", cls=Command)
@flag(
    Section.EVERYDAY,
    "-k",
    type=click.IntRange(1),
    default=100,
    metavar="K",
    help="How many terms to choose. [default: 100]",
)
@flag(
    Section.EVERYDAY,
    "--terms",
    default="chars",
    metavar="KIND",
    help="words or chars. [default: chars]",
)
@search_flags()
@select.output_flags
def command(terms: str, **rest: Any) -> None:
    """Run `select` on Python's own docstrings, with no download.

    It finds the terms that tell which package of the standard library a docstring is from.
    """
    with progress("Reading"):
        train, test = corpus(terms, rest["n_jobs"])
    data = CommandData(train, sizes(train), test)
    contents = described(data.sizes)
    note(f"Python's docstrings, labelled by package and split into {terms}: {contents}.")
    note(f"Another {test.X.shape[0]:,} rows are held out.")
    select.run(data, **rest)
