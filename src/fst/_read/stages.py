"""A source's rows, through the three stages: its format, the columns' roles, and the labels."""

from collections.abc import Iterator
from dataclasses import replace

from fst._data.vocabulary import Vocabulary
from fst._read.batch import Batch
from fst._read.formats import delimited, folder, sequences
from fst._read.formats.choice import FORMATS, guessed_format, plain_format
from fst._read.formats.splitting import find_separator
from fst._read.job import Job
from fst._read.labelling import Labeller
from fst._read.labels import LABEL_NAMES
from fst._read.naming import best_names
from fst._read.options import ReadOptions
from fst._read.partitions import parts_of, with_columns
from fst._read.roles.batches import Batcher
from fst._read.roles.column import TEXT_NAMES
from fst._read.roles.columns import choose
from fst._read.roles.totals import says_total
from fst._read.roles.transposed import transposed
from fst._read.sheet import Request, Sheet
from fst._read.source import FileError, NoRows, Source, opened
from fst._read.text import terms_for, with_terms
from fst._store import require_rows
from fst._util.messages import counted, listed, note, option, shown

_SPACED = f"put a tab after each label and set {option('no_header')}, or put __label__ before it"


def batches(source: Source, job: Job) -> Iterator[Batch]:
    """In batches that are not empty. Texts are yet to be cut."""
    require_rows(source.path or "-")
    labeller, is_empty = Labeller(job), True
    for batch in _of_source(source, job, labeller):
        is_empty = False
        yield batch
    labeller.finish()
    if is_empty:
        raise NoRows(source.error("there are no rows of data"))


def _of_source(source: Source, job: Job, labeller: Labeller) -> Iterator[Batch]:
    asked, options = job.options.format, job.options
    if not (source.path and source.is_folder):
        yield from _of_file(source, asked, {}, job, labeller)
        return
    entries = [entry.name for entry in folder.entries_of(source.path)]
    others = tuple(name for name in options.ignore if name not in entries)
    if not (parts := parts_of(source.path, asked, options.ignore)):
        if others and job.learns:
            raise ValueError(
                f"{option('ignore')} is {shown(others[0])}, but the folder holds nothing of that "
                f"name: {listed(entries)}"
            )
        yield from _of_file(source, asked, {}, job, labeller)
        return
    note(f"The folder was read as one table in {counted(len(parts), 'part')}.")
    job = replace(job, options=replace(options, ignore=others))
    for path, kind, columns in parts:  # what is chosen for the first holds for all
        with opened(path, options.encoding) as file:
            for batch in _of_file(file, kind, columns, job, labeller) if file.head else ():
                job = replace(job, earlier=job.earlier or batch.choices)
                yield batch._replace(choices=job.earlier or batch.choices)


def _of_file(
    source: Source, asked: str | None, columns: dict[str, str], job: Job, labeller: Labeller
) -> Iterator[Batch]:
    kind = (plain := plain_format(source, asked)) or _guessed(source, job)
    try:
        yield from _of_format(source, kind, columns, job, labeller)
    except FileError as error:
        first = source.head_text.partition("\n")[0].split()
        if plain or kind != "csv" or not job.learns or len(first) < 2 or not first[0].isalnum():
            raise
        raise type(error)(f"{error}. If a space ends each line's label, {_SPACED}") from None


