"""FST's TRN: a header, then every number of every row, the rows grouped by class."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from fst._read.formats.numbers import NumberParser
from fst._read.sheet import MATRIX_IDS, Chunk, FormatRequest, Sheet, in_groups
from fst._read.source import BLOCK, NumberedLine, Source
from fst._util import sparse
from fst._util.checks import MAX_CLASSES, MAX_FEATURES, check_limit
from fst._util.messages import shown
from fst._util.types import Floats, Ints

_SIZE_KEYS = ("#features", "#classes")


def sheet(source: Source, request: FormatRequest) -> Sheet:
    return Sheet(lambda _count_columns: _chunks(source))


def _chunks(source: Source) -> Iterator[Chunk]:
    sizes, lines = _read_header(source.lines(), source)
    width, class_ends = _checked_sizes(sizes, source)
    n_rows = int(class_ends[-1])
    numbers = NumberParser(source)
    unfinished_row: Floats = np.empty(0)
    n_rows_read = 0
    for group in in_groups(lines, lambda line: len(line[1]) + 1, max(BLOCK, width)):
        words_by_line = [text.split() for _, text in group]
        words = np.array(list(chain.from_iterable(words_by_line)), object)
        line_of_word = np.repeat([line for line, _ in group], list(map(len, words_by_line)))
        n_expected = (n_rows - n_rows_read) * width - len(unfinished_row)
        if len(words) > n_expected:
            cause = f"there are more numbers than the header's {n_rows} rows of {width}"
            raise source.error(cause, int(line_of_word[n_expected]))
        values = np.append(unfinished_row, numbers.parse(words, line_of_word))
        n_whole_rows = len(values) // width
        whole_rows, unfinished_row = np.split(values, [n_whole_rows * width])
        y = class_ends.searchsorted(n_rows_read + np.arange(n_whole_rows), "right")
        yield _chunk(whole_rows.reshape(-1, width), y)
        n_rows_read += n_whole_rows
    if n_rows_read < n_rows:
        raise source.error(
            f"the numbers end after {n_rows_read} of the header's {n_rows} rows of {width}"
        )


def _chunk(values: Floats, y: Ints) -> Chunk:
    X = sparse.csr_array(values)
    return Chunk(len(y), counts=lambda: X, feature_names=MATRIX_IDS, y=y)


def _read_header(
    lines: Iterator[NumberedLine], source: Source
) -> tuple[dict[str, list[int]], Iterator[NumberedLine]]:
    """The numbers after #features and #classes, and the lines of data."""
    sizes: dict[str, list[int]] = {}
    for line, text in lines:
        words = text.lower().replace(",", " ").split()
        if not words or words[0].startswith(";"):
            continue
        key, *values = words
        if key in _SIZE_KEYS:
            if not values or not all(re.fullmatch("[0-9]{1,18}", value) for value in values):
                raise source.error(f"{key} must be followed by whole numbers", line)
            sizes[key] = list(map(int, values))
        elif key == "#data":
            return sizes, chain([(line, text.strip()[len(key) :])], lines)
        elif not key.startswith("#"):
            return sizes, chain([(line, text)], lines)
        elif key not in ("#datafile", "#title"):
            raise source.error(f"{shown(key)} is not a TRN header line", line)
    return sizes, lines


def _checked_sizes(sizes: dict[str, list[int]], source: Source) -> tuple[int, Ints]:
    """The number of features, and the row at which each class ends."""
    for key in _SIZE_KEYS:
        if key not in sizes:
            raise source.error(f"the header has no {key} line")
    width = sizes["#features"][0]
    n_classes, *class_sizes = sizes["#classes"]
    check_limit(width, MAX_FEATURES, "features")
    check_limit(n_classes, MAX_CLASSES, "classes")
    check_limit(sum(class_sizes), 2**62, "rows")
    if not width or not n_classes:
        raise source.error("the header declares no features or no classes")
    if len(class_sizes) != n_classes:
        raise source.error(
            f"#classes declares {n_classes} classes, but gives {len(class_sizes)} sizes"
        )
    return width, np.cumsum(class_sizes)
