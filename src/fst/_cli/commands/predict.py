"""`fst predict`."""

from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import IO, Any

import click

import fst
from fst._cli import options
from fst._cli.messages import notes, progress
from fst._cli.output import Output, as_json, as_table_or_file, label_cell, write_csv
from fst._cli.reading import Reading, input_options
from fst._cli.scoring import Scoring, figures, kept, measure, report_fields, scoring_options
from fst._results.explanation import Entry
from fst._results.predictions import Predictions
from fst._util.messages import counted, note, printable, say, spelled, visible

_REASONS = 10  # terms of a row in a table
_FIRST = "id", "label", "probability"


@click.command("predict", cls=options.Command)
@click.argument("model", type=options.INPUT)
@click.argument("data", type=options.INPUT)
@click.option("--ids", is_flag=True, help="Add each row's id, file name or sequence id.")
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@click.option("--top", type=int, metavar="N", help="Add the N likeliest classes.")
@click.option(
    "--threshold",
    type=float,
    metavar="P",
    help="Give no label or rank that is less likely than P.",
)
@click.option("--explain", is_flag=True, help="Add the terms and words that speak for the label.")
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
            _write_table(file, blocks(), predictions, output.style)
    report = predictions.report
    against = f"; {measure(report)} by their labels: {figures(report)}" if report else ""
    note(f"Predicted {counted(predictions.n_rows, 'row')}{against}.")
    scoring.require(report is not None, "unless the rows have labels that the model knows")
    if report:
        notes(report.notes)
        for line in [*scoring.class_table(report), *kept(report)]:
            say(line)
        scoring.draw(report)


def _write_table(
    file: IO[str], blocks: Iterator[list[Entry]], predictions: Predictions, style: str
) -> None:
    is_first, between = True, predictions.label_separator
    for block in blocks:  # nothing is written until the data has proved readable
        if style == "text" and block[0].keys() <= {"label", "ranks"}:
            file.write("".join(printable(label_cell(e["label"], between)) + "\n" for e in block))
            continue
        if is_first:
            write_csv(file, [[heading for heading, _ in _cells(block[0], predictions)]], style)
        rows = ([cell for _, cell in _cells(entry, predictions)] for entry in block)
        write_csv(file, rows, style)
        is_first = False


def _cells(entry: Entry, predictions: Predictions) -> Iterator[tuple[str, Any]]:
    """A row's columns, with their headings."""
    cells = {key.replace("label", "prediction"): entry[key] for key in _FIRST if key in entry}
    if isinstance(entry["label"], list):
        cells["prediction"] = label_cell(entry["label"], predictions.label_separator)
    if "ranks" in entry:
        cells["ranks"] = "; ".join(f"{r['label']} ({r['probability']:.2f})" for r in entry["ranks"])
    for place, rival in enumerate(entry.get("top", ()), 1):
        cells |= {f"class_{place}": rival["label"], f"probability_{place}": rival["probability"]}
    if "terms" in entry:
        terms = list(entry["terms"].items())
        cells |= {key: entry[key] for key in ("runner_up", "log_odds", "prior")}
        cells["terms"] = _weighted(terms[:_REASONS])
        cells["other_terms"] = sum(weight for _, weight in terms[_REASONS:])
    yield from cells.items()
    if "probabilities" in entry:
        yield from zip(map(spelled, predictions.classes), entry["probabilities"], strict=True)
    if "words" in entry:
        yield "words", _weighted(entry["words"].items())
    if "reasons" in entry:
        yield "reasons", " | ".join(starmap(_reason, entry["reasons"].items()))


def _reason(label: Any, why: Entry) -> str:
    pairs = why["words"].items() if "words" in why else [*why["terms"].items()][:_REASONS]
    return f"{spelled(label)}: {_weighted(pairs)}"


def _weighted(pairs: Iterable[tuple[str, float]]) -> str:
    return "; ".join(f"{visible(name)} {weight:+.3f}" for name, weight in pairs)


def _write_json(file: IO[str], blocks: Iterator[list[Entry]], predictions: Predictions) -> None:
    before = f'{{"classes": {as_json(predictions.classes)}, "predictions": ['
    for block in blocks:
        file.write(before + as_json(block)[1:-1])
        before = ", "
    fields = report_fields(report) if (report := predictions.report) else {}
    file.write(f"], {as_json({'coverage': predictions.coverage} | fields)[1:]}\n")
