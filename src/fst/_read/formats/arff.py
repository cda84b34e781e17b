"""ARFF, dense or sparse. Numeric attributes are counts, and nominal ones become counts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, count

import numpy as np

from fst._data.names import as_names
from fst._read.batch import groups
from fst._read.formats.arff_header import Header, read_header, unquote
from fst._read.formats.pairs import Rows, scanned
from fst._read.sheet import SAMPLE, Chunk, Counts, Declared, Request, Sheet
from fst._read.source import BLOCK, Source
from fst._util.messages import shown, spelled
from fst._util.sparse import csr
from fst._util.types import Ints
from fstcore.scanner import Fault, scan_arff

_MEKA = re.compile(r":(?:[^:]*\s)?-C\s+(-?\d{1,9})\b")
"""In the relation's name: that many first attributes, or last ones if negative, are labels."""
_CAUSES = {
    "pair": "expected an index and a value, or the closing }}, but found {text}",
    "index": "the index {text} is past the last of the {n} attributes",
    "quote": "the quote in {text} does not close where its value ends",
    "empty": "a value is empty",
    "short": "the row has fewer values than the {n} attributes",
    "long": "the row has more values than the {n} attributes: {text}",
    "weight": "the row's weight must be a number of at least 0 in braces, not {text}",
}


def sheet(source: Source, request: Request) -> Sheet:
    blocks = source.blocks()
    header, rest = read_header(blocks, source)
    size = 4 * BLOCK // SAMPLE
    top = next(
        groups(chain([rest], blocks), lambda b: len(b.text) + size * b.text.count(b"\n"), 4 * BLOCK)
    )
    start = b"\n".join(b"".join(block.text for block in top).split(b"\n", SAMPLE + 1)[:-1]) + b"\n"

    def chunks(counts: list[int]) -> Iterator[Chunk]:
        reader = _Reader(header, counts, source)
        found = scanned(
            chain(top, blocks),
            lambda text: scan_arff(text, reader.numeric),
            lambda kind, text: _CAUSES[kind].format(text=shown(text), n=len(header.names)),
            source,
            request.n_jobs,
        )
        return map(reader.chunk, found)

    return Sheet(chunks, _declared(header, start), header.names, _sample(header, start))


def _declared(header: Header, start: bytes) -> Declared:
    """By the conventions of Weka and MEKA. `start` is the first lines of data."""
    names, nominal, last = header.names, list(header.nominal), len(header.names) - 1
    size = int(meka[1]) if (meka := _MEKA.search(header.relation)) else 0
    labels = names[:size] if size >= 0 else names[size:]
    # Weka's text filters put the class first, and after it the words, in sparse rows.
    flags = [i for i in nominal if header.nominal[i] == ["0", "1"]]
    likely, words = [[last] * (last in nominal), nominal], []
    if "StringToWordVector" in header.relation and 0 in nominal:
        likely, words = [[0]], [i for i in flags if i]
    elif 0 in nominal and flags == list(range(1, last + 1)) and re.search(rb"(?m)^\s*\{", start):
        likely = [nominal]
    counts = (i for i in range(last + bool(nominal)) if i not in header.nominal)
    return Declared(
        labels=tuple(labels or ["@@class@@"] * ("@@class@@" in names)),
        likely_labels=tuple([names[i] for i in own] for own in likely),
        texts=tuple(names[i] for i in header.strings),
        features={names[i]: f"{names[i]}={header.nominal[i][0]}" for i in nominal},
        not_labels=frozenset(names[i] for i in {*words, *counts}.difference(header.strings)),
        is_typed=True,
        noun="attribute",
    )


def _sample(header: Header, start: bytes) -> dict[int, list[str]]:
    """The attributes that may be no counts. Those that could name the rows have their values."""
    numeric = np.ones(len(header.names), np.uint8)
    numeric[[*header.nominal, *header.strings]] = 0
    sample: dict[int, list[str]] = {
        i: [] for i in (*header.nominal, *header.strings, len(numeric) - 1)
    }
    try:
        indptr, indices, values, _, _, words, _, _ = scan_arff(start, numeric)
    except Fault:
        return sample  # it is reported with its line when the rows are read
    if (X := csr(values, indices, indptr, len(numeric))).shape[0] < 3:
        return sample
    full = np.flatnonzero(np.bincount(indices, minlength=len(numeric)) >= X.shape[0] - 1)
    for i, own in zip(full.tolist(), X[:, full].toarray().T.tolist(), strict=True):
        sample[i] = list(map(spelled, own))
    for i, own in _by_attribute(words).items():
        if len(own) >= X.shape[0] - 1:
            sample[i] = [unquote(start[a:b].decode()) for a, b in own[:, 2:].tolist()]
    return sample


