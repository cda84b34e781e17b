"""ARFF, dense or sparse. Numeric attributes are counts; nominal and string ones become counts."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count

import numpy as np
from scipy import sparse

from fst._data.cutting import learn_terms
from fst._data.names import as_names
from fst._data.terms import WORDS
from fst._read.batch import Batch, groups
from fst._read.formats.arff_header import Header, read_header, unquote
from fst._read.formats.arff_roles import choose
from fst._read.formats.pairs import Rows, scanned
from fst._read.labels import clean, missing_label
from fst._read.options import Options
from fst._read.source import BLOCK, Source
from fst._read.tables.table import SAMPLE
from fst._read.text import text_batch
from fst._util.columns import csr, renumbered
from fst._util.types import Array, Ints
from fst._util.wording import shown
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
    size = 4 * BLOCK // SAMPLE
    top = next(
        groups(chain([rest], blocks), lambda b: len(b.text) + size * b.text.count(b"\n"), 4 * BLOCK)
    )
    first = b"".join(block.text for block in top).split(b"\n", SAMPLE + 1)[:-1]
    reader = _Reader(header, b"\n".join(first) + b"\n", source, options)
    for rows in scanned(
        chain(top, blocks),
        lambda text: scan_arff(text, reader.numeric),
        lambda kind, text: _CAUSES[kind].format(text=shown(text), n=len(header.names)),
        source,
        options.n_jobs,
    ):
        yield reader.batch(rows)


class _Reader:
    """Turns scanned rows into batches: numeric attributes, then nominal values, then terms."""

    def __init__(self, header: Header, sample: bytes, source: Source, options: Options) -> None:
        self.header, self.source, self.options = header, source, options
        self.roles, ignored = choose(header, sample, source, options)
        self.label = label = self.roles.label
        self.numeric = np.ones(len(header.names), np.uint8)
        self.numeric[[*header.nominal, *header.strings, *ignored]] = 0
        if label is not None:
            self.numeric[label] = 0
        self.codes = {
            i: {value: code for code, value in enumerate(values)}
            for i, values in header.nominal.items()
            if i not in ignored or i == label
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
        weighted = ~np.isnan(rows.extras)
        y = None if self.label is None else self._labels(rows, self.label, words.get(self.label))
        _, row_names, row_groups = self.roles._replace(label=None).beside(
            lambda i: self._cells(rows, i, words.get(i)),
            [] if self.roles.groups is None else rows.lines(),
            self.source,
            self.options,
        )
        batch = Batch(X, y, names, groups=row_groups, row_names=row_names)
        if self.roles.text:
            batch = self._with_terms(batch, rows, words)
        return batch._replace(
            weights=np.where(weighted, rows.extras, 1) if weighted.any() else None
        )

    def _cells(self, rows: Rows, i: int, words: Ints | None) -> list[str]:
        """An attribute's value in each row, and "" for ``?``."""
        omitted = self.header.nominal.get(i, ["" if i in self.header.strings else "0"])[0]
        values, which = self._values(rows, words, omitted)
        return [values[at] or "" for at in which.tolist()]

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

    def _with_terms(self, batch: Batch, rows: Rows, words: dict[int, Ints]) -> Batch:
        """With the texts, or beside other features with their terms, all sorted by name."""
        texts = {self.header.names[i]: self._cells(rows, i, words.get(i)) for i in self.roles.text}
        if self.source.choices.text:
            texts = {next(iter(texts)): list(map("\n".join, zip(*texts.values(), strict=True)))}
        parts, names = [batch.X], [str(name) for name in self.names.tolist()]
        if not names and len(texts) == 1:
            return text_batch(texts.popitem()[1], batch.y, batch.row_names, batch.groups)
        cut = self.options.cut(WORDS)
        for name, own in texts.items():
            part, terms = learn_terms(own, cut, 1, self.options.n_jobs)
            parts.append(part)
            names += [f"{name}={term}" for term in terms]
        as_names(names, len(names))  # refuses a repeated name
        order = np.argsort(np.array(names, object))
        X = sparse.hstack(parts, "csr")
        X = renumbered(X, order.argsort()[X.indices], len(names))
        return batch._replace(X=X, names=np.array(names, object)[order], terms=cut)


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
