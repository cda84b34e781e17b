"""svmlight: ``label id:value id:value ...``."""

import re
from functools import partial

import numpy as np

from fst._read.formats.scanning import ScannedBlock, scan_blocks
from fst._read.sheet import Chunk, FeatureIds, FormatRequest, Sheet
from fst._read.source import Source
from fst._util.checks import MAX_FEATURES
from fst._util.messages import shown
from fstcore.scanner import scan_svmlight


def sheet(source: Source, request: FormatRequest) -> Sheet:
    scan = partial(scan_svmlight, width=MAX_FEATURES)
    blocks = scan_blocks(source.blocks(), scan, _explain, source, request.n_jobs)
    return Sheet(lambda _count_columns: (_chunk(scanned, source) for scanned in blocks))


def _chunk(scanned: ScannedBlock, source: Source) -> Chunk:
    y = scanned.extras
    is_rounded = np.abs(y) >= 2**53
    if is_rounded.any():
        line = scanned.line_of(int(is_rounded.argmax()))
        raise source.error("the label is too large to be held exactly", line)
    if (y == np.rint(y)).all():
        y = y.astype(np.int64)
    return Chunk(
        n_rows=len(y),
        line_of=scanned.line_of,
        counts=lambda: scanned.X,
        feature_names=FeatureIds(first=min(scanned.lowest_index, 1), is_complete=False),
        y=y,
    )


def _explain(kind: str, text: str) -> str:
    word = re.split(r"[ \t]", text)[0]
    if kind == "pair":
        return f"{shown(word)} is not a pair such as 12:3"
    if re.fullmatch(r"\d+(,\d+)+", word):
        return f"the row has several labels ({shown(word)}), but must have one"
    return f"the label {shown(word)} is not a number"
