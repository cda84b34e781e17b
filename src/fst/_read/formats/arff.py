"""ARFF, dense or sparse. Numeric attributes are counts, and nominal ones become counts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from xml.etree import ElementTree

import numpy as np

from fst._data.names import as_names
from fst._read.formats.arff_header import ArffHeader, read_header, unquote
from fst._read.formats.scanning import ScannedBlock, scan_blocks
from fst._read.sheet import SAMPLE_ROWS, Chunk, FormatRequest, Metadata, Sheet, first_group
from fst._read.source import BLOCK, Source, TextBlock
from fst._util.messages import listed, shown, spelled
from fst._util.sparse import csr
from fst._util.types import Ints, Sparse
from fstcore.scanner import Fault, scan_arff

_MEKA_LABELS = re.compile(r":(?:[^:]*\s)?-C\s+(-?\d{1,9})\b")
"""MEKA's "-C n" in the relation's name. The first n attributes are labels, or the last -n."""
_CAUSES = {
    "pair": "expected an index and a value, or the closing }}, but found {text}",
    "index": "the index {text} is past the last of the {n} attributes",
    "quote": "the quote in {text} does not close where its value ends",
    "empty": "a value is empty",
    "short": "the row has fewer values than the {n} attributes",
    "long": "the row has more values than the {n} attributes: {text}",
    "weight": "the row's weight must be a number of at least 0 in braces, not {text}",
}
_ROW, _ATTRIBUTE, _START, _STOP = range(4)
"""The columns of the scanner's table of words."""


def sheet(source: Source, request: FormatRequest) -> Sheet:
    blocks = source.blocks()
    header, after_header = read_header(blocks, source)
    first_blocks = first_group(chain([after_header], blocks), _size_in_sample, 4 * BLOCK)
    first_text = b"".join(block.text for block in first_blocks)
    first_rows = b"\n".join(first_text.split(b"\n", SAMPLE_ROWS + 1)[:-1]) + b"\n"

    def explain(kind: str, text: str) -> str:
        return _CAUSES[kind].format(text=shown(text), n=len(header.names))

    def chunks(count_columns: list[int]) -> Iterator[Chunk]:
        decoder = _ArffDecoder(header, count_columns, source)
        scanned_blocks = scan_blocks(
            chain(first_blocks, blocks),
            lambda text: scan_arff(text, decoder.is_numeric),
            explain,
            source,
            request.n_jobs,
        )
        return map(decoder.chunk, scanned_blocks)

    return Sheet(
        chunks,
        metadata=_metadata(header, first_rows, _mulan_labels(source, header)),
        header=header.names,
        sample=_sample(header, first_rows),
    )


def _size_in_sample(block: TextBlock) -> int:
    """A size by which four blocks fill the sample, and so do `SAMPLE_ROWS` lines."""
    return len(block.text) + 4 * BLOCK // SAMPLE_ROWS * block.text.count(b"\n")


def _metadata(header: ArffHeader, first_rows: bytes, mulan_labels: list[str]) -> Metadata:
    """The roles of the attributes, by the conventions of Weka, MEKA and Mulan."""
    names = header.names
    nominal = list(header.nominal)
    last = len(names) - 1
    binary = [i for i in nominal if header.nominal[i] == ["0", "1"]]

    # Weka's text filters put the class first, and after it the words, in sparse rows.
    not_labels = set()
    is_class_before_words = 0 in nominal and binary == list(range(1, last + 1))
    if "StringToWordVector" in header.relation and 0 in nominal:
        likely_labels = [[0]]
        not_labels = set(binary) - {0}
    elif is_class_before_words and re.search(rb"(?m)^\s*\{", first_rows):
        likely_labels = [nominal]
    elif last in nominal:
        likely_labels = [[last], nominal]
    else:
        likely_labels = [nominal]

    # A numeric attribute can be the label only if it is the last, and none is nominal.
    not_labels.update(set(range(len(names))).difference(nominal, header.strings))
    if not nominal:
        not_labels.discard(last)

    return Metadata(
        labels=tuple(mulan_labels or _declared_labels(header)),
        likely_labels=tuple([names[i] for i in group] for group in likely_labels),
        texts=tuple(names[i] for i in header.strings),
        first_features={names[i]: f"{names[i]}={header.nominal[i][0]}" for i in nominal},
        not_labels=frozenset(names[i] for i in not_labels),
        is_typed=True,
        column_noun="attribute",
    )


