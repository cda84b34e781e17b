"""An output file that is compressed as its suffix says, and appears only once it is whole."""

import bz2
import gzip
import lzma
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from fst._read.compression import zstd
from fst._util.files import PathLike, atomic_write

_GZIP_LEVEL = 3
"""It is three times as fast as the usual 6, and its files are a tenth larger."""


@contextmanager
def output_stream(path: PathLike, temporary: Path | None = None) -> Iterator[IO[bytes]]:
    """The same content always gives the same bytes. `temporary` is that of `atomic_write`."""
    suffix = os.path.splitext(path)[1].lower()
    with atomic_write(path, "wb", temporary) as file, _compressing(file, suffix) as stream:
        yield stream


def _compressing(file: IO[bytes], suffix: str) -> AbstractContextManager[Any]:
    if suffix == ".gz":
        return gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)
    if suffix == ".bz2":
        return bz2.BZ2File(file, "wb")
    if suffix == ".xz":
        return lzma.LZMAFile(file, "wb")
    if suffix in (".zst", ".zstd"):
        stream = zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1})
        stream.write(b"")  # Even an empty file needs a frame.
        return stream
    return nullcontext(file)
