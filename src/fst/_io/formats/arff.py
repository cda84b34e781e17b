"""ARFF, dense or sparse. Numeric attributes are counts; nominal and string ones become counts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count

import numpy as np
from scipy import sparse

from fst._data.cutting import learn_terms
from fst._data.names import as_names
from fst._io.batch import Batch
from fst._io.formats.arff_header import Header, read_header, unquote
from fst._io.formats.pairs import Rows, scanned
from fst._io.labels import LABEL_NAMES, clean, missing_label
from fst._io.options import Options
from fst._io.source import Source
from fst._io.tables.columns import named
from fst._util.columns import csr, renumbered
from fst._util.types import Array, Ints, Sparse
from fst._util.wording import listed, option, shown
from fstcore.scanner import scan_arff

_CAUSES = {
    "pair": "expected an index and a value, or the closing }}, but found {text}",
    "index": "the index {text} is past the last of the {n} attributes",
    "quote": "the quote in {text} does not close where its value ends",
    "empty": "a value is empty",
    "short": "the row has fewer values than the {n} attributes",
    "long": "the row has more values than the {n} attributes: {text}",
    "weight": "the row's weight must be a number of at least 0 in braces, not {text}",
}


def batches(source: Source, options: Options) -> Iterator[Batch]:
    blocks = source.blocks()
    header, rest = read_header(blocks, source)
    reader = _Reader(header, source, options)
    for rows in scanned(
        chain([rest], blocks),
        lambda text: scan_arff(text, reader.numeric),
        lambda kind, text: _CAUSES[kind].format(text=shown(text), n=len(header.names)),
        source,
        options.n_jobs,
    ):
        yield reader.batch(rows)


def _label(header: Header, ignored: set[int], options: Options) -> int | None:
    """The attribute that is plainly the class."""
    names, last = header.names, len(header.names) - 1
    nominal = [i for i in header.nominal if i not in ignored]
    if options.like is not None and nominal:  # a training feature is not the class
        firsts = np.array([f"{names[i]}={header.nominal[i][0]}" for i in nominal], object)
        nominal = np.array(nominal)[options.trained.find(firsts) < 0].tolist()
    others = [] if nominal or options.like is not None else [last]
    free = {*nominal, *header.strings, *others} - ignored
    usual = [i for i in free if names[i].lower() in LABEL_NAMES]
    for candidates in (usual, [last] if last in nominal else nominal):
        if len(candidates) == 1:
            return candidates[0]
    if options.like is not None:
        return None
    raise ValueError(
        f"no attribute is plainly the class; name one with {option('label')}: {listed(names)}"
    )


class _Reader:
    """Turns scanned rows into batches: numeric attributes, then nominal values, then terms."""

    def __init__(self, header: Header, source: Source, options: Options) -> None:
        self.header, self.source, self.options = header, source, options
        label, text, ignored = named(header.names, options)
        self.label = label = _label(header, ignored, options) if label is None else label
        self.strings = [i for i in header.strings if i != label and i not in ignored]
        if text in self.strings:
            self.strings = [text]
        elif options.text is not None:
            raise ValueError(f"{option('text')} must name a string attribute but the label")
        if label is not None:
            source.label = header.names[label]
            source.note(f"Labels are the attribute {shown(source.label)}.")
        if self.strings:
            source.text = header.names[self.strings[0]] if len(self.strings) == 1 else None
            source.note(f"Text is from {listed(header.names[i] for i in self.strings)}.")
        self.numeric = np.ones(len(header.names), np.uint8)
        self.numeric[[*header.nominal, *header.strings, *ignored]] = 0
        if label is not None:
            self.numeric[label] = 0
        self.codes = {
            i: {value: code for code, value in enumerate(values)}
            for i, values in header.nominal.items()
            if i not in ignored
        }
        widths = self.numeric.astype(np.int64)
        names, at = [], 0
        for i in np.flatnonzero(self.numeric == 0).tolist():
            values = header.nominal[i] if i in self.codes and i != label else []
            names += header.names[at:i] + [f"{header.names[i]}={value}" for value in values]
            widths[i], at = len(values), i + 1
        self.names = as_names(names + header.names[at:], int(widths.sum()))
        self.places = (widths.cumsum() - widths).astype(np.int32)
        """The first column of each attribute."""
        self.shifts = bool((self.places != np.arange(len(widths)))[self.numeric > 0].any())

    def batch(self, rows: Rows) -> Batch:
        X, names, words = rows.X, self.names, _by_attribute(rows.words)
        X = csr(
            X.data, self.places.take(X.indices) if self.shifts else X.indices, X.indptr, len(names)
        )
        if nominal := [i for i in self.codes if i != self.label]:
            codes = np.column_stack([self._codes(rows, i, words.get(i)) for i in nominal])
            known = codes >= 0
            indptr = np.append(0, known.sum(axis=1).cumsum())
            columns = (codes + self.places[nominal])[known]
            X = X + csr(np.ones(len(columns)), columns, indptr, len(names))
        if self.strings:
            X, names = self._with_terms(X, rows, words)
        weighted = ~np.isnan(rows.extras)
        return Batch(
            X,
            None if self.label is None else self._labels(rows, self.label, words.get(self.label)),
            names,
            np.where(weighted, rows.extras, 1.0) if weighted.any() else None,
            self.options.cut if self.strings else None,
        )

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
        for at, value in enumerate(values):
            if value is not None and value not in self.codes[i]:
                raise self.source.error(
                    f"{shown(value)} is not a declared value of {shown(self.header.names[i])}",
                    rows.line(int((which == at).argmax())),
                )
        return np.array([-1 if value is None else self.codes[i][value] for value in values])[which]

    def _labels(self, rows: Rows, i: int, words: Ints | None) -> Array | None:
        if i in self.codes:
            labels = [*self.header.nominal[i], ""]
            which = self._codes(rows, i, words)
        else:
            is_string = i in self.header.strings
            values, which = self._values(rows, words, "" if is_string else "0")
            labels = [clean(value) if is_string else _plain(value or "") for value in values]
        missing = np.array([not label for label in labels])[which]
        if missing.any():
            missing_label(rows.line(int(missing.argmax())), self.source, self.options)
            return None
        return np.array(labels, object)[which]

    def _with_terms(self, X: Sparse, rows: Rows, words: dict[int, Ints]) -> tuple[Sparse, Array]:
        """X and the terms of the string attributes, with all columns sorted by name."""
        parts, names = [X], [str(name) for name in self.names.tolist()]
        alone = not names and len(self.strings) == 1
        for i in self.strings:
            values, which = self._values(rows, words.get(i), "")
            texts = [value or "" for value in values]
            part, terms = learn_terms(texts, self.options.cut, 1, self.options.n_jobs)
            parts.append(part[which])
            names += [term if alone else f"{self.header.names[i]}={term}" for term in terms]
        as_names(names, len(names))  # refuses a repeated name
        order = np.argsort(np.array(names, object))
        X = sparse.hstack(parts, "csr")
        X = renumbered(X, order.argsort()[X.indices], len(names))
        return X, np.array(names, object)[order]


def _by_attribute(words: Ints) -> dict[int, Ints]:
    words = words[np.argsort(words[:, 1], kind="stable")]
    attributes, starts = np.unique(words[:, 1], return_index=True)
    return dict(zip(attributes.tolist(), np.split(words, starts)[1:], strict=True))


def _plain(number: str) -> str:
    """A numeric label, so that 1 and 1.0 are one class."""
    try:
        return repr(float(number)).removesuffix(".0")
    except ValueError:
        return number
