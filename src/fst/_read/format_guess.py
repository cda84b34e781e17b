"""The format of a file whose name does not tell it, by its text and by what a model knows."""

import re

from fst._data.vocabulary import Vocabulary
from fst._read.formats.choice import format_by_content
from fst._read.formats.delimited_rows import (
    SEPARATORS,
    TOP_ROWS,
    find_separator,
    is_number,
    split_leniently,
)
from fst._read.formats.sequences import SEQUENCE_COLUMN
from fst._read.job import Job
from fst._read.labels import LABEL_HEADINGS, unquote
from fst._read.layout.column import TEXT_HEADINGS
from fst._read.source import Source
from fst._util.messages import listed, note, option, shown

_MARK_THE_LABELS = (
    f"put a tab after each label and set {option('no_header')}, or put __label__ before it"
)
_OF_DELIMITED = {"no_header", "header_line", "separator", "quotes", "quote_mark", "escape"}
_OF_TABLES = {"text", "feature", "ignore", "transpose"}
_BARE_NAME = re.compile(r"[\w.-]*")


def guess_format(source: Source, job: Job) -> str:
    """The name of the likeliest format. A note tells the user of it."""
    may_have_header = source.head_text.startswith((">", "@", "%", ";", "#"))
    if source.is_live and may_have_header and not is_prose_vocabulary(job.trained):
        source.wait_for_head()  # One line does not tell such a format.
    given = job.options.given().keys()
    has_csv_options = bool(given & _OF_DELIMITED)
    format_name = format_by_content(
        source,
        is_delimited=bool(given & _OF_DELIMITED - job.borrowed),
        unlikely=_unlikely_formats(job),
    )
    if format_name in ("csv", "tsv") and not has_csv_options:
        if _may_be_lines(job) and not _is_table(source, job):
            format_name = "lines"
        elif job.sets_features and job.options.labels is None:
            _refuse_unseparated(source.head_text)
    note(f"The format was taken to be {format_name}.")
    return format_name


def advice_on_guessed_table(source: Source, job: Job) -> str | None:
    """What may help if a file that was only guessed to be a table cannot be read as such."""
    if _may_be_lines(job):
        return f"If each line is one text, set {option('format')} to lines"
    words = source.head_text.partition("\n")[0].split(" ")
    may_start_with_label = len(words) > 1 and words[0].isalnum()
    if job.sets_features and may_start_with_label:
        return f"If a space ends each line's label, {_MARK_THE_LABELS}"
    return None


def is_prose_vocabulary(trained: Vocabulary) -> bool:
    """Whether the training data was text, and not counts or sequences."""
    if not trained.terms or trained.terms.is_dna:
        return False
    return trained.layout.text != (SEQUENCE_COLUMN,)


def _unlikely_formats(job: Job) -> tuple[str, ...]:
    if is_prose_vocabulary(job.trained):
        return "fasta", "fastq", "svmlight"
    return ("svmlight",) if job.options.labels else ()  # It has labels of its own.


def _may_be_lines(job: Job) -> bool:
    """Whether one text a line would do: no column is asked for, not even one of labels."""
    options = job.options
    if (
        options.given().keys() & _OF_TABLES
        or options.id not in (None, "none")
        or job.known.features
    ):
        return False
    if options.labels is None and (job.needs_labels or options.label):
        return False
    return job.sets_features or job.trained.terms is not None


def _is_table(source: Source, job: Job) -> bool:
    """Whether a file that could be one text a line is a table. In doubt it is refused."""
    lines = [line for line in source.head_text.split("\n")[:TOP_ROWS] if line.strip()]
    if not lines:
        return False
    own_headings = {"text", *map(str.lower, job.known.text)}
    if unquote(lines[0]).lower() in own_headings:
        if source.plain_name.endswith(".txt"):
            raise _doubt(f"the heading {shown(lines[0])}")
        return True

    headings = own_headings | TEXT_HEADINGS
    doubtful_header = None
    for separator in SEPARATORS:
        rows = split_leniently(lines, separator, skipinitialspace=False)
        if len(rows) > 2 and (len(lines) == TOP_ROWS or not source.head_text.endswith("\n")):
            rows.pop()  # The head may end in the midst of a row.
        for i, cells in enumerate(rows):
            if _is_header(rows, i, headings):
                names = {cell.strip().lower() for cell in cells}
                if not job.sets_features and names.isdisjoint(own_headings | LABEL_HEADINGS):
                    raise _doubt(f"the header {listed(cells)}")
                return True
        is_even = len(rows) > 1 and len(rows[0]) > 1 and len(set(map(len, rows))) == 1
        if is_even and all(map(_BARE_NAME.fullmatch, rows[0])):
            doubtful_header = rows[0]
        if job.sets_features and _has_column_of_numbers(rows):
            return True
    if doubtful_header and not job.sets_features:
        raise _doubt(f"the header {listed(doubtful_header)}")
    return doubtful_header is not None


def _is_header(rows: list[list[str]], at: int, headings: set[str]) -> bool:
    """Whether a row has a heading of texts. In prose, unlike there, a space follows a comma."""
    cells = rows[at]
    names = {cell.strip().lower() for cell in cells}
    if len(cells) < 2 or names.isdisjoint(headings):
        return False
    is_padded = any(cell != cell.strip() for cell in cells)
    if is_padded and names.isdisjoint(LABEL_HEADINGS):
        return False
    below = rows[at + 1 :]
    fits = bool(below) and all(len(row) == len(cells) for row in below)
    if all(map(_BARE_NAME.fullmatch, names)):
        return fits or (at == 0 and (not below or len(below[0]) > 1))
    if fits and at > 0 and names.isdisjoint(LABEL_HEADINGS):
        raise _doubt(f"the header {listed(cells)}")
    return fits if at > 0 or names.isdisjoint(LABEL_HEADINGS) else bool(below)


def _has_column_of_numbers(rows: list[list[str]]) -> bool:
    """Whether the second half of the rows, which is below any title and header, has one."""
    body = rows[max(len(rows) // 2, 1) :]
    if len(set(map(len, body + rows[-2:]))) != 1 or not body or len(body[0]) < 2:
        return False
    return any(all(map(is_number, cells)) for cells in zip(*body, strict=True))


def _doubt(header: str) -> ValueError:
    return ValueError(
        f"this could be one text a line, or a table with {header}; set {option('format')} to lines "
        "or to csv"
    )


def _refuse_unseparated(head: str) -> None:
    """Refuse lines of words in which nothing tells a label from its text."""
    lines = [line for line in head.split("\n") if line.strip()]
    separator = find_separator(lines, set(LABEL_HEADINGS | TEXT_HEADINGS), usual="")
    if not separator and lines and " " in lines[0].strip():
        raise ValueError(
            f"the lines have no separator that sets a label apart; {_MARK_THE_LABELS}, or give "
            f"the labels as {option('labels')} with {option('format')} lines"
        )
