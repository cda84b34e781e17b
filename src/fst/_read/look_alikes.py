"""Notes on classes and features whose names suggest a slip, such as "Spam" beside "spam"."""

import re
import unicodedata

import numpy as np

from fst._data.counts import ClassCounts
from fst._data.labels import SEPARATORS, WHOLE, refuse_joined
from fst._data.lineages import refuse_joined_lineages
from fst._data.vocabulary import Vocabulary
from fst._util.messages import note, option, shown
from fst._util.types import Array

_TRAILING_POINT = re.compile(r"\.0*$")
_ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")


def note_look_alikes(counts: ClassCounts) -> None:
    """Tell of classes and columns that files may have spelled in different ways."""
    vocabulary = counts.vocabulary
    notes = class_notes(counts.classes, vocabulary)
    if not (vocabulary.is_numbered or vocabulary.terms):
        notes += look_alike_notes(np.asarray(vocabulary.keys), "features")
    for sentence in notes:
        note(sentence)


def look_alike_notes(names: Array, plural_noun: str) -> list[str]:
    """A note on the first two names that may be one, typed in two ways, if there are such."""
    if names.dtype.kind not in "OU":
        return []
    first_spellings: dict[str, str] = {}
    for name in names.tolist():
        plain = _TRAILING_POINT.sub("", unicodedata.normalize("NFKC", name).casefold())
        plain = ";".join(_label_parts(plain)) or plain
        first = first_spellings.setdefault(plain, name)
        if first != name:
            return [f"{shown(first)} and {shown(name)} look alike, but are two {plural_noun}."]
    return []


def class_notes(classes: Array, vocabulary: Vocabulary, *, refuses: bool = True) -> list[str]:
    """Notes on classes that look alike, look missing, or may be several labels in one cell.

    If it `refuses`, classes that plainly are several labels are an error, unless the vocabulary
    says how they were read.
    """
    if classes.dtype.kind not in "OU":
        return []
    notes = look_alike_notes(classes, "classes")
    names = classes.tolist()
    if like_missing := {"NA", "nan", "NaN", "None"}.intersection(names):
        notes.append(f"{shown(min(like_missing))} is a class; for no label, leave the cell empty.")
    layout = vocabulary.layout
    if layout.ranks and refuses and layout.label_separator != WHOLE:
        refuse_joined_lineages(names, layout.ranks)
    if layout.label_separator == WHOLE or layout.ranks:
        return notes
    if refuses and not vocabulary.layout.label_separator:
        refuse_joined(names)
    joined = _class_like_several_labels(list(map(str, names)))
    if joined is not None:
        notes.append(
            f"{shown(joined)} looks like several labels, but is one class. "
            f"To split it, set {option('label_separator')}."
        )
    return notes


def _class_like_several_labels(names: list[str]) -> str | None:
    parts_by_name = {name: [part.strip("[]'\" ") for part in _label_parts(name)] for name in names}
    single_parts = {parts[0] for parts in parts_by_name.values() if len(parts) == 1}
    first_parts = {parts[0] for parts in parts_by_name.values() if parts}
    for name, parts in parts_by_name.items():
        if len(parts) < 2:
            continue
        # In a taxonomy, unlike in a list, a later part never comes first.
        if first_parts.intersection(parts[1:]) or (parts[0] in single_parts and "," in name):
            return name
    return None


def _label_parts(label: str) -> list[str]:
    """What stands between the usual separators, with single spaces."""
    parts = (" ".join(part.split()) for part in _ANY_SEPARATOR.split(label))
    return [part for part in parts if part]
