"""An open file or standard input, unzipped and decoded, and the errors and notes about it."""

import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from fst._io.options import PathLike
from fst._util.wording import option
from fstcore.scanner import count_lines

MAX_LINE = 2**26
"""Characters in a line."""
BLOCK = 2**20
"""Characters read at a time, which is also about the size of a batch."""
_HEAD = 2**16


class FileError(ValueError):
    """A fault whose message already says where it is."""


class Block(NamedTuple):
    """Whole lines in UTF-8, each ended by a line feed, and the number of the first."""

    line: int
    text: bytes

    def line_at(self, offset: int) -> int:
        return self.line + count_lines(self.text[:offset])


class Source:
    """What a format reads from. It can be read once, as blocks, as lines or as a file."""

    def __init__(self, path: PathLike, encoding: str, stack: ExitStack) -> None:
        self.path = None if os.fspath(path) == "-" else Path(path)
        self.name = "standard input" if self.path is None else os.fspath(path)
        self.encoding = encoding
        self.notes: list[str] = []
        self.head = b""
        self.label: str | None = None
        self.text: str | None = None
        """The headings of those two columns, once a format has chosen them."""
        self._stack = stack
        self._noted: set[str] = set()

    def _open(self) -> None:
        raw = self._stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
        self.head, self._stream = _peek(raw)
        self._zipped = self.head.startswith(b"\x1f\x8b")
        if self._zipped:
            self.head, self._stream = _peek(gzip.GzipFile(fileobj=self._stream))

    def error(self, cause: str, line: int | None = None, unit: str = "line") -> FileError:
        """The error to raise for a fault in this file."""
        return FileError(f"{self.name}{'' if line is None else f', {unit} {line}'}: {cause}")

    def note(self, sentence: str) -> None:
        """Tell the user of a choice, once."""
        if sentence not in self._noted:
            self._noted.add(sentence)
            self.notes.append(sentence)

    def blocks(self) -> Iterator[Block]:
        """The text, whatever its encoding and line ends."""
        stream = io.TextIOWrapper(self._stream, self.encoding, "surrogateescape")
        line = 1
        while text := stream.read(BLOCK):
            begun = len(text) - 1 - text.rfind("\n")
            rest = stream.readline(MAX_LINE + 1 - begun) if begun else ""
            if begun + len(rest) > MAX_LINE and not rest.endswith("\n"):
                cause = f"the line is longer than the limit of {MAX_LINE:,} characters"
                raise self.error(cause, line + text.count("\n"))
            text = (text if line > 1 else text.removeprefix("\ufeff")) + rest
            try:
                block = Block(line, (text if text.endswith("\n") else text + "\n").encode())
            except UnicodeEncodeError as error:
                raise self._undecodable(line + text.count("\n", 0, error.start)) from None
            yield block
            line += count_lines(block.text)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and text, without its end."""
        for block in self.blocks():
            yield from enumerate(block.text.decode().split("\n")[:-1], block.line)

    def file(self) -> Path:
        """A plain file with this content, for readers that seek: itself, or a passing copy."""
        if self.path and self.path.is_file() and not self._zipped:
            return self.path.resolve()
        folder = self._stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        copy = Path(folder, "input")
        with copy.open("wb") as out:
            shutil.copyfileobj(self._stream, out)
        return copy

    def _undecodable(self, line: int | None) -> FileError:
        return self.error(
            f"the bytes are not {self.encoding} text; set {option('encoding')} to the file's, "
            "such as cp1252 or utf-16",
            line,
        )


@contextmanager
def opened(path: PathLike, encoding: str) -> Iterator[Source]:
    """Open a file, a folder or "-". Any ValueError inside the block comes to name it."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the source must be a path or '-', not {type(path).__name__}")
    with ExitStack() as stack:
        source = Source(path, encoding, stack)
        try:
            if not (source.path and source.path.is_dir()):
                source._open()
            yield source
        except FileError:
            raise
        except UnicodeError:
            raise source._undecodable(None) from None
        except ValueError as error:
            raise source.error(str(error)) from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise source.error(f"the compressed data is damaged or cut short ({error})") from None


def _peek(stream: Any) -> tuple[bytes, IO[bytes]]:
    """The first bytes of a stream, and a stream that still begins with them."""
    head = stream.read(_HEAD)
    return head, io.BufferedReader(_Rejoined(head, stream))


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)
