"""svmlight: ``label id:value id:value ...``."""

import re
from collections.abc import Iterator

import numpy as np

from fst._read.batch import Batch, Ids
from fst._read.formats.pairs import Rows, scanned
from fst._read.labels import missing_label
from fst._read.options import Options
from fst._read.source import Source
from fst._util.limits import MAX_FEATURES
from fst._util.types import Array
from fst._util.wording import shown
from fstcore.scanner import scan_svmlight


def batches(source: Source, options: Options) -> Iterator[Batch]:
    for rows in scanned(
        source.blocks(), lambda b: scan_svmlight(b, MAX_FEATURES), _explain, source, options.n_jobs
    ):
        yield Batch(rows.X, _labels(rows, source, options), Ids(min(rows.lowest, 1), False))


def _labels(rows: Rows, source: Source, options: Options) -> Array | None:
    y = rows.extras
    if (missing := np.isnan(y)).any():
        missing_label(rows.line(int(missing.argmax())), source, options)
        return None
    if (rounded := np.abs(y) >= 2**53).any():
        raise source.error(
            "the label is too large to be held exactly", rows.line(int(rounded.argmax()))
        )
    return y.astype(np.int64) if (y == np.rint(y)).all() else y


def _explain(kind: str, text: str) -> str:
    word = re.split(r"[ \t]", text)[0]
    if kind == "pair":
        return f"{shown(word)} is not a pair such as 12:3"
    if re.fullmatch(r"\d+(,\d+)+", word):
        return f"the row has several labels ({shown(word)}), but must have one"
    return f"the label {shown(word)} is not a number"
