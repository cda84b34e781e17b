"""`batches`: a source's rows, through the stages of reading.

1. Its format gives a `Sheet`.
2. `infer` gives the sheet's `Layout`, and a `Batcher` applies that to its chunks.
3. A `Labeller` gives each row its label.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from fst._data.vocabulary import Layout
from fst._read.batch import Batch
from fst._read.batching import Batcher
from fst._read.format_guess import advice_on_guessed_table, guess_format, is_prose_vocabulary
from fst._read.formats.choice import FORMATS, evident_format
from fst._read.formats.folder import entries_of
from fst._read.job import Job
from fst._read.labelling import Labeller
from fst._read.labels import LABEL_HEADINGS
from fst._read.layout.checks import require_columns, require_same_counts
from fst._read.layout.column import TEXT_HEADINGS, columns_named
from fst._read.layout.inference import infer
from fst._read.layout.totals import without_total_in_sample
from fst._read.layout.transposed import transposed
from fst._read.options import ReadOptions
from fst._read.partitions import PartitionFile, partitions_of, with_constant_columns
from fst._read.row_per_label import joined_by_text
from fst._read.sheet import FormatRequest
from fst._read.source import FileError, NoRows, Source, opened
from fst._store import require_rows
from fst._util.messages import Notes, counted, listed, listening, note, option, shown


def batches(source: Source, job: Job) -> Iterator[Batch]:
    """The source's rows, in batches that are not empty. Texts are yet to be tokenised."""
    require_rows(source.path or "-")
    labeller = Labeller(job)
    if source.is_folder:
        found = _folder_batches(source, job, labeller)
    else:
        found = _file_batches(source, job, labeller)
    if job.options.row_per_label and not job.keeps_every_row:
        found = joined_by_text(found)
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
    with listening(Notes()):
        return len(partitions_of(Path(path), options.format, options.ignore))


def _folder_batches(source: Source, job: Job, labeller: Labeller) -> Iterator[Batch]:
    """The batches of a table in several files, or of a folder that a format reads as a whole."""
    assert source.path is not None
    options = job.options
    parts = partitions_of(source.path, options.format, options.ignore)
    if not parts:
        ignored_columns = for_parts(source.path, job).options.ignore
        if ignored_columns and job.sets_features:
            entries = [entry.name for entry in entries_of(source.path)]
            raise ValueError(
                f"{option('ignore')} is {shown(ignored_columns[0])}, but the folder holds nothing "
                f"of that name: {listed(entries)}"
            )
        yield from _file_batches(source, job, labeller)
        return
    note(f"The folder was read as one table in {counted(len(parts), 'part')}.")
    job = for_parts(source.path, job)
    first = job.earlier if job.partition is not None else layout_of_model(parts, job)
    for part in parts if job.partition is None else [parts[job.partition]]:
        for batch in part_batches(part, job, first, labeller):
            first = first or batch.layout
            job = job.following(batch.layout, batch.terms)
            yield batch._replace(layout=first)


def for_parts(folder: Path, job: Job) -> Job:
    """The job for a folder's files. Of what it is to ignore, just the columns are left."""
    entries = [entry.name for entry in entries_of(folder)]
    columns = tuple(name for name in job.options.ignore if name.split("/")[0] not in entries)
    return replace(job, options=replace(job.options, ignore=columns))


def layout_of_model(parts: list[PartitionFile], job: Job) -> Layout | None:
    """If the last part has a model's columns of text, all must have them, whichever comes first."""
    wanted = job.trained.layout.text or (("text",) if job.trained.terms else ())
    if len(parts) < 2 or not wanted or job.options.text or job.options.labels:
        return None
    with suppress(FileError), listening(Notes()):
        for batch in part_batches(parts[-1], job.quiet(), None, Labeller(job)):
            has_them = all(columns_named(name, batch.layout.text) for name in wanted)
            return batch.layout if has_them else None
    return None


