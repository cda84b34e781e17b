"""Runs the compiled scanner over a file's blocks, on threads, and words its faults."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from fst._read.source import Block, Source
from fst._util.checks import MAX_FEATURES
from fst._util.messages import shown
from fst._util.sparse import csr
from fst._util.threads import ahead, thread_count
from fst._util.types import Floats, Ints, Sparse
from fstcore.scanner import Fault

Result = TypeVar("Result")

_MAX_THREADS = 8  # one thread reads, and cannot feed more
_CAUSES = {
    "number": "the value {} is not a finite number",
    "negative": "the value {} is negative, but counts are at least 0",
    "missing": "a count is missing ({})",
    "limit": f"the index {{}} is past the limit of {MAX_FEATURES:,} features",
}


class Rows(NamedTuple):
    """A scanned block. See `fstcore.scanner`."""

    block: Block
    X: Sparse
    extras: Floats
    starts: Ints
    words: Ints
    lowest: int

    def line(self, row: int) -> int:
        return self.block.line_at(self.starts[row])


def scanned(
    blocks: Iterable[Block],
    scan: Callable[[bytes], Any],
    explain: Callable[[str, str], str],
    source: Source,
    n_jobs: int | None,
) -> Iterator[Rows]:
    """Scan each block. `explain` words a format's own faults from their kind and the text there."""

    def rows(block: Block) -> Rows | Fault:
        try:
            indptr, indices, values, extras, starts, words, lowest, highest = scan(block.text)
        except Fault as fault:
            return fault  # so that the first in the file is reported, not the first found
        X = csr(values, indices, indptr, highest + 1)
        X.sum_duplicates()
        return Rows(block, X, extras, starts, words, lowest)

    for block, result in in_parallel(blocks, rows, 1 if source.is_live else n_jobs):
        if isinstance(result, Fault):
            kind, at = result.args
            raise source.error(_cause(kind, block.text[at : at + 200], explain), block.line_at(at))
        yield result


def in_parallel(
    blocks: Iterable[Block], scan: Callable[[Block], Result], n_jobs: int | None
) -> Iterator[tuple[Block, Result]]:
    """Each block with its result, in order."""
    threads = min(thread_count(n_jobs), _MAX_THREADS)
    return ahead(lambda block: (block, scan(block)), blocks, threads)


def _cause(kind: str, there: bytes, explain: Callable[[str, str], str]) -> str:
    text = there.decode(errors="replace").partition("\n")[0]
    word = re.split(r"[ \t}]|,(?!\d+(?:\s+\d+:|$))", text)[0]
    if kind == "index":
        word = text = re.split(r"\D", text)[0]
        kind = "limit" if int(word) >= MAX_FEATURES else kind
    elif kind == "number" and word in ("?", ""):
        kind = "missing"
    return _CAUSES[kind].format(shown(word)) if kind in _CAUSES else explain(kind, text)
