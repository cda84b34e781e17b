"""`fst select`."""

from typing import Any

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, threads_flag, together
from fst._cli.messages import progress
from fst._cli.output import (
    STYLES,
    Output,
    Result,
    as_table,
    save,
    save_words_flag,
    saved_to,
    suffix,
    table,
)
from fst._cli.reading import CommandData, InputFlags, input_flags, read_data
from fst._cli.reports import ReportFlags, draw, plot_flag, report_fields, report_flags
from fst._cli.searching import LearningFlags, search_flags, step_reporter
from fst._cli.selections import require_features, shown_selection
from fst._read.feature_lists import as_lines
from fst._util.messages import listed, visible

output_flags = together(
    saved_to(
        "FILE",
        "Also save the selection: as .csv, .tsv, .json or .txt, or else for fst.load.",
        or_text=True,
        required=False,
    ),
    flag(Section.OUTPUT, "--details", is_flag=True, help="List each term's step, gain and rates."),
    flag(
        Section.OUTPUT,
        "--substitutes",
        multiple=True,
        metavar="NAME",
        help="List the features that could stand in for this chosen one. May be repeated.",
    ),
    save_words_flag,
    plot_flag("--plot", "the top terms, and accuracy beside chi2"),
    report_flags,
    as_table,
    threads_flag,
)
"""The flags that `select` and `demo` share."""


@click.command("select", cls=Command)
@click.argument("data", type=INPUT)
@flag(
    Section.EVERYDAY,
    "-k",
    type=click.IntRange(1),
    required=True,
    metavar="K",
    help="How many features to choose.",
)
@input_flags(test=True)
@search_flags()
@output_flags
def command(
    data: str, inputs: InputFlags, reporting: ReportFlags, n_jobs: int | None, **rest: Any
) -> None:
    """Choose the K features that best tell the classes apart.

    DATA is a file, a folder, saved counts, or - for standard input. Ctrl-C or SIGTERM ends the
    search with the best subset so far. For example:

    \b
        fst select train.csv -k 200 --test test.csv -o terms.txt
    """
    reporting.require(inputs.test is not None, "without --test")
    run(read_data(data, inputs, n_jobs), reporting=reporting, n_jobs=n_jobs, **rest)


def run(
    data: CommandData,
    k: int,
    learning: LearningFlags,
    reporting: ReportFlags,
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

    def show(found: fst.Selection, substitutes_by_name: dict[str, Any]) -> None:
        result = shown_selection(found, data.sizes, details=details)
        if found.report:
            model = "a refined model" if found.report.several_labels else "multinomial Naive Bayes"
            result.lines += reporting.lines(found.report, f"Test {{}} of {model}")
            result.fields |= report_fields(found.report)
        if substitutes_by_name:
            result.fields["substitutes"] = substitutes_by_name
            for name, others in substitutes_by_name.items():
                result.lines += ["", *_substitute_table(name, others)]
        try:
            if target:
                _save(found, result, target, words=save_words)
        finally:  # A full disk must not cost the result.
            output.write(result)

    arguments = learning.arguments(data.training)
    try:
        with progress("Selecting") as update:
            steps = step_reporter(update, k)
            found = fst.select(
                data.training, k=k, test=data.test, progress=steps, n_jobs=n_jobs, **arguments
            )
    except fst.Interrupted as stop:
        if len(stop.selection.features):
            show(stop.selection, {})
        raise
    require_features(found)

    names = found.names or map(str, found.features)
    columns = dict(zip(names, found.features.tolist(), strict=True))
    show(found, {name: found.substitutes(columns[name]) for name in substitutes if name in columns})
    absent = [name for name in substitutes if name not in columns]
    if absent:
        raise ValueError(f"--substitutes names features that were not chosen: {listed(absent)}")
    draw(found.plot, plot)
    if found.report:
        reporting.draw(found.report)


def _save(found: "fst.Selection", result: Result, target: str, *, words: bool) -> None:
    if suffix(target) not in (*STYLES, "txt"):
        save(found, target, words=words)
        return
    lines = list(as_lines(result.fields["names"], finished=found.finished))
    fields = {key: value for key, value in result.fields.items() if words or key != "words"}
    Output(path=target).write(Result(lines, fields, result.columns))


def _substitute_table(name: str, others: list[dict[str, Any]]) -> list[str]:
    heading = f"in place of {visible(name)}"
    columns = {
        heading: [visible(other["name"]) for other in others],
        "cost": [f"{other['cost']:.4g}" for other in others],
    }
    return table(columns, left=[heading])
