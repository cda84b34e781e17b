"""A folder whose files are the parts of one table, as Spark, Dask and Arrow write them."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fst._read.formats.choice import by_suffix
from fst._read.formats.folder import entries_of, files_in, refuse_splits
from fst._read.sheet import Chunk, Sheet
from fst._read.source import plain_name

FOLDER = "folder"
"""The column of a part whose folders' names do not say which column they are."""

_BESIDE = re.compile(r"_.*|(readme|licen[cs]e)(\..*)?", re.IGNORECASE)
_PART = re.compile(r"part[-_.]\d.*", re.IGNORECASE)
_OF_DASK = re.compile(r"\d+\.part")  # CSV or JSON
_WHOLE = ("mtx", "npz", "trn")  # their rows and columns go by position
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class Part(NamedTuple):
    path: Path
    format: str | None
    columns: dict[str, str]
    """Those that its folders' names give it."""


def parts_of(root: Path, asked: str | None, ignore: Collection[str]) -> list[Part]:
    """In the order of the numbers in their names. None if the folder is of another kind."""
    if asked in ("folder", "10x", *_WHOLE):
        return []
    for log, system in _LOGS.items():
        if (root / log).is_dir():
            raise ValueError(
                f"this is a {system} table, whose folder also holds rows that were removed; "
                "export its current rows to Parquet"
            )
    parts, kinds = [], set()
    for path in (file for e in entries_of(root) if e.name not in ignore for file in files_in(e)):
        folders = path.relative_to(root).parts[:-1]
        if any(_BESIDE.fullmatch(name) and "=" not in name for name in (*folders, path.name)):
            continue
        pairs = [name.split("=", 1) for name in folders if "=" in name]
        kind = asked or by_suffix(path.name)
        if not (asked or _OF_DASK.fullmatch(plain_name(path.name))):
            is_plain = plain_name(path.name).endswith((".json", ".txt")) or kind is None
            if kind is None and not (_PART.fullmatch(path.name) and pairs):
                return []
            if kind in _WHOLE or (is_plain and not pairs and not _PART.fullmatch(path.name)):
                return []  # a file of JSON may well be one document
        kinds.add(kind)
        columns = {unquote(key): _value(value) for key, value in pairs}
        if bare := [unquote(name) for name in folders if "=" not in name]:
            columns[FOLDER] = "/".join(bare)
        parts.append(Part(path, kind, columns))
    if len(kinds) > 1:
        raise ValueError(
            f"the folder holds files of several formats ({', '.join(sorted(map(str, kinds)))}); "
            "give one file, or a folder whose files are all parts of one table"
        )
    steps = (step for part in parts for step in part.path.relative_to(root).parts)
    refuse_splits(step for step in steps if not step.lower().startswith("label="))
    return sorted(parts, key=lambda part: _by_number(part.path.relative_to(root).as_posix()))


def _by_number(name: str) -> list[Any]:
    return [int(own) if i % 2 else own for i, own in enumerate(re.split(r"([0-9]{1,18})", name))]


def _value(text: str) -> str:
    return "" if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text)


def with_columns(sheet: Sheet, columns: dict[str, str]) -> Sheet:
    """A table with further columns, each of one value, after its last named one."""
    extra = {name: value for name, value in columns.items() if name not in sheet.header}
    if not extra or sheet.declared.is_typed or not sheet.header:
        return sheet
    values, n = list(extra.values()), len(extra)
    end = max((i for i, name in enumerate(sheet.header, 1) if name), default=1)

    def cells(own: Any, size: int, at: int) -> Sequence[Any]:
        return [values[at - end]] * size if end <= at < end + n else own(at - n * (at >= end))

    def chunks(counts: list[int]) -> Iterator[Chunk]:
        for chunk in sheet.chunks(counts):
            yield chunk._replace(cells=partial(cells, chunk.cells, chunk.size))

    header = [*sheet.header[:end], *extra, *sheet.header[end:]]
    size = max(map(len, sheet.sample.values()))
    sample = {at: cells(sheet.sample.__getitem__, size, at) for at in range(len(header))}
    declared = sheet.declared.beside(extra)._replace(likely_labels=([FOLDER] * (FOLDER in extra),))
    return replace(sheet, chunks=chunks, declared=declared, header=header, sample=sample)
