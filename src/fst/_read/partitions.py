"""A folder whose files are the partitions of one table, as Spark, Dask and Arrow write them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from fst._read.formats.choice import format_by_suffix
from fst._read.formats.folder import entries_of, files_in, note_hidden, refuse_splits
from fst._read.sheet import Chunk, Sheet, named_width
from fst._read.source import plain_name
from fst._util.messages import listed, note, option

_FOLDER_COLUMN = "folder"
"""The column for the names of folders that do not say which column they are."""
_ABOUT_DATA = re.compile(r"(readme|licen[cs]e)(\..*)?", re.IGNORECASE)
_PART_NAME = re.compile(r"part[-_.]\d.*", re.IGNORECASE)
_HADOOP_PART_NAME = re.compile(r"part(-[mr])?-\d{5}(-[\da-f-]{36}-c\d+\.txt)?")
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
    if asked_format in ("folder", "10x", "mail") or asked_format in _UNPARTITIONED_FORMATS:
        return []
    _refuse_other_stores(root)
    partitions = []
    others = []
    left_out = []
    for path in _files_of(root, ignore):
        *folders, name = path.relative_to(root).parts
        format_name = format_by_suffix(name)
        if _is_no_data(folders, name, format_name):
            left_out.append(path)
        elif asked_format or _is_partition(name, format_name, folders):
            partitions.append(
                PartitionFile(path, asked_format or format_name, _columns_of(folders))
            )
        else:
            others.append(path)
    if not partitions or _is_tenx(others):
        return []
    _refuse_mixture(root, partitions, others)
    note_hidden(root, ignore)
    if names_left_out := [_name_in(root, path) for path in left_out if _has_content(path)]:
        note(f"These files were left out: {listed(names_left_out)}.")
    names = (name for partition in partitions for name in partition.path.relative_to(root).parts)
    refuse_splits(name for name in names if not name.lower().startswith("label="))
    return sorted(partitions, key=lambda file: _natural_key(_name_in(root, file.path)))


def _refuse_other_stores(root: Path) -> None:
    if (root / ".zgroup").is_file() or (root / "zarr.json").is_file():
        raise ValueError(
            "this is a Zarr store; save it as .h5ad first, or in Python give what "
            "anndata.read_zarr returns"
        )
    for log, system in _TRANSACTION_LOGS.items():
        if (root / log).is_dir():
            raise ValueError(
                f"this is a {system} table, whose folder also holds rows that were removed; "
                "export its current rows to Parquet"
            )


def _files_of(root: Path, ignore: Collection[str]) -> Iterator[Path]:
    for entry in entries_of(root):
        if entry.name not in ignore:
            yield from (path for path in files_in(entry) if _name_in(root, path) not in ignore)


def _is_no_data(folders: Sequence[str], name: str, format_name: str | None) -> bool:
    """Whether a file is a README or the like, or its path has Spark's mark for what is no data."""
    if any(part.startswith("_") and "=" not in part for part in (*folders, name)):
        return True
    return format_name is None and bool(_ABOUT_DATA.fullmatch(name))


def _is_partition(file_name: str, format_name: str | None, folders: Sequence[str]) -> bool:
    """Whether a file is part of a table, and not a document or a matrix. Its name decides."""
    name = plain_name(file_name)
    if format_name is not None:
        return format_name not in (*_UNPARTITIONED_FORMATS, "mail")
    if _DASK_PART_NAME.fullmatch(name) or _HADOOP_PART_NAME.fullmatch(name):
        return True
    return bool(_PART_NAME.fullmatch(name)) and any("=" in folder for folder in folders)


def _is_tenx(files: list[Path]) -> bool:
    return any(plain_name(file.name).endswith("matrix.mtx") for file in files)


def _refuse_mixture(root: Path, partitions: list[PartitionFile], others: list[Path]) -> None:
    """Refuse a folder whose files are not all of one kind, and name one of the rarest kind."""
    by_kind: dict[str, list[Path]] = {"documents": others} if others else {}
    for partition in partitions:
        by_kind.setdefault(str(partition.format), []).append(partition.path)
    if len(by_kind) > 1:
        odd = min(by_kind.values(), key=len)
        raise ValueError(
            f"the folder holds files of several formats ({', '.join(sorted(by_kind))}); leave out "
            f"{listed(_name_in(root, path) for path in odd)} with {option('ignore')}, or if each "
            f"file is one text, set {option('format')} to folder"
        )


def _name_in(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix()


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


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


def with_constant_columns(sheet: Sheet, columns: dict[str, str], *, in_records: bool) -> Sheet:
    """The table with further columns, each of one value, after its last named one.

    If they are to be `in_records` too, that holds for those which the folders name.
    """
    added = {name: value for name, value in columns.items() if name not in sheet.header}
    if not added or sheet.metadata.is_typed or not sheet.header:
        return sheet
    values = list(added.values())
    start = named_width(sheet.header)
    named = {name: value for name, value in added.items() if name != _FOLDER_COLUMN}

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
            records = chunk.records
            if records and in_records and named:
                records = records.with_constants(named)
            yield chunk._replace(cells=partial(cells, chunk.cells, chunk.n_rows), records=records)

    header = [*sheet.header[:start], *added, *sheet.header[start:]]
    n_sampled = max(map(len, sheet.sample.values()))
    sample = {i: cells(sheet.sample.__getitem__, n_sampled, i) for i in range(len(header))}
    metadata = sheet.metadata._replace(
        not_counts=sheet.metadata.not_counts.union(added),
        likely_labels=([_FOLDER_COLUMN],) if _FOLDER_COLUMN in added else (),
    )
    return replace(sheet, chunks=chunks, metadata=metadata, header=header, sample=sample)
