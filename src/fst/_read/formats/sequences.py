"""FASTA and FASTQ. A sequence's id is the first word of its header."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

import numpy as np

from fst._data.terms import as_terms, without_gaps
from fst._defaults import PLAIN_SEQUENCE_TERMS
from fst._read.labels import clean_labels
from fst._read.options import ReadOptions
from fst._read.sheet import CHUNK_CHARACTERS, Chunk, FormatRequest, Metadata, Sheet, in_groups
from fst._read.source import Source
from fst._util.messages import note, option, shown
from fst._util.types import Array

_SequenceRecord: TypeAlias = tuple[str, str]
"""A header, without its > or @, and a sequence."""

SEQUENCE_COLUMN = "sequence"
"""What a model of sequences remembers as its column of text."""
_SINTAX_LINEAGE = re.compile(r"(?:^|[;\s])tax=([^;]*)")
_RDP_LINEAGE = re.compile(r"\sLineage=(?:Root;rootrank;)?(.*)")
_PR2_LINEAGE = re.compile(r"[^|]*\|\d+S_rRNA\|[^|]*\|[^|]*\|(.*\S)")
_ANNOTATIONS = re.compile(r" \[\w+=.*")
_NOT_A_BASE = re.compile("[^ACGTUN]", re.IGNORECASE)


def fasta_sheet(source: Source, request: FormatRequest) -> Sheet | None:
    return _sheet(_fasta_records(source), request.options)


def fastq_sheet(source: Source, request: FormatRequest) -> Sheet | None:
    return _sheet(_fastq_records(source), request.options)


def _sheet(records: Iterator[_SequenceRecord], options: ReadOptions) -> Sheet | None:
    rank_separator = None
    if options.labels is None and (options.ranks or str(options.label).lower() == "header"):
        rank_separator = options.ranks or ";"
    groups = in_groups(records, lambda record: len(record[1]) + 100, CHUNK_CHARACTERS)
    chunks = (_chunk(group, rank_separator) for group in groups)
    first = next(chunks, None)
    if first is None:
        return None
    if rank_separator and first.y is not None:
        _check_lineages(first.y, rank_separator)
    metadata = Metadata(
        texts=(SEQUENCE_COLUMN,),
        unlabelled_kind=None if rank_separator else "a file of sequences",
        terms=as_terms("chars" if _are_proteins(first.texts or []) else PLAIN_SEQUENCE_TERMS),
    )
    return Sheet(lambda _count_columns: chain([first], chunks), metadata)


def _are_proteins(sequences: list[str]) -> bool:
    """Whether more than a quarter of the first letters are no bases."""
    letters = "".join(sequence[:200] for sequence in sequences[:50])
    return 4 * len(_NOT_A_BASE.findall(letters)) > len(letters)


def _chunk(records: list[_SequenceRecord], rank_separator: str | None) -> Chunk:
    """The chunk of some records. With a separator of ranks, their headers give the labels."""
    headers = [header for header, _ in records]
    y = None
    if rank_separator:
        y = clean_labels([_lineage(header, rank_separator) for header in headers])
    return Chunk(
        n_rows=len(records),
        y=y,
        texts=[without_gaps(sequence) for _, sequence in records],
        row_names=np.array([_id_and_description(header)[0] for header in headers], object),
    )


def _id_and_description(header: str) -> list[str]:
    """A header's first word, and the rest if there is any."""
    return header.split(None, 1) or [""]


def _lineage(header: str, separator: str) -> str:
    """The lineage in a header. docs/files.md has an example of each form."""
    if sintax := _SINTAX_LINEAGE.search(header):
        return sintax[1].replace(",", separator)
    if rdp := _RDP_LINEAGE.search(header):  # Each name is followed by its rank.
        return separator.join(name.strip('"') for name in rdp[1].split(";")[::2] if name)
    if separator == "|" and (pr2 := _PR2_LINEAGE.match(header)):
        return pr2[1]
    lineage = max(reversed(header.split("\t")), key=lambda field: field.count(separator))
    lineage = _ANNOTATIONS.sub("", lineage)
    first_word, *description = _id_and_description(lineage)
    if description and separator not in first_word and "\t" not in header:
        lineage = description[0]
    elif separator != "|":
        lineage = max(reversed(lineage.split("|")), key=lambda field: field.count(separator))
    return lineage.strip().removesuffix(separator)


def _check_lineages(y: Array, separator: str) -> None:
    """Show the first lineage, and refuse lineages that begin with each sequence's own number."""
    roots = [label.partition(separator)[0] for label in y.tolist() if separator in label]
    if len(set(roots)) == len(y) > 2 and all(re.search(r"\d", root) for root in roots):
        raise ValueError(
            f"each lineage would begin with an id, as in {shown(y[0])}; give a table of ids and "
            f"lineages as {option('labels')}"
        )
    note(f"Labels are from the headers, and the first is {y[0][:200]!r}.", "first lineage")


def _fasta_records(source: Source) -> Iterator[_SequenceRecord]:
    header = None
    parts: list[str] = []
    for line, text in source.lines():
        text = text.strip()
        if text.startswith(">"):
            if header is not None:
                yield header, "".join(parts)
            header = text[1:]
            parts = []
        elif text and not text.startswith(";"):
            if header is None:
                raise source.error(f"expected a header such as '>id', not {shown(text)}", line)
            if ">" in text:
                raise source.error("a header begins in the midst of a sequence's line", line)
            parts.append(text)
    if header is not None:
        yield header, "".join(parts)


def _fastq_records(source: Source) -> Iterator[_SequenceRecord]:
    lines = ((line, text.strip()) for line, text in source.lines())
    for line, header in lines:
        if not header:
            continue
        if not header.startswith("@"):
            raise source.error(f"expected a header such as '@id', not {shown(header)}", line)
        parts = []
        has_plus_line = False
        for _, text in lines:
            if text.startswith(("+", "@")):
                has_plus_line = text[0] == "+"
                break
            parts.append(text)
        sequence = "".join(parts)
        # A line of qualities may begin with @ or +, so only their number shows where they end.
        n_qualities = 0
        if has_plus_line and sequence:
            for _, qualities in lines:
                n_qualities += len(qualities)
                if n_qualities >= len(sequence):
                    break
        if not has_plus_line or n_qualities != len(sequence):
            raise source.error(
                f"the read {shown(header[1:])} lacks a quality for each of its "
                f"{len(sequence):,} bases; the file is damaged or cut short",
                line,
            )
        yield header[1:], sequence