class _Reader:
    """Turns scanned rows into chunks. Of the `counts`, a nominal one gives a feature a value."""

    def __init__(self, header: Header, counts: list[int], source: Source) -> None:
        self.header, self.source = header, source
        self.numeric = np.zeros(len(header.names), np.uint8)
        self.numeric[counts] = 1
        self.nominal = [i for i in header.nominal if self.numeric[i]]
        self.numeric[self.nominal] = 0
        widths = self.numeric.astype(np.int64)
        names, at, values = [], 0, {i: header.nominal[i] for i in self.nominal}
        for i in np.flatnonzero(self.numeric == 0).tolist():
            names += header.names[at:i] + [f"{header.names[i]}={v}" for v in values.get(i, ())]
            widths[i], at = len(values.get(i, ())), i + 1
        self.names = as_names(names + header.names[at:], int(widths.sum()))
        self.places = (widths.cumsum() - widths).astype(np.int32)
        """The first column of each attribute."""
        self.shifts = bool((self.places != np.arange(len(widths)))[self.numeric > 0].any())

    def chunk(self, rows: Rows) -> Chunk:
        words, weighted = _by_attribute(rows.words), ~np.isnan(rows.extras)
        return Chunk(
            rows.X.shape[0],
            rows.line,
            lambda i: self._cells(rows, i, words.get(i)),
            partial(self._counts, rows, words),
            weights=np.where(weighted, rows.extras, 1) if weighted.any() else None,
        )

    def _counts(self, rows: Rows, words: dict[int, Ints]) -> Counts:
        X, width = rows.X, len(self.names)
        X = csr(X.data, self.places.take(X.indices) if self.shifts else X.indices, X.indptr, width)
        if self.nominal:
            codes = np.column_stack([self._codes(rows, i, words.get(i)) for i in self.nominal])
            indptr = np.append(0, (known := codes >= 0).sum(axis=1).cumsum())
            columns = (codes + self.places[self.nominal])[known]
            X = X + csr(np.ones(len(columns)), columns, indptr, width)
        return Counts(X, self.names)

    def _cells(self, rows: Rows, i: int, words: Ints | None) -> list[str]:
        """An attribute's value in each row, and "" for ``?``."""
        if i in self.header.nominal:
            values, which = [*self.header.nominal[i], ""], self._codes(rows, i, words)
        elif i in self.header.strings:
            found, which = self._values(rows, words, "")
            values = [value or "" for value in found]
        else:
            found, which = self._values(rows, words, "0")
            values = [_plain(value or "") for value in found]
        return np.array(values, object)[which].tolist()

    def _values(
        self, rows: Rows, words: Ints | None, omitted: str
    ) -> tuple[list[str | None], Ints]:
        """An attribute's distinct values, None for ``?``, and which of them each row has."""
        text, seen = rows.block.text, defaultdict[bytes, int](count(1).__next__)
        which = np.zeros(rows.X.shape[0], np.int64)
        if words is not None:
            if (twice := np.diff(words[:, 0]) == 0).any():
                row, index = words[twice.argmax(), :2]
                raise self.source.error(f"the index {index} is repeated", rows.line(row))
            spans = zip(words[:, 2].tolist(), words[:, 3].tolist(), strict=True)
            which[words[:, 0]] = [seen[text[a:b]] for a, b in spans]
        return [omitted, *(None if w == b"?" else unquote(w.decode()) for w in seen)], which

    def _codes(self, rows: Rows, i: int, words: Ints | None) -> Ints:
        """For each row, the position of its value among those declared, or -1 for ``?``."""
        values, which = self._values(rows, words, self.header.nominal[i][0])
        codes = {value: code for code, value in enumerate(self.header.nominal[i])}
        for at, value in enumerate(values):
            if value is not None and value not in codes:
                raise self.source.error(
                    f"{shown(value)} is not a declared value of {shown(self.header.names[i])}",
                    rows.line(int((which == at).argmax())),
                )
        return np.array([-1 if value is None else codes[value] for value in values])[which]


def _by_attribute(words: Ints) -> dict[int, Ints]:
    words = words[np.argsort(words[:, 1], kind="stable")]
    attributes, starts = np.unique(words[:, 1], return_index=True)
    return dict(zip(attributes.tolist(), np.split(words, starts)[1:], strict=True))


def _plain(number: str) -> str:
    """So that 1 and 1.0 are one label."""
    try:
        return repr(float(number)).removesuffix(".0")
    except ValueError:
        return number
