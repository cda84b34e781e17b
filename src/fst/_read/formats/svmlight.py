"""svmlight: ``label id:value id:value ...``."""

import re
from functools import partial

import numpy as np

from fst._read.batch import Ids
from fst._read.formats.pairs import Rows, scanned
from fst._read.sheet import Chunk, Counts, Request, Sheet
from fst._read.source import Source
from fst._util.checks import MAX_FEATURES
from fst._util.messages import shown
from fstcore.scanner import scan_svmlight


def sheet(source: Source, request: Request) -> Sheet:
    scan = partial(scan_svmlight, width=MAX_FEATURES)
    found = scanned(source.blocks(), scan, _explain, source, request.n_jobs)
    return Sheet(lambda _: (_chunk(rows, source) for rows in found))


def _chunk(rows: Rows, source: Source) -> Chunk:
    y, counts = rows.extras, Counts(rows.X, Ids(min(rows.lowest, 1), False))
    if (rounded := np.abs(y) >= 2**53).any():
        raise source.error(
            "the label is too large to be held exactly", rows.line(int(rounded.argmax()))
        )
    y = y.astype(np.int64) if (y == np.rint(y)).all() else y
    return Chunk(len(y), rows.line, counts=lambda: counts, y=y)


def _explain(kind: str, text: str) -> str:
    word = re.split(r"[ \t]", text)[0]
    if kind == "pair":
        return f"{shown(word)} is not a pair such as 12:3"
    if re.fullmatch(r"\d+(,\d+)+", word):
        return f"the row has several labels ({shown(word)}), but must have one"
    return f"the label {shown(word)} is not a number"
