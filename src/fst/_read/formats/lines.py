"""One text a line: plain, or with its label as fastText has it."""

import re
from collections.abc import Iterator

from fst._read.batch import Batch, groups
from fst._read.joining import require_labels
from fst._read.labels import several_labels, text_labels
from fst._read.options import Options
from fst._read.source import Source
from fst._read.text import CHARACTERS, text_batch
from fst._util.wording import listed

_LABEL = re.compile(r"(?<!\S)__label__(\S*)")


def batches(source: Source, options: Options) -> Iterator[Batch]:
    require_labels("a file of lines", source, options)
    for group in groups(_texts(source, options), lambda text: len(text) + 60, CHARACTERS):
        yield text_batch(group, None)


def _texts(source: Source, options: Options) -> Iterator[str]:
    """An empty line is a row too, but at the end of the file only if it is to be predicted."""
    blanks = 0
    for _, text in source.lines():
        if text.strip() or options.predicting:
            yield from [""] * blanks + [text]
            blanks = 0
        else:
            blanks += 1


def fasttext(source: Source, options: Options) -> Iterator[Batch]:
    lines = (row for row in source.lines() if row[1].strip() or options.predicting)
    for group in groups(lines, lambda row: len(row[1]) + 60, CHARACTERS):
        labels = []
        for line, text in group:
            own = list(dict.fromkeys(_LABEL.findall(text)))
            if len(own) > 1 and options.like is None:
                raise source.error(f"there are {several_labels()}: {listed(own)}", line)
            labels.append(own[0] if len(own) == 1 else "")
        y = text_labels(labels, [line for line, _ in group], source, options)
        yield text_batch([_LABEL.sub("", text) for _, text in group], y)
