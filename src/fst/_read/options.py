"""`ReadOptions`: the options of `read`, `count` and `predict`, and of the commands' input."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

from fst._data.labels import WHOLE, check_separator
from fst._data.terms import as_terms
from fst._data.vocabulary import Vocabulary
from fst._defaults import PLAIN_SEQUENCE_TERMS, PLAIN_TEXT_TERMS
from fst._util.checks import whole_number
from fst._util.files import PathLike
from fst._util.messages import option
from fst._util.options import check_each, declare, one_of

FormatName: TypeAlias = Literal[
    "npz",
    "parquet",
    "h5ad",
    "10x",
    "mtx",
    "arff",
    "trn",
    "fasta",
    "fastq",
    "fasttext",
    "svmlight",
    "jsonl",
    "csv",
    "tsv",
    "mail",
    "lines",
    "folder",
]
FORMAT_NAMES = get_args(FormatName)

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}
_EXCLUSIVE_PAIRS = (
    ("label", "label_columns"),
    ("label_columns", "ranks"),
    ("label_separator", "ranks"),
    ("row_per_label", "ranks"),
    ("no_header", "header_line"),
)


def _check_name(value: Any, name: str) -> None:
    if not isinstance(value, str):
        raise ValueError(f"{name} must be a name, as a string, not {type(value).__name__}")


def _check_columns(value: Any, name: str) -> None:
    if not isinstance(value, Collection) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"{name} must be the name of a column, or a list of names")


def _check_path(value: Any, name: str) -> None:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"{name} must be the path of a file")


def _check_first_id(value: Any, name: str) -> None:
    if value not in (0, 1):
        raise ValueError(f"{name} must be 0 or 1, not {value!r}")


def _check_switch(value: Any, name: str) -> None:
    if value not in (True, False):
        raise ValueError(f"{name} must be True, False or None, not {value!r}")


def _check_mark(value: Any, name: str) -> None:
    if not isinstance(value, str) or len(value) != 1 or value.isalnum() or value.isspace():
        raise ValueError(f"{name} must be one mark of punctuation, not {value!r}")


def _check_cell_separator(value: Any, name: str) -> None:
    separator = _separator_character(str(value))
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"{name} must be one character, tab or space, not {separator!r}")


def _check_format(value: Any, name: str) -> None:
    _check_name(value, name)
    one_of(FORMAT_NAMES)(value.lower(), name)


def _check_encoding(value: Any, name: str) -> None:
    try:
        "".encode(value)
    except (LookupError, TypeError):
        raise ValueError(f"{name} is unknown: {value!r}") from None


def _separator_character(text: str) -> str:
    """The character for which a word such as "tab" stands, or else the text itself."""
    return _SEPARATOR_WORDS.get(text.lower(), text)


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user says of a file's layout."""

    label: str | None = declare(
        "The column with the labels: of a table, of an AnnData's obs, or of the file of labels. "
        'For FASTA and FASTQ, "header" takes each label from its sequence\'s header.',
        details="Where the column is found, a note says which was used.",
        shown_default="detected, if there is no doubt",
        check=_check_name,
        metavar="COLUMN",
        everyday=True,
    )
    label_separator: str | None = declare(
        "What stands between the labels of a row that may have several. "
        '"none" says that each cell is one label, even if it looks like several.',
        details="With a separator, an empty cell is a row without any label.",
        check=check_separator,
        metavar="MARK",
    )
    label_columns: tuple[str, ...] = declare(
        'Columns of 0 and 1, one for each label: their names, as in "a,b,c", or "first:last" for '
        "a run of them.",
        default=(),
        accepts=str | Collection[str],
        check=_check_columns,
        metavar="COLUMNS",
        repeats=True,
    )
    row_per_label: bool = declare(
        "A text with several labels has a row for each. Such rows become one.",
        details="All the rows are then held in memory.",
        default=False,
    )
    ranks: str | None = declare(
        "What stands between the ranks of hierarchical labels (lineages).",
        details="`fst.train` then knows it. Without `labels`, sequences have their lineages in "
        "their headers.",
        check=check_separator,
        metavar="MARK",
    )
    max_ranks: int | None = declare(
        "Keep only the first ranks of each lineage, so many of them.",
        details="For SILVA, whose lineages end with an organism's name, 6 keeps the genus.",
        check=partial(whole_number, least=2),
        metavar="N",
        parse=int,
    )
    text: tuple[str, ...] = declare(
        "The column with the raw text, or several, whose texts are joined.",
        default=(),
        shown_default="found",
        accepts=str | Collection[str] | None,
        check=_check_columns,
        metavar="COLUMN",
        repeats=True,
        everyday=True,
    )
    feature: tuple[str, ...] = declare(
        "A column of categories or numbers to learn from, beside the text.",
        details="Numbers become ranges. The model finds these columns by name.",
        default=(),
        accepts=str | Collection[str] | None,
        check=_check_columns,
        metavar="COLUMN",
        repeats=True,
        everyday=True,
    )
    ignore: tuple[str, ...] = declare(
        "Columns, or a folder's files and subfolders, to leave out.",
        default=(),
        accepts=str | Collection[str],
        check=_check_columns,
        metavar="COLUMN",
        repeats=True,
    )
    groups: str | None = declare(
        "The column with each row's group, such as its patient.",
        details="It is no feature.",
        check=_check_name,
        metavar="COLUMN",
        everyday=True,
    )
    id: str | None = declare(
        'The column with each row\'s name. "none" says that there is no such column.',
        details="It is no feature, and no other column is then taken for an id.",
        shown_default="found",
        check=_check_name,
        metavar="COLUMN",
    )
    terms: str | None = declare(
        'How texts are tokenised: "words", "chars" (substrings), "dna" or "dna-canonical", perhaps '
        'with lengths, as in "chars:3-6", or several, as in "chars+words".',
        shown_default=f'"{PLAIN_TEXT_TERMS}", and "{PLAIN_SEQUENCE_TERMS}" for sequences, but '
        "train and evaluate choose for themselves",
        check=lambda value, _name: as_terms(value),
        metavar="KIND",
    )
    labels: PathLike | None = declare(
        "A file of labels: a table of row names and labels, which is joined to the rows by name, "
        "or one label a line.",
        check=_check_path,
        metavar="FILE",
        everyday=True,
    )
    feature_names: PathLike | None = declare(
        "A file with one name a line, for numbered features.",
        check=_check_path,
        metavar="FILE",
    )
    first_id: int | None = declare(
        "The svmlight id, 0 or 1, to which the first feature name belongs.",
        accepts=Literal[0, 1] | None,
        check=_check_first_id,
        metavar="0|1",
        parse=int,
    )
    gene_names: str | None = declare(
        'What names the genes: "symbols" or "ids" for 10x\'s files, or a column of an AnnData\'s '
        "var.",
        check=_check_name,
        metavar="KIND",
    )
    layer: str | None = declare(
        'The layer of an AnnData that holds the counts, or "raw", or "X".',
        shown_default="X, which must then hold whole numbers",
        check=_check_name,
        metavar="NAME",
    )
    transpose: bool = declare(
        "The table or matrix has a feature in each row, and a sample in each column.",
        default=False,
    )
    no_header: bool = declare(
        'The CSV or TSV file has no header. Its columns are then named "1", "2", "3" and so on.',
        default=False,
    )
    header_line: int | None = declare(
        "The line, from 1, in which a CSV or TSV file has its header.",
        shown_default="the first that is no title",
        check=partial(whole_number, least=1),
        metavar="N",
        parse=int,
    )
    separator: str | None = declare(
        'The character between the cells of a CSV or TSV file, or "tab" or "space".',
        shown_default="found",
        check=_check_cell_separator,
        metavar="MARK",
    )
    quotes: bool | None = declare(
        "Whether double quotes enclose the cells of a CSV or TSV file, or are plain text.",
        shown_default="they enclose cells where that makes sense",
        check=_check_switch,
    )
    quote_mark: str | None = declare(
        "The mark that encloses the cells of a CSV or TSV file.",
        shown_default='"',
        check=_check_mark,
        metavar="MARK",
    )
    escape: str | None = declare(
        "The mark before a quote within a cell, such as Spark's backslash.",
        shown_default="the quote is doubled",
        check=_check_mark,
        metavar="MARK",
    )
    repeated_header: bool | None = declare(
        "Whether a row that equals the header is a repeat of it, as in joined files, or data.",
        shown_default="by the other rows, if they leave no doubt",
        check=_check_switch,
    )
    totals: bool | None = declare(
        "Whether a row or a column that is called a total is left out, or is data.",
        shown_default="it is left out if it adds up",
        check=_check_switch,
    )
    format: FormatName | None = declare(
        f"The file's format: {', '.join(sorted(FORMAT_NAMES))}.",
        shown_default="by the file's suffix, or else by its content",
        check=_check_format,
        metavar="NAME",
        parse=str.lower,
    )
    encoding: str = declare(
        "The encoding of text files.",
        default="utf-8",
        shown_default="utf-8",
        metavar="NAME",
    )
    labels_encoding: str | None = declare(
        "The encoding of the file of labels.",
        shown_default="that of the data",
        metavar="NAME",
    )
    feature_names_encoding: str | None = declare(
        "The encoding of the file of feature names.",
        shown_default="that of the data",
        metavar="NAME",
    )

    def __post_init__(self) -> None:
        check_each(self)
        self._normalise()
        self._check_together()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "ReadOptions":
        """The options that a public function was given as ``**options``."""
        unknown = keywords.keys() - {declared.name for declared in fields(cls)}
        if unknown:
            raise TypeError(f"{min(unknown)!r} is not an option of reading")
        return cls(**keywords)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, by name."""
        return {
            declared.name: getattr(self, declared.name)
            for declared in fields(self)
            if getattr(self, declared.name) != declared.default
        }

    def without(self, names: Collection[str]) -> "ReadOptions":
        defaults = {declared.name: declared.default for declared in fields(self)}
        return replace(self, **{name: defaults[name] for name in names})  # type: ignore[arg-type]

    def filled(self, earlier: Vocabulary) -> "ReadOptions":
        """These options, with an earlier model's terms and label separators where none is given."""
        options = self
        if not self.terms and earlier.terms:
            options = replace(self, terms=str(earlier.terms))
        if self.label_separator or self.ranks or self.label_columns or self.row_per_label:
            return options
        layout = earlier.layout
        separator = None if layout.ranks else layout.label_separator
        return replace(
            options, label_separator=separator, ranks=layout.ranks, max_ranks=layout.max_ranks
        )

    def _normalise(self) -> None:
        """Give each value its one spelling. The class is frozen, so this goes past `setattr`."""
        normal: dict[str, Any] = {}
        for name in ("text", "feature", "ignore", "label_columns"):
            columns = getattr(self, name)
            if isinstance(columns, str):
                columns = [columns]
            normal[name] = () if columns is None else tuple(dict.fromkeys(columns))
        for name in ("label_separator", "ranks"):
            separator = getattr(self, name)
            if separator is not None:
                is_whole = separator.lower() == WHOLE
                normal[name] = WHOLE if is_whole else _separator_character(separator)
        if self.separator is not None:
            normal["separator"] = _separator_character(str(self.separator))
        if self.format is not None:
            normal["format"] = self.format.lower()
        for name, value in normal.items():
            object.__setattr__(self, name, value)

    def _check_together(self) -> None:
        """Refuse what is wrong only in view of another option."""
        given = set(self.given())
        if self.label_separator == WHOLE:
            given.remove("label_separator")
        for first, second in _EXCLUSIVE_PAIRS:
            if first in given and second in given:
                raise ValueError(f"give {option(first)} or {option(second)}, not both")
        if self.max_ranks is not None and self.ranks is None:
            raise ValueError(f"{option('max_ranks')} has no use without {option('ranks')}")
        if self.first_id is not None and self.feature_names is None:
            raise ValueError(f"{option('first_id')} has no use without {option('feature_names')}")
        for name in ("encoding", "labels_encoding", "feature_names_encoding"):
            _check_encoding(getattr(self, name) or self.encoding, option(name))