def _mulan_labels(source: Source, header: ArffHeader) -> list[str]:
    """Mulan lists the labels of name.arff, or of name-train.arff, in name.xml beside it."""
    if source.path is None or not source.path.is_file():
        return []
    name = source.path.name.lower()
    files = [file for file in source.path.parent.glob("*.[xX][mM][lL]") if file.is_file()]
    files = [file for file in files if name.startswith(file.stem.lower())]
    for file in sorted(files, key=lambda file: -len(file.name)):
        content = file.read_bytes()
        if b"mulan" not in content:
            continue
        try:
            elements = ElementTree.fromstring(content).findall(".//{*}label")
        except ElementTree.ParseError as error:
            raise source.error(f"its labels in {file.name} cannot be read ({error})") from None
        labels = [element.get("name", "") for element in elements]
        if lacking := set(labels).difference(header.names):
            raise source.error(f"{file.name} has labels that are no attributes: {listed(lacking)}")
        return labels
    return []


def _declared_labels(header: ArffHeader) -> list[str]:
    meka = _MEKA_LABELS.search(header.relation)
    n_labels = int(meka[1]) if meka else 0
    if n_labels > 0:
        return header.names[:n_labels]
    if n_labels < 0:
        return header.names[n_labels:]
    return ["@@class@@"] if "@@class@@" in header.names else []


def _sample(header: ArffHeader, first_rows: bytes) -> dict[int, list[str]]:
    """The attributes that may be no counts. Those that could name the rows have their values."""
    width = len(header.names)
    sample: dict[int, list[str]] = {i: [] for i in (*header.nominal, *header.strings, width - 1)}
    try:
        indptr, indices, values, _, _, words, _, _ = scan_arff(first_rows, header.numeric_mask())
    except Fault:
        return sample  # The fault is reported with its line when the rows are read.
    X = csr(values, indices, indptr, width)
    n_rows = X.shape[0]
    if n_rows < 3:
        return sample
    # An attribute that names the rows has a value in each, but for one whose id is 0.
    filled = np.flatnonzero(np.bincount(indices, minlength=width) >= n_rows - 1)
    for i, numbers in zip(filled.tolist(), X[:, filled].toarray().T.tolist(), strict=True):
        sample[i] = list(map(spelled, numbers))
    for i, attribute_words in _by_attribute(words).items():
        if len(attribute_words) >= n_rows - 1:
            spans = attribute_words[:, [_START, _STOP]].tolist()
            sample[i] = [unquote(first_rows[start:stop].decode()) for start, stop in spans]
    return sample


