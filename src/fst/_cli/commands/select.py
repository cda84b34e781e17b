"""`fst select`."""

from typing import Any

import click

import fst
from fst._cli import options
from fst._cli.output import (
    STYLES,
    Output,
    Result,
    as_table,
    save,
    save_words,
    saved_to,
    suffix,
    table,
)
from fst._cli.reading import Data, Reading, input_options, read_data
from fst._cli.scoring import Scoring, draw, plot_option, report_fields, scoring_options
from fst._cli.searching import Searching, search_options, steps_shown
from fst._cli.terms import require_features, shown_selection
from fst._read.feature_lists import as_lines
from fst._util.messages import listed, visible


def showing_options(function: Any) -> Any:
    """Those that `select` and `demo` share."""
    for option in (
        options.threads,
        as_table,
        scoring_options,
        plot_option("--plot", "the top terms, and accuracy beside chi2"),
        saved_to(
            "FILE",
            "Also save the selection: as .csv, .tsv, .json or .txt, or else for fst.load.",
            or_text=True,
            required=False,
        ),
        save_words,
        click.option(
            "--substitutes",
            multiple=True,
            metavar="NAME",
            help="List the features that could stand in for this chosen one. May be repeated.",
        ),
        click.option("--details", is_flag=True, help="List each term's step, gain and rates."),
    ):
        function = option(function)
    return function


@click.command("select", cls=options.Command)
@click.argument("data", type=options.INPUT)
@click.option("-k", type=click.IntRange(1), required=True, metavar="K", help="How many to choose.")
@search_options()
@input_options(test=True)
@showing_options
def command(data: str, reading: Reading, scoring: Scoring, n_jobs: int | None, **rest: Any) -> None:
    """Choose the K features that best tell the classes apart.

    DATA is a file, a folder, saved counts, or - for standard input. Ctrl-C or SIGTERM ends the
    search with the best subset so far.
    """
    scoring.require(reading.test is not None, "without --test")
    run(read_data(data, reading, n_jobs), scoring=scoring, n_jobs=n_jobs, **rest)


def run(
    data: Data,
    k: int,
    searching: Searching,
    scoring: Scoring,
    details: bool,
    substitutes: tuple[str, ...],
    save_words: bool,
    target: str | None,
    plot: str | None,
    output: Output,
    n_jobs: int | None,
) -> None:
    """Select, and show the result."""
    if substitutes and output.style in ("csv", "tsv"):
        raise click.UsageError("--substitutes has no place in that table; use --json")

    def show(found: fst.Selection, others: dict[str, Any]) -> None:
        result = shown_selection(found, data.sizes, details=details)
        if found.report:
            model = "a refined model" if found.report.several_labels else "multinomial Naive Bayes"
            lines = scoring.lines(found.report, f"Held-out {{}} of {model}")
            result = result._replace(
                text=[*result.text, *lines], json=result.json | report_fields(found.report)
            )
        if others:
            lines = [line for own in others.items() for line in _substitute_table(*own)]
            result = Result(
                [*result.text, *lines], result.json | {"substitutes": others}, result.csv
            )
        try:
            if target and suffix(target) in (*STYLES, "txt"):
                names = as_lines(result.json["names"], finished=found.finished)
                fields = {k: own for k, own in result.json.items() if k != "words" or save_words}
                Output(path=target).write(Result(names, fields, result.csv))
            elif target:
                save(found, target, words=save_words)
        finally:  # a full disk must not cost the result
            output.write(result)

    arguments = searching.arguments(data.training)
    try:
        with steps_shown("Selecting", k) as steps:
            found = fst.select(
                data.training, k=k, test=data.test, progress=steps, n_jobs=n_jobs, **arguments
            )
    except fst.Interrupted as stop:
        if len(stop.selection.features):
            show(stop.selection, {})
        raise
    require_features(found)
    columns = dict(
        zip(found.names or map(str, found.features), found.features.tolist(), strict=True)
    )
    show(found, {name: found.substitutes(columns[name]) for name in substitutes if name in columns})
    if absent := [name for name in substitutes if name not in columns]:
        raise ValueError(f"--substitutes names features that were not chosen: {listed(absent)}")
    draw(found.plot, plot)
    if found.report:
        scoring.draw(found.report)


def _substitute_table(name: str, others: list[dict[str, Any]]) -> list[str]:
    heading = f"in place of {visible(name)}"
    columns = {heading: [visible(own["name"]) for own in others]}
    return ["", *table(columns | {"cost": [f"{own['cost']:.4g}" for own in others]}, [heading])]
