"""FASTA and FASTQ. A sequence's id is the first word of its header."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from fst._data.terms import BOTH_STRANDS, as_terms
from fst._read.batch import groups
from fst._read.sheet import CHARACTERS, Chunk, Declared, Request, Sheet
from fst._read.source import Source
from fst._util.wording import shown

Record = tuple[str, str]
"""A header, without its mark, and a sequence."""

COLUMN = "sequence"  # a model remembers this as its column of text
_GAPS = str.maketrans("", "", "-. \t\n")
_NO_BASE = re.compile("[^ACGTUN]", re.IGNORECASE)


def fasta(source: Source, request: Request) -> Sheet | None:
    return _sheet(_fasta_records(source))


def fastq(source: Source, request: Request) -> Sheet | None:
    return _sheet(_fastq_records(source))


def _sheet(records: Iterator[Record]) -> Sheet | None:
    chunks = map(_chunk, groups(records, lambda record: len(record[1]) + 100, CHARACTERS))
    if (first := next(chunks, None)) is None:
        return None
    start = "".join(text[:200] for text in (first.texts or [])[:50])
    is_protein = 4 * len(_NO_BASE.findall(start)) > len(start)
    terms = as_terms("chars") if is_protein else BOTH_STRANDS
    declared = Declared(texts=(COLUMN,), lacks_labels="a file of sequences", terms=terms)
    return Sheet(lambda _: chain([first], chunks), declared)


def _chunk(group: list[Record]) -> Chunk:
    texts = [sequence.translate(_GAPS) for _, sequence in group]
    ids = [(header.split(None, 1) or [""])[0] for header, _ in group]
    return Chunk(len(group), texts=texts, row_names=np.array(ids, object))


def _fasta_records(source: Source) -> Iterator[Record]:
    header, parts, last = None, list[str](), 0
    for line, text in source.lines():
        if (text := text.strip()).startswith(">"):
            if header is not None:
                yield header, "".join(parts)
            header, parts, last = text[1:], [], line
        elif text and not text.startswith(";"):
            if header is None:
                raise source.error(f"expected a header such as '>id', not {shown(text)}", line)
            if ">" in text:
                raise source.error("a header begins in the midst of a sequence's line", line)
            parts.append(text)
    if header is not None:
        if not parts:
            raise source.error("the last header has no sequence; the file is cut short", last)
        yield header, "".join(parts)


def _fastq_records(source: Source) -> Iterator[Record]:
    """A line of qualities may begin with @ or +, so they are told by their number alone."""
    lines = ((line, text.strip()) for line, text in source.lines())
    for line, header in lines:
        if not header:
            continue
        if not header.startswith("@"):
            raise source.error(f"expected a header such as '@id', not {shown(header)}", line)
        parts, qualities = [], 0
        for _, text in lines:
            if text.startswith(("+", "@")):
                break
            parts.append(text)
        else:
            text = ""
        sequence = "".join(parts)
        while text.startswith("+") and qualities < len(sequence) and (more := next(lines, None)):
            qualities += len(more[1])
        if not text.startswith("+") or qualities != len(sequence):
            raise source.error(
                f"the read {shown(header[1:])} lacks a quality for each of its "
                f"{len(sequence):,} bases; the file is damaged or cut short",
                line,
            )
        yield header[1:], sequence
