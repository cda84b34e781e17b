"""gzip, bzip2 and xz, unpacked as a stream, in which any damage or missing end is an error."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

_HEAD = _PIECE = 2**16
_BGZIP = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def peek(stream: Any, *, is_live: bool = False) -> tuple[bytes, IO[bytes]]:
    """The first bytes of a stream, and a stream that still begins with them.

    If it `is_live`, neither waits for more than a line.
    """
    read = stream.read1 if is_live else stream.read
    head = read(_HEAD)
    while is_live and b"\n" not in head and len(head) < _HEAD and (more := read(_HEAD)):
        head += more

    def pieces() -> Iterator[bytes]:
        yield head
        yield from iter(lambda: read(16 * _PIECE), b"")

    return head, io.BufferedReader(_Joined(pieces()))


def unpacked(head: bytes, stream: IO[bytes]) -> IO[bytes] | None:
    """None for a stream that is not packed."""
    if head.startswith(b"\x1f\x8b"):
        pieces = _of_gzip(stream, is_bgzip=bool(_BGZIP.match(head)))
    elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", head):
        pieces = _of_streams(stream, bz2.BZ2Decompressor)
    elif head.startswith(b"\xfd7zXZ\0"):
        pieces = _of_streams(stream, lzma.LZMADecompressor)
    else:
        return None
    return io.BufferedReader(_Joined(_worded(pieces)))


def _worded(pieces: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from pieces
    except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
        if getattr(error, "errno", None):  # the disk's fault
            raise
        raise ValueError(f"the compressed data is damaged or cut short ({error})") from None


def _of_gzip(stream: IO[bytes], *, is_bgzip: bool) -> Iterator[bytes]:
    """bgzip writes many whole gzip streams, so only its last one shows that none is missing."""
    tail = b""

    def packed() -> Iterator[bytes]:
        nonlocal tail
        while piece := stream.read(_PIECE):
            tail = (tail + piece)[-len(_BGZIP_END) :]
            yield piece

    with gzip.open(io.BufferedReader(_Joined(packed()))) as file:
        yield from iter(lambda: file.read(16 * _PIECE), b"")
    if is_bgzip and tail != _BGZIP_END:
        raise EOFError("bgzip's end marker is missing")


def _of_streams(stream: IO[bytes], unpacker: Callable[[], Any]) -> Iterator[bytes]:
    """Python's own readers take a later stream that is damaged for the end of the file."""
    packed = b""
    while packed := packed or stream.read(_PIECE):
        if not (packed := packed.lstrip(b"\0")):  # padding
            continue
        own = unpacker()
        while not own.eof:
            if own.needs_input and not (packed := packed or stream.read(_PIECE)):
                raise EOFError("the file ends in the midst of a stream")
            yield own.decompress(packed, 16 * _PIECE)
            packed = b""
        packed = own.unused_data


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self._piece.readinto(buffer)):
            self._piece = io.BytesIO(next(self._pieces, b""))
        return size or self._piece.readinto(buffer)
