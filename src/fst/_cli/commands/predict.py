"""`fst predict`."""

import re
from dataclasses import replace
from typing import Any

import click

from fst._cli.command import Command
from fst._cli.flags import INPUT, OUTPUT_OR_FOLDER, Section, bundle, flag, refuse, threads_flag
from fst._cli.messages import notes
from fst._cli.predictions import Destination, write_to_file, write_to_folder
from fst._cli.reading import InputFlags, input_flags
from fst._cli.reports import ReportFlags, figures, measure, report_flags, threshold_lines
from fst._read.predict import prediction_task
from fst._read.training_files import as_model
from fst._results.predictions import Predictions
from fst._util.messages import counted, note, say
from fst._write.taxonomy import LAYOUTS, lineage_decision


def _task_of_array(_context: Any, _flag: Any, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter(f"it must be such as 3/16, with tasks from 0 to 15, not {text!r}")
    return int(match[1]), int(match[2])


_destination_flags = bundle(
    "destination",
    Destination,
    flag(
        Section.EVERYDAY,
        "-o",
        "--output",
        "path",
        type=OUTPUT_OR_FOLDER,
        metavar="FILE|FOLDER/",
        help="Write to this .csv, .tsv, .json, .jsonl or .parquet file, which may end in .gz, "
        ".bz2, .xz or .zst. A folder gets a file for each shard.",
    ),
    flag(
        Section.EVERYDAY,
        "--copy",
        multiple=True,
        metavar="COLUMN|all",
        help="Carry this field of the input along, or all of them. May be repeated.",
    ),
    flag(Section.OUTPUT, "--json", is_flag=True, help="Give the result as one JSON object."),
    flag(Section.OUTPUT, "--jsonl", is_flag=True, help="Give a JSON object for each row."),
    flag(Section.OUTPUT, "--csv", is_flag=True, help="Give the result as a CSV table."),
    flag(
        Section.OUTPUT,
        "--layout",
        type=click.Choice(LAYOUTS, case_sensitive=False),
        help="Write lineages as QIIME 2's taxonomy table, or with a column for each rank.",
    ),
)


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
@flag(Section.EVERYDAY, "--class", "class_", metavar="NAME", help="Add this class's probability.")
@flag(
    Section.EVERYDAY,
    "--at-least",
    type=float,
    metavar="P",
    help="Keep only the rows in which that class has at least this probability.",
)
@flag(
    Section.EVERYDAY,
    "--explain",
    is_flag=True,
    help="Add the words and terms that speak for the label.",
)
@_destination_flags
@flag(
    Section.OUTPUT,
    "--task",
    "share",
    metavar="I/N",
    callback=_task_of_array,
    help="Take every Nth shard from the Ith, counted from 0, as a task of a job array.",
)
@flag(
    Section.OUTPUT,
    "--scheduler",
    metavar="ADDRESS",
    help="Predict on this Dask cluster, a task a shard.",
)
@input_flags(min_df=False, predicts=True)
@flag(
    Section.INPUT,
    "--skip-bad-lines",
    is_flag=True,
    help="Leave out and count the lines of JSON or CSV that cannot be a row.",
)
@report_flags
@threads_flag
def command(
    model: str,
    data: str,
    inputs: InputFlags,
    reporting: ReportFlags,
    destination: Destination,
    share: tuple[int, int] | None,
    scheduler: str | None,
    **wanted: Any,
) -> None:
    """Give each row a label, in the rows' order. DATA is streamed.

    Features are matched to the model's by name, and raw text is tokenised as in training. The
    output is one label a line, or CSV with a header if an option adds to it. If the rows have
    labels, a note gives the accuracy. A run into a folder can be repeated, and then does only the
    shards that are not done. For example:

    \b
        fst predict model.fst new.csv > labels.txt
        fst predict model.fst shards/ -o kept/ --copy all --class good --at-least 0.8
    """
    if destination.is_folder:
        reporting.require(False, "with a folder as the output")
        if scheduler is not None:
            refuse(
                {"n_jobs": wanted["n_jobs"]}, "with --scheduler, where the workers set their own"
            )
    else:
        refuse({"task": share, "scheduler": scheduler}, "unless -o is a folder, such as kept/")
    trained = as_model(model)
    task = prediction_task(trained, inputs.given(), allow_missing=inputs.allow_missing, **wanted)
    task = task._replace(job=replace(task.job, keeps_records=bool(destination.copy)))
    if destination.layout:
        lineage_decision(trained)
        refuse(wanted, "with --layout", ["probabilities", "top", "explain"])
        task = task._replace(wanted=task.wanted._replace(ids=True, probability=True))

    if destination.is_folder:
        write_to_folder(model, trained, data, task, destination, share or (0, 1), scheduler)
    else:
        predictions = task.on_file(trained, data, note)
        write_to_file(predictions, destination, reporting)
        _tell_scores(predictions, reporting, wanted)


def _tell_scores(predictions: Predictions, reporting: ReportFlags, wanted: dict[str, Any]) -> None:
    report = predictions.report
    rows = counted(predictions.n_rows, "row")
    if wanted["at_least"] is not None or wanted["skip_bad_lines"]:
        rows += f", kept {predictions.n_kept:,} and skipped {predictions.n_skipped:,}"
    scores = f"; {measure(report)} by their labels: {figures(report)}" if report else ""
    note(f"Predicted {rows}{scores}.")
    reporting.require(report is not None, "unless the rows have labels that the model knows")
    if report:
        notes(report.notes)
        for line in [*reporting.class_table(report), *threshold_lines(report)]:
            say(line)
        reporting.draw(report, wanted["class_"])
