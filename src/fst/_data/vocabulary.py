"""`Vocabulary`: what each feature is, and the `Layout` of the table that it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from fst._data import names as lists
from fst._data.names import Names
from fst._data.terms import Terms, as_terms, one_spelling_in_any_case
from fst._data.tokenising import TermFinder
from fst._migrations import MIXED_SPELLINGS, terms_state, vocabulary_state
from fst._util import cached_property
from fst._util.messages import option, shown, warn
from fst._util.sparse import renumbered, without_empty_columns
from fst._util.types import Array, Ints, Sparse
from fstcore import hashing


class Layout(NamedTuple):
    """Which column of a table holds what, by its heading, and how the labels are written."""

    label: str | None = None
    label_columns: tuple[str, ...] = ()
    """Columns of 0 and 1 in the place of `label`, one for each of several labels."""
    text: tuple[str, ...] = ()
    """The columns whose texts are joined into one."""
    features: tuple[str, ...] = ()
    """The columns of categories or numbers that stand beside the text."""
    left_out: tuple[str, ...] = ()
    """Columns of numbers that were taken for row ids, and so are no features."""
    layer: str | None = None
    """The layer of an AnnData that holds the counts."""
    label_separator: str | None = None
    ranks: str | None = None
    max_ranks: int | None = None

    # The rest is for reading the rows. A model has no need to keep it.
    counts: tuple[str, ...] = ()
    separate_texts: tuple[str, ...] = ()
    """An ARFF file's strings, whose terms are named after their attribute."""
    groups: str | None = None
    id: str | None = None

    def kept(self) -> "Layout":
        return self._replace(counts=(), separate_texts=(), groups=None, id=None)


