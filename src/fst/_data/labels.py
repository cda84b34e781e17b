"""`MultiLabels`: any number of labels for each row, in whichever form the caller gave them."""

import json
import re
from ast import literal_eval
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from fst._util import sparse
from fst._util.checks import COLLECTIONS, MAX_CLASSES, as_labels, check_limit, is_missing
from fst._util.messages import option, shown, spelled
from fst._util.sparse import csr, tidy
from fst._util.types import Array, Codes, Sparse

NO_LABEL = "(no label)"
"""The class under which rows without a label are counted."""
WHOLE = "none"
"""The `label_separator` that leaves each label whole."""
SEPARATORS = ",;|"
"""What usually stands between the labels of one cell."""

_MARKS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "false": 0, "true": 1}
_ITEM = re.compile(
    r"""(?<![^\s,]) (?:np\.\w+\()?
    (?: ('(?:[^'\\\0-\x1f] | \\['\\nt] | \\x[0-9a-f]{2} | \\u[0-9a-f]{4})*')
      | ("(?:[^"\\\0-\x1f] | \\["\\/nt] | \\u[0-9a-fA-F]{4})*")
      | (-?\d[\d.]*) | None | nan | null )
    \)? (?:[\s,]+|$)""",
    re.VERBOSE,
)
"""An item of a list, an array, a tuple or a set, as Python or JSON write it."""


@dataclass(frozen=True, eq=False)
class MultiLabels:
    classes: Array
    """The labels. They are sorted, unless they are the columns of a frame."""
    marks: Sparse
    """Rows x classes, with a stored 1 where a row has a label."""
    form: str
    """How the caller gave them: "lists", "matrix", "sparse" or "frame"."""

    def __getitem__(self, rows: Any) -> "MultiLabels":
        return replace(self, marks=self.marks[rows])

    def counted_classes(self) -> Array:
        """The classes, and then one for the rows that have none."""
        return np.array([*self.classes.tolist(), NO_LABEL], object)

    def pairs(self) -> tuple[Array, Codes]:
        """A row and a place in `counted_classes`, for each label of each row."""
        sizes = np.diff(self.marks.indptr)
        rows = np.repeat(np.arange(len(sizes)), sizes.clip(min=1))
        codes = np.full(len(rows), len(self.classes), np.int32)
        codes[sizes[rows] > 0] = self.marks.indices
        return rows, codes

    def rarest(self, sizes: Array | None = None) -> Codes:
        """One of each row's `pairs`, by which folds can be made alike.

        `sizes` are those of the `counted_classes`, if these rows are only some of all.
        """
        rows, codes = self.pairs()
        sizes = np.bincount(codes) if sizes is None else sizes
        order = np.lexsort((sizes[codes], rows))
        return codes[order[np.unique(rows, return_index=True)[1]]]

    def lists(self) -> list[list[Any]]:
        labels = self.classes[self.marks.indices].tolist()
        ends = self.marks.indptr.tolist()
        return [labels[ends[i] : ends[i + 1]] for i in range(len(ends) - 1)]


def is_multilabel(y: Any) -> bool:
    """Whether y is lists of labels or an indicator matrix, and not a label for each row."""
    shape: Any = getattr(y, "shape", ())
    if len(shape) == 2:
        return shape[1] > 1
    if isinstance(y, str) or not (shape or isinstance(y, Sequence)):
        return False
    if getattr(getattr(y, "dtype", None), "kind", "O") != "O":
        return False
    if not isinstance(next(iter(y), None), COLLECTIONS):
        return False
    is_column = not shape and all(isinstance(row, COLLECTIONS) and len(row) == 1 for row in y)
    return not is_column or isinstance(next(iter(y[0])), str)


def with_plain_lists(y: Any) -> Any:
    """A Polars or Arrow column of lists as Python's lists. Anything else stays as it is."""
    if hasattr(y, "to_arrow") and len(y.shape) == 1 and y.dtype.is_nested():
        return as_objects([labels or () for labels in y.to_list()])
    if hasattr(y, "to_pylist") and hasattr(getattr(y, "type", None), "value_field"):
        return as_objects([labels or () for labels in y.to_pylist()])
    return y


