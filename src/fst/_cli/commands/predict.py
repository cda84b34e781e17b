"""`fst predict`."""

from collections.abc import Iterator
from typing import IO, Any

import click

import fst
from fst._cli import options
from fst._cli.messages import notes, progress
from fst._cli.output import Output, as_json, as_table_or_file, write_csv
from fst._cli.reading import Reading, input_options
from fst._cli.scoring import Scoring, figures, report_fields, scoring_options
from fst._read.predict import Entry, Predictions
from fst._util.messages import note, say
from fst._util.wording import counted, printable, spelled, visible

_REASONS = 10  # terms of a row in a table


@click.command("predict", cls=options.Command)
@click.argument("model", type=options.INPUT)
@click.argument("data", type=options.INPUT)
@click.option("--ids", is_flag=True, help="Add each row's id, file name or sequence id.")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--top", type=int, metavar="N", help="Add the N likeliest classes.")
@click.option(
    "--threshold", type=float, metavar="P", help="Give no label that is less likely than P."
)
@click.option("--explain", is_flag=True, help="Add the terms that speak for the label.")
@input_options(min_df=False, missing=True)
@scoring_options
@as_table_or_file
@options.threads
def command(
    model: str, data: str, reading: Reading, scoring: Scoring, output: Output, **wanted: Any
) -> None:
    """Give each row a label, in the rows' order. DATA is streamed.

    Features are matched to the model's by name, and raw text is cut into terms as in training. The
    output is one label a line, or CSV with a header if an option adds to it.
    """
    predictions = fst.predict(
        model, data, allow_missing=reading.allow_missing, **wanted, **reading.given()
    )
    with output.opened() as file, progress("Predicting", bar=not file.isatty()) as update:

        def blocks() -> Iterator[list[Entry]]:
            for block in predictions.blocks():
                scoring.require(
                    predictions.is_labelled, "unless every row has a label; see --label"
                )
                yield block
                file.flush()  # another program may wait for it before it sends more
                update(counted(predictions.n_rows, "row"), None)

        if output.style == "json":
            _write_json(file, blocks(), predictions)
        else:
            _write_table(file, blocks(), predictions.classes, output.style)
    report = predictions.report
    against = f"; accuracy by their labels: {figures(report)}" if report else ""
    note(f"Predicted {counted(predictions.n_rows, 'row')}{against}.")
    scoring.require(report is not None, "unless every row has a label")
    if report:
        notes(report.notes)
        for line in scoring.class_table(report):
            say(line)
        scoring.draw(report)


def _write_table(
    file: IO[str], blocks: Iterator[list[Entry]], classes: list[Any], style: str
) -> None:
    is_first = True
    for block in blocks:  # nothing is written until the data has proved readable
        if style == "text" and list(block[0]) == ["label"]:
            file.write("".join(printable(spelled(entry["label"])) + "\n" for entry in block))
            continue
        if is_first:
            headings = [heading for heading, _ in _cells(block[0])]
            write_csv(
                file,
                [headings + list(map(spelled, classes)) * ("probabilities" in block[0])],
                style,
            )
        rows = ([cell for _, cell in _cells(e)] + e.get("probabilities", []) for e in block)
        write_csv(file, rows, style)
        is_first = False


def _cells(entry: Entry) -> Iterator[tuple[str, Any]]:
    """A row's columns but its probabilities, with their headings."""
    for key in ("id", "label", "probability"):
        if key in entry:
            yield key.replace("label", "prediction"), entry[key]
    for place, rival in enumerate(entry.get("top", ()), 1):
        yield from (
            (f"class_{place}", rival["label"]),
            (f"probability_{place}", rival["probability"]),
        )
    if "terms" in entry:
        terms = list(entry["terms"].items())
        yield from ((key, entry[key]) for key in ("runner_up", "log_odds", "prior"))
        yield (
            "terms",
            "; ".join(f"{visible(term)} {weight:+.3f}" for term, weight in terms[:_REASONS]),
        )
        yield "other_terms", sum(weight for _, weight in terms[_REASONS:])


def _write_json(file: IO[str], blocks: Iterator[list[Entry]], predictions: Predictions) -> None:
    before = f'{{"classes": {as_json(predictions.classes)}, "predictions": ['
    for block in blocks:
        file.write(before + as_json(block)[1:-1])
        before = ", "
    report = predictions.report
    file.write(f"], {as_json(report_fields(report))[1:]}\n" if report else "]}\n")