class _ArffDecoder:
    """Turns scanned blocks into chunks.

    Among the columns of counts, a nominal attribute gives a feature for each of its values.
    """

    def __init__(self, header: ArffHeader, count_columns: list[int], source: Source) -> None:
        self._header = header
        self._source = source
        self.is_numeric = np.zeros(len(header.names), np.uint8)
        """For each attribute, 1 if the scanner is to read it as a count."""
        self.is_numeric[count_columns] = 1
        self._one_hot = [i for i in header.nominal if self.is_numeric[i]]
        self.is_numeric[self._one_hot] = 0

        n_features = self.is_numeric.astype(np.int64)
        n_features[self._one_hot] = [len(header.nominal[i]) for i in self._one_hot]
        self._feature_names = as_names(self._names_of_features(), int(n_features.sum()))
        self._first_feature = (n_features.cumsum() - n_features).astype(np.int32)
        is_moved = self._first_feature != np.arange(len(n_features))
        self._needs_renumbering = bool(is_moved[self.is_numeric > 0].any())

    def _names_of_features(self) -> list[str]:
        # Runs of numeric attributes are copied whole, as there may be millions.
        attributes = self._header.names
        one_hot = set(self._one_hot)
        names = []
        run_start = 0
        for i in np.flatnonzero(self.is_numeric == 0).tolist():
            names += attributes[run_start:i]
            if i in one_hot:
                names += [f"{attributes[i]}={value}" for value in self._header.nominal[i]]
            run_start = i + 1
        return names + attributes[run_start:]

    def chunk(self, scanned: ScannedBlock) -> Chunk:
        words = _by_attribute(scanned.words)
        has_weight = ~np.isnan(scanned.extras)
        return Chunk(
            n_rows=scanned.X.shape[0],
            line_of=scanned.line_of,
            cells=lambda i: self._cells(scanned, i, words.get(i)),
            counts=partial(self._counts, scanned, words),
            feature_names=self._feature_names,
            weights=np.where(has_weight, scanned.extras, 1) if has_weight.any() else None,
        )

    def _counts(self, scanned: ScannedBlock, words: dict[int, Ints]) -> Sparse:
        width = len(self._feature_names)
        indices = scanned.X.indices
        if self._needs_renumbering:
            indices = self._first_feature.take(indices)
        X = csr(scanned.X.data, indices, scanned.X.indptr, width)
        if not self._one_hot:
            return X
        codes = np.column_stack([self._codes(scanned, i, words.get(i)) for i in self._one_hot])
        is_known = codes >= 0
        indptr = np.append(0, is_known.sum(axis=1).cumsum())
        features = (codes + self._first_feature[self._one_hot])[is_known]
        return X + csr(np.ones(len(features)), features, indptr, width)

    def _cells(self, scanned: ScannedBlock, attribute: int, words: Ints | None) -> list[str]:
        """An attribute's value in each row, and "" for ``?``."""
        if attribute in self._header.nominal:
            cells = [*self._header.nominal[attribute], ""]
            inverse = self._codes(scanned, attribute, words)
        elif attribute in self._header.strings:
            values, inverse = self._distinct_values(scanned, words, omitted="")
            cells = [value or "" for value in values]
        else:
            values, inverse = self._distinct_values(scanned, words, omitted="0")
            cells = [_plain_number(value or "") for value in values]
        return np.array(cells, object)[inverse].tolist()

    def _distinct_values(
        self, scanned: ScannedBlock, words: Ints | None, omitted: str
    ) -> tuple[list[str | None], Ints]:
        """An attribute's distinct values, with None for ``?``, and which of them each row has.

        The first is `omitted`, the value of a sparse row that leaves the attribute out.
        """
        text = scanned.block.text
        numbers = defaultdict[bytes, int](count(1).__next__)  # A new word gets the next number.
        inverse = np.zeros(scanned.X.shape[0], np.int64)
        if words is not None:
            is_repeated = np.diff(words[:, _ROW]) == 0
            if is_repeated.any():
                row, index = words[is_repeated.argmax(), [_ROW, _ATTRIBUTE]]
                raise self._source.error(f"the index {index} is repeated", scanned.line_of(row))
            spans = zip(words[:, _START].tolist(), words[:, _STOP].tolist(), strict=True)
            inverse[words[:, _ROW]] = [numbers[text[start:stop]] for start, stop in spans]
        values = [None if word == b"?" else unquote(word.decode()) for word in numbers]
        return [omitted, *values], inverse

    def _codes(self, scanned: ScannedBlock, attribute: int, words: Ints | None) -> Ints:
        """For each row, the position of its value among those declared, or -1 for ``?``."""
        declared = self._header.nominal[attribute]
        values, inverse = self._distinct_values(scanned, words, omitted=declared[0])
        codes = {value: code for code, value in enumerate(declared)}
        for number, value in enumerate(values):
            if value is not None and value not in codes:
                name = self._header.names[attribute]
                raise self._source.error(
                    f"{shown(value)} is not a declared value of {shown(name)}",
                    scanned.line_of(int((inverse == number).argmax())),
                )
        return np.array([-1 if value is None else codes[value] for value in values])[inverse]


def _by_attribute(words: Ints) -> dict[int, Ints]:
    """The scanner's table of words, split into a table for each attribute."""
    words = words[np.argsort(words[:, _ATTRIBUTE], kind="stable")]
    attributes, starts = np.unique(words[:, _ATTRIBUTE], return_index=True)
    return dict(zip(attributes.tolist(), np.split(words, starts)[1:], strict=True))


def _plain_number(text: str) -> str:
    """A number in one spelling, so that 1 and 1.0 are one label. Other text stays as it is."""
    try:
        return repr(float(text)).removesuffix(".0")
    except ValueError:
        return text
