"""`fst predict`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import click
import numpy as np

from fst._cli import options
from fst._cli.accuracy import true_codes
from fst._cli.inputs import Reading, input_options, load_saved, require_rows
from fst._cli.messages import Update, note, progress
from fst._cli.output import Output, as_json, as_table_or_file, write_csv
from fst._cli.text import counted, printable, spelled
from fst._data.dataset import Dataset
from fst._io.reading import read_batches

_CELLS = 2**18
"""Probabilities held at a time."""

Rows = list[list[Any]]
"""For each row its label, and then any probabilities."""


@click.command("predict", cls=options.Command)
@click.argument("model_path", metavar="MODEL", type=options.INPUT)
@click.argument("data", type=options.INPUT)
@click.option("--probabilities", is_flag=True, help="Add each class's probability, as CSV.")
@input_options(min_df=False)
@as_table_or_file
@options.threads
def command(
    model_path: str,
    data: str,
    probabilities: bool,
    reading: Reading,
    output: Output,
    threads: int | None,
) -> None:
    """Give each row a label, in the rows' order. DATA is streamed.

    Features are matched to the model's by name, and raw text is cut into terms as in training.
    """
    options.refuse({"min_df": reading.min_df}, "where the model sets the features")
    require_rows(data)
    model = load_saved(model_path, "a classifier").set_params(n_jobs=threads)
    model._from_frame = False  # the reader lines up the names
    tally = _Tally()
    batches = read_batches(data, like=model, n_jobs=threads, **reading.given())
    with output.opened() as file, progress("Predicting", bar=not file.isatty()) as update:
        chunks = _predicted(model, batches, probabilities, tally, update)
        if output.style == "json":
            _write_json(file, chunks, model.classes_.tolist(), tally)
        elif output.style != "text" or probabilities:
            classes = model.classes_.tolist() if probabilities else []
            _write_table(file, chunks, classes, output.style)
        else:
            for rows in chunks:
                file.write("".join(printable(spelled(row[0])) + "\n" for row in rows))
    against = "" if tally.accuracy is None else f"; accuracy by their labels: {tally.accuracy:.3f}"
    note(f"Predicted {counted(tally.rows, 'row')}{against}.")


@dataclass
class _Tally:
    rows: int = 0
    labelled: int = 0
    weight: float = 0.0
    right: float = 0.0
    any_known: bool = False

    @property
    def accuracy(self) -> float | None:
        """Known if every row had a label, and those are not all strange to the model."""
        is_known = self.labelled == self.rows and self.weight and self.any_known
        return self.right / self.weight if is_known else None


def _predicted(
    model: Any, batches: Iterator[Dataset], probabilities: bool, tally: _Tally, update: Update
) -> Iterator[Rows]:
    step = _CELLS // len(model.classes_)
    for batch in batches:
        for line in batch.notes:
            note(line)
        labels = model.predict(batch.X)
        for start in range(0, len(labels), step):
            rows = [[label] for label in labels[start : start + step].tolist()]
            if probabilities:
                shares = model.predict_proba(batch.X[start : start + step]).tolist()
                rows = [row + more for row, more in zip(rows, shares, strict=True)]
            yield rows
        tally.rows += len(labels)
        if batch.y is not None:
            weights = np.ones(len(labels)) if batch.sample_weight is None else batch.sample_weight
            truth = true_codes(model.classes_, batch.y)
            right = truth == model.classes_.searchsorted(labels)
            tally.any_known |= bool((truth >= 0).any())
            tally.labelled += len(labels)
            tally.weight += float(weights.sum())
            tally.right += float(weights[right].sum())
        update(counted(tally.rows, "row"), None)


def _write_table(file: IO[str], chunks: Iterator[Rows], classes: list[Any], style: str) -> None:
    heading = [["prediction", *map(spelled, classes)]]
    for rows in chunks:  # nothing is written until the data has proved readable
        write_csv(file, heading + rows, style)
        heading = []


def _write_json(file: IO[str], chunks: Iterator[Rows], classes: list[Any], tally: _Tally) -> None:
    before = f'{{"classes": {as_json(classes)}, "predictions": ['
    for rows in chunks:
        entries = [
            {"label": label, "probabilities": shares} if shares else {"label": label}
            for label, *shares in rows
        ]
        file.write(before + as_json(entries)[1:-1])
        before = ", "
    accuracy = "" if tally.accuracy is None else f', "accuracy": {as_json(tally.accuracy)}'
    file.write(f"]{accuracy}}}\n")