def has_several(y: Any, separator: str | None) -> bool:
    """Whether y `is_multilabel` once it has been `separated`."""
    return separator not in (None, WHOLE) or is_multilabel(y)


def as_multilabels(y: Any, n_rows: int, *, has_0_and_1: bool = False) -> MultiLabels:
    """The labels of a y that `is_multilabel`. Equally long lists of 0 and 1 are a matrix's rows.

    If those are known to be labels, it takes a list with one of them twice to show a matrix.
    """
    length = y.shape[0] if hasattr(y, "shape") else len(y)
    if length != n_rows:
        raise ValueError(f"y has length {length}, but X has {n_rows} rows")
    if len(getattr(y, "shape", ())) == 2:
        return _of_matrix(y)
    rows = list(y)
    for i, row in enumerate(rows):
        if not isinstance(row, COLLECTIONS):
            raise ValueError(f"y holds lists of labels, but row {i} is {row!r}; no label is []")
    labels = list(chain.from_iterable(rows))
    sizes = [len(row) for row in rows]
    if any(isinstance(label, COLLECTIONS) or is_missing(label) for label in labels):
        raise ValueError("the lists in y must hold only labels, and none that is missing")
    if max(sizes) > 1 and all(str(x).lower() in _MARKS for x in set(labels)):
        is_even = min(sizes) == max(sizes)
        repeats = any(len(set(row)) < len(row) for row in rows)
        if repeats and not is_even:
            raise ValueError(
                f"the labels are lists of 0 and 1, but some have {min(sizes)} values and others "
                f"{max(sizes)}; each needs one for every label"
            )
        is_ordered = not any(isinstance(row, set | frozenset) for row in rows)
        if repeats or (is_even and is_ordered and not has_0_and_1):
            return _of_matrix(np.reshape([_MARKS[str(x).lower()] for x in labels], (n_rows, -1)))
    labels = [label.strip() if isinstance(label, str) else label for label in labels]
    n_kept_before = np.cumsum([0, *(label != "" for label in labels)])
    ends = n_kept_before[np.cumsum([0, *sizes])]
    classes, codes = as_labels([label for label in labels if label != ""], ends[-1])
    marks = tidy(csr(np.ones(len(codes)), codes, ends, len(classes)))
    marks.data[:] = 1
    return MultiLabels(classes, marks, "lists")


def _of_matrix(y: Any) -> MultiLabels:
    check_limit(y.shape[1], MAX_CLASSES, "classes")
    values = y.tocsr().data if sparse.issparse(y) else np.asarray(y)
    try:
        is_indicator = bool(np.isin(values, (0, 1)).all())
    except TypeError:  # pandas' NA has no truth value.
        is_indicator = False
    if not is_indicator:
        raise ValueError(
            f"y has shape {y.shape}, so it must hold only 0 and 1, with a column for each label; "
            "or give one label, or a list of labels, for each row"
        )
    marks = tidy(y if sparse.issparse(y) else values.astype(np.int32))
    if not hasattr(y, "columns"):
        form = "sparse" if sparse.issparse(y) else "matrix"
        return MultiLabels(np.arange(y.shape[1]), marks, form)
    classes, codes = as_labels(list(y.columns), y.shape[1])
    if len(classes) < len(codes):
        raise ValueError("two columns of y have the same name")
    return MultiLabels(classes[codes], marks, "frame")


def as_objects(rows: Sequence[Any]) -> Array:
    """Lists of labels as an array with one for each row, however long they are."""
    return np.fromiter(map(list, rows), object, len(rows))


def check_separator(separator: Any, name: str) -> None:
    if separator is not None and not (isinstance(separator, str) and separator):
        raise ValueError(f'{name} must be text, such as ";", not {separator!r}')


