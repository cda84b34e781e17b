"""`Total`: a running sum of counts. Terms wait in the kernel's table, and not as strings."""

from dataclasses import replace

import numpy as np

from fst._data.counts import ClassCounts, add
from fst._data.vocabulary import Vocabulary, merged
from fst._util.checks import MAX_FEATURES
from fst._util.messages import option
from fst._util.threads import shared_pool, thread_count
from fst._util.types import Array, Ints
from fstcore.lexicon import Full, Lexicon


class _Pile:
    """Parts wait until they outweigh the sum so far, which keeps the merging linear."""

    def __init__(self) -> None:
        self.parts: list[ClassCounts] = []
        self._waiting = 0

    def add(self, counts: ClassCounts, within: Vocabulary | None = None) -> None:
        self.parts.append(counts)
        self._waiting += _size(counts)
        if self._waiting > 2 * _size(self.parts[0]):
            self.parts = [add(self.parts, within)]
            self._waiting = _size(self.parts[0])


class Total:
    def __init__(self, n_jobs: int | None = None) -> None:
        self._n_jobs, self._of_terms, self._others = n_jobs, _Pile(), _Pile()
        self._lexicon = Lexicon(MAX_FEATURES)
        self._vocabularies: list[Vocabulary] = []
        """Of the parts with terms, each with just a name that is not ASCII, if it has one."""

    def add(self, counts: ClassCounts, lexicon: Lexicon | None = None) -> None:
        """A `lexicon` stands for the names of the counts' terms, and is used up."""
        vocabulary, terms = counts.vocabulary, counts.vocabulary.terms
        if terms is None or (lexicon is None and vocabulary.is_numbered):
            self._others.add(counts)
            return
        names = [] if lexicon or vocabulary.names is None else vocabulary.names.tolist()
        odd = np.array(next(([name] for name in names if not name.isascii()), []), object)
        self._vocabularies.append(replace(vocabulary, size=len(odd), keys=odd))
        try:
            if lexicon is None:
                numbers = self._lexicon.extend(names, len(terms.kinds) == 1 and terms.is_dna)
            elif self._lexicon.size:
                numbers = self._lexicon.absorb(lexicon)
            else:
                self._lexicon, lexicon.limit = lexicon, MAX_FEATURES
                numbers = np.arange(lexicon.size, dtype=np.int32)
        except Full:
            raise ValueError(
                f"there are more than {MAX_FEATURES:,} distinct terms, which is the limit; "
                f"count shorter ones than {terms} with {option('terms')}"
            ) from None
        numbered = Vocabulary(len(numbers), numbers.astype(np.int64))
        self._of_terms.add(counts.replaced(numbered, counts.sample), self._numbered())

    def _numbered(self) -> Vocabulary:
        return Vocabulary(self._lexicon.size, range(self._lexicon.size))

    def sum(self) -> ClassCounts:
        """Of at least one part. It ends the total."""
        parts = self._others.parts
        if self._vocabularies:
            shared = merged(self._vocabularies)
            with shared_pool() as pool:  # `add` may warn, so it is for this thread
                is_long = thread_count(self._n_jobs, 100 * self._lexicon.size) > 1
                naming = pool.submit(self._names).result if is_long else self._names
                counts = add(self._of_terms.parts, self._numbered())
                order, names = naming()
            del self._lexicon, self._of_terms
            counts = counts.take(order)
            parts.append(
                counts.replaced(replace(shared, size=len(names), keys=names), counts.sample)
            )
        return parts[0] if len(parts) == 1 else add(parts)

    def _names(self) -> tuple[Ints, Array]:
        order = self._lexicon.sorted(np.arange(self._lexicon.size))
        return order, self._lexicon.names(order)


def _size(counts: ClassCounts) -> int:
    cells, sample = counts.packed, counts.sample
    return (
        len(cells.tokens) + cells.n_features + len(counts.classes) + (sample.X.nnz if sample else 0)
    )
