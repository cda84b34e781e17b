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
    mtx,
    npz,
    parquet,
    sequences,
    svmlight,
    tenx,
    trn,
)
from fst._read.sheet import Request, Sheet
from fst._read.source import Source, plain_name
from fst._util.files import SUFFIXES, UNREAD
from fst._util.messages import option


class Format(NamedTuple):
    """How a format is read and recognised."""

    sheet: Callable[[Source, Request], Sheet | None]
    """None for a file without rows."""
    options: tuple[str, ...]
    start: str = "(?!)"
    """A pattern for how the content begins, tried in the table's order if no suffix fits."""


_LABELS = ("label_separator", "ranks")
_JOINED = (*_LABELS, "labels", "label", "label_columns", "groups", "encoding", "labels_encoding")
_COLUMNS = (
    *_LABELS,
    "label",
    "label_columns",
    "groups",
    "id",
    "text",
    "ignore",
    "terms",
    "encoding",
)
_TABLE = (*_COLUMNS, "labels", "labels_encoding", "transpose")
_DELIMITED = (*_TABLE, "no_header", "separator", "quotes")
_NAMED = ("feature_names", "gene_names", "encoding", "feature_names_encoding")
_MATRIX = (*_JOINED, *_NAMED, "transpose")
_TEXTS = (*_JOINED, "terms")

FORMATS = {
    "npz": Format(npz.sheet, _MATRIX, r"PK\x03\x04[\s\S]{20,26}\w+\.npy"),
    "parquet": Format(parquet.sheet, _TABLE, r"PAR1\x15"),
    "h5ad": Format(
        h5ad.sheet,
        (*_JOINED, "id", "layer", "gene_names"),
    ),
    "10x": Format(tenx.sheet, (*_JOINED, "gene_names")),
    "mtx": Format(mtx.sheet, _MATRIX, "%%MatrixMarket"),
    "arff": Format(arff.sheet, _COLUMNS, r"(%.*\s+)*+@(relation|attribute)\s"),
    "trn": Format(trn.sheet, (*_NAMED, *_LABELS), r"(;.*\s+)*+#datafile"),
    "fasta": Format(
        sequences.fasta,
        _TEXTS,
        r"(;.*\s+)*+>.*\s+([a-z*.-]{10,}|[acgtun.-]+) *\n",
    ),
    "fastq": Format(sequences.fastq, _TEXTS, r"@.*\n([a-z.-]*\n)+\+"),
    "fasttext": Format(
        lines.fasttext, (*_LABELS, "terms", "encoding"), r"(.*[ \t])?__label__[^\s,]*,?[ \t\n]"
    ),
    "svmlight": Format(
        svmlight.sheet,
        (*_NAMED, "first_id"),
        r"((#.*|[-+.\d]+ *)\n\s*)*+([^\s,]+(,\d+)*[ \t]+)?(qid|\d+):\S+(\s+\d+:|[ \t]*[#\n])",
    ),
    "jsonl": Format(jsonl.sheet, (*_COLUMNS, "labels", "labels_encoding"), r'(\[\s*)?\{\s*"'),
    "csv": Format(delimited.sheet, _DELIMITED, r"[^\0\t]*(\n|$)(?![\s\S]*\0)"),
    "tsv": Format(delimited.sheet, _DELIMITED, r"[^\0]*+$"),
    "lines": Format(lines.sheet, _TEXTS),
    "folder": Format(folder.sheet, (*_TEXTS, "ignore")),
}


def by_suffix(name: str) -> str | None:
    name = plain_name(name)
    return next((key for key, own in SUFFIXES.items() if name.endswith(own)), None)


def plain_format(source: Source, asked: str | None) -> str | None:
    """The format, unless only a guess from the file's text could tell it."""
    if source.cells is not None:
        return "h5ad"
    if source.is_folder:
        assert source.path is not None
        if asked not in (None, "folder", "10x"):
            raise source.error(f"this is a folder, and holds no files to read as {asked}")
        return asked or ("10x" if tenx.matrices_in(source.path) else "folder")
    if asked == "folder":
        raise source.error("this is not a folder")
    if not source.head:
        raise source.error("the file is empty")
    if name := asked or by_suffix(source.name):
        return name
    for suffixes, advice in UNREAD.items():
        if source.plain_name.endswith(suffixes) and re.match(rb"(?s)\s*\{|.*\0", source.head):
            raise source.error(advice)
    if source.head.startswith(b"\x89HDF") or source.plain_name.endswith(".h5"):
        return "h5ad" if h5ad.is_annotated_file(source) else "10x"
    return None


def guessed_format(source: Source, *, is_table: bool) -> str:
    for name in ("csv", "tsv") if is_table else FORMATS:
        if re.match(FORMATS[name].start, source.head_text + "\n", re.IGNORECASE):
            return name
    raise source.error(
        f"the format is not recognised; set {option('format')} to one of {', '.join(FORMATS)}, "
        f"or {option('encoding')} if this is text such as utf-16"
    )
