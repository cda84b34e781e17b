"""The container: a ZIP of one JSON document and the arrays that it refers to."""

import io
import json
import operator
import os
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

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
_MOST_INFLATION = 50
"""The members may hold so many times the bytes of the file, so that none can exhaust the memory."""
_FEW_BYTES = 2**14
_TRIED_BYTES = 2**16
_MANY_BYTES = 2**20
"""From here on, a member is deflated in the quickest way."""
_DAMAGE = (
    ValueError,
    EOFError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    struct.error,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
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
        ascend = all(map(operator.lt, strings, islice(strings, 1, None)))  # This is quick to see.
        require(ascend or len(set(strings)) == len(strings), f"{key} are repeated")
        return strings

    def array(self, key: str, dtype: type | None = None, size: int | None = None) -> Array:
        """An array of numbers, which the caller must not change."""
        reference = self.record(key)
        array = reference._member_array(key)
        if reference.has("type"):
            array = reference._decoded(key, array)
        require(dtype is None or array.dtype == dtype, f"{key} has the wrong type")
        require(size in (None, len(array)), f"{key} has the wrong size")
        return array

    def _member_array(self, key: str) -> Array:
        data = _member(self._archive, self.get("array", str))
        stream = io.BytesIO(data)
        require(npy.read_magic(stream) == (1, 0), f"{key} is not an NPY 1.0 array")
        shape, _, found = npy.read_array_header_1_0(stream)
        require(found.kind in "biuf", f"{key} has the wrong type")
        array = np.frombuffer(data, found, offset=stream.tell())
        require(array.shape == shape, f"{key} has the wrong size")
        return np.require(array, found.newbyteorder("="), "A")

    def _decoded(self, key: str, codes: Array) -> Array:
        name = self.get("type", str)
        is_known = name in ("int32", "int64", "float64") and codes.dtype.kind == "u"
        require(is_known, f"{key} has the wrong type")
        levels = None
        if self.has("levels"):
            levels = self.record("levels")._member_array(key)
            fits = levels.dtype == name and codes.max(initial=0) < len(levels)
            require(fits, f"the levels of {key} do not fit it")
        are_differences = bool(self.optional("differences", bool))
        return decoded(Encoded(codes, are_differences, levels), np.dtype(name))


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
    arrays: dict[str, bytes] = {}

    def member(array: Array) -> Content:
        stream = io.BytesIO()
        little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
        npy.write_array(stream, little_endian, (1, 0), allow_pickle=False)
        name = f"{len(arrays)}.npy"
        arrays[name] = stream.getvalue()
        return {"array": name}

    def refer(array: Array) -> Content:
        held = encoded(array)
        if held is None:
            return member(array)
        reference = member(held.codes) | {"type": array.dtype.name}
        if held.are_differences:
            reference["differences"] = True
        if held.levels is not None:
            reference["levels"] = member(held.levels)
        return reference

    document = {"format": "fst", "version": VERSION, "kind": kind, "content": content}
    text = json.dumps(document, default=refer, allow_nan=False, separators=(",", ":"))
    members = {_DOCUMENT: text.encode(), **arrays}
    zipped = _zipped(members, may_deflate=True)
    if sum(map(len, members.values())) > _MOST_INFLATION * len(zipped):
        zipped = _zipped(members, may_deflate=False)
    with atomic_write(path) as file:
        file.write(zipped)


def _zipped(members: dict[str, bytes], *, may_deflate: bool) -> memoryview:
    """Only what shrinks by half is deflated, as the rest would be slow to load for little gain."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            start = data[:_TRIED_BYTES]
            shrinks = len(data) > _FEW_BYTES and 2 * len(zlib.compress(start, 1)) < len(start)
            method = zipfile.ZIP_DEFLATED if may_deflate and shrinks else zipfile.ZIP_STORED
            archive.writestr(_entry(name), data, method, 6 if len(data) < _MANY_BYTES else 1)
    return stream.getbuffer()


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
                inflated = sum(entry.file_size for entry in archive.infolist())
                size = stream.seek(0, os.SEEK_END)
                require(
                    inflated <= _MOST_INFLATION * size, "it is compressed more than fst ever does"
                )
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
    is_known = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    require(is_known, f"{name} is compressed in a way that fst never writes")
    end = entry.header_offset + entry.compress_size
    require(entry.header_offset >= 0 and end <= archive.start_dir, f"{name} lies outside the file")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)  # A plain read would inflate more than is stated.


# Ways to hold an array in fewer bytes. Each gives back exactly the values that it was given.

_SHORT = 1024
"""Shorter arrays are left as they are."""
_MOST_LEVELS = 2**16


class Encoded(NamedTuple):
    """An array as small whole numbers: its values, their differences, or places in `levels`."""

    codes: Array
    are_differences: bool = False
    levels: Array | None = None


def encoded(array: Array) -> Encoded | None:
    """None where the array is best left as it is."""
    if len(array) < _SHORT or array.dtype not in (np.int32, np.int64, np.float64):
        return None
    if array.dtype != np.float64 and (array[1:] >= array[:-1]).all():
        differences = _as_small_numbers(np.diff(array, prepend=0))
        if differences is not None:
            return Encoded(differences, are_differences=True)
    numbers = _as_small_numbers(array)
    if numbers is not None:
        return Encoded(numbers)
    if array.dtype != np.float64:
        return None
    # The bits tell 0.0 from -0.0, and let NaN equal itself.
    bits = np.ascontiguousarray(array).view(np.uint64)
    ordered = np.sort(bits)
    levels = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(levels) > min(_MOST_LEVELS, len(array) // 2):
        return None
    codes = levels.searchsorted(bits).astype(np.min_scalar_type(len(levels) - 1))
    return Encoded(codes, levels=levels.view(np.float64))


def decoded(held: Encoded, dtype: np.dtype) -> Array:
    if held.levels is not None:
        return held.levels.take(held.codes)
    return held.codes.cumsum(dtype=dtype) if held.are_differences else held.codes.astype(dtype)


def _as_small_numbers(array: Array) -> Array | None:
    """The values in a shorter type of whole numbers, if there is one that holds them."""
    highest = array.max()
    if np.signbit(array).any() or not highest < 2**32:
        return None
    numbers = array.astype(np.min_scalar_type(int(highest)))
    return numbers if numbers.itemsize < array.itemsize and (numbers == array).all() else None
