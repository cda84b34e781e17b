"""A folder with a subfolder of text files for each class."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from fst._read.batch import groups
from fst._read.labels import clean
from fst._read.sheet import CHARACTERS, Chunk, Declared, Request, Sheet
from fst._read.source import Source, opened
from fst._util.messages import listed, note, option, shown

_NOT_DATA = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)
_SPLITS = [re.compile(rf"(?<![a-z]){name}(ing)?(set)?(?![a-z])") for name in ("train", "test")]


def sheet(source: Source, request: Request) -> Sheet:
    root, options = source.path, request.options
    assert root is not None
    entries = [entry for entry in entries_of(root) if entry.name not in options.ignore]
    classes = [entry for entry in entries if entry.is_dir()]
    refuse_splits(entry.name for entry in classes)
    if classes and (loose := [entry.name for entry in entries if not entry.is_dir()]):
        note(f"Files outside the class folders were left out: {listed(loose)}.")

    def chunks(_: list[int]) -> Iterator[Chunk]:
        files = ((clean(e.name), f) for e in classes or entries for f in files_in(e))
        texts = ((label, _text(file, options.encoding), file) for label, file in files)
        for group in groups(texts, lambda row: len(row[1]) + 100, CHARACTERS):
            y = np.array([label for label, _, _ in group], object) if classes else None
            names = np.array([file.relative_to(root).as_posix() for _, _, file in group], object)
            yield Chunk(len(group), y=y, texts=[text for _, text, _ in group], row_names=names)

    lacks = None if classes else "a folder without a subfolder of text files for each class"
    return Sheet(chunks, Declared(lacks_labels=lacks))


def refuse_splits(names: Iterable[str]) -> None:
    """Refuse a folder's entries if they are the training and the test part of one data set."""
    names = list(names)
    found = [next((n for n in names if split.search(n.lower())), None) for split in _SPLITS]
    if all(found) and found[0] != found[1]:
        raise ValueError(
            f"the folder holds both {shown(found[0])} and {shown(found[1])}, so test rows would be "
            f"taken for training; give one of them, or leave one out with {option('ignore')}"
        )


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, sorted, without hidden, system, lock and backup files."""
    paths = (folder / name for name in sorted(os.listdir(folder)) if not _NOT_DATA.fullmatch(name))
    return [path for path in paths if not path.name.endswith("~") or path.is_dir()]


def files_in(path: Path) -> Iterator[Path]:
    """The files at or below a path."""
    if not path.is_dir():
        yield path
        return
    for entry in entries_of(path):
        if not entry.is_dir() or not path.resolve().is_relative_to(entry.resolve()):
            yield from files_in(entry)  # a link back up would never end


def _text(file: Path, encoding: str) -> str:
    with opened(file.absolute(), encoding) as source:
        return b"".join(block.text for block in source.blocks()).decode()
