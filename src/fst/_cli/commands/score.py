"""`fst score`."""

import sys

import click

from fst._cli import options
from fst._cli.inputs import Reading, input_options, read_data, sizes
from fst._cli.messages import note
from fst._cli.output import Output, Report, as_table_or_file, table
from fst._cli.text import spelled
from fst._scoring.scores import SCORES, points_to, score
from fst._util.ties import ranked

_SCREENFUL = 20


@click.command("score", cls=options.Command)
@click.argument("data", type=options.INPUT)
@click.option(
    "--score",
    "name",
    type=click.Choice(list(SCORES), case_sensitive=False),
    default="chi2",
    metavar="NAME",
    help=f"{', '.join(SCORES)}. [default: chi2]",
)
@click.option(
    "-k",
    type=click.IntRange(1),
    metavar="K",
    help=f"List only the best K. [default: all, but {_SCREENFUL} on a terminal]",
)
@input_options()
@as_table_or_file
@options.threads
def command(
    data: str, name: str, k: int | None, reading: Reading, output: Output, threads: int | None
) -> None:
    """Score each feature alone, and list the best first.

    DATA is a file, a folder of texts, saved counts, or - for standard input.
    """
    training = read_data(data, reading, threads).training
    counts = training.counts
    values = score(counts, name, n_jobs=threads)
    on_screen = output == Output() and sys.stdout.isatty()
    if k is None and on_screen and counts.n_features > _SCREENFUL:
        k = _SCREENFUL
        note(f"These are the best {k}; -k lists more, and a file or pipe gets all.")
    order = ranked(values)[:k]
    features, names, scores = order.tolist(), training.names(order), values[order].tolist()
    classes = points_to(counts, threads)[order].tolist()
    rounded = [f"{value:.6g}" if value < 1e5 else f"{value:.0f}" for value in scores]
    text = {"term": names, name: rounded, "class": list(map(spelled, classes))}
    fields = {"features": features, "names": names, "scores": scores, "points_to": classes}
    output.write(
        Report(
            table(text, left=("term", "class")),
            {"score": name, **fields, **sizes(counts)},
            {"feature": features, "name": names, name: scores, "class": classes},
        )
    )