def split(label: str, separator: str) -> tuple[str, ...]:
    """The labels in one text. It may be a list as Python or JSON write one."""
    inside = label[1:-1]
    ends = label[:1] + label[-1:]
    # Without quotes, "(1)" may be a label, and so may "[18, 25]" unless commas divide labels.
    is_list = ends in ("[]", "{}") or (ends == "()" and ("," in inside or not inside))
    is_list &= separator in ", " or not inside or "'" in inside or '"' in inside
    if label == "set()":
        parts = []
    elif is_list and not _ITEM.sub("", inside).strip():
        parts = [_item_text(*groups) for groups in _ITEM.findall(inside)]
    else:
        parts = (inside if ends == "[]" else label).split(separator)
    return tuple(filter(None, map(str.strip, parts)))


def _item_text(single_quoted: str, double_quoted: str, number: str) -> str:
    """The label in a match of `_ITEM`. It is empty for a missing value."""
    if single_quoted:
        return literal_eval(single_quoted)
    if double_quoted:
        return json.loads(double_quoted)
    return number


def separated(y: Any, separator: str | None) -> Any:
    """A caller's y, split if a separator asks for that. A missing value is no label."""
    if separator in (None, WHOLE) or y is None or is_multilabel(y):
        return y
    labels = np.asarray(y, object).ravel().tolist()
    return as_objects([() if is_missing(x) else split(spelled(x), str(separator)) for x in labels])


def unused_separator(classes: Array) -> str:
    """A separator by which these labels can be joined in a cell of a table, and split again."""
    text = "".join(map(str, classes.tolist()))
    for separator in (";", "|", ",", " / "):
        if separator not in text:
            return separator
    return "\N{BROKEN BAR}"


def refuse_joined(classes: Sequence[Any]) -> None:
    """Refuse classes that plainly are sets of labels, whatever mark joins them."""
    texts = [label for label in classes if isinstance(label, str)]
    marks = {mark for mark in set("".join(texts)) if not mark.isalnum()}
    if "[" in marks:  # Lists may hold one label each.
        marks.update(SEPARATORS)
    usual_first = sorted(marks, key=lambda mark: ((SEPARATORS + mark).index(mark), mark))
    for mark in usual_first:
        parts = {text: list(dict.fromkeys(split(text, mark))) for text in texts}
        n_joined = sum(len(labels) > 1 for labels in parts.values())
        sets = _like_sets(parts, mark)
        if sets and 2 * len(sets) >= n_joined:
            raise ValueError(
                f"there seem to be several labels a row, as in {shown(sets[0])}; set "
                f"{option('label_separator')} to {'space' if mark == ' ' else repr(mark)} to split "
                f"them, or to {WHOLE} if each is one class"
            )


def _like_sets(parts: dict[str, list[str]], mark: str) -> list[str]:
    """The classes whose parts keep no fixed place, as a rank of a lineage or a surname would.

    A label may come first in one set and later in another. Or it may follow, after a comma, several
    labels that also stand alone. Other marks are common within a name, so there all the parts must
    move or stand alone, and they must be fewer than the classes.
    """
    joined = {text: labels for text, labels in parts.items() if len(labels) > 1}
    firsts = {labels[0] for labels in parts.values() if labels}
    if mark == ",":
        firsts |= _followers_of_several(list(parts.values()))
    if mark in SEPARATORS:
        return [text for text, labels in joined.items() if not firsts.isdisjoint(labels[1:])]
    if len(set(chain.from_iterable(parts.values()))) >= len(parts):
        return []
    lasts = {labels[-1] for labels in parts.values() if labels}
    free = firsts & lasts
    return [text for text, labels in joined.items() if free.issuperset(labels)]


def _followers_of_several(label_lists: list[list[str]]) -> set[str]:
    """The labels that come after more than one first label which also stands alone."""
    alone = {labels[0] for labels in label_lists if len(labels) == 1}
    pairs = {
        (labels[0], later) for labels in label_lists for later in labels[1:] if labels[0] in alone
    }
    n_followed = Counter(later for _, later in pairs)
    return {later for later, n in n_followed.items() if n > 1}
