"""The container: an uncompressed ZIP of one JSON document and the arrays that it refers to."""

import io
import json
import os
import struct
import tokenize
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib import format as npy

from fst._migrations import document_content
from fst._util.files import atomic_write
from fst._util.types import Array

VERSION = 4
_DOCUMENT = "fst.json"
_SIGNATURE = b"PK\x03\x04"
_NAME_AT = 30
"""The offset of the name of a ZIP's first member."""
_HEAD = _NAME_AT + len(_DOCUMENT)
_DAMAGE = (
    ValueError,
    EOFError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    struct.error,
    tokenize.TokenError,
    zipfile.BadZipFile,
)

Content = dict[str, Any]
"""JSON values, and one-dimensional arrays of numbers."""


def require(condition: object, fault: str) -> None:
    """Refuse the file being read, unless `condition` holds."""
    if not condition:
        raise ValueError(fault)


class Record:
    """An object of the document. Each value is taken out with the type that it must have."""

    def __init__(self, values: dict[str, Any], archive: zipfile.ZipFile) -> None:
        self.values = values
        self._archive = archive

    def has(self, key: str, kind: type = object) -> bool:
        """Whether there is a value, not null, of this type."""
        return self.values.get(key) is not None and isinstance(self.values[key], kind)

    def get(self, key: str, kind: type) -> Any:
        require(type(self.values.get(key)) is kind, f"{key} is missing or of the wrong type")
        return self.values[key]

    def optional(self, key: str, kind: type) -> Any:
        """The value as `get` gives it, or None if it is missing or null."""
        return self.get(key, kind) if self.has(key) else None

    def record(self, key: str) -> "Record":
        return Record(self.get(key, dict), self._archive)

    def strings(self, key: str) -> list[str]:
        """A list of distinct strings."""
        strings = self.get(key, list)
        require(set(map(type, strings)) <= {str}, f"{key} are not all text")
        require(len(set(strings)) == len(strings), f"{key} are repeated")
        return strings

    def array(self, key: str, dtype: type | None = None, size: int | None = None) -> Array:
        """A read-only array of numbers. It takes no more memory than it does of the file."""
        data = _member(self._archive, self.record(key).get("array", str))
        stream = io.BytesIO(data)
        require(npy.read_magic(stream) == (1, 0), f"{key} is not an NPY 1.0 array")
        shape, _, found = npy.read_array_header_1_0(stream)
        native = found.newbyteorder("=")
        require(
            found.kind in "biuf" and (dtype is None or native == dtype), f"{key} has the wrong type"
        )
        array = np.frombuffer(data, found, offset=stream.tell())
        require(array.shape == shape and size in (None, len(array)), f"{key} has the wrong size")
        return np.require(array, native, "A")


def is_saved(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a regular file that begins as a saved one does, whole or not."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        head = file.read(_HEAD)
    return len(head) == _HEAD and _may_begin(head)


def may_replace(path: str | os.PathLike[str]) -> bool:
    """Whether a regular file is empty, or a saved one however short."""
    with open(path, "rb") as file:
        return _may_begin(file.read(_HEAD))


def _may_begin(head: bytes) -> bool:
    return _SIGNATURE.startswith(head[:4]) and _DOCUMENT.encode().startswith(head[_NAME_AT:])


def write(path: str | os.PathLike[str], kind: str, content: Content) -> None:
    """Write the file atomically. The same content always gives the same bytes."""
    arrays: dict[str, Array] = {}

    def refer(array: Array) -> dict[str, str]:
        name = f"{len(arrays)}.npy"
        arrays[name] = array.astype(array.dtype.newbyteorder("<"), copy=False)
        return {"array": name}

    document = {"format": "fst", "version": VERSION, "kind": kind, "content": content}
    text = json.dumps(document, default=refer, allow_nan=False)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(_DOCUMENT), text)
        for name, array in arrays.items():
            with archive.open(_entry(name), "w", force_zip64=array.nbytes > 2**30) as member:
                npy.write_array(member, array, (1, 0), allow_pickle=False)


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.create_system = 3  # This says Unix, so that every platform writes the same bytes.
    entry.external_attr = 0o644 << 16
    return entry


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[tuple[str, Record]]:
    """The file's kind and content. A ValueError in the block is reported as damage to the file."""
    name = os.fspath(path)
    with open(path, "rb") as file:
        head = file.read(_HEAD)
        if not _may_begin(head):
            raise ValueError(f"{name} is not a file saved by fst")
        stream = file if file.seekable() else io.BytesIO(head + file.read())
        try:
            with zipfile.ZipFile(stream) as archive:
                values = json.loads(_member(archive, _DOCUMENT))
                document = Record(values if isinstance(values, dict) else {}, archive)
                version = document.get("version", int)
                require(document.get("format", str) == "fst" and version > 0, "its header is wrong")
                if version <= VERSION:
                    kind = document.get("kind", str)
                    content = document_content(document.get("content", dict), kind, version)
                    yield kind, Record(content, archive)
                    return
        except _DAMAGE as error:
            cause = "its end is missing" if "not a zip file" in str(error) else error
            raise ValueError(f"{name} is truncated or damaged: {cause}") from None
    raise ValueError(
        f"{name} was saved by a newer fst, in format version {version}; this one reads up to "
        f"version {VERSION}. Upgrade fst-select"
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, which have passed their checksum."""
    require(name in archive.namelist(), f"{name} is missing")
    entry = archive.getinfo(name)
    require(entry.compress_type == zipfile.ZIP_STORED, f"{name} is compressed")
    end = entry.header_offset + entry.compress_size
    require(entry.header_offset >= 0 and end <= archive.start_dir, f"{name} lies outside the file")
    return archive.read(entry)
