"""The table of formats, and the choice among them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from fst._read.formats import (
    arff,
    delimited,
    folder,
    h5ad,
    jsonl,
    lines,
    mail,
    matrices,
    parquet,
    sequences,
    svmlight,
    tenx,
    trn,
)
from fst._read.sheet import FormatRequest, Sheet
from fst._read.source import Source, plain_name
from fst._util.files import SUFFIXES, UNREAD
from fst._util.messages import option


class FileFormat(NamedTuple):
    """How a format is read and recognised."""

    sheet: Callable[[Source, FormatRequest], Sheet | None]
    """The function that reads a source. It gives None for a file without rows."""
    options: frozenset[str]
    """The options of reading that have a use with it."""
    start: str | None = None
    """A pattern for how the content begins, tried in the table's order if no suffix fits."""


_LABEL_SYNTAX = frozenset({"label_separator", "ranks", "max_ranks"})
_LABELLED = _LABEL_SYNTAX | {"label", "label_columns", "groups", "encoding"}
_LABELS_FILE = _LABELLED | {"labels", "labels_encoding", "id"}
_NAMES_FILE = frozenset({"feature_names", "gene_names", "encoding", "feature_names_encoding"})
_COLUMNS = _LABELLED | {"id", "text", "ignore", "terms"}
_RECORDS = _COLUMNS | _LABELS_FILE | {"feature", "row_per_label"}
_TABLE = _RECORDS | {"transpose", "totals"}
_HEADER = frozenset({"no_header", "header_line", "repeated_header"})
_DELIMITED = _TABLE | _HEADER | {"separator", "quotes", "quote_mark", "escape"}
_MATRIX = _LABELS_FILE | _NAMES_FILE | {"transpose"}
_TEXTS = _LABELS_FILE | {"terms", "row_per_label"}

FORMATS = {
    "npz": FileFormat(matrices.npz_sheet, _MATRIX, r"PK\x03\x04[\s\S]{20,26}\w+\.npy"),
    "parquet": FileFormat(parquet.sheet, _TABLE, r"PAR1\x15"),
    "h5ad": FileFormat(h5ad.sheet, _LABELS_FILE | {"layer", "gene_names"}),
    "10x": FileFormat(tenx.sheet, _LABELS_FILE | {"gene_names"}),
    "mtx": FileFormat(matrices.mtx_sheet, _MATRIX, "%%MatrixMarket"),
    "arff": FileFormat(arff.sheet, _COLUMNS, r"(%.*\s+)*+@(relation|attribute)\s"),
    "trn": FileFormat(trn.sheet, _NAMES_FILE | _LABEL_SYNTAX, r"(;.*\s+)*+#datafile"),
    "fasta": FileFormat(
        sequences.fasta_sheet, _TEXTS, r"(;.*\s+)*+>.*\s+([a-z*.-]{10,}|[acgtun.-]+) *\n"
    ),
    "fastq": FileFormat(sequences.fastq_sheet, _TEXTS, r"@.*\n([a-z.-]*\n)+\+"),
    "fasttext": FileFormat(
        lines.fasttext_sheet,
        _LABEL_SYNTAX | {"terms", "encoding", "row_per_label"},
        r"(?!\{\s*\x22)(.*\n)*?(.*[ \t])?__label__[^\s,]*,?[ \t\n]",
    ),
    "svmlight": FileFormat(
        svmlight.sheet,
        _NAMES_FILE | {"first_id", "label_separator"},
        r"((#.*|[-+.\d]+ *)\n\s*)*+([^\s,]+(,\d+)*[ \t]+)?(qid|\d+):\S+(\s+\d+:|[ \t]*[#\n])",
    ),
    "jsonl": FileFormat(jsonl.sheet, _RECORDS, r'(\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*+"\s*:'),
    "mail": FileFormat(mail.sheet, _TEXTS, mail.START),
    "csv": FileFormat(delimited.sheet, _DELIMITED, r"[^\0\t]*(\n|$)(?![\s\S]*\0)"),
    "tsv": FileFormat(delimited.sheet, _DELIMITED, r"[^\0]*+$"),
    "lines": FileFormat(lines.sheet, _TEXTS),
    "folder": FileFormat(folder.sheet, _TEXTS | {"ignore"}),
}
"""A row for each `FormatName` of the options."""
_LIKE_PROSE = {
    "fasta": r">.*\s+([.-]*[acgtun]{4}[acgtun.-]* *\n|([a-z*]{10,}\n)+>.*\n[a-z*]{10,}\n)",
    "fastq": r"@.*\n([acgtun]+\n)+\+",
    "svmlight": r"([-+]?[\d.,]+( +\d+:[\d.e+-]+){2,} *\n){2}",
}
"""The stricter patterns of the formats whose start is like "> quoted" or "at 10:30 11:00"."""


def format_by_suffix(file_name: str) -> str | None:
    file_name = plain_name(file_name)
    for name, suffixes in SUFFIXES.items():
        if file_name.endswith(suffixes):
            return name
    return None


def evident_format(source: Source, asked: str | None) -> str | None:
    """The source's format, or None if only a guess from its text could tell it."""
    if source.anndata is not None:
        return "h5ad"
    if source.is_folder:
        assert source.path is not None
        if asked == "mail":
            return "folder"
        if asked not in (None, "folder", "10x"):
            raise source.error(f"this is a folder, and holds no files to read as {asked}")
        if asked:
            return asked
        return "10x" if tenx.matrices_in(source.path) else "folder"
    if asked == "folder":
        raise source.error("this is not a folder")
    if not source.head:
        raise source.error("the file is empty")
    if name := asked or format_by_suffix(source.name):
        return name
    for suffixes, advice in UNREAD.items():
        if source.plain_name.endswith(suffixes) and re.match(rb"(?s)\s*\{|.*\0", source.head):
            raise source.error(advice)
    if source.head.startswith(b"\x89HDF") or source.plain_name.endswith(".h5"):
        return "h5ad" if h5ad.is_anndata_file(source) else "10x"
    return None


def format_by_content(source: Source, *, is_delimited: bool, unlikely: tuple[str, ...]) -> str:
    """The first format whose pattern fits the start of the text.

    The `unlikely` ones are among the `_LIKE_PROSE`, and must fit their patterns there.
    """
    candidates = ["csv", "tsv"] if is_delimited else list(FORMATS)
    for name in candidates:
        pattern = _LIKE_PROSE[name] if name in unlikely else FORMATS[name].start
        if pattern and re.match(pattern, source.head_text + "\n", re.IGNORECASE):
            return name
    raise source.error(
        f"the format is not recognised; set {option('format')} to one of {', '.join(FORMATS)}, "
        f"or {option('encoding')} if this is text such as utf-16"
    )
