"""Which attributes of an ARFF file hold the labels, the text, the groups and the ids."""

import re

import numpy as np

from fst._read.formats.arff_header import Header, unquote
from fst._read.labels import LABEL_NAMES, several_labels
from fst._read.options import Options
from fst._read.source import Source
from fst._read.tables.column import ID_NAME, Column
from fst._read.tables.columns import Roles, named, note_ids, row_ids
from fst._util.columns import csr
from fst._util.wording import listed, option, shown, spelled
from fstcore.scanner import Fault, scan_arff

_MEKA = re.compile(r":(?:[^:]*\s)?-C\s+(-?\d{1,9})\b")
"""In the relation's name: that many first attributes, or last ones if negative, are labels."""


def choose(
    header: Header, sample: bytes, source: Source, options: Options
) -> tuple[Roles, set[int]]:
    """The roles, and the attributes that give no features. `sample` is the first lines of data."""
    names = header.names
    roles, ignored = named(names, options)
    ignored |= {at for at in (roles.groups, roles.id) if at is not None}
    meka = _MEKA.search(header.relation)
    size = int(meka[1]) if meka else 0
    declared = list(range(len(names))[:size] if size >= 0 else range(len(names))[size:])
    label = roles.label
    if label is None and len(declared) > 1 and options.like is None:
        raise ValueError(
            f"the relation declares {several_labels()}; choose one with {option('label')}: "
            f"{listed(names[i] for i in declared)}"
        )
    if label is None and len(declared) < 2:
        label = declared[0] if declared else _label(header, sample, ignored, options)
    if others := [i for i in declared if i != label]:
        source.note(f"The other labels were left out: {listed(names[i] for i in others)}.")
    ignored.update(others)
    columns = [c for c in _candidates(header, sample) if c.at not in {label, *roles.text, *ignored}]
    if options.like is not None:
        columns = [c for c in columns if options.trained.find([c.name])[0] < 0]
    ids = row_ids(columns, options)
    ignored.update(c.at for c in ids)
    strings = [i for i in header.strings if i != label and i not in ignored]
    is_named = bool(roles.text) and set(roles.text) <= set(strings)
    if options.text and not is_named:
        raise ValueError(f"{option('text')} must name a string attribute but the label")
    strings = roles.text if is_named else strings
    left_out = tuple(c.name for c in ids)
    source.choices = source.choices._replace(
        label=None if label is None else names[label],
        text=tuple(names[i] for i in strings) if is_named or len(strings) == 1 else (),
        left_out=left_out,
        counts=frozenset(names).difference(left_out),
    )
    if label is not None:
        source.note(f"Labels are the attribute {shown(names[label])}.")
    if strings:
        source.note(f"Text is from {listed(names[i] for i in strings)}.")
    if options.like is None:
        note_ids(left_out, source)
    return Roles(label, strings, [], roles.groups, ids[0].at if ids else roles.id), ignored


def _label(header: Header, sample: bytes, ignored: set[int], options: Options) -> int | None:
    """The attribute that is plainly the class."""
    names, last = header.names, len(header.names) - 1
    nominal = [i for i in header.nominal if i not in ignored]
    if options.like is not None and nominal:  # a training feature is not the class
        firsts = np.array([f"{names[i]}={header.nominal[i][0]}" for i in nominal], object)
        nominal = np.array(nominal)[options.trained.find(firsts) < 0].tolist()
    others = [] if nominal or options.like is not None else [last]
    free = {*nominal, *header.strings, *others} - ignored
    wekas = [i for i in free if names[i] == "@@class@@"]
    usual = [i for i in free if names[i].lower() in LABEL_NAMES]
    rest = [last] if last in nominal else nominal
    # Weka's text filters put the class first, and after it the words, in sparse rows.
    flags = [i for i in nominal if header.nominal[i] == ["0", "1"]]
    if "StringToWordVector" in header.relation and 0 in nominal:
        usual, rest = [i for i in usual if i not in flags], [0]
    elif 0 in nominal and flags == list(range(1, last + 1)) and re.search(rb"(?m)^\s*\{", sample):
        rest = nominal
    for candidates in (wekas, usual, rest):
        if len(candidates) == 1:
            return candidates[0]
    if options.like is not None:
        return None
    raise ValueError(
        f"no attribute is plainly the class; name one with {option('label')}: {listed(names)}"
    )


def _candidates(header: Header, sample: bytes) -> list[Column]:
    """The attributes that could name or number the rows, with their first values."""
    numeric = np.ones(len(header.names), np.uint8)
    numeric[[*header.nominal, *header.strings]] = 0
    try:
        indptr, indices, values, _, _, words, _, _ = scan_arff(sample, numeric)
    except Fault:
        return []  # it is reported with its line when the rows are read
    X = csr(values, indices, indptr, len(numeric))
    if X.shape[0] < 3:
        return []
    full = np.flatnonzero(np.bincount(indices, minlength=len(numeric)) >= X.shape[0] - 1)
    cells = {
        i: list(map(spelled, own))
        for i, own in zip(full.tolist(), X[:, full].toarray().T.tolist(), strict=True)
    }
    for i in np.flatnonzero(numeric == 0).tolist():
        if ID_NAME.fullmatch(header.names[i]):
            spans = words[words[:, 1] == i, 2:].tolist()
            if len(spans) >= X.shape[0] - 1:
                cells[i] = [unquote(sample[a:b].decode()) for a, b in spans]
    return [Column(i, header.names[i], cells[i]) for i in sorted(cells)]
