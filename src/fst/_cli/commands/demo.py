"""`fst demo`."""

from typing import Any

import click

from fst._cli import options
from fst._cli.commands import select
from fst._cli.messages import progress
from fst._cli.reading import Data
from fst._cli.searching import search_options
from fst._read.demo_corpus import corpus
from fst._results.overview import described, sizes
from fst._util.messages import note


@click.command("demo", cls=options.Command)
@click.option(
    "-k",
    type=click.IntRange(1),
    default=100,
    metavar="K",
    help="How many to choose. [default: 100]",
)
@click.option("--terms", default="chars", metavar="KIND", help="words or chars. [default: chars]")
@search_options()
@select.showing_options
def command(terms: str, **rest: Any) -> None:
    """Run `select` on Python's own docstrings, with no download.

    It finds the terms that tell which package of the standard library a docstring is from.
    """
    with progress("Reading"):
        train, test = corpus(terms, rest["n_jobs"])
    data = Data(train, sizes(train), test)
    note(f"Python's docstrings, labelled by package and cut into {terms}: {described(data.sizes)}.")
    note(f"Another {test.X.shape[0]:,} rows are held out.")
    select.run(data, **rest)
