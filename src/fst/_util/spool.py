"""`Spool`: objects that wait in a temporary file, so that they take no memory."""

import errno
import mmap
import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import IO, Any, Generic, TypeVar

import numpy as np

Item = TypeVar("Item")

_ALIGNMENT = 64
"""Each array begins a cache line, as it did before it was written."""
_WORTH_MAPPING = 2**20
_MAPPING: dict[str, Any] = {"access": mmap.ACCESS_READ}
if hasattr(mmap, "MAP_POPULATE"):  # It reads the pages in order, however they are then used.
    _MAPPING = {"flags": mmap.MAP_SHARED | mmap.MAP_POPULATE, "prot": mmap.PROT_READ}


class TemporaryFolderError(OSError):
    """A fault of the temporary folder, and not of any file that was given."""


def temporary_folder() -> str:
    """TMPDIR is taken at its word. Python alone would pass over a full one in silence."""
    folder = os.environ.get("TMPDIR") or tempfile.gettempdir()
    if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise TemporaryFolderError(
            f"the temporary folder {folder} cannot be used; set TMPDIR to another"
        )
    return folder


@contextmanager
def blaming_temporary_folder() -> Iterator[None]:
    """Name the folder if writing to it finds no room."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise TemporaryFolderError(
            f"the temporary folder {temporary_folder()} is full ({error.strerror}); "
            "set TMPDIR to another"
        ) from None


class Spool(Generic[Item]):
    """A list whose items are pickled in a file. Threads may share it.

    The file has no name, so no other user can open it, and it goes with the spool or the process.
    """

    def __init__(self) -> None:
        with blaming_temporary_folder():
            self._file = tempfile.TemporaryFile(dir=temporary_folder())  # noqa: SIM115
        weakref.finalize(self, _close, self._file)
        self._lock = Lock()
        self._bounds = array("q", [0])

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __iter__(self) -> Iterator[Item]:
        return map(self.read, range(len(self)))

    def append(self, item: Item) -> int:
        """Gives the item's place."""
        chunks = _chunks(item)
        with self._lock:
            self._bounds.append(self._write(chunks, self._bounds[-1]))
            return len(self) - 1

    def overwrite(self, place: int, item: Item) -> None:
        """Replace an item by one of the same size, such as an array of the same shape."""
        chunks = _chunks(item)
        with self._lock:
            end = self._write(chunks, self._bounds[place])
        assert end == self._bounds[place + 1]

    def read(self, place: int) -> Item:
        """The item. The arrays of a large one are read-only views of the file."""
        data = np.frombuffer(self._bytes(*self._bounds[place : place + 2]), np.uint8)
        n_parts = int(data[:8].view(np.int64)[0])
        at = 8 * (n_parts + 1)
        parts = []
        for length in data[8:at].view(np.int64).tolist():
            at += -at % _ALIGNMENT
            parts.append(data[at : at + length].data)
            at += length
        return pickle.loads(parts[0], buffers=parts[1:])

    def _bytes(self, start: int, end: int) -> bytes | memoryview:
        if end - start < _WORTH_MAPPING:
            with self._lock:
                self._file.seek(start)
                return self._file.read(end - start)
        skipped = start % mmap.ALLOCATIONGRANULARITY
        size = skipped + end - start
        view = mmap.mmap(self._file.fileno(), size, offset=start - skipped, **_MAPPING)
        return memoryview(view)[skipped:]

    def _write(self, chunks: list[bytes | memoryview], start: int) -> int:
        """Gives the end of what was written."""
        with blaming_temporary_folder():
            self._file.seek(start)
            self._file.writelines(chunks)
            self._file.flush()
        return self._file.tell()


def _chunks(item: object) -> list[bytes | memoryview]:
    """The number of the parts, their lengths, the pickle and then its arrays, with padding."""
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(item, protocol=5, buffer_callback=buffers.append)
    parts = [memoryview(pickled), *(buffer.raw() for buffer in buffers)]
    header = array("q", [len(parts), *map(len, parts)]).tobytes()
    chunks: list[bytes | memoryview] = [header]
    at = len(header)
    for part in parts:
        padding = bytes(-at % _ALIGNMENT)
        chunks += [padding, part]
        at += len(padding) + len(part)
    return [*chunks, bytes(-at % _ALIGNMENT)]


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # After a failed write, closing tries to write the rest.
        file.close()
