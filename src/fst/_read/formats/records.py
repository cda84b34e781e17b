"""The objects of a JSON Lines file, or of a JSON array, one at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from fst._read.source import MAX_LINE, Source

Record = tuple[int, dict[str, Any], int]
"""An object's line, the object and its length."""

# Labels stay as they are written, and NaN is a missing value.
_DECODER = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda word: None if word == "NaN" else word
)
_BLANKS = re.compile(r"\s*")


def records(source: Source) -> Iterator[Record]:
    return _of_array(source) if source.head_text.startswith("[") else _of_lines(source)


def _of_lines(source: Source) -> Iterator[Record]:
    for line, text in source.lines():
        if text.strip():
            try:
                record = _DECODER.decode(text)
            except (ValueError, RecursionError) as error:
                cause = (
                    f"each line must be one JSON object ({getattr(error, 'msg', error)}), "
                    "or the file one array of them"
                )
                raise source.error(cause, line) from None
            if not isinstance(record, dict):
                raise source.error("each line must be one JSON object, not a list or a value", line)
            yield line, record, len(text)


def _of_array(source: Source) -> Iterator[Record]:
    pieces = source.pieces()
    text, at, line = "", 0, 1

    def read_on() -> bool:
        """At least double what is held, so that a long object is parsed only a few times."""
        nonlocal text, at
        more, size = [text[at:]], 0
        while size <= len(more[0]) and (piece := next(pieces, "")):
            more.append(piece)
            size += len(piece)
        text, at = "".join(more), 0
        return size > 0

    def peek() -> str:
        nonlocal at, line
        while True:
            blanks = _BLANKS.match(text, at)
            assert blanks is not None
            at, line = blanks.end(), line + blanks[0].count("\n")
            if at < len(text) or not read_on():
                return text[at : at + 1]

    mark = peek()
    while mark != "]":
        at += 1
        if (mark := peek()) == "]":
            break
        while mark == "{":
            try:
                record, end = _DECODER.raw_decode(text, at)
                break
            except (ValueError, RecursionError) as error:
                if len(text) - at > MAX_LINE or not read_on():
                    cause = f"the object is unsound or cut short ({getattr(error, 'msg', error)})"
                    raise source.error(cause, line) from None
        else:
            cause = "must hold an object for each row" if mark else "is cut short"
            raise source.error(f"the array {cause}", line)
        yield line, record, end - at
        at, line = end, line + text.count("\n", at, end)
        if (mark := peek()) not in (",", "]"):
            raise source.error(f"the array {'lacks a comma' if mark else 'is cut short'}", line)
    at += 1
    if peek():
        raise source.error("there is more after the end of the array", line)
