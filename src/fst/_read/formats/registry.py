"""The table of formats, and the choice among them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from fst._read.batch import Batch
from fst._read.formats import arff, folder, h5ad, lines, mtx, npz, sequences, svmlight, tenx, trn
from fst._read.formats.parts import Parts, parts_of
from fst._read.joining import joined
from fst._read.options import Options
from fst._read.source import NoRows, Source, opened, plain_name
from fst._read.tables import delimited, jsonl, parquet
from fst._store.store import require_rows
from fst._util.files import SUFFIXES, UNREAD
from fst._util.limits import MAX_CLASSES, check_limit
from fst._util.wording import counted, option


class Format(NamedTuple):
    """How a format is read and recognised."""

    batches: Callable[[Source, Options], Iterator[Batch]]
    options: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    start: str = "(?!)"
    """A pattern for how the content begins, tried in the table's order if no suffix fits."""


_JOINED = ("labels", "label", "groups", "encoding")
_COLUMNS = ("label", "groups", "id", "text", "ignore", "terms", "encoding")
_TABLE = (*_COLUMNS, "labels", "transpose")
_DELIMITED = (*_TABLE, "no_header", "separator", "quotes")
_NAMED = ("feature_names", "gene_names", "encoding")
_MATRIX = (*_JOINED, *_NAMED, "transpose")
_TEXTS = (*_JOINED, "terms")

FORMATS = {
    "npz": Format(npz.batches, _MATRIX, (".npz",), r"PK\x03\x04[\s\S]{20,26}\w+\.npy"),
    "parquet": Format(parquet.batches, _TABLE, (".parquet", ".pq"), r"PAR1\x15"),
    "h5ad": Format(h5ad.batches, (*_JOINED, "id", "layer", "gene_names"), (".h5ad",)),
    "10x": Format(tenx.batches, (*_JOINED, "gene_names")),
    "mtx": Format(mtx.batches, _MATRIX, (".mtx", ".mm"), "%%MatrixMarket"),
    "arff": Format(arff.batches, _COLUMNS, (".arff",), r"(%.*\s+)*+@(relation|attribute)\s"),
    "trn": Format(trn.batches, _NAMED, (".trn",), r"(;.*\s+)*+#datafile"),
    "fasta": Format(
        sequences.fasta,
        _TEXTS,
        (".fasta", ".fa", ".fna", ".ffn", ".fas", ".faa"),
        r"(;.*\s+)*+>.*\s+([a-z*.-]{10,}|[acgtun.-]+) *\n",
    ),
    "fastq": Format(sequences.fastq, _TEXTS, (".fastq", ".fq"), r"@.*\n([a-z.-]*\n)+\+"),
    "fasttext": Format(
        lines.fasttext, ("terms", "encoding"), (), r"(.*[ \t])?__label__[^\s,]*[ \t\n]"
    ),
    "svmlight": Format(
        svmlight.batches,
        (*_NAMED, "first_id"),
        (".svm", ".svmlight", ".libsvm"),
        r"((#.*|[-+.\d]+ *)\n\s*)*+([^\s,]+(,\d+)*[ \t]+)?(qid|\d+):\S+(\s+\d+:|[ \t]*[#\n])",
    ),
    "jsonl": Format(
        jsonl.batches, (*_COLUMNS, "labels"), (".jsonl", ".ndjson", ".json"), r'(\[\s*)?\{\s*"'
    ),
    "csv": Format(delimited.batches, _DELIMITED, (".csv",), r"[^\0\t]*(\n|$)(?![\s\S]*\0)"),
    "tsv": Format(delimited.batches, _DELIMITED, (".tsv", ".tab"), r"[^\0]*+$"),
    "lines": Format(lines.batches, _TEXTS),
    "folder": Format(folder.batches, (*_TEXTS, "ignore")),
}
_OPTIONS = list(dict.fromkeys(used for format in FORMATS.values() for used in format.options))


