"""`Spool`: objects that wait in a temporary file, so that they take no memory."""

import errno
import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import IO, Generic, TypeVar

import numpy as np

Item = TypeVar("Item")

_ALIGNMENT = 64
"""Each array begins a cache line, as it did before it was written."""


def temporary_folder() -> str:
    """TMPDIR is taken at its word. Python alone would pass over a full one in silence."""
    return os.environ.get("TMPDIR") or tempfile.gettempdir()


@contextmanager
def blaming_temporary_folder() -> Iterator[None]:
    """Name the folder if writing to it fails."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        fault = "is full" if is_full else "cannot be used"
        raise OSError(
            error.errno,
            f"the temporary folder {temporary_folder()} {fault} ({error.strerror}); "
            "set TMPDIR to another",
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
        """A copy of the item. Its arrays are read straight into their memory."""
        start = self._bounds[place]
        size = self._bounds[place + 1] - start
        room = np.empty(size + _ALIGNMENT, np.uint8)
        data = room[-room.ctypes.data % _ALIGNMENT :][:size]
        with self._lock:
            self._file.seek(start)
            self._file.readinto(data)
        n_parts = int(data[:8].view(np.int64)[0])
        at = 8 * (n_parts + 1)
        parts = []
        for length in data[8:at].view(np.int64).tolist():
            at += -at % _ALIGNMENT
            parts.append(data[at : at + length].data)
            at += length
        return pickle.loads(parts[0], buffers=parts[1:])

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
    return chunks


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # After a failed write, closing tries to write the rest.
        file.close()
