"""Runs the compiled scanner over a file's blocks, on threads, and turns its faults into errors."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from fst._read.source import Source, TextBlock
from fst._util.checks import MAX_FEATURES
from fst._util.messages import shown
from fst._util.sparse import csr
from fst._util.threads import ahead, thread_count
from fst._util.types import Floats, Ints, Sparse
from fstcore.scanner import Fault

ScanResult = TypeVar("ScanResult")

_MAX_THREADS = 8  # One thread reads the file, and it cannot feed more than these.
_CAUSES = {
    "number": "the value {} is not a finite number",
    "negative": "the value {} is negative, but counts are at least 0",
    "missing": "a count is missing ({})",
    "limit": f"the index {{}} is past the limit of {MAX_FEATURES:,} features",
}


class ScannedBlock(NamedTuple):
    """What `fstcore.scanner` found in a block of svmlight or ARFF."""

    block: TextBlock
    X: Sparse
    extras: Floats
    """Each row's svmlight label or ARFF weight, or NaN."""
    row_offsets: Ints
    words: Ints
    """A line (row, index, start, stop) for each value that is not numeric."""
    lowest_index: int

    def line_of(self, row: int) -> int:
        return self.block.line_at(self.row_offsets[row])


def scan_blocks(
    blocks: Iterable[TextBlock],
    scan: Callable[[bytes], Any],
    explain: Callable[[str, str], str],
    source: Source,
    n_jobs: int | None,
) -> Iterator[ScannedBlock]:
    """Each block as scanned by the kernel `scan`.

    `explain` gives the cause of a fault that only this format has, from its kind and its text.
    """

    def scan_block(block: TextBlock) -> ScannedBlock | Fault:
        try:
            indptr, indices, values, extras, offsets, words, lowest, highest = scan(block.text)
        except Fault as fault:
            # It is not raised here, so that the first in the file is reported, not the first found.
            return fault
        X = csr(values, indices, indptr, highest + 1)
        X.sum_duplicates()
        return ScannedBlock(
            block, X, extras=extras, row_offsets=offsets, words=words, lowest_index=lowest
        )

    for block, result in in_parallel(blocks, scan_block, 1 if source.is_live else n_jobs):
        if isinstance(result, Fault):
            kind, offset = result.args
            cause = _cause(kind, block.text[offset : offset + 200], explain)
            raise source.error(cause, block.line_at(offset))
        yield result


def in_parallel(
    blocks: Iterable[TextBlock], scan: Callable[[TextBlock], ScanResult], n_jobs: int | None
) -> Iterator[tuple[TextBlock, ScanResult]]:
    """Each block with its result, in order."""
    n_threads = min(thread_count(n_jobs), _MAX_THREADS)
    return ahead(lambda block: (block, scan(block)), blocks, n_threads)


def _cause(kind: str, from_fault: bytes, explain: Callable[[str, str], str]) -> str:
    """The message for a fault of this kind, given the bytes from its place on."""
    text = from_fault.decode(errors="replace").partition("\n")[0]
    word = re.split(r"[ \t}]|,(?!\d+(?:\s+\d+:|$))", text)[0]
    if kind == "index":
        word = re.split(r"\D", text)[0]
        text = word
        if int(word) >= MAX_FEATURES:
            kind = "limit"
    elif kind == "number" and word in ("?", ""):
        kind = "missing"
    if kind in _CAUSES:
        return _CAUSES[kind].format(shown(word))
    return explain(kind, text)
