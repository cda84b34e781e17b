"""An open file or standard input, unpacked and decoded, and the errors about it."""

import errno
import io
import math
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, NamedTuple, cast

from fst._data.annotated import is_annotated
from fst._read.unpacking import peek, unpacked
from fst._util.files import PathLike, refuse_output
from fst._util.messages import note, option
from fstcore.scanner import count_lines

MAX_LINE = 2**26
"""Characters in a line."""
BLOCK = 2**20
"""Characters read at a time, which is also about the size of a batch."""


class FileError(ValueError):
    """A fault whose message already says where it is."""


class NoRows(FileError):
    """A sound file without a row of data."""


class Block(NamedTuple):
    """Whole lines in UTF-8, each ended by a line feed, and the number of the first."""

    line: int
    text: bytes

    def line_at(self, offset: int) -> int:
        return self.line + count_lines(self.text[:offset])


class Source:
    """What a format reads from. It can be read once, as blocks, as lines or as a file."""

    def __init__(self, path: PathLike, encoding: str, role: str, stack: ExitStack) -> None:
        self.path = None if os.fspath(path) == "-" else Path(path)
        self.name = "standard input" if self.path is None else os.fspath(path)
        self.encoding, self._role, self.stack = encoding, role, stack
        self.head = b""
        self.cells: Any = None
        """An AnnData, which stands in place of a file."""
        self._pause = math.inf
        """In a live source, the last filled line that has arrived. A batch must end there."""
        self.is_live = self._is_plain = False

    def _open(self, is_live: bool) -> None:
        raw = self.stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
        is_pipe = not (self.path and self.path.is_file())
        self.is_live = is_live and is_pipe and "\n\n".encode(self.encoding).endswith(b"\n\n")
        self.head, self._stream = peek(raw, is_live=self.is_live)
        if inner := unpacked(self.head, self._stream):
            (self.head, self._stream), self.is_live = peek(inner), False
        self._is_plain = inner is None and bool(self.path and self.path.is_file())

    def wait(self) -> None:
        """Stop being live, and so get a whole `head`."""
        (self.head, self._stream), self.is_live = peek(self._stream), False
        vars(self).pop("head_text", None)

    @property
    def plain_name(self) -> str:
        return plain_name(self.name)

    @property
    def is_folder(self) -> bool:
        return bool(self.path and self.path.is_dir())

    @cached_property
    def head_text(self) -> str:
        """The start of the text, from its first visible character, with plain line ends."""
        head = self.head.decode(self.encoding, "replace").lstrip("\ufeff \t\r\n")
        return head.replace("\r\n", "\n").replace("\r", "\n")

    def error(self, cause: str, line: int | None = None, unit: str = "line") -> FileError:
        """The error to raise for a fault in this file."""
        return FileError(f"{self.name}{'' if line is None else f', {unit} {line}'}: {cause}")

    def blocks(self, *, is_prose: bool = False) -> Iterator[Block]:
        """The text, whatever its encoding and line ends.

        With `is_prose`, a carriage return ends no line of a file that has line feeds.
        """
        ends = "\n" if is_prose and "\n" in self.head.decode(self.encoding, "replace") else None
        line = 1
        for text in self._arrivals() if self.is_live else self._stretches(ends):
            if len(text) > MAX_LINE and len(text.removesuffix("\n").rpartition("\n")[2]) > MAX_LINE:
                cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
                raise self.error(cause, line + text.count("\n", 0, -1))
            if self.is_live and ends is None:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            # Each of several files that were joined may begin with a byte-order mark.
            text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
            try:
                block = Block(line, (text if text.endswith("\n") else text + "\n").encode())
            except UnicodeEncodeError as error:
                raise self._undecodable(line + text.count("\n", 0, error.start)) from None
            line += count_lines(block.text)
            if self.is_live:
                self._pause = line - max(text.count("\n", len(text.rstrip())), 1)
            yield block

    def _stretches(self, ends: str | None) -> Iterator[str]:
        """Whole lines, unless the last is too long."""
        stream = io.TextIOWrapper(self._stream, self.encoding, "surrogateescape", ends)
        while text := stream.read(BLOCK):
            begun = len(text) - 1 - text.rfind("\n")
            yield text + (stream.readline(MAX_LINE + 1 - begun) if begun else "")

    def _arrivals(self) -> Iterator[str]:
        """As `_stretches`, each as soon as it has come."""
        waiting, stream = bytearray(), cast(Any, self._stream)
        while piece := stream.read1(BLOCK):
            end = len(waiting) + piece.rfind(b"\n") + 1 if b"\n" in piece else 0
            waiting += piece
            if end := len(waiting) if len(waiting) - end > 4 * MAX_LINE else end:
                yield waiting[:end].decode(self.encoding, "surrogateescape")
                del waiting[:end]
        if waiting:
            yield waiting.decode(self.encoding, "surrogateescape")

    def weight(self, line: int, size: int) -> float:
        """That of a row toward a full batch."""
        return math.inf if line >= self._pause else size

    def lines(self, *, is_prose: bool = False) -> Iterator[tuple[int, str]]:
        return lines_of(self.blocks(is_prose=is_prose))

    def filled_lines(self) -> list[tuple[int, str]]:
        """All the lines that are not blank. The file can then be read again."""
        if self.is_folder:
            raise self.error("this is a folder, not a file with one entry a line")
        self._stream = io.BytesIO(content := self._stream.read())
        lines = [(line, text) for line, text in self.lines() if text.strip()]
        self._stream = io.BytesIO(content)
        return lines

    def pieces(self) -> Iterator[str]:
        """The text, cut anywhere."""
        stream = io.TextIOWrapper(self._stream, self.encoding)
        yield stream.read(BLOCK + 1).removeprefix("\ufeff")
        yield from iter(lambda: stream.read(BLOCK), "")

    @cached_property
    def file(self) -> Path:
        """A plain file with this content, for readers that seek: itself, or a passing copy."""
        if self.path and self._is_plain:
            return self.path.resolve()
        with spilling(self.name):
            folder = self.stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
            with (copy := Path(folder, "input")).open("wb") as out:
                shutil.copyfileobj(self._stream, out)
        return copy

    def _undecodable(self, line: int | None) -> FileError:
        return self.error(
            f"the bytes are not {self.encoding} text; set {option(self._role)} to the file's, "
            "such as cp1252 or utf-16",
            line,
        )