NO_LAYOUT = Layout()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The features of a dataset, counts or a model, so that later data is read as theirs was."""

    size: int
    keys: Names | None = None
    """The names, as in `fst._data.names`. Without them, features go by position."""
    terms: Terms | None = None
    """How text is tokenised, if the features are the terms of texts."""
    ids: Ints | None = None
    """Where a file of names named numbered features, their numbers."""
    width: int | None = None
    """The columns of a matrix file: another must have as many to be matched by position."""
    layout: Layout = NO_LAYOUT

    @classmethod
    def named(cls, names: Iterable[Any] | None, size: int) -> "Vocabulary":
        """The vocabulary of a caller's names, which are checked."""
        return cls(size, None if names is None else lists.as_names(names, size))

    @property
    def is_numbered(self) -> bool:
        """Whether the features have only numbers, as those of an svmlight file or a matrix do."""
        return self.keys is None or lists.are_numbers(self.keys)

    @cached_property
    def names(self) -> Array | None:
        """The names as users get them: strings, read-only."""
        if self.keys is None:
            return None
        view = lists.spell(self.keys).view()
        view.flags.writeable = False
        return view

    def spell(self, features: Array) -> list[str]:
        """The names of some features; without names, their columns."""
        return lists.spell(self._picked(features)).tolist()

    def find(self, names: Sequence[str] | Array) -> Ints:
        """The column of each name, or -1."""
        names = names if isinstance(names, np.ndarray) else np.array(names, object)
        if self.is_numbered:
            return lists.positions(names, self._keys_or_columns)
        return lists.looked_up(names, self._index)

    def find_in_any_case(self, names: Sequence[str]) -> Ints:
        """The columns whose names differ only in letter case from one that no column has."""
        if self.is_numbered:
            return np.empty(0, np.int64)
        lacking = {one_spelling_in_any_case(name) for name in names if name not in self._index}
        known = self._index.items() if lacking else ()
        columns = [column for name, column in known if one_spelling_in_any_case(name) in lacking]
        return np.array(columns, np.int64)

    def take(self, features: Array) -> "Vocabulary":
        """The vocabulary of some features, in the order given."""
        keys = None if self.keys is None else self._picked(features)
        ids = None if self.ids is None else self.ids[features]
        return replace(self, size=len(features), keys=keys, ids=ids)

    def with_layout(self, **changes: Any) -> "Vocabulary":
        return replace(self, layout=self.layout._replace(**changes))

    def numbers(self, features: Array) -> Ints:
        """The ids of some features, which are numbered or were before they were named."""
        return lists.pick(self._numbers, features)

    def hashes(self, features: Array) -> Array:
        """A number for each of some features, which is the same in every shard."""
        if self.is_numbered or self.ids is not None:
            return self.numbers(features).astype(np.uint64)
        return hashing.of_names(self.spell(features))

    def count(self, texts: Iterable[str], n_jobs: int | None, dtype: type = np.float64) -> Sparse:
        """Texts x features. Only these terms are looked for."""
        return self.finder.count(texts, n_jobs, dtype)

    def align(self, X: Sparse, other: "Vocabulary", *, by_id: bool | None = None) -> Sparse:
        """Checked CSR X, whose features are those of `other`, with these features instead.

        Features go by name, or `by_id`. By default they go by id where `other` is numbered.
        """
        if self.terms and other.terms and str(self.terms) != str(other.terms):
            raise ValueError(
                f"the data was tokenised into {other.terms}, but the training data into "
                f"{self.terms}; read it with like set to the training data or the model"
            )
        if self.keys is None or other.keys is None:
            if other.size != self.size:
                raise ValueError(
                    f"there are {other.size:,} features, but the training data has {self.size:,}, "
                    "and there are no names to match them by"
                )
            return X
        by_id = other.is_numbered if by_id is None else by_id
        if by_id:
            self._check_ids(other)
        elif other.terms and self.is_numbered and not self.terms:
            raise ValueError("this is text, but the training features are numbered")
        theirs = other._numbers if by_id else other.keys
        if lists.are_same(theirs, self._numbers if by_id else self.keys):
            return X
        used, X = without_empty_columns(X)
        keys = lists.as_array(theirs) if used is None else lists.pick(theirs, used)
        places = lists.positions(keys, self._numbers) if by_id else self.find(keys)
        if not (by_id or other.terms) and (places >= 0).sum() < self.size:
            self.check_letter_case(lists.spell(other._keys_or_columns).tolist())
        # Some texts may well lack all the terms that were selected from others.
        if not (by_id or (other.terms and self.terms) or (places >= 0).any() or used is not None):
            raise ValueError("none of the features is among those of the training data")
        return renumbered(X, places.astype(np.int32).take(X.indices), self.size)

    def check_letter_case(self, names: Sequence[str]) -> None:
        """Refuse names that match as often in another letter case, as a mouse's genes do."""
        if self.is_numbered:
            return
        given = set(names)
        others = {name.casefold(): name for name in given if name not in self._index}
        absent = [name for name in self._index if name not in given]
        alike = [name for name in absent if name.casefold() in others]
        found = self.size - len(absent)
        if alike and len(alike) >= found:
            raise ValueError(
                f"{found:,} of {self.size:,} features {'was' if found == 1 else 'were'} found, and "
                f"{len(alike):,} {'differs' if len(alike) == 1 else 'differ'} only in letter case, "
                f"as {shown(others[alike[0].casefold()])} does from {shown(alike[0])}; "
                "if they are the same, spell them as in the training data"
            )

    def _check_ids(self, other: "Vocabulary") -> None:
        if self.ids is None and not self.is_numbered:
            # An id must not be taken for the term that is spelled like it.
            raise ValueError(
                "the features are numbered, but those of the training data have names; "
                f"give {option('feature_names')}"
            )
        mine = _highest(self._numbers)
        theirs = _highest(other._numbers)
        if other.width is not None and mine >= other.width:
            raise ValueError(
                f"there are {other.width:,} features, but the training data has a feature {mine}"
            )
        if self.width is not None and (
            theirs >= self.width or other.width not in (None, self.width)
        ):
            has = f"the id {theirs}" if other.width is None else f"{other.width:,} features"
            raise ValueError(
                f"it has {has}, but the training matrix had {self.width:,}, numbered from 0"
            )

    def places_in(self, whole: "Vocabulary", features: Array) -> Ints:
        """The columns that some of these features have in a merged vocabulary, or -1."""
        if lists.are_same(self.keys, whole.keys):
            return features
        if self.is_numbered and self.ids is None and whole.ids is not None:
            return lists.positions(self.numbers(features), whole.ids)
        return whole.find(self._picked(features))

    def state(self) -> dict[str, Any]:
        """The fields as plain values, for pickles."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return values | {
            "terms": self.terms and self.terms.state(),
            "layout": self.layout._asdict(),
        }

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Vocabulary":
        state = vocabulary_state(state)
        terms = state["terms"] and Terms.restored(terms_state(state["terms"]))
        return replace(cls(**state), terms=terms, layout=Layout(**state["layout"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary.restored, (self.state(),)

    def _picked(self, features: Array) -> Array:
        return lists.pick(self._keys_or_columns, features)

    @property
    def _keys_or_columns(self) -> Names:
        return range(self.size) if self.keys is None else self.keys

    @property
    def _numbers(self) -> Names:
        return self._keys_or_columns if self.ids is None else self.ids

    @cached_property
    def _index(self) -> dict[str, int]:
        return lists.index_of(self._keys_or_columns)

    @cached_property
    def finder(self) -> TermFinder:
        return TermFinder(self.terms or Terms(), lists.spell(self._keys_or_columns).tolist())


def _highest(numbers: Names) -> int:
    return numbers.stop - 1 if isinstance(numbers, range) else int(numbers.max(initial=-1))


def merged(parts: Sequence[Vocabulary]) -> Vocabulary:
    """The features of one pass over all the parts' rows, and what holds for all the parts."""
    named = [part.keys for part in parts if part.keys is not None]
    if len({part.is_numbered for part in parts if part.size}) > 1 and len(named) == len(parts):
        # An id must not be taken for the term that is spelled like it.
        raise ValueError(
            "counts of numbered and of named features cannot be merged; "
            f"count all of them with {option('feature_names')}, or none"
        )
    if 0 < len(named) < len(parts):
        raise ValueError("cannot combine counts that have feature names with counts that do not")
    sizes = {part.width if named else part.size for part in parts if part.ids is None}
    widths = sorted(size for size in sizes if size is not None)
    if len(widths) > 1:
        raise ValueError(
            f"cannot combine counts of {widths[0]} and {widths[-1]} features without feature names"
        )
    keys = lists.union(named) if named else None
    shared = {}
    if all(lists.are_same(part.keys, keys) for part in parts):
        shared = _in_common(parts, ["ids", "width"])
    layouts = [part.layout for part in parts]
    left_out = tuple(sorted({name for layout in layouts for name in layout.left_out}))
    layout = Layout(**_in_common(layouts, Layout._fields))._replace(left_out=left_out)
    size = parts[0].size if keys is None else len(keys)
    whole = Vocabulary(size, keys, _common_terms(parts), layout=layout, **shared)
    if left_out and not whole.terms:
        at = whole.find(left_out)
        if at.max() >= 0:
            raise ValueError(
                f"the column {shown(left_out[at.argmax()])} is a feature in some of the counts, "
                "but was left out of others as a row id; count all the parts with "
                f"{option('ignore')}"
            )
    return whole


def _in_common(parts: Sequence[Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of some attributes that are the same in all the parts."""
    return {
        name: getattr(parts[0], name)
        for name in names
        if all(np.array_equal(getattr(part, name), getattr(parts[0], name)) for part in parts)
    }


def _common_terms(parts: Sequence[Vocabulary]) -> Terms | None:
    rules = {part.terms for part in parts if part.terms}
    if len(rules) < 2:
        return rules.pop() if rules else None
    names = sorted(set(map(str, rules)))
    if len(names) > 1:
        raise ValueError(
            f"counts of different terms cannot be merged: {' and '.join(sorted(map(str, rules)))}; "
            f"count all the parts with the same {option('terms')}"
        )
    if not all("".join(part.spell(np.arange(part.size))).isascii() for part in parts):
        warn(MIXED_SPELLINGS)
    return as_terms(names[0])
