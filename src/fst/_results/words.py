"""Terms in whole words: the weight of each word of a text, and the words behind a substring."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np

from fst._data import MARK
from fst._data.terms import Terms, text_of
from fst._data.tokenising import TermFinder
from fst._data.vocabulary import Vocabulary
from fst._util.types import Array, Floats, Sparse

_MOST_CHARACTERS = 4_000_000
"""How much of the training texts is searched for words."""
_WORDS_OF_A_SUBSTRING = 5
_PUNCTUATION = re.compile(r"^[!-/:-@\[-`{-~]+(?=\w)|(?<=\w)[!-/:-@\[-`{-~]+$")


class Words:
    """The words of some texts, whose counts are X. A word is whatever stands between spaces."""

    def __init__(
        self, texts: list[str], X: Sparse, vocabulary: Vocabulary, n_jobs: int | None
    ) -> None:
        self._X = X
        self._vocabulary = vocabulary
        fields = vocabulary.terms.fields if vocabulary.terms else ()
        self._field_of_term = {term: field.name for field in fields for term in field.terms}
        self._rows = texts
        self._word_counts = [Counter(text_of(text).split()) for text in texts]
        distinct = list(dict.fromkeys(chain.from_iterable(self._word_counts)))
        alone = vocabulary.finder.count_texts(distinct, n_jobs, np.float64)
        self._terms_of_word = {word: _row_as_dict(alone, i) for i, word in enumerate(distinct)}

    def weights(self, row: int, features: Array, weights: Floats) -> dict[str, float]:
        """The weight of each word, in the text's order. A term's occurrences share its weight."""
        word_counts = self._word_counts[row]
        unassigned = _row_as_dict(self._X, row)
        per_occurrence = {
            feature: weight / unassigned[feature]
            for feature, weight in zip(features.tolist(), weights.tolist(), strict=True)
        }
        found = dict.fromkeys(word_counts, 0.0)
        for word, times in word_counts.items():
            for feature, count in self._terms_of_word[word].items():
                if feature in per_occurrence:
                    found[word] += times * count * per_occurrence[feature]
                    unassigned[feature] -= times * count

        if self._field_of_term:
            # A cell stands after the words as "amount=12.5", with the weight of all its terms.
            cells = dict(
                zip(self._vocabulary.layout.features, self._rows[row].split(MARK)[1:], strict=False)
            )
            for feature, term in zip(per_occurrence, self._vocabulary.spell(features), strict=True):
                if name := self._field_of_term.get(term):
                    cell = f"{name}={cells[name] or '(missing)'}"
                    found[cell] = found.get(cell, 0.0) + per_occurrence[feature]
                    unassigned[feature] = 0

        # What is left belongs to terms of several words, which share it equally.
        spanning = [feature for feature in per_occurrence if unassigned[feature]]
        if not spanning:
            return found
        words_by_token = self._words_by_token(word_counts)
        for feature, name in zip(spanning, self._vocabulary.spell(np.array(spanning)), strict=True):
            tokens = name.split(" ")
            weight = unassigned[feature] * per_occurrence[feature] / len(tokens)
            for token in tokens:
                words = words_by_token.get(token, word_counts)
                for word in words:
                    found[word] += weight / len(words)
        return found

    def _words_by_token(self, words: Iterable[str]) -> dict[str, list[str]]:
        """For each word as the terms spell it, the words of a text that contain it."""
        terms = self._vocabulary.terms
        assert terms
        found = defaultdict(list)
        for word in words:
            for token in re.findall(terms.word_pattern(), terms.lower(word)):
                found[token].append(word)
        return found


def _row_as_dict(X: Sparse, row: int) -> dict[int, float]:
    span = slice(X.indptr[row], X.indptr[row + 1])
    return dict(zip(X.indices[span].tolist(), X.data[span].tolist(), strict=True))


def commonest_words(
    texts: list[str], chosen: Vocabulary, n_jobs: int | None
) -> dict[str, list[str]] | None:
    """For each substring among some terms, the words of the texts that most often hold it."""
    terms = chosen.terms
    if not terms or terms.kinds[0].name != "chars":
        return None
    kind = terms.kinds[0]
    names = chosen.spell(np.arange(chosen.size))
    names = [names[i] for i in terms.columns(kind, names)]
    substrings = [name.removeprefix(terms.prefix(kind)) for name in names]

    words = _words_by_frequency(texts, terms)
    finder = TermFinder(replace(terms, kinds=(kind,), fields=()), substrings)
    holders = finder.count(words, n_jobs, np.float64).tocsc()
    without_punctuation = cache(partial(_PUNCTUATION.sub, ""))
    found = {}
    for i, (name, substring) in enumerate(zip(names, substrings, strict=True)):
        # More are taken than are shown, as "card", "card," and "card?" become one word.
        places = holders.indices[holders.indptr[i] : holders.indptr[i + 1]]
        spellings = []
        for place in places[: 4 * _WORDS_OF_A_SUBSTRING].tolist():
            bare = without_punctuation(words[place])
            spellings.append(bare if substring.strip() in bare else words[place])
        found[name] = list(dict.fromkeys(spellings))[:_WORDS_OF_A_SUBSTRING]
    return found


def _words_by_frequency(texts: list[str], terms: Terms) -> list[str]:
    step = 1 + sum(map(len, texts)) // _MOST_CHARACTERS
    some = (text_of(text)[:_MOST_CHARACTERS] for text in texts[::step])
    lowered = (text.lower() if text.isascii() else terms.lower(text) for text in some)
    times = Counter(chain.from_iterable(map(str.split, lowered)))
    return sorted(times, key=times.__getitem__, reverse=True)
