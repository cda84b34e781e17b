"""FST's TRN: a header, then every number of every row, the rows grouped by class."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from fst._read.batch import Ids, groups
from fst._read.formats.numbers import Numbers
from fst._read.sheet import Chunk, Counts, Request, Sheet
from fst._read.source import BLOCK, Source
from fst._util import sparse
from fst._util.checks import MAX_CLASSES, MAX_FEATURES, check_limit
from fst._util.messages import shown
from fst._util.types import Floats, Ints

Lines = Iterator[tuple[int, str]]


def sheet(source: Source, request: Request) -> Sheet:
    return Sheet(lambda _: _chunks(source))


def _chunks(source: Source) -> Iterator[Chunk]:
    width, ends, lines = _header(source.lines(), source)
    numbers, expected = Numbers(source), width * int(ends[-1])
    rest: Floats = np.empty(0)
    row = 0
    for group in groups(lines, lambda line: len(line[1]) + 1, max(BLOCK, width)):
        words = [text.split() for _, text in group]
        places = np.repeat([line for line, _ in group], list(map(len, words)))
        if len(places) > (room := expected - row * width - len(rest)):
            cause = f"there are more numbers than the header's {ends[-1]} rows of {width}"
            raise source.error(cause, int(places[room]))
        values = numbers.parse(np.array(list(chain(*words)), object), places)
        whole, rest = np.split(
            np.append(rest, values), [(len(rest) + len(values)) // width * width]
        )
        X = sparse.csr_array(whole.reshape(-1, width))
        y = ends.searchsorted(row + np.arange(X.shape[0]), "right")
        yield Chunk(len(y), counts=partial(Counts, X, Ids(0, True)), y=y)
        row += X.shape[0]
    if row < ends[-1]:
        raise source.error(
            f"the numbers end after {row} of the header's {ends[-1]} rows of {width}"
        )


def _header(lines: Lines, source: Source) -> tuple[int, Ints, Lines]:
    """The number of features, the row at which each class ends, and the lines of data."""
    fields: dict[str, list[int]] = {}
    for line, text in lines:
        key, *words = text.lower().replace(",", " ").split() or [";"]
        if key in ("#features", "#classes"):
            if not words or not all(re.fullmatch("[0-9]{1,18}", word) for word in words):
                raise source.error(f"{key} must be followed by whole numbers", line)
            fields[key] = list(map(int, words))
        elif key == "#data" or not key.startswith(("#", ";")):
            lines = chain([(line, text.strip()[len(key) :] if key == "#data" else text)], lines)
            break
        elif key not in ("#datafile", "#title") and not key.startswith(";"):
            raise source.error(f"{shown(key)} is not a TRN header line", line)
    for key in ("#features", "#classes"):
        if key not in fields:
            raise source.error(f"the header has no {key} line")
    width, (n_classes, *sizes) = fields["#features"][0], fields["#classes"]
    check_limit(width, MAX_FEATURES, "features")
    check_limit(n_classes, MAX_CLASSES, "classes")
    check_limit(sum(sizes), 2**62, "rows")
    if not width or not n_classes:
        raise source.error("the header declares no features or no classes")
    if len(sizes) != n_classes:
        raise source.error(f"#classes declares {n_classes} classes, but gives {len(sizes)} sizes")
    return width, np.cumsum(sizes), lines
