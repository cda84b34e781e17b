"""`batches`: a source's rows, through the three stages of reading.

1. Its format gives a `Sheet`.
2. The sheet's columns get their roles, and a `Batcher` turns its chunks into batches.
3. A `Labeller` gives each row its label.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fst._read.batch import Batch
from fst._read.batching import Batcher
from fst._read.format_guess import advice_on_guessed_csv, guess_format, is_prose_vocabulary
from fst._read.formats.choice import FORMATS, evident_format
from fst._read.formats.folder import entries_of
from fst._read.job import Job
from fst._read.labelling import Labeller
from fst._read.labels import LABEL_HEADINGS
from fst._read.options import ReadOptions
from fst._read.partitions import partitions_of, with_constant_columns
from fst._read.roles.assignment import assign_roles
from fst._read.roles.column import TEXT_HEADINGS
from fst._read.roles.totals import without_total_in_sample
from fst._read.roles.transposed import transposed
from fst._read.sheet import FormatRequest
from fst._read.source import FileError, NoRows, Source, opened
from fst._store import require_rows
from fst._util.messages import counted, listed, note, option, shown


def batches(source: Source, job: Job) -> Iterator[Batch]:
    """The source's rows, in batches that are not empty. Texts are yet to be tokenised."""
    require_rows(source.path or "-")
    labeller = Labeller(job)
    if source.is_folder:
        found = _folder_batches(source, job, labeller)
    else:
        found = _file_batches(source, job.options.format, {}, job, labeller)
    has_rows = False
    for batch in found:
        has_rows = True
        yield batch
    labeller.finish()
    if not has_rows:
        raise NoRows(source.error("there are no rows of data"))


def n_partitions(path: str, options: ReadOptions) -> int:
    """The files of a folder that is one table. Any other source has none."""
    if not os.path.isdir(path):
        return 0
    return len(partitions_of(Path(path), options.format, options.ignore))


def _folder_batches(source: Source, job: Job, labeller: Labeller) -> Iterator[Batch]:
    """The batches of a table in several files, or of a folder that a format reads as a whole."""
    assert source.path is not None
    options = job.options
    entries = [entry.name for entry in entries_of(source.path)]
    ignored_columns = tuple(name for name in options.ignore if name not in entries)
    partitions = partitions_of(source.path, options.format, options.ignore)
    if not partitions:
        if ignored_columns and job.learns:
            raise ValueError(
                f"{option('ignore')} is {shown(ignored_columns[0])}, but the folder holds nothing "
                f"of that name: {listed(entries)}"
            )
        yield from _file_batches(source, options.format, {}, job, labeller)
        return
    note(f"The folder was read as one table in {counted(len(partitions), 'part')}.")
    job = replace(job, options=replace(options, ignore=ignored_columns))
    for partition in partitions if job.partition is None else [partitions[job.partition]]:
        with opened(partition.path, options.encoding) as file:
            if not file.head:
                continue
            for batch in _file_batches(file, partition.format, partition.columns, job, labeller):
                choices = job.earlier or batch.choices  # The first part's choices hold for all.
                job = replace(job, earlier=choices)
                yield batch._replace(choices=choices)


def _file_batches(
    source: Source,
    asked_format: str | None,
    constant_columns: dict[str, str],
    job: Job,
    labeller: Labeller,
) -> Iterator[Batch]:
    """The batches of one file. Each of its rows also gets the cells in `constant_columns`."""
    known_format = evident_format(source, asked_format)
    format_name = known_format or guess_format(source, job)
    try:
        yield from _sheet_batches(source, format_name, constant_columns, job, labeller)
    except FileError as error:
        was_guessed_csv = known_format is None and format_name == "csv"
        advice = advice_on_guessed_csv(source, job) if was_guessed_csv else None
        if advice:
            raise type(error)(f"{error}. {advice}") from None
        raise


def _sheet_batches(
    source: Source, format_name: str, constant_columns: dict[str, str], job: Job, labeller: Labeller
) -> Iterator[Batch]:
    """The batches of a file of this format. These are the three stages."""
    _check_options(format_name, job)
    sheet = FORMATS[format_name].sheet(source, _format_request(job))
    if sheet is None:
        return
    if job.options.transpose and sheet.header:
        sheet, job = transposed(sheet, source, job, labeller.labels_file)
    sheet = with_constant_columns(sheet, constant_columns)
    sheet = without_total_in_sample(sheet)
    labeller.begin(sheet)
    roles, choices = assign_roles(sheet, job, labeller.labels_file)
    for batch, line_of in Batcher(sheet, roles, choices, source, job):
        labelled = labeller.labelled(batch, line_of, sheet, roles, source)
        if labelled is not None:
            yield labelled


def _format_request(job: Job) -> FormatRequest:
    """The little that a format is told of the job."""
    options = job.options
    remembered = job.remembered
    named = [options.label, remembered.label]
    named += options.label_columns + options.text + remembered.text
    headings = {name.lower() for name in named if name and not name.isdecimal()}
    layer = remembered.layer
    if job.tests:  # Test data need not have the layer that was named for the training data.
        layer = options.layer or layer
        options = replace(options, layer=None)
    return FormatRequest(
        options,
        n_jobs=job.n_jobs,
        likely_headings=LABEL_HEADINGS | TEXT_HEADINGS | headings,
        layer=layer,
    )


def _check_options(format_name: str, job: Job) -> None:
    """Refuse options that have no use with a format."""
    given = list(job.options.given())
    if job.previous:
        # These may come from the earlier model, whose file may have had another format.
        inherited = ReadOptions().filled(job.previous).given()
        given = [name for name in given if name not in inherited]
    # Test data shares the training data's options, except for its file of labels.
    must_apply = [name for name in given if name == "labels" or not job.tests]
    for name in must_apply:
        if name != "format" and name not in FORMATS[format_name].options:
            raise ValueError(f"{option(name)} has no use with the format {format_name}")
    if format_name == "folder" and "labels" not in given:
        for name in ("groups", "label", "label_columns"):
            if name in must_apply:
                raise ValueError(f"{option(name)} has no use here without {option('labels')}")
    holds_sequences = format_name in ("fasta", "fastq")
    if holds_sequences and is_prose_vocabulary(job.trained) and "format" not in given:
        raise ValueError(
            "this holds sequences, but the training data was text, tokenised into "
            f"{job.trained.terms}; to read it all the same, set {option('format')}"
        )
