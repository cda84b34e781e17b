"""`Source`: an open file or standard input, decompressed and decoded, and the errors about it."""

import io
import math
import os
import re
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias, cast

from fst._data.annotated import is_annotated
from fst._read.compression import decompressed, peek
from fst._util import cached_property
from fst._util.files import COMPRESSIONS, PathLike, refuse_output
from fst._util.messages import note, option
from fst._util.spool import blaming_temporary_folder, temporary_folder
from fstcore.scanner import count_lines

MAX_LINE = 2**26
"""The most characters in a line."""
BLOCK = 2**20
"""The characters that are read at a time, which is also about the size of a batch."""

NumberedLine: TypeAlias = tuple[int, str]
"""A line's number, from 1, and its text without the line end."""


class FileError(ValueError):
    """An error whose message already says where in which file it is."""


class BadLine(FileError):
    """The error for a line that could have been skipped."""


class NoRows(FileError):
    """The error for a valid file without a row of data."""


class TextBlock(NamedTuple):
    """Whole lines in UTF-8, each ended by a line feed."""

    first_line: int
    text: bytes

    def line_at(self, offset: int) -> int:
        """The number of the line that holds this byte of the text."""
        return self.first_line + count_lines(self.text[:offset])


class Source:
    """What a format reads from. It can be read once: as blocks, as lines or as a file.

    A source is live if it is a pipe whose lines are handed on as they arrive. Use `opened` to get
    a source.
    """

    def __init__(
        self, path: PathLike, encoding: str, encoding_option: str, stack: ExitStack
    ) -> None:
        self.path = None if os.fspath(path) == "-" else Path(path)
        self.name = "standard input" if self.path is None else os.fspath(path)
        self.encoding = encoding
        self.stack = stack
        """What is entered here closes with the source."""
        self.head = b""
        """The first bytes, after decompression."""
        self.anndata: Any = None
        """An AnnData, if one stands in place of a file."""
        self.is_live = False
        self.is_concatenated = False
        """Whether a byte-order mark has come in the midst of the text."""
        self.on_bad_line: Callable[[FileError], object] | None = None
        """If set, a line that cannot be a row is skipped, and this is called with its error."""
        self._encoding_option = encoding_option
        self._is_plain_file = False
        self._line_ends: deque[tuple[int, list[str]]] = deque(maxlen=16)
        """For the latest blocks that had carriage returns, the first line and each line's end."""
        self._last_arrived_line = math.inf
        """In a live source, the last line with text that has arrived. A batch must end there."""

    def _open(self, is_live: bool) -> None:
        raw = self.stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
        is_file = bool(self.path and self.path.is_file())
        self.is_live = is_live and not is_file and _has_one_byte_line_feeds(self.encoding)
        self.head, self._stream = peek(raw, is_live=self.is_live)
        content = decompressed(self.head, self._stream)
        if content is not None:
            self.head, self._stream = peek(content)
            self.is_live = False
        self._is_plain_file = is_file and content is None

    def wait_for_head(self) -> None:
        """Stop being live, and so get a whole `head`."""
        self.head, self._stream = peek(self._stream)
        self.is_live = False
        vars(self).pop("head_text", None)

    @property
    def plain_name(self) -> str:
        return plain_name(self.name)

    @property
    def is_folder(self) -> bool:
        return bool(self.path and self.path.is_dir())

    @cached_property
    def head_text(self) -> str:
        """The start of the text, from its first visible character, with line feeds as line ends."""
        head = self.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")
        return _with_line_feeds(head)

    def error(self, cause: str, line: int | None = None, unit: str = "line") -> FileError:
        """The error to raise for a fault in this file."""
        place = self.name if line is None else f"{self.name}, {unit} {line}"
        return FileError(f"{place}: {cause}")

    def refuse_or_skip(self, error: FileError) -> None:
        """Raise the error of a bad line, unless such lines are to be skipped."""
        if self.on_bad_line is None:
            raise BadLine(str(error)) from None
        self.on_bad_line(error)

    def blocks(
        self, *, is_prose: bool = False, has_a_row_a_line: bool = False, keeps_ends: bool = False
    ) -> Iterator[TextBlock]:
        """The text in blocks, whatever its encoding and line ends.

        With `is_prose`, a carriage return ends no line of a file that has line feeds. If it
        `has_a_row_a_line`, a line that is no text can be skipped, and becomes a blank one. If it
        `keeps_ends`, `end_of` tells how a recent line ended.
        """
        newline = "" if keeps_ends else None
        if is_prose and "\n" in self.head.decode(self.encoding, "replace"):
            newline = "\n"
        line = 1
        for text in self._arriving_texts() if self.is_live else self._buffered_texts(newline):
            self._check_line_length(text, line)
            if keeps_ends and "\r" in text:
                self._line_ends.appendleft((line, re.findall("\r\n?|\n", text)))
            if keeps_ends or (self.is_live and newline is None):
                text = _with_line_feeds(text)
            # Each of several files that were concatenated may begin with a byte-order mark.
            if "\ufeff" in text:
                self.is_concatenated |= "\n\ufeff" in text or (line > 1 and text[0] == "\ufeff")
                text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
            ended = text if text.endswith("\n") else text + "\n"
            try:
                block = TextBlock(line, ended.encode())
            except UnicodeEncodeError as error:
                if not has_a_row_a_line:
                    raise self._decoding_error(line + text.count("\n", 0, error.start)) from None
                lines = starmap(self._encoded_or_blank, enumerate(ended.split("\n"), line))
                block = TextBlock(line, b"\n".join(lines))
            line += count_lines(block.text)
            if self.is_live:
                trailing_line_feeds = text.count("\n", len(text.rstrip()))
                self._last_arrived_line = line - max(trailing_line_feeds, 1)
            yield block

    def end_of(self, line: int) -> str:
        """The characters that ended a line, which matter within a quoted cell."""
        for first_line, ends in self._line_ends:
            if 0 <= line - first_line < len(ends):
                return ends[line - first_line]
        return "\n"

    def _encoded_or_blank(self, line: int, text: str) -> bytes:
        try:
            return text.encode()
        except UnicodeEncodeError:
            self.refuse_or_skip(self._decoding_error(line))
            return b""

    def has_anywhere(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether any line matches, by a second reading. For a pipe, that cannot be told."""
        if self.path is None or not self.path.is_file():
            return False
        with opened(self.path, self.encoding, self._encoding_option) as again:
            return any(pattern.search(block.text) for block in again.blocks())

    def _check_line_length(self, text: str, first_line: int) -> None:
        """Refuse a block whose last line is too long. No other line of it can be."""
        if len(text) <= MAX_LINE:
            return
        last_line = text.removesuffix("\n").rpartition("\n")[2]
        if len(last_line) > MAX_LINE:
            cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
            raise self.error(cause, first_line + text.count("\n", 0, -1))

    def _buffered_texts(self, newline: str | None) -> Iterator[str]:
        """Runs of whole lines. Only a line that is too long is broken off."""
        stream = io.TextIOWrapper(self._stream, self.encoding, "surrogateescape", newline)
        while text := stream.read(BLOCK):
            n_unfinished = len(text) - 1 - text.rfind("\n")
            if n_unfinished:
                text += stream.readline(MAX_LINE + 1 - n_unfinished)
            yield text

    def _arriving_texts(self) -> Iterator[str]:
        """Runs of whole lines, each as soon as it has arrived."""
        waiting = bytearray()
        while piece := cast(Any, self._stream).read1(BLOCK):
            end = len(waiting) + piece.rfind(b"\n") + 1 if b"\n" in piece else 0
            waiting += piece
            if len(waiting) - end > 4 * MAX_LINE:  # The line is too long in any encoding.
                end = len(waiting)
            if end:
                yield waiting[:end].decode(self.encoding, "surrogateescape")
                del waiting[:end]
        if waiting:
            yield waiting.decode(self.encoding, "surrogateescape")

    def size_in_chunk(self, line: int, size: int) -> float:
        """How much the row in this line counts toward a full chunk.

        That is its `size`, but the last row that has arrived in a live source fills the chunk.
        """
        return math.inf if line >= self._last_arrived_line else size

    def lines(self, *, is_prose: bool = False) -> Iterator[NumberedLine]:
        return lines_of(self.blocks(is_prose=is_prose))

    def filled_lines(self) -> list[NumberedLine]:
        """All the lines that are not blank. The file can then be read again."""
        if self.is_folder:
            raise self.error("this is a folder, not a file with one entry a line")
        content = self._stream.read()
        self._stream = io.BytesIO(content)
        lines = [(line, text) for line, text in self.lines() if text.strip()]
        self._stream = io.BytesIO(content)
        return lines

    def content(self) -> bytes:
        """All the bytes, for a format that says its own encoding."""
        return self._stream.read()

    def text_pieces(self) -> Iterator[str]:
        """The text, in pieces that may end anywhere."""
        stream = io.TextIOWrapper(self._stream, self.encoding)
        yield stream.read(BLOCK + 1).removeprefix("\ufeff")
        while piece := stream.read(BLOCK):
            yield piece

    @cached_property
    def seekable_path(self) -> Path:
        """An uncompressed file with this content: the file itself, or a temporary file."""
        if self.path and self._is_plain_file:
            return self.path.resolve()
        with blaming_temporary_folder():
            made = TemporaryDirectory(dir=temporary_folder(), ignore_cleanup_errors=True)
            folder = self.stack.enter_context(made)
            path = Path(folder, "input")
            with path.open("wb") as copy:
                shutil.copyfileobj(self._stream, copy)
        return path

    def _decoding_error(self, line: int | None) -> FileError:
        return self.error(
            f"the bytes are not {self.encoding} text; set {option(self._encoding_option)} to the "
            "file's, such as cp1252 or utf-16",
            line,
        )


def _has_one_byte_line_feeds(encoding: str) -> bool:
    """Whether lines can be found before the bytes are decoded, as they cannot in UTF-16."""
    return "\n\n".encode(encoding).endswith(b"\n\n")


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(blocks: Iterable[TextBlock]) -> Iterator[NumberedLine]:
    for block in blocks:
        yield from enumerate(block.text.decode().split("\n")[:-1], block.first_line)


def note_gap(line: int) -> None:
    note(f"Lines without data, such as line {line}, were left out.", "gap")


def plain_name(name: str) -> str:
    """A file's name in lower case, without the suffix of its compression."""
    stem, suffix = os.path.splitext(name.lower())
    return stem if suffix in COMPRESSIONS else stem + suffix


@contextmanager
def opened(
    path: Any, encoding: str, encoding_option: str = "encoding", *, is_live: bool = False
) -> Iterator[Source]:
    """Open a file, a folder, "-" or an AnnData. A ValueError in the block gets the file's name.

    `encoding_option` is the option that sets this file's encoding. With `is_live`, the lines of a
    pipe are handed on as they arrive.
    """
    if is_annotated(path):
        source = Source("the AnnData", encoding, encoding_option, ExitStack())
        source.path = None
        source.anndata = path
        yield source
        return
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the source must be a path, '-' or an AnnData, not {type(path).__name__}")
    with ExitStack() as stack:
        source = Source(path, encoding, encoding_option, stack)
        with naming(source.name):
            try:
                if not source.is_folder:
                    refuse_output(path)
                    source._open(is_live)
                yield source
            except UnicodeError:
                raise source._decoding_error(None) from None


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Begin a ValueError of the block with the name of a file, unless it has one."""
    try:
        yield
    except FileError:
        raise
    except ValueError as error:
        raise FileError(f"{name}: {error}") from None
