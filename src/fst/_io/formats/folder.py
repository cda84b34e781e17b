"""A folder with a subfolder of text files for each class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fst._io.batch import Batch, groups
from fst._io.labels import clean
from fst._io.options import Options
from fst._io.source import Source, opened
from fst._io.text import CHARACTERS, text_batch
from fst._util.wording import listed

_NOT_DATA = re.compile(r"\..*|~\$.*|.*~|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)


def batches(source: Source, options: Options) -> Iterator[Batch]:
    assert source.path is not None
    entries = _entries(source.path)
    classes = [entry for entry in entries if entry.is_dir()]
    loose = [entry for entry in entries if not entry.is_dir()]
    if classes:
        if loose:
            source.note(
                f"Files outside the class folders were left out: {listed(f.name for f in loose)}."
            )
        files = ((clean(folder.name), file) for folder in classes for file in _files(folder))
    elif options.like is not None:
        files = (("", file) for file in loose)
    else:
        raise source.error("the folder must hold a subfolder of text files for each class")
    texts = ((label, _text(file, options.encoding)) for label, file in files)
    for group in groups(texts, lambda row: len(row[1]) + 100, CHARACTERS):
        y = np.array([label for label, _ in group], object) if classes else None
        yield text_batch((text for _, text in group), y, source, options)


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, sorted, without hidden, system, lock and backup files."""
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if not _NOT_DATA.fullmatch(name)]


def _files(folder: Path) -> Iterator[Path]:
    for entry in _entries(folder):
        if not entry.is_dir():
            yield entry
        elif not folder.resolve().is_relative_to(entry.resolve()):  # a link back up never ends
            yield from _files(entry)


def _text(file: Path, encoding: str) -> str:
    with opened(file.absolute(), encoding) as source:
        return b"".join(block.text for block in source.blocks()).decode()
