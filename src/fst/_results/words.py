"""Terms in whole words: the weight of each word of a text, and the words behind a substring."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from fst._data.tokenising import TermFinder
from fst._data.vocabulary import Vocabulary
from fst._util.types import Array, Floats, Sparse

_MOST_CHARACTERS = 4_000_000  # of training texts in which words are looked for
_COMMONEST = 5
_PUNCTUATION = re.compile(r"^[!-/:-@\[-`{-~]+(?=\w)|(?<=\w)[!-/:-@\[-`{-~]+$")


class Words:
    """Those of some texts, whose counts are X. A word is whatever stands between spaces."""

    def __init__(
        self, texts: list[str], X: Sparse, vocabulary: Vocabulary, n_jobs: int | None
    ) -> None:
        self._X, self._vocabulary = X, vocabulary
        self._times = [Counter(text.split()) for text in texts]
        distinct = list(dict.fromkeys(word for own in self._times for word in own))
        alone = vocabulary.count(distinct, n_jobs)
        self._terms = {word: dict(_cells(alone, i)) for i, word in enumerate(distinct)}

    def weights(self, row: int, features: Array, weights: Floats) -> dict[str, float]:
        """In the text's order. Each term's weight is shared equally by its occurrences."""
        times, left = self._times[row], dict(_cells(self._X, row))
        each = {f: w / left[f] for f, w in zip(features.tolist(), weights.tolist(), strict=True)}
        found = dict.fromkeys(times, 0.0)
        for word, n in times.items():
            for feature, count in self._terms[word].items():
                if feature in each:
                    found[word] += n * count * each[feature]
                    left[feature] -= n * count
        if not (spanning := [feature for feature in each if left[feature]]):
            return found
        holders, names = self._holders(times), self._vocabulary.spell(np.array(spanning))
        for feature, name in zip(spanning, names, strict=True):
            for part in (parts := name.split(" ")):
                for word in (own := holders.get(part, times)):
                    found[word] += left[feature] * each[feature] / len(parts) / len(own)
        return found

    def _holders(self, words: Iterable[str]) -> dict[str, list[str]]:
        """For each word as the terms spell it, those of a text that have it."""
        terms, holders = self._vocabulary.terms, defaultdict(list)
        assert terms
        for word in words:
            for part in re.findall(terms.word_pattern(), terms.lower(word)):
                holders[part].append(word)
        return holders


def _cells(X: Sparse, row: int) -> Iterator[tuple[int, float]]:
    own = slice(X.indptr[row], X.indptr[row + 1])
    return zip(X.indices[own].tolist(), X.data[own].tolist(), strict=True)


def commonest_words(
    texts: list[str], chosen: Vocabulary, n_jobs: int | None
) -> dict[str, list[str]] | None:
    """For each substring among some terms, the words of the texts that most often hold it."""
    terms, names = chosen.terms, chosen.spell(np.arange(chosen.size))
    if not terms or terms.kinds[0].name != "chars":
        return None
    step = 1 + sum(map(len, texts)) // _MOST_CHARACTERS
    some = (text[:_MOST_CHARACTERS] for text in texts[::step])
    lower = (text.lower() if text.isascii() else terms.lower(text) for text in some)
    times = Counter(chain.from_iterable(map(str.split, lower)))
    words = sorted(times, key=times.__getitem__, reverse=True)
    kind = terms.kinds[0]
    names = [names[i] for i in terms.columns(kind, names)]
    pieces = [name.removeprefix(terms.prefix(kind)) for name in names]
    finder = TermFinder(replace(terms, kinds=(kind,)), pieces)
    holders = finder.count(words, n_jobs, np.float64).tocsc()
    found, without_marks = {}, cache(partial(_PUNCTUATION.sub, ""))
    for i, (name, piece) in enumerate(zip(names, map(str.strip, pieces), strict=True)):
        first = holders.indices[holders.indptr[i] : holders.indptr[i + 1]][: 4 * _COMMONEST]
        own = (words[j] for j in first.tolist())
        bare = (plain if piece in (plain := without_marks(word)) else word for word in own)
        found[name] = list(dict.fromkeys(bare))[:_COMMONEST]
    return found
