"""An open file or standard input, unpacked and decoded, and the errors and notes about it."""

import io
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from fst._data.annotated import is_annotated
from fst._data.terms import Terms
from fst._read.options import Choices, PathLike
from fst._util.wording import option
from fstcore.scanner import count_lines

MAX_LINE = 2**26
"""Characters in a line."""
BLOCK = 2**20
"""Characters read at a time, which is also about the size of a batch."""
_HEAD = 2**16
_PACKED = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)", "lzma": rb"\xfd7zXZ\0"}
"""How the files of each of Python's modules begin."""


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

    def __init__(self, path: PathLike, encoding: str, stack: ExitStack) -> None:
        self.path = None if os.fspath(path) == "-" else Path(path)
        self.name = "standard input" if self.path is None else os.fspath(path)
        self.encoding = encoding
        self.notes: list[str] = []
        self.head = b""
        self.choices = Choices()
        self.usual_terms: Terms | None = None
        """Those that suit its texts, as its first batch shows."""
        self.partition: dict[str, str] = {}
        """The columns that a part has from the names of its folders, such as label=x."""
        self.cells: Any = None
        """An AnnData, which stands in place of a file."""
        self._zipped = False
        self._stack = stack
        self._noted: set[str] = set()

    def _open(self) -> None:
        raw = self._stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
        self.head, self._stream = _peek(raw)
        for module, start in _PACKED.items():
            if not self._zipped and re.match(start, self.head):
                self._zipped = True
                self.head, self._stream = _peek(_Unpacked(import_module(module).open(self._stream)))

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

    def note(self, sentence: str, kind: str | None = None) -> None:
        """Tell the user of a choice, once. Of the notes of one `kind`, only the first is given."""
        if (kind or sentence) not in self._noted:
            self._noted.add(kind or sentence)
            self.notes.append(sentence)

    def note_gap(self, line: int) -> None:
        self.note(f"Lines without data, such as line {line}, were left out.", "gap")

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
            # Each of several files that were joined may begin with a byte-order mark.
            text = (text + rest).removeprefix("\ufeff").replace("\n\ufeff", "\n")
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

    def filled_lines(self) -> list[tuple[int, str]]:
        """All the lines that are not blank."""
        if self.is_folder:
            raise self.error("this is a folder, not a file with one entry a line")
        return [(line, text) for line, text in self.lines() if text.strip()]

    def pieces(self) -> Iterator[str]:
        """The text, cut anywhere."""
        stream = io.TextIOWrapper(self._stream, self.encoding)
        yield stream.read(BLOCK + 1).removeprefix("\ufeff")
        yield from iter(lambda: stream.read(BLOCK), "")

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


def plain_name(name: str) -> str:
    """A file's name in lower case, without the suffix of its compression."""
    return re.sub(r"\.(gz|bz2|xz)$", "", name.lower())


@contextmanager
def opened(path: Any, encoding: str) -> Iterator[Source]:
    """Open a file, a folder, "-" or an AnnData. A ValueError in the block comes to name a file."""
    if is_annotated(path):
        source = Source("the AnnData", encoding, ExitStack())
        source.path, source.cells = None, path
        yield source
        return
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"the source must be a path, '-' or an AnnData, not {type(path).__name__}")
    with ExitStack() as stack:
        source = Source(path, encoding, stack)
        try:
            if not source.is_folder:
                source._open()
            yield source
        except FileError:
            raise
        except UnicodeError:
            raise source._undecodable(None) from None
        except ValueError as error:
            raise source.error(str(error)) from None


def _peek(stream: Any) -> tuple[bytes, IO[bytes]]:
    """The first bytes of a stream, and a stream that still begins with them."""
    head = stream.read(_HEAD)
    return head, io.BufferedReader(_Rejoined(head, stream))


class _Unpacked(io.RawIOBase):
    """Each kind of compression has errors of its own, and here they become one."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(f"the compressed data is damaged or cut short ({error})") from None


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto(buffer)
