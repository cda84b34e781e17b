"""Where the rows of `fst predict` go: to standard output, to one file, or to a folder of shards."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from fst._cli.cluster import connected
from fst._cli.command import names_folder
from fst._cli.messages import progress
from fst._cli.output import (
    FOREIGN_SUFFIXES,
    Output,
    Result,
    as_json,
    naming_in_errors,
    standard_output,
    suffix,
)
from fst._cli.reports import ReportFlags, report_fields
from fst._read.predict import PredictionTask
from fst._read.source import plain_name
from fst._results.predictions import AnsweredRows, Predictions
from fst._util.messages import counted, note, say
from fst._write.forms import Form, in_utf8, write_all
from fst._write.ledger import RowCounts
from fst._write.streams import output_stream
from fst._write.writers import Write, Writer

_STYLE_OF_SUFFIX = {
    "csv": "csv",
    "tsv": "csv",
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "parquet": "parquet",
    "pq": "parquet",
}
_MOST_ERRORS = 10


@dataclass(frozen=True)
class Destination:
    """The flags that say where the rows go, and in which form."""

    path: str | None = None
    json: bool = False
    jsonl: bool = False
    csv: bool = False
    copy: tuple[str, ...] = ()
    layout: str | None = None

    def __post_init__(self) -> None:
        asked = self._styles_asked
        if len(asked) > 1:
            raise click.UsageError(f"give --{asked[0]} or --{asked[1]}, not both")
        if self.layout and self.copy:
            raise click.UsageError("--copy has no use with --layout")
        if self.is_folder:
            if self.jsonl or self.csv:
                raise click.UsageError(f"--{asked[0]} has no use here: shards keep their format")
            return
        if self._suffix in (FOREIGN_SUFFIXES | {"fst"}) - _STYLE_OF_SUFFIX.keys():
            raise click.UsageError(f"this command does not write .{self._suffix} files")
        if asked and _STYLE_OF_SUFFIX.get(self._suffix, asked[0]) != asked[0]:
            raise click.UsageError(f"--{asked[0]} would not give a .{self._suffix} file")
        if self.layout and self.form.style not in ("text", "csv"):
            raise click.UsageError("--layout writes a table of text; name it .tsv")
        if self.layout == "qiime2" and self.form.separator != "\t":
            raise click.UsageError("QIIME 2's table has tabs; name it .tsv")
        if self.copy and self.form.style == "json":
            raise click.UsageError(
                "--copy needs a row for each line; write .jsonl, or give --jsonl"
            )

    @property
    def is_folder(self) -> bool:
        return self.path is not None and names_folder(self.path)

    @property
    def form(self) -> Form:
        """The style "json" is one object, with the classes and the scores around the rows."""
        asked = next(iter(self._styles_asked), None)
        style = "csv" if self.is_folder else asked or _STYLE_OF_SUFFIX.get(self._suffix, "text")
        has_tabs = self._suffix == "tsv" or (self.layout and self._suffix != "csv" and not self.csv)
        return Form(style, "\t" if has_tabs else ",", self.copy, self.layout)

    @property
    def _styles_asked(self) -> list[str]:
        return [name for name in ("json", "jsonl", "csv") if getattr(self, name)]

    @property
    def _suffix(self) -> str:
        return "" if self.is_folder else suffix(plain_name(self.path or ""))


def write_to_file(
    predictions: Predictions, destination: Destination, reporting: ReportFlags
) -> None:
    """Rows are written as they come. A file appears only once it is whole."""
    form = destination.form
    with ExitStack() as stack:
        file: Any
        if destination.path is None:
            file = stack.enter_context(standard_output())
            write = file.write
        else:
            stack.enter_context(naming_in_errors(destination.path))
            file = stack.enter_context(output_stream(destination.path))
            write = in_utf8(file)
        is_shown = destination.path is None and file.isatty()
        update = stack.enter_context(progress("Predicting", bar=not is_shown))

        def blocks() -> Iterator[AnsweredRows]:
            for block in predictions.blocks():
                reason = "unless every row has a label; see --label"
                reporting.require(predictions.is_labelled, reason)
                yield block
                if (
                    destination.path is None
                    or plain_name(destination.path) == destination.path.lower()
                ):
                    file.flush()  # Another program may wait for these rows before it sends more.
                update(counted(predictions.n_rows, "row"), None)

        writer: Writer
        if form.style == "json":
            writer = _JsonWriter(predictions, write)
        elif form.style == "parquet":
            writer = form.writer(predictions, file)
        else:
            writer = form.text_writer(predictions, write)
        write_all(writer, blocks(), None)


class _JsonWriter(Writer):
    def __init__(self, predictions: Predictions, write: Write) -> None:
        super().__init__(predictions, ())
        self._write = write
        self._start = f'{{"classes": {as_json(predictions.classes)}, "predictions": ['
        self._comma = ""

    def write(self, block: AnsweredRows) -> None:
        self._write(self._start)
        self._start = ""
        if block.rows:
            self._write(self._comma + as_json(block.rows).removeprefix("[").removesuffix("]"))
            self._comma = ", "

    def finish(self) -> None:
        fields = {"coverage": self.predictions.coverage}
        if self.predictions.report:
            fields |= report_fields(self.predictions.report)
        self._write(f"], {as_json(fields).removeprefix('{')}\n")


def write_to_folder(
    model_path: str,
    model: Any,
    data: str,
    task: PredictionTask,
    destination: Destination,
    share: tuple[int, int],
    scheduler: str | None,
) -> None:
    """`share` says which task of how many this is."""
    from fst._write.shards import plan
    from fst._write.workers import local_outcomes

    assert destination.path
    run = _run_of(model_path, task, destination)
    shard_run, shards = plan(Path(data), Path(destination.path), model, task, destination.form, run)
    shards = shards[share[0] :: share[1]]
    ledger = shard_run.ledger
    counts = []
    waiting = []
    for shard in shards:
        rows = ledger.finished(shard.name, shard.part.path)
        if rows is None or (rows.skipped and not task.skips_bad_lines):
            waiting.append(shard)
        else:
            counts.append(rows)
    ledger.clear([shard.name for shard in waiting])

    errors = []
    told: set[str] = set()
    n_bytes = sum(shard.n_bytes for shard in waiting)
    n_bytes_done = 0
    with ExitStack() as stack:
        stack.enter_context(naming_in_errors(destination.path))
        if scheduler is None:
            outcomes = stack.enter_context(local_outcomes(shard_run, model, waiting))
        else:
            stack.enter_context(connected(scheduler, [], "Predicting"))
            from fst._cluster import cluster_outcomes  # This imports Dask.

            outcomes = stack.enter_context(cluster_outcomes(shard_run, model, waiting))
        update = stack.enter_context(progress("Predicting"))
        for n_done, outcome in enumerate(outcomes, 1):
            if outcome.error:
                errors.append((outcome.error, outcome.can_be_skipped))
            else:
                counts.append(outcome.rows)
            for sentence in outcome.notes:
                kind = re.sub(r"[\d,]+|: .*", "", sentence)  # Shards differ in their figures.
                if kind not in told:
                    told.add(kind)
                    note(f"{outcome.shard.name}: {sentence}")
            n_bytes_done += outcome.shard.n_bytes
            sizes = f"{n_bytes_done / 1e6:,.1f} of {n_bytes / 1e6:,.1f} MB"
            state = f"{n_done:,} of {counted(len(waiting), 'shard')}, {sizes}"
            update(state, n_bytes_done / (n_bytes or 1))

    summary = _summary(counts, len(shards) - len(waiting), len(errors), destination.path)
    Output(json=destination.json).write(summary)
    if errors:
        (first, can_skip), *others = sorted(errors)
        for error, _ in others[: _MOST_ERRORS - 1]:
            say(error)
        advice = "; --skip-bad-lines leaves out such lines" if can_skip else ""
        raise ValueError(f"{counted(len(errors), 'shard')} gave no output: {first}{advice}")


def _run_of(model_path: str, task: PredictionTask, destination: Destination) -> dict[str, Any]:
    """All that decides the content of an output, beside its input."""
    with open(model_path, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    settings = task.wanted._asdict() | task.job.options.given() | {"threshold": task.threshold}
    settings |= {"copy": destination.copy, "layout": destination.layout}
    settings["class"] = settings.pop("class_code")
    given = {name: value for name, value in settings.items() if value not in (None, (), "")}
    return {"model": digest} | {name: str(value) for name, value in given.items()}


def _summary(counts: list[RowCounts], n_done_before: int, n_failed: int, folder: str) -> Result:
    rows = RowCounts(*map(sum, zip(RowCounts(), *counts, strict=True)))
    line = (
        f"Read {counted(rows.read, 'row')}, kept {rows.kept:,} and skipped {rows.skipped:,}, in "
        f"{counted(len(counts), 'shard')} of {folder}"
    )
    if n_done_before:
        line += f" ({n_done_before:,} done by an earlier run)"
    shards = {"shards": len(counts), "done_before": n_done_before, "failed": n_failed}
    return Result([line], rows._asdict() | shards)
