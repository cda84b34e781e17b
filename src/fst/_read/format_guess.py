"""The format of a file whose name does not tell it, judged by its text and by the job."""

from fst._data.vocabulary import Vocabulary
from fst._read.formats import delimited
from fst._read.formats.choice import format_by_content
from fst._read.formats.delimited_rows import find_separator
from fst._read.formats.sequences import SEQUENCE_COLUMN
from fst._read.job import Job
from fst._read.labels import LABEL_HEADINGS
from fst._read.roles.column import TEXT_HEADINGS
from fst._read.source import Source
from fst._util.messages import note, option

_MARK_THE_LABELS = (
    f"put a tab after each label and set {option('no_header')}, or put __label__ before it"
)


def guess_format(source: Source, job: Job) -> str:
    """The name of the likeliest format. A note tells the user of it."""
    may_have_header = source.head_text.startswith((">", "@", "%", ";", "#"))
    if source.is_live and may_have_header and not is_prose_vocabulary(job.trained):
        source.wait_for_head()  # One line does not tell such a format.
    has_csv_options = bool(job.options.given().keys() & {"no_header", "separator", "quotes"})
    format_name = format_by_content(source, is_delimited=has_csv_options and not job.tests)
    if format_name in ("csv", "tsv") and not has_csv_options:
        if _is_one_text_a_line(source.head_text + "\n", job):
            format_name = "lines"
        if job.learns and job.options.labels is None:
            _refuse_unseparated(source.head_text)
    note(f"The format was taken to be {format_name}.")
    return format_name


def advice_on_guessed_csv(source: Source, job: Job) -> str | None:
    """What may help if a file that was only guessed to be CSV cannot be read as such."""
    words = source.head_text.partition("\n")[0].split()
    may_start_with_label = len(words) > 1 and words[0].isalnum()
    if job.learns and may_start_with_label:
        return f"If a space ends each line's label, {_MARK_THE_LABELS}"
    return None


def is_prose_vocabulary(trained: Vocabulary) -> bool:
    """Whether the training data was text, and not counts or sequences."""
    if not trained.terms or trained.terms.is_dna:
        return False
    return trained.text != (SEQUENCE_COLUMN,)


def _is_one_text_a_line(head: str, job: Job) -> bool:
    """Whether a file that could be a table is, for a model of texts, one text a line."""
    options = job.options
    if not job.trained.terms or options.text or options.id or options.ignore:
        return False
    if options.labels is None and (options.label or job.tests):
        return False
    text_headings = {"text", *map(str.lower, job.trained.text)}
    return not delimited.has_header(head, text_headings, TEXT_HEADINGS)


def _refuse_unseparated(head: str) -> None:
    """Refuse lines of words in which nothing tells a label from its text."""
    lines = [line for line in head.split("\n") if line.strip()]
    separator = find_separator(lines, set(LABEL_HEADINGS | TEXT_HEADINGS), usual="")
    if not separator and lines and " " in lines[0].strip():
        raise ValueError(
            f"the lines have no separator that sets a label apart; {_MARK_THE_LABELS}, or give "
            f"the labels as {option('labels')} with {option('format')} lines"
        )
