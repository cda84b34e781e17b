"""The rows of `fst predict`, as lines, CSV or JSON. They are written a block at a time."""

from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any

from fst._cli.output import as_json, label_cell, write_csv
from fst._cli.reports import report_fields
from fst._util.messages import printable, spelled, visible

if TYPE_CHECKING:
    from fst._results.explanation import Reasons
    from fst._results.predictions import PredictedRow, Predictions

_MOST_TERMS = 10
"""The terms that a table shows for a row. JSON has them all."""


def write_json(
    file: IO[str], blocks: "Iterator[list[PredictedRow]]", predictions: "Predictions"
) -> None:
    before = f'{{"classes": {as_json(predictions.classes)}, "predictions": ['
    for block in blocks:
        file.write(before + as_json(block).removeprefix("[").removesuffix("]"))
        before = ", "
    fields = {"coverage": predictions.coverage}
    if predictions.report:
        fields |= report_fields(predictions.report)
    file.write(f"], {as_json(fields).removeprefix('{')}\n")


def write_table(
    file: IO[str], blocks: "Iterator[list[PredictedRow]]", predictions: "Predictions", style: str
) -> None:
    """Write one label a line if rows have no more than that, and otherwise a table."""
    has_header = False
    for block in blocks:
        if style == "text" and block[0].keys() <= {"label", "ranks"}:
            labels = (label_cell(row["label"], predictions.label_separator) for row in block)
            file.write("".join(printable(label) + "\n" for label in labels))
            continue
        rows = [_cells(row, predictions, words_first=style == "text") for row in block]
        if not has_header:  # It comes only now, when the data has proved readable.
            write_csv(file, [[heading for heading, _ in rows[0]]], style)
            has_header = True
        write_csv(file, ([value for _, value in cells] for cells in rows), style)


def _cells(
    row: "PredictedRow", predictions: "Predictions", *, words_first: bool
) -> list[tuple[str, Any]]:
    """A row's cells, each with its heading. A class may have the name of another column."""
    cells: list[tuple[str, Any]] = []
    if "id" in row:
        cells.append(("id", row["id"]))
    label = row["label"]
    if isinstance(label, list):
        label = label_cell(label, predictions.label_separator)
    cells.append(("prediction", label))
    if "probability" in row:
        cells.append(("probability", row["probability"]))
    if "ranks" in row:
        ranks = (f"{rank['label']} ({rank['probability']:.2f})" for rank in row["ranks"])
        cells.append(("ranks", "; ".join(ranks)))
    for place, rival in enumerate(row.get("top", ()), 1):
        cells.append((f"class_{place}", rival["label"]))
        cells.append((f"probability_{place}", rival["probability"]))

    # People read the words first. Programs, which ask for CSV, find each column in its place.
    words = [("words", _weighted(row["words"].items()))] if "words" in row else []
    if words_first:
        cells += words
    if "terms" in row:
        terms = list(row["terms"].items())
        cells.append(("runner_up", row["runner_up"]))
        cells.append(("log_odds", row["log_odds"]))
        cells.append(("prior", row["prior"]))
        cells.append(("terms", _weighted(terms[:_MOST_TERMS])))
        cells.append(("other_terms", sum(weight for _, weight in terms[_MOST_TERMS:])))
    if "probabilities" in row:
        cells += zip(map(spelled, predictions.classes), row["probabilities"], strict=True)
    if not words_first:
        cells += words
    if "reasons" in row:
        reasons = (_reason(label, why) for label, why in row["reasons"].items())
        cells.append(("reasons", " | ".join(reasons)))
    return cells


def _reason(label: Any, why: "Reasons") -> str:
    pairs = why["words"].items() if "words" in why else list(why["terms"].items())[:_MOST_TERMS]
    return f"{spelled(label)}: {_weighted(pairs)}"


def _weighted(pairs: Iterable[tuple[str, float]]) -> str:
    return "; ".join(f"{visible(name)} {weight:+.3f}" for name, weight in pairs)
