"""`fst score`."""

import sys
from typing import Any

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, threads_flag, usage
from fst._cli.output import Output, Result, as_table_or_file, table
from fst._cli.reading import InputFlags, input_flags, read_data
from fst._results.terms import listing
from fst._scoring.scores import SCORES, check_name
from fst._util.messages import note, spelled, visible

_SCREENFUL = 20


@click.command("score", cls=Command)
@click.argument("data", type=INPUT)
@flag(
    Section.EVERYDAY,
    "--score",
    "name",
    type=str.lower,
    default="chi2",
    metavar="NAME",
    help=f"{', '.join(SCORES)}. [default: chi2]",
)
@flag(
    Section.EVERYDAY,
    "-k",
    type=click.IntRange(1),
    metavar="K",
    help=f"List only the best K. [default: all, but {_SCREENFUL} on a terminal]",
)
@input_flags()
@as_table_or_file
@threads_flag
def command(
    data: str, name: Any, k: int | None, inputs: InputFlags, output: Output, n_jobs: int | None
) -> None:
    """Score each feature alone, and list the best first.

    DATA is a file, a folder, saved counts, or - for standard input. For example:

    \b
        fst score train.csv --score information-gain -k 50
    """
    with usage():
        check_name(name)
    read = read_data(data, inputs, n_jobs)
    values = fst.score(read.training, name, n_jobs=n_jobs)
    if k is None and output == Output() and sys.stdout.isatty() and len(values) > _SCREENFUL:
        k = _SCREENFUL
        note(f"These are the best {k}; -k lists more, and a file or pipe gets all.")
    features, names, scores, classes = listing(read.training, values, k, n_jobs)

    rounded = [f"{value:.6g}" if value < 1e5 else f"{value:.0f}" for value in scores]
    shown = {"term": list(map(visible, names)), name: rounded, "class": list(map(spelled, classes))}
    fields = {"features": features, "names": names, "scores": scores, "points_to": classes}
    columns: dict[str, Any] = {"feature": features, "name": names, name: scores, "class": classes}
    lines = table(shown, left=("term", "class"))
    output.write(Result(lines, {"score": name, **fields, **read.sizes}, columns))
