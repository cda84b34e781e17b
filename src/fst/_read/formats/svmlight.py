"""svmlight: ``label id:value id:value ...``. Commas join a row's several labels."""

import re
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from fst._read.formats.scanning import ScannedBlock, scan_blocks
from fst._read.sheet import Chunk, FeatureIds, FormatRequest, Sheet
from fst._read.source import Source, TextBlock
from fst._util.checks import MAX_FEATURES
from fst._util.messages import shown
from fst._util.types import Array
from fstcore.scanner import scan_svmlight

_SEVERAL_LABELS = re.compile(rb"^[ \t]*+\d{1,15}+((?:,\d{1,15}+)++)(?![^\s#])", re.MULTILINE)


def sheet(source: Source, request: FormatRequest) -> Sheet:
    further_labels: dict[int, dict[int, bytes]] = {}
    """For each block that is being scanned, the labels after a row's first, by the row's offset."""

    def with_one_label(block: TextBlock) -> TextBlock:
        """Spaces take the place of further labels, so that the kernel can read the rows."""
        found = list(_SEVERAL_LABELS.finditer(block.text)) if b"," in block.text else []
        further_labels[block.first_line] = {match.start(): match[1] for match in found}
        if not found:
            return block
        text = bytearray(block.text)
        for match in found:
            text[match.start(1) : match.end(1)] = b" " * len(match[1])
        return block._replace(text=bytes(text))

    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        scan = partial(scan_svmlight, width=MAX_FEATURES)
        blocks = map(with_one_label, source.blocks())
        has_several_anywhere = cache(partial(source.has_anywhere, _SEVERAL_LABELS))
        is_multilabel = request.options.label_separator == ","
        for scanned in scan_blocks(blocks, scan, _explain, source, request.n_jobs):
            further = further_labels.pop(scanned.block.first_line)
            is_multilabel = is_multilabel or bool(further)
            y = _first_labels(scanned, source)
            if not is_multilabel and np.isnan(y).any():  # Among several, that is an empty set.
                is_multilabel = has_several_anywhere()
            yield Chunk(
                n_rows=len(y),
                line_of=scanned.line_of,
                counts=partial(getattr, scanned, "X"),
                feature_names=FeatureIds(first=min(scanned.lowest_index, 1), is_complete=False),
                y=_all_labels(y, further, scanned) if is_multilabel else y,
            )

    return Sheet(chunks)


def _first_labels(scanned: ScannedBlock, source: Source) -> Array:
    y = scanned.extras
    is_rounded = np.abs(y) >= 2**53
    if is_rounded.any():
        line = scanned.line_of(int(is_rounded.argmax()))
        raise source.error("the label is too large to be held exactly", line)
    return y.astype(np.int64) if (y == np.rint(y)).all() else y


def _all_labels(first_labels: Array, further: dict[int, bytes], scanned: ScannedBlock) -> Array:
    """A tuple for each row. A row that begins with its features has no label."""
    text = scanned.block.text
    rows: list[tuple[float, ...]] = []
    for first, offset in zip(first_labels.tolist(), scanned.row_offsets.tolist(), strict=True):
        others = further.get(text.rfind(b"\n", 0, offset) + 1, b"").split(b",")[1:]
        if first != first:
            rows.append(())
        else:
            rows.append((int(first) if first == int(first) else first, *map(int, others)))
    return np.fromiter(rows, object, len(rows))


def _explain(kind: str, text: str) -> str:
    word = re.split(r"[ \t]", text)[0]
    if kind == "pair":
        return f"{shown(word)} is not a pair such as 12:3"
    return f"the label {shown(word)} is not a number"