def batches(source: Source, options: Options) -> Iterator[Batch]:
    """A source's rows, in batches that are not empty. Texts are yet to be cut."""
    require_rows(source.path or "-")
    asked = options.format
    if asked is not None and str(asked).lower() not in FORMATS:
        raise source.error(f"{option('format')} must be one of {', '.join(FORMATS)}, not {asked!r}")
    asked = asked and asked.lower()
    if source.is_folder and (parts := parts_of(source, asked, _by_suffix, options.ignore)):
        found = _of_parts(parts, source, options)
    else:
        found = _of_one(source, _format(source, asked, options), options)
    empty, classes = True, set[object]()
    for batch in found if options.labels is None else joined(found, source, options):
        empty = False
        classes.update(() if batch.y is None else batch.y.tolist())
        check_limit(len(classes), MAX_CLASSES, "classes")
        if options.terms is not None and batch.terms is None and options.like is None:
            raise source.error(f"{option('terms')} has no use: this holds counts, not text")
        yield batch
    if empty:
        raise NoRows(source.error("there are no rows of data"))


def _of_one(source: Source, name: str, options: Options) -> Iterator[Batch]:
    usable = FORMATS[name].options
    for other in ["labels"] if options.shared else _OPTIONS:
        if getattr(options, other) != getattr(Options, other) and other not in usable:
            raise source.error(f"{option(other)} has no use with the format {name}")
    if name == "folder" and options.labels is None and not options.shared:
        for other in ("label", "groups"):
            if getattr(options, other) is not None:
                raise source.error(f"{option(other)} has no use here without {option('labels')}")
    return (batch for batch in FORMATS[name].batches(source, options) if batch.X.shape[0])


def _of_parts(parts: Parts, source: Source, options: Options) -> Iterator[Batch]:
    """The rows of a folder's files. What is chosen for the first holds for all."""
    source.note(f"The folder was read as one table in {counted(len(parts.files), 'part')}.")
    options = replace(
        options, ignore=[name for name in options.ignore if name not in parts.ignored]
    )
    for path, partition in parts.files:
        with opened(path, options.encoding) as file:
            if not file.head:
                continue
            file.partition = partition
            for batch in _of_one(file, _format(file, parts.format, options), options):
                if options.earlier is None:
                    options = replace(options, earlier=file.choices)
                source.choices = options.earlier or file.choices
                while file.notes:
                    source.note(file.notes.pop(0))
                yield batch


def _by_suffix(name: str) -> str | None:
    name = plain_name(name)
    return next((key for key, own in SUFFIXES.items() if name.endswith(own)), None)


def _format(source: Source, asked: str | None, options: Options) -> str:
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
    if name := asked or _by_suffix(source.name):
        return name
    for suffixes, advice in UNREAD.items():
        if source.plain_name.endswith(suffixes) and b"\0" in source.head:
            raise source.error(advice)
    if source.head.startswith(b"\x89HDF") or source.plain_name.endswith(".h5"):
        return "h5ad" if h5ad.is_annotated_file(source) else "10x"
    head = source.head_text + "\n"
    is_table = options.no_header or options.separator is not None or options.quotes is not None
    for name in ("csv", "tsv") if is_table and not options.shared else FORMATS:
        if re.match(FORMATS[name].start, head, re.IGNORECASE):
            if name in ("csv", "tsv") and not is_table and _is_lines(head, source, options):
                name = "lines"
            source.note(f"The format was taken to be {name}.")
            return name
    raise source.error(
        f"the format is not recognised; set {option('format')} to one of {', '.join(FORMATS)}, "
        f"or {option('encoding')} if this is text such as utf-16"
    )


def _is_lines(head: str, source: Source, options: Options) -> bool:
    """Whether text without the suffix of a table is, for a model of texts, one text a line."""
    if not options.trained.terms or options.text or options.id or options.ignore:
        return False
    if options.labels is None and (options.label or options.shared):
        return False
    return not delimited.has_header(head, options)
