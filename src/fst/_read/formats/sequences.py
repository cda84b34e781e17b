"""FASTA and FASTQ. A sequence's id is the first word of its header."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from fst._data.terms import as_terms
from fst._defaults import PLAIN_SEQUENCE_TERMS
from fst._read.batch import groups
from fst._read.labels import cleaned
from fst._read.options import ReadOptions
from fst._read.sheet import CHARACTERS, Chunk, Declared, Request, Sheet
from fst._read.source import Source
from fst._util.messages import shown

Record = tuple[str, str]
"""A header, without its mark, and a sequence."""

COLUMN = "sequence"  # a model remembers this as its column of text
_GAPS = str.maketrans("", "", "-. \t\n")
_SINTAX = re.compile(r"(?:^|[;\s])tax=([^;]*)")
_NO_BASE = re.compile("[^ACGTUN]", re.IGNORECASE)


def fasta(source: Source, request: Request) -> Sheet | None:
    return _sheet(_fasta_records(source), request.options)


def fastq(source: Source, request: Request) -> Sheet | None:
    return _sheet(_fastq_records(source), request.options)


def _sheet(records: Iterator[Record], options: ReadOptions) -> Sheet | None:
    separator = None
    if options.labels is None and (options.ranks or str(options.label).lower() == "header"):
        separator = options.ranks or ";"
    parts = groups(records, lambda record: len(record[1]) + 100, CHARACTERS)
    chunks = (_chunk(group, separator) for group in parts)
    if (first := next(chunks, None)) is None:
        return None
    start = "".join(text[:200] for text in (first.texts or [])[:50])
    is_protein = 4 * len(_NO_BASE.findall(start)) > len(start)
    terms = as_terms("chars" if is_protein else PLAIN_SEQUENCE_TERMS)
    lacks = None if separator else "a file of sequences"
    declared = Declared(texts=(COLUMN,), lacks_labels=lacks, terms=terms)
    return Sheet(lambda _: chain([first], chunks), declared)


def _chunk(group: list[Record], separator: str | None) -> Chunk:
    """With a separator of ranks, the headers give the labels."""
    texts = [sequence.translate(_GAPS) for _, sequence in group]
    ids = [(header.split(None, 1) or [""])[0] for header, _ in group]
    y = cleaned([_lineage(header, separator) for header, _ in group]) if separator else None
    return Chunk(len(group), y=y, texts=texts, row_names=np.array(ids, object))


def _lineage(header: str, separator: str) -> str:
    """What follows "tax=" as in SINTAX, the id as in SILVA, or the last bar as in UNITE; or else
    all of the header, as in DADA2."""
    if sintax := _SINTAX.search(header):
        return sintax[1].replace(",", separator)
    first, *rest = header.split(None, 1) or [""]
    if rest and separator not in first:
        header = rest[0]
    elif separator != "|":
        header = header[header.partition(separator)[0].rfind("|") + 1 :]
    return header.strip().removesuffix(separator)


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
