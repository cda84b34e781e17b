"""`RunningSum`: adds up many class counts, in time and memory that follow the size of the sum."""

from dataclasses import replace

import numpy as np

from fst._data.counts import ClassCounts, add
from fst._data.terms import Terms
from fst._data.vocabulary import Vocabulary, merged
from fst._util.checks import MAX_FEATURES
from fst._util.messages import option
from fst._util.threads import shared_pool, thread_count
from fst._util.types import Array, Ints
from fstcore.lexicon import Full, Lexicon


class RunningSum:
    """A sum of counts, to which parts are added one at a time.

    Until the end, the terms of texts are held in the kernel's `Lexicon`, and not as strings. The
    counts then know them by their numbers there.
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        self._n_jobs = n_jobs
        self._lexicon = Lexicon(MAX_FEATURES)
        self._term_counts = _PendingCounts()
        self._other_counts = _PendingCounts()
        self._term_vocabularies: list[Vocabulary] = []
        """For each part with terms, enough of its vocabulary to check that they can be merged."""

    def add(self, counts: ClassCounts, lexicon: Lexicon | None = None) -> None:
        """Add a part. A `lexicon` stands for the names of its terms, and is used up."""
        vocabulary = counts.vocabulary
        if vocabulary.terms is None or (lexicon is None and vocabulary.is_numbered):
            self._other_counts.add(counts)
            return
        names = [] if lexicon or vocabulary.names is None else vocabulary.names.tolist()
        # Of the names, the check needs to know only whether any is not ASCII.
        non_ascii = next((name for name in names if not name.isascii()), None)
        kept_names = np.array([] if non_ascii is None else [non_ascii], object)
        self._term_vocabularies.append(replace(vocabulary, size=len(kept_names), keys=kept_names))
        numbers = self._term_numbers(names, lexicon, vocabulary.terms)
        numbered = Vocabulary(len(numbers), numbers.astype(np.int64))
        self._term_counts.add(counts.replaced(numbered, counts.sample), self._all_term_numbers())

    def total(self) -> ClassCounts:
        """The sum of the parts, of which there is at least one. Nothing can be added afterwards."""
        parts = self._other_counts.parts
        if self._term_vocabularies:
            parts.append(self._total_of_terms())
        return parts[0] if len(parts) == 1 else add(parts)

    def _term_numbers(self, names: list[str], lexicon: Lexicon | None, terms: Terms) -> Array:
        """The numbers that a part's terms have in the shared lexicon, which gains the new ones."""
        try:
            if lexicon is None:
                return self._lexicon.extend(names, len(terms.kinds) == 1 and terms.is_dna)
            if self._lexicon.size:
                return self._lexicon.absorb(lexicon)
        except Full:
            raise ValueError(
                f"there are more than {MAX_FEATURES:,} distinct terms, which is the limit; "
                f"count shorter ones than {terms} with {option('terms')}"
            ) from None
        lexicon.limit = MAX_FEATURES
        self._lexicon = lexicon
        return np.arange(lexicon.size, dtype=np.int32)

    def _all_term_numbers(self) -> Vocabulary:
        return Vocabulary(self._lexicon.size, range(self._lexicon.size))

    def _total_of_terms(self) -> ClassCounts:
        vocabulary = merged(self._term_vocabularies)
        is_worth_a_thread = thread_count(self._n_jobs, 100 * self._lexicon.size) > 1
        with shared_pool() as pool:
            # It is the sorting that goes to another thread, because `add` may warn.
            sorting = pool.submit(self._sorted_terms) if is_worth_a_thread else None
            counts = add(self._term_counts.parts, self._all_term_numbers())
            order, names = sorting.result() if sorting else self._sorted_terms()
        del self._lexicon, self._term_counts  # This frees their memory for the copy below.
        counts = counts.take(order)
        return counts.replaced(replace(vocabulary, size=len(names), keys=names), counts.sample)

    def _sorted_terms(self) -> tuple[Ints, Array]:
        """The numbers of the terms in the order of their names, and those names."""
        order = self._lexicon.sorted(np.arange(self._lexicon.size))
        return order, self._lexicon.names(order)


class _PendingCounts:
    """Parts that wait to be added until they outweigh the sum so far, which keeps it linear."""

    def __init__(self) -> None:
        self.parts: list[ClassCounts] = []
        """The sum so far, and then the parts that wait."""
        self._size = 0

    def add(self, counts: ClassCounts, vocabulary: Vocabulary | None = None) -> None:
        self.parts.append(counts)
        self._size += _stored_size(counts)
        if self._size > 2 * _stored_size(self.parts[0]):
            self.parts = [add(self.parts, vocabulary)]
            self._size = _stored_size(self.parts[0])


def _stored_size(counts: ClassCounts) -> int:
    """About how many numbers the counts hold."""
    size = len(counts.packed.tokens) + counts.packed.n_features + len(counts.classes)
    return size + counts.sample.X.nnz if counts.sample else size
