"""Predicting a folder of shards into a folder: one task, one output and one mark for each."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fst._data.vocabulary import Layout
from fst._models.model import Model
from fst._read.batch import Batch
from fst._read.formats.choice import format_by_suffix
from fst._read.job import Job, as_like
from fst._read.labelling import Labeller
from fst._read.partitions import PartitionFile, partitions_of
from fst._read.predict import PredictionTask
from fst._read.reading import datasets_of, with_their_notes
from fst._read.records import Records
from fst._read.source import BadLine, FileError, naming
from fst._read.stages import for_parts, layout_of_model, part_batches
from fst._results.predictions import AnsweredRows
from fst._util.files import identity
from fst._util.messages import Notes, listening, option
from fst._write.forms import Form, write_all
from fst._write.ledger import Ledger, RowCounts, stamp
from fst._write.streams import output_stream
from fst._write.writers import names_to_copy

_WITH_COLUMNS = ("csv", "tsv", "jsonl", "parquet", None)
"""The formats that can hold the answers. None is that of Dask's parts, which are of one of them."""


class Shard(NamedTuple):
    part: PartitionFile
    name: str
    """The path of its output, within the folder."""
    n_bytes: int


class Outcome(NamedTuple):
    shard: Shard
    rows: RowCounts
    notes: tuple[str, ...] = ()
    error: str | None = None
    """Why the shard has no output."""
    can_be_skipped: bool = False


class GivenUp(Exception):
    """The run has ended, so a shard that is under way stops."""


@dataclass(frozen=True)
class ShardRun:
    """All that a worker needs for any shard, but the model."""

    task: PredictionTask
    form: Form
    ledger: Ledger
    layout: Layout | None
    no_records: Records | None
    """None of the first shard's rows, which still have its columns."""

    def predict(self, model: Model, shard: Shard, is_stopped: Callable[[], bool] = bool) -> Outcome:
        job, bad_lines = self.task.counting_bad_lines()
        job = replace(job, like=as_like(model))
        notes: list[str] = []
        path = shard.part.path
        # The rows' own labels are only copied. Scores would have to be added up over all the tasks.
        batches = part_batches(shard.part, job, self.layout, Labeller(job))
        unlabelled = (batch._replace(y=None) for batch in batches)
        datasets = with_their_notes(datasets_of(unlabelled, path, path, job))
        predictions = self.task.on_batches(model, datasets, notes.append, bad_lines)

        def blocks() -> Iterator[AnsweredRows]:
            for block in predictions.blocks():
                if is_stopped():
                    raise GivenUp
                yield block

        input_stamp = stamp(path)
        output = self.ledger.folder / shard.name
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            with naming(path), output_stream(output, self.ledger.temporary(shard.name)) as stream:
                write_all(self.form.writer(predictions, stream), blocks(), self.no_records)
                self.ledger.require_claim()
        except FileError as error:
            return Outcome(shard, RowCounts(), (), str(error), isinstance(error, BadLine))
        rows = RowCounts(predictions.n_rows, predictions.n_kept, predictions.n_skipped)
        self.ledger.mark(shard.name, input_stamp, rows)
        return Outcome(shard, rows, tuple(notes))


def plan(
    source: Path, folder: Path, model: Model, task: PredictionTask, form: Form, run: dict[str, Any]
) -> tuple[ShardRun, list[Shard]]:
    """Check the input and claim the folder. `run` says what else decides the outputs' content."""
    source = source.absolute()
    folder = folder.absolute()
    if source.is_dir() and _overlap(source, folder):
        raise ValueError(f"the output {folder} must lie apart from the input {source}")
    job = replace(task.job, keeps_folders=True)
    if job.options.labels is not None:
        raise ValueError(f"{option('labels')} has no use with a folder as the output")
    parts = _parts_of(source, job)
    if source.is_dir():
        job = for_parts(source, job)
    root = source if source.is_dir() else source.parent

    suffix = ""
    if form.layout or parts[0].format not in _WITH_COLUMNS:
        suffix = ".tsv" if form.layout else ".csv"
    shards = [
        Shard(part, part.path.relative_to(root).as_posix() + suffix, part.path.stat().st_size)
        for part in parts
    ]
    _refuse_inputs_as_outputs(shards, folder)

    first = _first_batch(parts, model, task._replace(job=job))
    no_records = None
    if first and first.records:
        no_records = first.records.take(np.arange(0))
        with naming(source):
            names_to_copy(form.copy, no_records)
    if not suffix:
        form = form.like(no_records) if no_records else _by_suffix(form, parts[0].format)

    form = form._replace(reserved=tuple(parts[0].columns))
    read = {"input": os.path.realpath(source), "text column": str(first and first.layout.text)}
    ledger = Ledger(folder, run | read)
    ledger.open({shard.name for shard in shards})
    no_records = no_records if form.copy else None
    return ShardRun(
        task._replace(job=job), form, ledger, first and first.layout, no_records
    ), shards


def _parts_of(source: Path, job: Job) -> list[PartitionFile]:
    options = job.options
    if source.is_file():
        format_name = options.format or format_by_suffix(source.name) or "lines"
        return [PartitionFile(source, format_name, {})]
    with naming(source):
        parts = partitions_of(source, options.format, options.ignore) if source.is_dir() else []
        if not parts:
            raise ValueError(
                "this is no folder of shards, such as .jsonl, .csv or .parquet files; write to one "
                f"file, or name the shards' {option('format')}"
            )
    return parts


def _first_batch(parts: list[PartitionFile], model: Model, task: PredictionTask) -> Batch | None:
    """That of the first shard which can be read. Its layout then holds for all of them."""
    job, _ = task.counting_bad_lines()
    job = replace(job, like=as_like(model), keeps_records=True)
    shared = layout_of_model(parts, job)
    for part in parts:
        with suppress(FileError), listening(Notes()):
            for batch in part_batches(part, job, shared, Labeller(job)):
                return batch
    return None


def _by_suffix(form: Form, format_name: str | None) -> Form:
    if format_name in ("jsonl", "parquet"):
        return form._replace(style=format_name)
    return form._replace(separator="\t" if format_name == "tsv" else ",")


def _overlap(one: Path, other: Path) -> bool:
    one, other = one.resolve(), other.resolve()
    return one.is_relative_to(other) or other.is_relative_to(one)


def _refuse_inputs_as_outputs(shards: list[Shard], folder: Path) -> None:
    """Links may lead from either folder to the other."""
    inputs = {identity(shard.part.path) for shard in shards}
    for shard in shards:
        output = folder / shard.name
        if output.exists() and identity(output) in inputs:
            raise ValueError(
                f"the output {output} is an input of this run; write to another folder"
            )