def part_batches(
    part: PartitionFile, job: Job, shared: Layout | None, labeller: Labeller
) -> Iterator[Batch]:
    """The batches of one file of a folder, which must have the `shared` layout if there is one."""
    with opened(part.path, job.options.encoding) as file:
        if file.head:
            yield from _file_batches(file, job, labeller, part, shared)


def _file_batches(
    source: Source,
    job: Job,
    labeller: Labeller,
    part: PartitionFile | None = None,
    shared: Layout | None = None,
) -> Iterator[Batch]:
    source.on_bad_line = job.on_bad_line
    known_format = evident_format(source, part.format if part else job.options.format)
    format_name = known_format or guess_format(source, job)
    try:
        job = _with_options_checked(format_name, job)
        sheet = FORMATS[format_name].sheet(source, _format_request(job))
        if sheet is None:
            return
        if job.options.transpose and sheet.header:
            sheet, job = transposed(sheet, source, job, labeller.labels_file)
        if part:
            sheet = with_constant_columns(sheet, part.columns, in_records=not job.keeps_folders)
        sheet = without_total_in_sample(sheet)
        labeller.begin(sheet)

        if shared and sheet.header:
            require_columns(shared, sheet.header, job)
            job = replace(job, earlier=shared)
        layout = infer(sheet, job, labeller.labels_file)
        if shared and format_name != "jsonl":  # There, a key that is absent is a count of 0.
            require_same_counts(shared, layout)

        for batch, line_of in Batcher(sheet, layout, source, job):
            labelled = labeller.labelled(batch, line_of, sheet, source)
            if labelled is not None:
                yield labelled
    except ValueError as error:
        is_guessed_table = known_format is None and format_name in ("csv", "tsv", "jsonl")
        advice = advice_on_guessed_table(source, job) if is_guessed_table else None
        if part and source.plain_name.endswith(".json") and not job.options.format:
            advice = f"If each file is one text, set {option('format')} to folder"
        if advice and not isinstance(error, UnicodeError):
            raise type(error)(f"{error}. {advice}") from None
        raise


def _format_request(job: Job) -> FormatRequest:
    """The little that a format is told of the job."""
    options = job.options
    known = job.known
    named = [options.label, *options.text, *options.feature]
    if options.labels is not None:
        del named[0]
    others = [known.label, *known.text, *known.features, *known.label_columns]
    others += [name.strip() for names in options.label_columns for name in names.split(",")]

    def as_headings(names: list[str | None]) -> frozenset[str]:
        return frozenset(name.lower() for name in names if name and not name.isdecimal())

    return FormatRequest(
        options.without({"layer"} & job.borrowed),
        n_jobs=job.n_jobs,
        likely_headings=LABEL_HEADINGS | TEXT_HEADINGS | as_headings(named + others),
        named_headings=as_headings(named),
        columns=frozenset(filter(None, [*named, *others, options.groups, options.id])),
        layer=options.layer or known.layer,
        keeps_records=job.keeps_records,
    )


def _with_options_checked(format_name: str, job: Job) -> Job:
    """The job without the borrowed options that the format has no use for. Others are refused."""
    given = job.options.given().keys() - {"format"}
    unused = given - FORMATS[format_name].options
    if format_name in ("folder", "mail") and "labels" not in given:
        for name in sorted(given & {"groups", "label", "label_columns"} - job.borrowed):
            raise ValueError(f"{option(name)} has no use here without {option('labels')}")
    for name in job.options.given():
        if name in unused and name not in job.borrowed:
            raise ValueError(f"{option(name)} has no use with the format {format_name}")
    holds_sequences = format_name in ("fasta", "fastq")
    if holds_sequences and is_prose_vocabulary(job.trained) and job.options.format is None:
        raise ValueError(
            "this holds sequences, but the training data was text, tokenised into "
            f"{job.trained.terms}; to read it all the same, set {option('format')}"
        )
    return replace(job, options=job.options.without(unused & {"id", "feature"}))
