"""Streaming decompression of gzip, bzip2, xz and zstd, in which any damage is an error."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_HEAD_BYTES = 2**16
"""The first bytes, by which a file's compression and format are recognised."""
_COMPRESSED_BYTES = 2**16
"""The compressed bytes that are read at a time."""
_PLAIN_BYTES = 2**20
"""The uncompressed bytes that are read at a time."""
_BGZIP_START = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
_BGZIP_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_ZSTD_START = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
"""A frame of data, or one to skip, with which pzstd begins."""
_ZSTD_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
"""What ``zstd --long=31`` needs, as in the dumps of Reddit."""


def peek(stream: Any, *, is_live: bool = False) -> tuple[bytes, IO[bytes]]:
    """The first bytes of a stream, and a stream that still begins with them.

    If it `is_live`, neither waits for more than a line.
    """
    read = stream.read1 if is_live else stream.read
    head = read(_HEAD_BYTES)
    while is_live and b"\n" not in head and len(head) < _HEAD_BYTES:
        more = read(_HEAD_BYTES)
        if not more:
            break
        head += more

    def pieces() -> Iterator[bytes]:
        yield head
        while piece := read(_PLAIN_BYTES):
            yield piece

    return head, _as_stream(pieces())


def decompressed(head: bytes, stream: IO[bytes]) -> IO[bytes] | None:
    """The content of a stream that begins with `head`, or None if it is not compressed."""
    if head.startswith(b"\x1f\x8b"):
        pieces = _gzip_pieces(stream, is_bgzip=bool(_BGZIP_START.match(head)))
    elif re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", head):
        pieces = _multistream_pieces(stream, bz2.BZ2Decompressor)
    elif head.startswith(b"\xfd7zXZ\0"):
        pieces = _multistream_pieces(stream, lzma.LZMADecompressor)
    elif _ZSTD_START.match(head):
        pieces = _multistream_pieces(stream, partial(zstd.ZstdDecompressor, options=_ZSTD_WINDOW))
    else:
        return None
    return _as_stream(_reporting_damage(pieces))


def _reporting_damage(pieces: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from pieces
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if getattr(error, "errno", None):  # The disk is at fault, and not the data.
            raise
        raise ValueError(f"the compressed data is damaged or cut short ({error})") from None


def _gzip_pieces(stream: IO[bytes], *, is_bgzip: bool) -> Iterator[bytes]:
    """The content of a gzip file.

    bgzip writes many whole gzip streams, so only its end marker shows that none is missing.
    """
    tail = b""

    def compressed_pieces() -> Iterator[bytes]:
        nonlocal tail
        while piece := stream.read(_COMPRESSED_BYTES):
            tail = (tail + piece)[-len(_BGZIP_END) :]
            yield piece

    with gzip.open(_as_stream(compressed_pieces())) as file:
        while piece := file.read(_PLAIN_BYTES):
            yield piece
    if is_bgzip and tail != _BGZIP_END:
        raise EOFError("bgzip's end marker is missing")


def _multistream_pieces(stream: IO[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """The content of a bzip2, xz or zstd file, which may hold several streams.

    Python's own readers take a later stream that is damaged for the end of the file.
    """
    compressed = b""
    while True:
        compressed = compressed or stream.read(_COMPRESSED_BYTES)
        if not compressed:
            return
        compressed = compressed.lstrip(b"\0")  # Streams may be padded with zeros.
        if not compressed:
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not compressed:
                compressed = stream.read(_COMPRESSED_BYTES)
                if not compressed:
                    raise EOFError("the file ends in the midst of a stream")
            yield decompressor.decompress(compressed, _PLAIN_BYTES)
            compressed = b""
        compressed = decompressor.unused_data


def _as_stream(pieces: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_PieceStream(pieces))


class _PieceStream(io.RawIOBase):
    """A raw stream that reads from an iterator of bytes."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._current = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        n_bytes = self._current.readinto(buffer)
        if n_bytes:
            return n_bytes
        self._current = io.BytesIO(next(self._pieces, b""))
        return self._current.readinto(buffer)
