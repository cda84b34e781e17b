"""A folder whose files are the partitions of one table, as Spark, Dask and Arrow write them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fst._read.formats.choice import format_by_suffix
from fst._read.formats.folder import entries_of, files_in, refuse_splits
from fst._read.sheet import Chunk, Sheet, named_width
from fst._read.source import plain_name

_FOLDER_COLUMN = "folder"
"""The column for the names of folders that do not say which column they are."""
_NOT_DATA = re.compile(r"_.*|(readme|licen[cs]e)(\..*)?", re.IGNORECASE)
_PART_NAME = re.compile(r"part[-_.]\d.*", re.IGNORECASE)
_DASK_PART_NAME = re.compile(r"\d+\.part")
"""The name that Dask gives to both CSV and JSON files."""
_UNPARTITIONED_FORMATS = ("mtx", "npz", "trn")
"""Formats whose files cannot be joined, because their rows and columns go by position."""
_TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class PartitionFile(NamedTuple):
    """One file of a partitioned table."""

    path: Path
    format: str | None
    columns: dict[str, str]
    """The values that its folders' names give to all its rows, as "year=2020" does."""


def partitions_of(
    root: Path, asked_format: str | None, ignore: Collection[str]
) -> list[PartitionFile]:
    """A table's files, ordered by the numbers in their names. Any other folder has none."""
    if asked_format in ("folder", "10x") or asked_format in _UNPARTITIONED_FORMATS:
        return []
    _refuse_transaction_log(root)
    partitions = []
    for path in _data_files(root, ignore):
        folders = path.relative_to(root).parts[:-1]
        format_name = asked_format or format_by_suffix(path.name)
        if not asked_format and not _is_partition(path.name, format_name, folders):
            return []
        partitions.append(PartitionFile(path, format_name, _columns_of(folders)))

    formats = sorted({str(partition.format) for partition in partitions})
    if len(formats) > 1:
        raise ValueError(
            f"the folder holds files of several formats ({', '.join(formats)}); "
            "give one file, or a folder whose files are all parts of one table"
        )
    names = (name for partition in partitions for name in partition.path.relative_to(root).parts)
    refuse_splits(name for name in names if not name.lower().startswith("label="))
    return sorted(partitions, key=lambda file: _natural_key(file.path.relative_to(root).as_posix()))


def _refuse_transaction_log(root: Path) -> None:
    for log, system in _TRANSACTION_LOGS.items():
        if (root / log).is_dir():
            raise ValueError(
                f"this is a {system} table, whose folder also holds rows that were removed; "
                "export its current rows to Parquet"
            )


def _data_files(root: Path, ignore: Collection[str]) -> Iterator[Path]:
    """The files below a folder, without _SUCCESS, README and the like."""
    for entry in entries_of(root):
        if entry.name in ignore:
            continue
        for path in files_in(entry):
            names = path.relative_to(root).parts
            if not any(_NOT_DATA.fullmatch(name) and "=" not in name for name in names):
                yield path


def _is_partition(file_name: str, format_name: str | None, folders: Sequence[str]) -> bool:
    """Whether a file is part of a table, and not a document or a matrix."""
    if _DASK_PART_NAME.fullmatch(plain_name(file_name)):
        return True
    has_part_name = bool(_PART_NAME.fullmatch(file_name))
    has_column_folder = any("=" in name for name in folders)
    if format_name is None:
        return has_part_name and has_column_folder
    if plain_name(file_name).endswith((".json", ".txt")):  # Such a file may well be one document.
        return has_part_name or has_column_folder
    return format_name not in _UNPARTITIONED_FORMATS


def _columns_of(folders: Sequence[str]) -> dict[str, str]:
    """The columns and values for which the names of a file's folders stand, as in Hive."""
    columns = {}
    plain_folders = []
    for name in folders:
        column, equals, value = name.partition("=")
        if not equals:
            plain_folders.append(unquote(name))
        elif value == "__HIVE_DEFAULT_PARTITION__":
            columns[unquote(column)] = ""
        else:
            columns[unquote(column)] = unquote(value)
    if plain_folders:
        columns[_FOLDER_COLUMN] = "/".join(plain_folders)
    return columns


def _natural_key(name: str) -> list[Any]:
    """A sort key by which "part-2" comes before "part-10"."""
    pieces = re.split(r"([0-9]{1,18})", name)
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def with_constant_columns(sheet: Sheet, columns: dict[str, str]) -> Sheet:
    """The table with further columns, each of one value, after its last named one."""
    added = {name: value for name, value in columns.items() if name not in sheet.header}
    if not added or sheet.metadata.is_typed or not sheet.header:
        return sheet
    values = list(added.values())
    start = named_width(sheet.header)

    def cells(
        file_cells: Callable[[int], Sequence[Any]], n_rows: int, position: int
    ) -> Sequence[Any]:
        if position < start:
            return file_cells(position)
        if position < start + len(values):
            return [values[position - start]] * n_rows
        return file_cells(position - len(values))

    def chunks(count_columns: list[int]) -> Iterator[Chunk]:
        for chunk in sheet.chunks(count_columns):
            yield chunk._replace(cells=partial(cells, chunk.cells, chunk.n_rows))

    header = [*sheet.header[:start], *added, *sheet.header[start:]]
    n_sampled = max(map(len, sheet.sample.values()))
    sample = {i: cells(sheet.sample.__getitem__, n_sampled, i) for i in range(len(header))}
    metadata = sheet.metadata._replace(
        not_counts=sheet.metadata.not_counts.union(added),
        likely_labels=([_FOLDER_COLUMN],) if _FOLDER_COLUMN in added else (),
    )
    return replace(sheet, chunks=chunks, metadata=metadata, header=header, sample=sample)