def lines_of(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    """Each line's number and text, without its end."""
    for block in blocks:
        yield from enumerate(block.text.decode().split("\n")[:-1], block.line)


def note_gap(line: int) -> None:
    note(f"Lines without data, such as line {line}, were left out.", "gap")


@contextmanager
def spilling(name: str) -> Iterator[None]:
    """Blame the temporary folder, and not the file, if the block finds no room there."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise FileError(
            f"{name} needs a passing copy, but the temporary folder {gettempdir()} is full "
            f"({error.strerror}); set TMPDIR to another"
        ) from None


def plain_name(name: str) -> str:
    """A file's name in lower case, without the suffix of its compression."""
    return re.sub(r"\.(gz|bz2|xz)$", "", name.lower())


@contextmanager
def opened(
    path: Any, encoding: str, role: str = "encoding", *, is_live: bool = False
) -> Iterator[Source]:
    """Open a file, a folder, "-" or an AnnData. A ValueError in the block comes to name a file.

    `role` is the option that sets this file's encoding. With `is_live`, the lines of a pipe are
    handed on as they arrive.
    """
    if is_annotated(path):
        source = Source("the AnnData", encoding, role, ExitStack())
        source.path, source.cells = None, path
        yield source
        return
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the source must be a path, '-' or an AnnData, not {type(path).__name__}")
    with ExitStack() as stack:
        source = Source(path, encoding, role, stack)
        try:
            if not source.is_folder:
                refuse_output(path)
                source._open(is_live)
            yield source
        except FileError:
            raise
        except UnicodeError:
            raise source._undecodable(None) from None
        except ValueError as error:
            raise source.error(str(error)) from None
