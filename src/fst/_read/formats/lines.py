"""One text a line: plain, or with its labels as fastText has it."""

import re
from collections.abc import Iterator

import numpy as np

from fst._read.labels import clean_labels
from fst._read.sheet import CHUNK_CHARACTERS, Chunk, FormatRequest, Metadata, Sheet, in_groups
from fst._read.source import NumberedLine, Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*?),?(?!\S)")


def sheet(source: Source, request: FormatRequest) -> Sheet:
    """A sheet of plain lines. A blank line is a row too, unless only such lines follow."""

    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        n_held_back = 0
        for group in _line_groups(source):
            texts = [""] * n_held_back + [text for _, text in group]
            n_rows = len(texts)
            while not source.is_live and n_rows and not texts[n_rows - 1].strip():
                n_rows -= 1
            n_held_back = len(texts) - n_rows
            yield Chunk(n_rows, texts=texts[:n_rows])
        yield Chunk(n_held_back, texts=[""] * n_held_back, is_empty=np.ones(n_held_back, bool))

    return Sheet(chunks, Metadata(unlabelled_kind="a file of lines"))


def fasttext_sheet(source: Source, request: FormatRequest) -> Sheet:
    return Sheet(lambda _count_columns: map(_fasttext_chunk, _line_groups(source)))


def _line_groups(source: Source) -> Iterator[list[NumberedLine]]:
    def size(numbered: NumberedLine) -> float:
        line, text = numbered
        return source.size_in_chunk(line, len(text) + 60)

    lines = ((line, text.removesuffix("\r")) for line, text in source.lines(is_prose=True))
    return in_groups(lines, size, CHUNK_CHARACTERS)


def _fasttext_chunk(group: list[NumberedLine]) -> Chunk:
    labels_by_row = [tuple(dict.fromkeys(_FASTTEXT_LABEL.findall(text))) for _, text in group]
    if any(len(labels) > 1 for labels in labels_by_row):
        y = clean_labels(labels_by_row)
    else:
        y = clean_labels([labels[0] if labels else "" for labels in labels_by_row])
    return Chunk(
        n_rows=len(group),
        line_of=lambda row: group[row][0],
        y=y,
        texts=[_FASTTEXT_LABEL.sub("", text) for _, text in group],
        is_empty=np.array([not text.strip() for _, text in group]),
    )