def _of_format(
    source: Source, kind: str, columns: dict[str, str], job: Job, labeller: Labeller
) -> Iterator[Batch]:
    options = job.options
    _check_options(kind, job)
    given = (
        options.label,
        *options.label_columns,
        *options.text,
        job.remembered.label,
        *job.remembered.text,
    )
    headings = LABEL_NAMES | TEXT_NAMES | {n.lower() for n in given if n and not n.isdecimal()}
    request = Request(options, job.n_jobs, headings, job.remembered.layer)
    if job.tests:  # its layers may differ from those of the training data
        request = request._replace(
            options=replace(options, layer=None), layer=options.layer or request.layer
        )
    if (sheet := FORMATS[kind].sheet(source, request)) is None:
        return
    if options.transpose and sheet.header:
        sheet, job = transposed(sheet, source, job, labeller.table)
    sheet = _without_total(with_columns(sheet, columns))
    labeller.begin(sheet)
    roles, terms = choose(sheet, job, labeller.table), None
    names = best_names(sheet.names, job) if sheet.names else None
    for placed in Batcher(sheet, roles, names, source, job):
        batch = placed.batch
        if batch.texts is not None or placed.by_column:
            terms = terms or terms_for(batch.texts, sheet.declared, job)
            batch = with_terms(batch, placed.by_column, terms, job) if placed.by_column else batch
        elif options.terms is not None and job.learns:
            raise ValueError(f"{option('terms')} has no use: this holds counts, not text")
        choices = roles.choices._replace(
            terms=terms,
            has_sparse_names=sheet.declared.has_sparse_names,
            label_separator=options.label_separator,
            ranks=options.ranks,
        )
        batch = batch._replace(terms=terms, choices=choices)
        if own := labeller.labelled(placed._replace(batch=batch), sheet, roles, source):
            yield own


def _without_total(sheet: Sheet) -> Sheet:
    """A last row of totals says nothing of what the columns hold."""
    if sheet.declared.is_typed or not sheet.declared.may_have_totals:
        return sheet
    if len(sheet.sample[0]) <= 2 or not says_total(cells[-1] for cells in sheet.sample.values()):
        return sheet
    return replace(sheet, sample={at: cells[:-1] for at, cells in sheet.sample.items()})


def _check_options(kind: str, job: Job) -> None:
    given, trained = job.options.given(), job.trained
    for name in ReadOptions().filled(job.previous).given() if job.previous else ():
        given.pop(name, None)  # the earlier model's file may have had another format
    for name in given.keys() & {"labels"} if job.tests else given:
        if name != "format" and name not in FORMATS[kind].options:
            raise ValueError(f"{option(name)} has no use with the format {kind}")
    if kind == "folder" and "labels" not in given and not job.tests:
        for name in sorted(given.keys() & {"label", "label_columns", "groups"}):
            raise ValueError(f"{option(name)} has no use here without {option('labels')}")
    if kind in ("fasta", "fastq") and _is_of_text(trained) and "format" not in given:
        raise ValueError(
            f"this holds sequences, but the training data was text, cut into {trained.terms}; "
            f"to read it all the same, set {option('format')}"
        )


def _is_of_text(trained: Vocabulary) -> bool:
    return bool(trained.terms and not trained.terms.is_dna and trained.text != (sequences.COLUMN,))


def _guessed(source: Source, job: Job) -> str:
    """The format of a file whose name does not tell it."""
    options, has_heading = job.options, source.head_text.startswith((">", "@", "%", ";", "#"))
    if source.is_live and has_heading and not _is_of_text(job.trained):
        source.wait()  # one line does not tell such a format
    is_table = bool(options.given().keys() & {"no_header", "separator", "quotes"})
    kind = guessed_format(source, is_table=is_table and not job.tests)
    if kind in ("csv", "tsv") and not is_table:
        kind = "lines" if _is_lines(source.head_text + "\n", job) else kind
        lines = [line for line in source.head_text.split("\n") if line.strip()]
        has_cells = find_separator(lines, set(LABEL_NAMES | TEXT_NAMES), "")
        if job.learns and options.labels is None and not has_cells and " " in lines[0].strip():
            raise ValueError(
                f"the lines have no separator that sets a label apart; {_SPACED}, or give the "
                f"labels as {option('labels')} with {option('format')} lines"
            )
    note(f"The format was taken to be {kind}.")
    return kind


def _is_lines(head: str, job: Job) -> bool:
    """Whether text without the suffix of a table is, for a model of texts, one text a line."""
    options = job.options
    if not job.trained.terms or options.text or options.id or options.ignore:
        return False
    if options.labels is None and (options.label or job.tests):
        return False
    return not delimited.has_header(head, {"text", *map(str.lower, job.trained.text)}, TEXT_NAMES)
