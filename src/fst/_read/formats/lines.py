"""One text a line: plain, or with its labels as fastText has it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from fst._read.labels import clean_labels
from fst._read.sheet import CHUNK_CHARACTERS, Chunk, FormatRequest, Metadata, Sheet, in_groups
from fst._read.source import NumberedLine, Source

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*?),?(?!\S)")
_TWO_LABELS = re.compile(rb"__label__(\S++).*[ \t]__label__(?!\1(?!\S))")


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
    """A line without a label is missing one, unless some line has several. Then it has none."""

    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        has_several_anywhere = cache(partial(source.has_anywhere, _TWO_LABELS))
        is_multilabel = False
        for group in _line_groups(source):
            labels = [tuple(dict.fromkeys(_FASTTEXT_LABEL.findall(text))) for _, text in group]
            is_multilabel = is_multilabel or any(len(of_row) > 1 for of_row in labels)
            if not is_multilabel and () in labels:
                is_multilabel = has_several_anywhere()
            yield _fasttext_chunk(group, labels if is_multilabel else list(map("".join, labels)))

    return Sheet(chunks)


def _line_groups(source: Source) -> Iterator[list[NumberedLine]]:
    def size(numbered: NumberedLine) -> float:
        line, text = numbered
        return source.size_in_chunk(line, len(text) + 60)

    lines = ((line, text.removesuffix("\r")) for line, text in source.lines(is_prose=True))
    return in_groups(lines, size, CHUNK_CHARACTERS)


def _fasttext_chunk(group: list[NumberedLine], labels: Sequence[object]) -> Chunk:
    return Chunk(
        n_rows=len(group),
        line_of=lambda row: group[row][0],
        y=clean_labels(labels),
        texts=[_FASTTEXT_LABEL.sub("", text) for _, text in group],
        is_empty=np.array([not text.strip() for _, text in group]),
    )
