"""The table of formats, and the choice among them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from fst._io.batch import Batch
from fst._io.formats import arff, folder, mtx, npz, svmlight, trn
from fst._io.options import Options
from fst._io.saved.store import require_rows
from fst._io.source import Source
from fst._io.tables import delimited, jsonl, parquet
from fst._util.limits import MAX_CLASSES, check_limit
from fst._util.wording import option


class Format(NamedTuple):
    """How a format is read and recognised."""

    batches: Callable[[Source, Options], Iterator[Batch]]
    options: tuple[str, ...]
    suffixes: tuple[str, ...] = ()
    start: str = "(?!)"
    """A pattern for how the content begins, tried in the table's order if no suffix fits."""


_COLUMNS = ("label", "text", "ignore", "terms")
_TABLE = (*_COLUMNS, "encoding")
_MATRIX = ("labels", "feature_names", "transpose", "encoding")

FORMATS = {
    "npz": Format(npz.batches, _MATRIX, (".npz",), r"PK\x03\x04[\s\S]{26}\w+\.npy"),
    "parquet": Format(parquet.batches, _COLUMNS, (".parquet", ".pq"), r"PAR1\x15"),
    "mtx": Format(mtx.batches, _MATRIX, (".mtx", ".mm"), "%%MatrixMarket"),
    "arff": Format(arff.batches, _TABLE, (".arff",), r"(%.*\s+)*+@(relation|attribute)\s"),
    "trn": Format(trn.batches, ("feature_names", "encoding"), (".trn",), r"(;.*\s+)*+#datafile"),
    "svmlight": Format(
        svmlight.batches,
        ("feature_names", "first_id", "encoding"),
        (".svm", ".svmlight", ".libsvm"),
        r"((#.*|[-+.\d]+ *)\n\s*)*+([^\s,]+(,\d+)*[ \t]+)?(qid|\d+):\S+(\s+\d+:|[ \t]*[#\n])",
    ),
    "jsonl": Format(jsonl.batches, _TABLE, (".jsonl", ".ndjson", ".json"), r'\{\s*"'),
    "csv": Format(delimited.batches, _TABLE, (".csv",), r"[^\0\t]*(\n|$)(?![\s\S]*\0)"),
    "tsv": Format(delimited.batches, _TABLE, (".tsv", ".tab"), r"[^\0]*+$"),
    "folder": Format(folder.batches, ("terms", "encoding")),
}
_OPTIONS = list(dict.fromkeys(used for format in FORMATS.values() for used in format.options))
_FOREIGN = {
    (".xlsx", ".xls", ".ods"): "this is a spreadsheet; save its sheet as CSV",
    (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"): "unpack it first; only gzip is read",
}


def batches(source: Source, options: Options) -> Iterator[Batch]:
    """A source's rows, in batches that are not empty."""
    require_rows(source.path or "-")
    name = _format(source, options.format)
    for other in ["labels"] if options.shared else _OPTIONS:
        is_given = getattr(options, other) != getattr(Options, other)
        if is_given and other not in FORMATS[name].options:
            raise source.error(f"{option(other)} has no use with the format {name}")
    empty, classes = True, set[object]()
    for batch in FORMATS[name].batches(source, options):
        if batch.X.shape[0]:
            empty = False
            classes.update(() if batch.y is None else batch.y.tolist())
            check_limit(len(classes), MAX_CLASSES, "classes")
            yield batch
    if empty:
        raise source.error("there are no rows of data")


def _format(source: Source, asked: str | None) -> str:
    if asked is not None and str(asked).lower() not in FORMATS:
        raise source.error(f"{option('format')} must be one of {', '.join(FORMATS)}, not {asked!r}")
    asked = asked and asked.lower()
    is_folder = bool(source.path and source.path.is_dir())
    if asked and is_folder != (asked == "folder"):
        raise source.error(f"this is {'' if is_folder else 'not '}a folder, so it is not {asked}")
    if is_folder:
        return "folder"
    if not source.head:
        raise source.error("the file is empty")
    if asked:
        return asked
    file_name = source.name.lower().removesuffix(".gz")
    for name, format in FORMATS.items():
        if file_name.endswith(format.suffixes):
            return name
    for suffixes, advice in _FOREIGN.items():
        if file_name.endswith(suffixes) and b"\0" in source.head:
            raise source.error(advice)
    head = source.head.decode(source.encoding, "replace").lstrip("\ufeff \t\r\n")
    for name, format in FORMATS.items():
        if re.match(format.start, head.replace("\r", "\n") + "\n", re.IGNORECASE):
            source.note(f"The format was taken to be {name}.")
            return name
    raise source.error(
        f"the format is not recognised; set {option('format')} to one of {', '.join(FORMATS)}, "
        f"or {option('encoding')} if this is text such as utf-16"
    )
