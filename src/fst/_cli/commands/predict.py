"""`fst predict`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import fst
from fst._cli.command import Command
from fst._cli.flags import INPUT, Section, flag, threads_flag
from fst._cli.messages import notes, progress
from fst._cli.output import Output, as_table_or_file
from fst._cli.predictions import write_json, write_table
from fst._cli.reading import InputFlags, input_flags
from fst._cli.reports import ReportFlags, figures, measure, report_flags, threshold_lines
from fst._util.messages import counted, note, say

if TYPE_CHECKING:
    from fst._results.predictions import PredictedRow


@click.command("predict", cls=Command)
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@flag(Section.EVERYDAY, "--ids", is_flag=True, help="Add each row's id, file name or sequence id.")
@flag(Section.EVERYDAY, "--probabilities", is_flag=True, help="Add each class's probability.")
@flag(Section.EVERYDAY, "--top", type=int, metavar="N", help="Add the N likeliest classes.")
@flag(
    Section.EVERYDAY,
    "--threshold",
    type=float,
    metavar="P",
    help="Give no label or rank that is less likely than P.",
)
@flag(
    Section.EVERYDAY,
    "--explain",
    is_flag=True,
    help="Add the words and terms that speak for the label.",
)
@as_table_or_file
@input_flags(min_df=False, predicts=True)
@report_flags
@threads_flag
def command(
    model: str, data: str, inputs: InputFlags, reporting: ReportFlags, output: Output, **wanted: Any
) -> None:
    """Give each row a label, in the rows' order. DATA is streamed.

    Features are matched to the model's by name, and raw text is tokenised as in training. The
    output is one label a line, or CSV with a header if an option adds to it. If the rows have
    labels, a note gives the accuracy. For example:

    \b
        fst predict model.fst new.csv > labels.txt
    """
    predictions = fst.predict(
        model, data, allow_missing=inputs.allow_missing, **wanted, **inputs.given()
    )
    with output.opened() as file, progress("Predicting", bar=not file.isatty()) as update:

        def blocks() -> "Iterator[list[PredictedRow]]":
            for block in predictions.blocks():
                reason = "unless every row has a label; see --label"
                reporting.require(predictions.is_labelled, reason)
                yield block
                file.flush()  # Another program may wait for these rows before it sends more.
                update(counted(predictions.n_rows, "row"), None)

        if output.style == "json":
            write_json(file, blocks(), predictions)
        else:
            write_table(file, blocks(), predictions, output.style)

    report = predictions.report
    scores = f"; {measure(report)} by their labels: {figures(report)}" if report else ""
    note(f"Predicted {counted(predictions.n_rows, 'row')}{scores}.")
    reporting.require(report is not None, "unless the rows have labels that the model knows")
    if report:
        notes(report.notes)
        for line in [*reporting.class_table(report), *threshold_lines(report)]:
            say(line)
        reporting.draw(report)
