"""`fst select`."""

from typing import Any

import click
import numpy as np

from fst._cli import options, plots
from fst._cli.accuracy import HeldOut
from fst._cli.feature_lists import write_features
from fst._cli.inputs import Data, Reading, input_options, read_data
from fst._cli.messages import note
from fst._cli.output import Output, as_table, saved_to
from fst._cli.searching import Searching, search, search_options
from fst._cli.terms import Terms
from fst._search.selection import Interrupted, Selection
from fst._util.ties import ranked

TARGET = saved_to(
    "FILE",
    "Also save the selection: as .csv, .tsv, .json or .txt, or else for fst.load.",
    or_text=True,
)


@click.command("select", cls=options.Command)
@click.argument("data", type=options.INPUT)
@click.option("-k", type=click.IntRange(1), required=True, metavar="K", help="How many to choose.")
@search_options()
@input_options(test=True)
@TARGET
@plots.option
@as_table
@options.threads
def command(data: str, reading: Reading, threads: int | None, **rest: Any) -> None:
    """Choose the K features that best tell the classes apart.

    DATA is a file, a folder of texts, saved counts, or - for standard input. Ctrl-C or SIGTERM
    ends the search with the best subset so far.
    """
    run(read_data(data, reading, threads), threads=threads, **rest)


def run(
    data: Data,
    k: int,
    searching: Searching,
    target: str | None,
    plot: str | None,
    output: Output,
    threads: int | None,
) -> None:
    """Select, test and report."""
    training, test = data
    terms = Terms(training, threads)
    held_out = HeldOut(training.counts, test, threads) if test else None
    found: Selection | None = None
    accuracy = None
    try:
        found = search(training, k, searching.arguments(training, threads))
        accuracy = held_out.accuracy_with(found.features) if held_out else None
    except Interrupted as stop:
        found = stop.selection
        raise
    finally:
        if found and len(found.features):
            report = terms.report(found, accuracy)
            try:
                if target:
                    write_features(target, found, report)
            finally:  # a full disk must not cost the result
                output.write(report)
    if plot:
        if not held_out:
            note("The plot shows only the terms; with --test it shows accuracy too.")
        plots.draw(plot, terms, found, _curves(found, terms, held_out) if held_out else None)


def _curves(found: Selection, terms: Terms, held_out: HeldOut) -> plots.Curves:
    """Accuracy at some of the sizes that the search visited, and with as many terms by chi2."""
    k, by_chi2 = len(found.features), ranked(terms.chi2)
    most = max(found.subsets, default=k) if "backward" in found.search else k
    sizes = sorted({k, *np.geomspace(min(2, most), most, 20).round().astype(int).tolist()})
    subsets = {size: np.asarray(found.subsets[size]) for size in sizes if size in found.subsets}
    subsets[k] = found.features
    return plots.Curves(
        "Held-out accuracy",
        k,
        {size: held_out.accuracy_with(subsets[size]) for size in sorted(subsets)},
        {size: held_out.accuracy_with(np.sort(by_chi2[:size])) for size in sizes},
    )
