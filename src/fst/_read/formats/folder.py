"""A folder with a subfolder of text files for each class."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np

from fst._read.formats import mail
from fst._read.labels import clean
from fst._read.options import ReadOptions
from fst._read.sheet import CHUNK_CHARACTERS, Chunk, FormatRequest, Metadata, Sheet, in_groups
from fst._read.source import Source, opened, plain_name
from fst._util.files import SUFFIXES
from fst._util.messages import listed, note, option, shown

_NOT_DATA = re.compile(r"\..*|~\$.*|thumbs\.db|desktop\.ini|__macosx", re.IGNORECASE)
_TRAIN_SPLIT = re.compile(r"(?<![a-z])train(ing)?(set)?(?![a-z])")
_TEST_SPLIT = re.compile(r"(?<![a-z])(test(ing)?|val(id(ation)?)?|dev)(set)?(?![a-z])")
_JSON_LINES = re.compile(r'(\{\s*".*\}[ \t]*\n\s*){2}')
RUN_FOLDER = ".fst"
"""Where `fst predict` marks which shards of its output are done."""


def sheet(source: Source, request: FormatRequest) -> Sheet:
    root = source.path
    assert root is not None
    options = request.options
    entries = [entry for entry in entries_of(root) if entry.name not in options.ignore]
    class_folders = [entry for entry in entries if entry.is_dir()]
    loose_files = [entry.name for entry in entries if not entry.is_dir()]
    if options.format is None:
        refuse_splits(entry.name for entry in class_folders)
    note_hidden(root, options.ignore)
    if class_folders and loose_files:
        note(f"Files outside the class folders were left out: {listed(loose_files)}.")

    def documents() -> Iterator[tuple[str, str, str]]:
        """The label, the text and the name of each file, or of each message in it."""
        for entry in class_folders or entries:
            label = clean(entry.name)
            for file in files_in(entry):
                name = file.relative_to(root).as_posix()
                for number, text in enumerate(_texts_of(file, options), 1):
                    yield label, text, name if number == 1 else f"{name}:{number}"

    def chunks(_count_columns: list[int]) -> Iterator[Chunk]:
        for group in in_groups(documents(), lambda row: len(row[1]) + 100, CHUNK_CHARACTERS):
            labels, texts, names = zip(*group, strict=True)
            yield Chunk(
                n_rows=len(group),
                y=np.array(labels, object) if class_folders else None,
                texts=list(texts),
                row_names=np.array(names, object),
            )

    if class_folders:
        return Sheet(chunks)
    kind = "a folder without a subfolder of text files for each class"
    return Sheet(chunks, Metadata(unlabelled_kind=kind))


def refuse_splits(names: Iterable[str]) -> None:
    """Refuse a folder's entries if they are the training and the test part of one data set."""
    names = list(names)
    train = next((name for name in names if _TRAIN_SPLIT.search(name.lower())), None)
    test = next((name for name in names if _TEST_SPLIT.search(name.lower())), None)
    if train and test and train != test:
        raise ValueError(
            f"the folder holds both {shown(train)} and {shown(test)}, so held-out rows would be "
            f"taken for training; give one of them, or leave one out with {option('ignore')}"
        )


def note_hidden(root: Path, ignore: Collection[str]) -> None:
    """Tell of the hidden folders that `entries_of` leaves out. One may be a class, such as .net."""
    names = [name for name in sorted(os.listdir(root)) if name not in (*ignore, RUN_FOLDER)]
    if hidden := [name for name in names if name.startswith(".") and (root / name).is_dir()]:
        note(f"Hidden folders were left out: {listed(hidden)}.")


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
        # Following a link to a folder above would never end.
        links_upward = entry.is_dir() and path.resolve().is_relative_to(entry.resolve())
        if not links_upward:
            yield from files_in(entry)


def _texts_of(file: Path, options: ReadOptions) -> list[str]:
    """A file is one text, unless it holds several messages."""
    with opened(file.absolute(), options.encoding) as source:
        is_mail = options.format == "mail" or plain_name(file.name).endswith(SUFFIXES["mail"])
        if is_mail or mail.needs_decoding(source):
            return [text for _, text in mail.messages(source)]
        if options.format is None and _JSON_LINES.match(source.head_text):
            raise source.error(
                f"this holds JSON Lines; set {option('format')} to jsonl if the folder's files are "
                "parts of a table, or to folder if each is one text"
            )
        return [b"".join(block.text for block in source.blocks()).decode()]
