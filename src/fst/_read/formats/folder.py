"""A folder with a subfolder of text files for each class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fst._read.batch import Batch, groups
from fst._read.labels import clean
from fst._read.options import Options
from fst._read.source import Source, opened
from fst._read.text import CHARACTERS, text_batch
from fst._util.wording import listed, option, shown

_NOT_DATA = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)


def batches(source: Source, options: Options) -> Iterator[Batch]:
    assert source.path is not None
    entries = entries_of(source.path)
    for name in options.ignore if options.like is None else ():
        if name not in (entry.name for entry in entries):
            raise source.error(
                f"{option('ignore')} is {shown(name)}, but the folder holds nothing of that name: "
                f"{listed(entry.name for entry in entries)}"
            )
    entries = [entry for entry in entries if entry.name not in options.ignore]
    classes = [entry for entry in entries if entry.is_dir()]
    loose = [entry for entry in entries if not entry.is_dir()]
    if classes:
        if loose:
            source.note(
                f"Files outside the class folders were left out: {listed(f.name for f in loose)}."
            )
    elif options.like is None and options.labels is None:
        raise source.error(
            "the folder must hold a subfolder of text files for each class, "
            f"unless {option('labels')} gives the files' labels"
        )
    files = ((clean(e.name), f) for e in classes or entries for f in files_in(e))
    texts = ((label, _text(file, options.encoding), file) for label, file in files)
    for group in groups(texts, lambda row: len(row[1]) + 100, CHARACTERS):
        y = np.array([label for label, _, _ in group], object) if classes else None
        names = [file.relative_to(source.path).as_posix() for _, _, file in group]
        yield text_batch([text for _, text, _ in group], y, np.array(names, object))


def entries_of(folder: Path) -> list[Path]:
    """What a folder holds, sorted, without hidden, system, lock and backup files."""
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if not _NOT_DATA.fullmatch(name)]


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
