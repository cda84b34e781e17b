"""A folder whose files are the parts of one table, as Spark, Dask and Arrow write them."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from fst._read.formats.folder import entries_of, files_in
from fst._read.source import Source, plain_name

_BESIDE = re.compile(r"_.*|(readme|licen[cs]e)(\..*)?", re.IGNORECASE)
_PART = re.compile(r"part[-_.]\d.*", re.IGNORECASE)
_WHOLE = ("mtx", "npz", "trn")  # their rows and columns go by position


class Parts(NamedTuple):
    files: list[tuple[Path, dict[str, str]]]
    """Each with the columns that its folders' names give it."""
    format: str | None
    ignored: set[str]
    """The names to ignore that are those of files or folders, and not of columns."""


def parts_of(
    source: Source,
    asked: str | None,
    by_suffix: Callable[[str], str | None],
    ignore: Collection[str],
) -> Parts | None:
    """None if the folder is of another kind."""
    root = source.path
    assert root is not None
    if asked in ("folder", "10x", *_WHOLE):
        return None
    entries, files, kinds = entries_of(root), [], set()
    for path in (file for e in entries if e.name not in ignore for file in files_in(e)):
        folders = path.relative_to(root).parts[:-1]
        if any(_BESIDE.fullmatch(name) and "=" not in name for name in (*folders, path.name)):
            continue
        pairs = [name.split("=", 1) for name in folders if "=" in name]
        kind = asked or by_suffix(path.name)
        if not asked:
            is_plain = plain_name(path.name).endswith((".json", ".txt")) or kind is None
            if kind is None and not (_PART.fullmatch(path.name) and pairs):
                return None
            if kind in _WHOLE or (is_plain and not pairs and not _PART.fullmatch(path.name)):
                return None  # a file of JSON may well be one document
        kinds.add(kind)
        files.append((path, {unquote(key): _value(value) for key, value in pairs}))
    if len(kinds) > 1:
        raise source.error(
            f"the folder holds files of several formats ({', '.join(sorted(map(str, kinds)))}); "
            "give one file, or a folder whose files are all parts of one table"
        )
    return Parts(files, asked, {e.name for e in entries} & set(ignore)) if files else None


def _value(text: str) -> str:
    return "" if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text)
