"""One text a line: plain, or with its labels as fastText has it."""

import re
from collections.abc import Iterator

import numpy as np

from fst._read.batch import groups
from fst._read.labels import cleaned
from fst._read.sheet import CHARACTERS, Chunk, Declared, Request, Sheet
from fst._read.source import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S*?),?(?!\S)")


def sheet(source: Source, request: Request) -> Sheet:
    def chunks(_: list[int]) -> Iterator[Chunk]:
        """An empty line is a row too, unless only such lines follow."""
        blanks = 0
        for group in _groups(source):
            texts = [""] * blanks + [text for _, text in group]
            size = next((i for i in range(len(texts), 0, -1) if texts[i - 1].strip()), 0)
            size = len(texts) if source.is_live else size
            blanks = len(texts) - size
            yield Chunk(size, texts=texts[:size])
        yield Chunk(blanks, texts=[""] * blanks, is_empty=np.ones(blanks, bool))

    return Sheet(chunks, Declared(lacks_labels="a file of lines"))


def fasttext(source: Source, request: Request) -> Sheet:
    return Sheet(lambda _: map(_labelled, _groups(source)))


def _groups(source: Source) -> Iterator[list[tuple[int, str]]]:
    lines = ((line, text.removesuffix("\r")) for line, text in source.lines(is_prose=True))
    return groups(lines, lambda row: source.weight(row[0], len(row[1]) + 60), CHARACTERS)


def _labelled(group: list[tuple[int, str]]) -> Chunk:
    found = [list(dict.fromkeys(_LABEL.findall(text))) for _, text in group]
    has_several = any(len(own) > 1 for own in found)
    y = cleaned([tuple(own) if has_several else "".join(own) for own in found])
    return Chunk(
        len(group),
        lambda row: group[row][0],
        y=y,
        texts=[_LABEL.sub("", text) for _, text in group],
        is_empty=np.array([not text.strip() for _, text in group]),
    )
