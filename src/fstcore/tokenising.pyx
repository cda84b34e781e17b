"""Splits texts into words, substrings or k-mers, and counts them.

Learning terms takes two passes. `survey` adds what it meets to the tokeniser's own lexicon, and
counts the rows that hold each term. Once `adopt` has given the terms their columns, `count` writes
the rows. With known terms there is only `count`, on a lexicon that all threads share.
For runs of words, `Phrases` take its place.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from fstcore.hints cimport likely, lowest_bit, prefetch, unlikely
from fstcore.interrupt cimport poll
from fstcore.lexicon cimport (
    Lexicon, Buffer, Bucket, base_code, home, key_of, kmer_key, probe, reserve, text_t
)
from fstcore.phrases cimport Link, Phrases, link_home, link_key, link_of
from fstcore.texts cimport JOINER, LETTER, MARK, SPACE, Texts, code_point, skip, width_of

import numpy as np

WORDS, MARKED_WORDS, SPLIT_WORDS, CHARS, DNA, CANONICAL_DNA = (
    whole_words, marked_words, split_words, substrings, kmers, canonical_kmers
)

ctypedef fused count_t:
    int64_t
    double

cdef enum:
    CACHED_TERMS = 1 << 16  # the names of fewer stay in the cache

cdef struct Window:  # over a sequence
    uint64_t forward, reverse  # the codes of its bases, and of their reverse complement
    int64_t run  # of bases up to here

cdef struct Seen:
    uint32_t last  # row, plus 1
    uint32_t rows

cdef const char* LETTERS = "ACGT"
cdef uint8_t[256] BASES  # 0 to 3, and 4 for any other byte
for _byte in range(256):
    BASES[_byte] = base_code(_byte) if _byte in b"acgtu" else 4


@cython.final
cdef class Tokeniser:
    """One thread's state. Terms are `shortest` to `longest` long, which is at most 31."""

    def __init__(self, int kind, int shortest, int longest, terms not None, bint surveys):
        if not 1 <= shortest <= longest < LONGEST:
            raise ValueError("the lengths are out of range")
        self.kind, self.shortest, self.longest = <TermKind>kind, shortest, longest
        self.surveys = surveys
        if isinstance(terms, Phrases):
            if surveys or kind >= substrings:
                raise ValueError("phrases are known runs of words")
            self.phrases = terms
            self.terms = self.phrases.words
        else:
            self.terms = terms
        self.scratch, self.seen = Buffer(), Buffer()
        self.word_ends, self.word_terms = Buffer(), Buffer()
        self.words = Lexicon(MEMORY + 1)
        self.by_key = Buffer(8 << 2 * longest if kind >= kmers and longest <= DIRECT else 0)
        if not surveys:
            self.make_tally(terms.size)

    cdef make_tally(self, int64_t width):
        self.tally, self.touched = np.zeros(width + 1, np.uint32), np.empty(width + 1, np.int32)
        self.bits = np.zeros(width // 64 + 1, np.uint64)
        self.upper_bits = np.zeros(width // 4096 + 1, np.uint64)

    def survey(self, Texts texts not None, int64_t first, int64_t last):
        """Add the terms of some texts. Gives, for each term, how many of the texts hold it."""
        cdef int64_t row
        with nogil:
            for row in range(first, last):
                self.row += 1
                self.tokenise(texts, row)
        reserve(self.seen, self.terms.size * sizeof(Seen))
        return self.seen.owner[:8 * self.terms.size].view(np.uint32)[1::2].copy()

    def adopt(self, const int32_t[::1] columns not None, int64_t width):
        """End the survey. `columns` has a column below `width`, or -1, for each term it met."""
        cdef int64_t* ends = <int64_t*>self.word_ends.data
        cdef int32_t* terms = <int32_t*>self.word_terms.data
        cdef int32_t* by_key = <int32_t*>self.by_key.data
        cdef int64_t i, word, start = 0, n = 0
        self.surveys, self.seen, self.column_owner = False, None, columns
        self.make_tally(width)
        with nogil, cython.boundscheck(False):  # there may be no terms
            self.columns = &columns[0]
            for word in range(self.words.size):
                for i in range(start, ends[word + 1]):
                    terms[n] = columns[terms[i]]
                    n += terms[n] >= 0
                start, ends[word + 1] = ends[word + 1], n
            self.n_remembered = n
            for i in range(self.by_key.room // 4):
                if by_key[i]:
                    by_key[i] = columns[by_key[i] - 2] + 2

    def count(
        self,
        Texts texts not None,
        int64_t first,
        int64_t[::1] sizes not None,
        int32_t[::1] indices not None,
        count_t[::1] values not None,
    ):
        """Write a row of CSR, and its size, for each text from `first` on while there is room.

        Gives the numbers of rows and of entries written.
        """
        cdef int64_t i, n = 0, at = 0
        with nogil:
            while n < sizes.shape[0]:
                self.n_touched = 0
                self.tokenise(texts, first + n)
                if at + self.n_touched > indices.shape[0]:
                    for i in range(self.n_touched):
                        self.tally[self.touched[i]] = 0
                    break
                if self.n_touched:
                    write_row(self, &indices[at], &values[at])
                sizes[n], at, n = self.n_touched, at + self.n_touched, n + 1
        return n, at

    cdef int64_t row_of(
        self, Texts texts, int64_t row, int32_t* indices, int64_t* values
    ) except -1 nogil:
        """As `count` for one text, with room for every term. Gives the number of entries."""
        self.n_touched = 0
        self.tokenise(texts, row)
        write_row(self, indices, values)
        return self.n_touched

    cdef int tokenise(self, Texts texts, int64_t row) except -1 nogil:
        cdef const int64_t* ends = <int64_t*>texts.ends.data + row
        cdef text_t p = <text_t>texts.bytes.data + ends[0], end = p + (ends[1] - ends[0] - 1)
        if self.kind >= kmers:
            self.cut_kmers(p, end)
        elif self.kind == substrings:
            self.cut_substrings(p, end, texts.sorts)
        else:
            self.cut_words(p, end, texts.sorts)
        return poll(&self.done, 64 + 4 * (end - p))

    cdef int cut_words(self, text_t p, text_t end, const uint8_t* sorts) except -1 nogil:
        """A word has at least two characters."""
        cdef int within = (
            LETTER | MARK * (self.kind < split_words) | JOINER * (self.kind == whole_words)
        )
        cdef text_t[2 * BATCH + 1] edges
        cdef text_t word
        cdef text_t[LONGEST] starts
        cdef int64_t i, n, size, n_edges, n_words = 0
        cdef bint spells_runs = self.longest > 1 and self.phrases is None
        if spells_runs:  # The words are then copied, with one space between them.
            reserve(self.scratch, end - p + 1)
        cdef uint8_t* out = <uint8_t*>self.scratch.data
        for n in range(self.longest):
            self.open_phrases[n] = -1
        while p < end:
            n_edges = find_edges(&p, end, sorts, within, edges)
            for i in range(0, n_edges, 2):
                word, size = edges[i], edges[i + 1] - edges[i]
                if not spells_runs:
                    self.seek(key_of(word, size), word, size)
                    self.n_sought -= size == width_of(word[0])
                elif size > width_of(word[0]):
                    memcpy(out, word, size)
                    starts[n_words % LONGEST], n_words = out, n_words + 1
                    out += size
                    for n in range(self.shortest, min(self.longest, n_words) + 1):
                        word = starts[(n_words - n) % LONGEST]
                        self.seek(key_of(word, out - word), word, out - word)
                    out[0], out = b" ", out + 1
                    if self.n_sought >= BATCH:
                        self.look_up()
            self.look_up()
        return 0

    cdef int cut_substrings(self, text_t p, text_t end, const uint8_t* sorts) except -1 nogil:
        cdef text_t word
        cdef uint64_t key
        cdef Bucket* slot
        cdef const int64_t* ends
        while True:
            word = skip(p, end, sorts, SPACE)
            if word == end:
                return 0
            p = skip(word, end, sorts, ~SPACE)
            key = key_of(word, p - word)
            slot = probe(self.words, key, word, p - word)
            if slot.key:
                ends = <int64_t*>self.word_ends.data + slot.term
                self.note(<int32_t*>self.word_terms.data + ends[0], ends[1] - ends[0])
                poll(&self.done, 16)
                continue
            self.is_remembering = (
                p - word <= SHORT_WORD and self.n_remembered + 8 * self.words.size < MEMORY
            )
            self.cut_word(word, p - word)
            if self.is_remembering:
                self.words.add(slot, key, word, p - word)
                reserve(self.word_ends, 8 * (self.words.size + 1))
                (<int64_t*>self.word_ends.data)[self.words.size] = self.n_remembered

    cdef int cut_word(self, text_t word, int64_t size) except -1 nogil:
        """The substrings of a word with a space at each end, or all of it if it is too short."""
        reserve(self.scratch, size + 2)
        cdef uint8_t* padded = <uint8_t*>self.scratch.data
        cdef text_t p = padded, q, end = padded + size + 2
        cdef int64_t n
        padded[0] = padded[size + 1] = b" "
        memcpy(padded + 1, word, size)
        while p < end:
            q, n = p, 0
            while n < self.longest and q < end:
                q, n = q + width_of(q[0]), n + 1
                if n >= self.shortest or (p == padded and q == end):
                    self.seek(key_of(p, q - p), p, q - p)
            p += width_of(p[0])
            if self.n_sought >= BATCH:
                self.look_up()
        return self.look_up()

    cdef int cut_kmers(self, text_t start, text_t end) except -1 nogil:
        cdef uint64_t[BATCH] keys
        cdef Window window
        cdef int64_t k, n
        cdef text_t p, stop
        for k in range(self.shortest, self.longest + 1):
            p, window = start, Window(0, 0, 0)
            while p < end:
                stop = p + min(<int64_t>BATCH, end - p)
                if self.kind == canonical_kmers:
                    n = slide(&window, p, stop, k, True, keys)
                else:
                    n = slide(&window, p, stop, k, False, keys)
                self.note_kmers(keys, n, k)
                p = stop
        return 0

    cdef inline int note_kmers(self, const uint64_t* keys, int64_t n, int64_t k) except -1 nogil:
        cdef int32_t* by_key = <int32_t*>self.by_key.data
        cdef int32_t* found = self.found
        cdef int32_t least = 2
        cdef int64_t i, size = n
        if not self.by_key.room:
            for i in range(n):
                self.seek(keys[i], NULL, k)
            return self.look_up()
        for i in range(n):
            found[i] = by_key[keys[i]] - 2
            least = min(least, found[i])
        if least < 0:
            size = 0
            for i in range(n):
                if unlikely(by_key[keys[i]] == 0):
                    by_key[keys[i]] = self.column_of(Sought(keys[i], NULL, k)) + 2
                found[size] = by_key[keys[i]] - 2
                size += found[size] >= 0
        self.note(found, size)
        return poll(&self.done, 4 * n)

    cdef inline void seek(self, uint64_t key, text_t text, int64_t size) noexcept nogil:
        prefetch(home(self.terms, key))
        self.sought[self.n_sought] = Sought(key, text, size)
        self.n_sought += 1

    cdef inline int32_t column_of(self, Sought term) except -2 nogil:
        """-1 for a term that has none."""
        cdef Bucket* slot = probe(self.terms, term.key, term.text, term.size)
        cdef uint8_t[LONGEST + 8] spelled
        cdef int64_t i
        if slot.key:
            return self.columns[slot.term] if self.columns else <int32_t>slot.term
        if not self.surveys:
            return -1
        if term.text:
            return self.terms.add(slot, term.key, term.text, term.size)
        for i in range(term.size):
            spelled[i] = LETTERS[term.key >> 2 * (term.size - 1 - i) & 3]
        return self.terms.add(slot, term.key, spelled, term.size)

    cdef int look_up(self) except -1 nogil:
        """Note the terms that wait."""
        cdef int64_t i, n = 0, size = self.n_sought
        cdef int32_t* found = self.found
        if self.terms.size > CACHED_TERMS:
            self.done += ask_for_names(self.terms, self.sought, size)
        if self.phrases is not None:
            return self.look_up_phrases()
        for i in range(size):
            found[n] = self.column_of(self.sought[i])
            n += found[n] >= 0
        self.n_sought = 0
        if self.is_remembering:
            reserve(self.word_terms, 4 * (self.n_remembered + n))
            memcpy(self.word_terms.data + 4 * self.n_remembered, found, 4 * n)
            self.n_remembered += n
        self.note(found, n)
        return poll(&self.done, 16 * size)

    cdef int look_up_phrases(self) except -1 nogil:
        """Note the phrases that end with the words that wait, a length at a time."""
        cdef const int32_t* word_terms = <int32_t*>self.phrases.word_terms.data
        cdef int32_t[BATCH] words
        cdef int32_t[BATCH + 1] phrases  # of one length: that before each word, and the last
        cdef uint64_t[BATCH] keys
        cdef int64_t i, length, size = self.n_sought
        cdef Bucket* slot
        cdef Link* link
        self.n_sought = 0
        for i in range(size):
            slot = probe(self.terms, self.sought[i].key, self.sought[i].text, self.sought[i].size)
            words[i] = <int32_t>slot.term if slot.key else -1
            phrases[i + 1] = 2 * words[i] if slot.key else -1
            self.found[i] = word_terms[slot.term] - 1 if slot.key else -1
        for length in range(1, self.longest):
            phrases[0] = self.open_phrases[length]
            self.open_phrases[length] = phrases[size]
            for i in range(size):
                keys[i] = link_key(phrases[i], words[i])
                prefetch(link_home(self.phrases, keys[i]))
            self.note_phrases(length, size)  # while the links arrive
            for i in range(size):
                link = link_of(self.phrases, keys[i])
                phrases[i + 1], self.found[i] = link.phrase - 1, link.term - 1
        self.note_phrases(self.longest, size)
        return poll(&self.done, 8 * size * self.longest)

    cdef inline int note_phrases(self, int64_t length, int64_t n) except -1 nogil:
        """Note those of the phrases in `found` that are terms."""
        cdef int32_t* found = self.found
        cdef int64_t i, n_terms = 0
        if length < self.shortest:
            return 0
        for i in range(n):
            found[n_terms] = found[i]
            n_terms += found[i] >= 0
        if self.columns:
            n, n_terms = n_terms, 0
            for i in range(n):
                found[n_terms] = self.columns[found[i]]
                n_terms += found[n_terms] >= 0
        for i in range(n_terms):
            prefetch(&self.tally[found[i]])
        return self.note(found, n_terms)

    cdef inline int note(self, const int32_t* terms, int64_t n) except -1 nogil:
        """Add occurrences to the row."""
        cdef int64_t i, n_touched = self.n_touched
        cdef uint32_t row = self.row
        cdef Seen* seen
        cdef uint32_t* tally
        cdef int32_t* touched
        cdef int32_t term
        if self.surveys:
            reserve(self.seen, self.terms.size * sizeof(Seen))
            seen = <Seen*>self.seen.data
            for i in range(n):
                term = terms[i]
                seen[term] = Seen(row, seen[term].rows + (seen[term].last != row))
        else:
            tally, touched = &self.tally[0], &self.touched[0]
            for i in range(n):
                term = touched[n_touched] = terms[i]
                n_touched += tally[term] == 0
                tally[term] += 1
            self.n_touched = n_touched
        return 0


cdef inline int64_t find_edges(
    text_t* at, text_t end, const uint8_t* sorts, int within, text_t* edges
) noexcept nogil:
    """Write where the next BATCH words begin and end, and give the number of those places.

    A word begins with a letter, and goes on with the sorts `within`. No branch depends on that, as
    it would be mispredicted twice a word.
    """
    cdef text_t p = at[0]
    cdef int64_t n = 0, is_inside, was_inside = 0
    while p < end and n < 2 * BATCH:
        edges[n] = p
        if likely(p[0] < 0x80):
            is_inside = sorts[p[0]] == LETTER
            p += 1
        else:
            is_inside = (sorts[code_point(p)] & (within if was_inside else <int>LETTER)) != 0
            p += width_of(p[0])
        n += is_inside ^ was_inside
        was_inside = is_inside
    at[0] = edges[n] = p
    return n + was_inside


cdef int64_t ask_for_names(Lexicon lexicon, const Sought* sought, int64_t n) noexcept nogil:
    """Prefetch the names that long terms will be compared with: first where they are, then them.

    It gives their number only because GCC drops the call of a function that does nothing but ask.
    """
    cdef const int64_t* ends = <int64_t*>lexicon.ends.data
    cdef const Bucket* slot
    cdef int64_t[2 * BATCH] terms
    cdef int64_t i, n_long = 0
    for i in range(min(n, <int64_t>(2 * BATCH))):
        slot = home(lexicon, sought[i].key)
        slot += slot.key != sought[i].key and slot != lexicon.slots + lexicon.mask
        terms[n_long] = slot.term
        n_long += (slot.key == sought[i].key) & <bint>(slot.key >> 63)
    for i in range(n_long):
        prefetch(ends + terms[i])
    for i in range(n_long):
        prefetch(lexicon.text.data + ends[terms[i]])
    return n_long


cdef inline int64_t slide(
    Window* window, text_t p, text_t stop, int64_t k, bint either, uint64_t* keys
) noexcept nogil:
    """Write the key of each k-mer that ends before `stop`, and give their number."""
    cdef uint64_t base, forward = window.forward, reverse = window.reverse, top = kmer_key(0, k)
    cdef int64_t n = 0, run = window.run
    while p < stop:
        base, p = BASES[p[0]], p + 1
        run = 0 if unlikely(base > 3) else run + 1
        forward = forward << 2 | base & 3
        keys[n] = forward & (top - 1)
        if either:
            reverse = reverse >> 2 | (~base & 3) << (2 * k - 2)
            keys[n] = min(keys[n], reverse)
        keys[n] |= top
        n += run >= k
    window[0] = Window(forward, reverse, run)
    return n


cdef void write_row(Tokeniser tokeniser, int32_t* indices, count_t* values) noexcept nogil:
    """Write out the row's tally and clear it. Two levels of bits sort the columns."""
    cdef uint64_t* bits = &tokeniser.bits[0]
    cdef uint64_t* upper_bits = &tokeniser.upper_bits[0]
    cdef uint32_t* tally = &tokeniser.tally[0]
    cdef const int32_t* touched = &tokeniser.touched[0]
    cdef uint64_t upper, lower, column
    cdef int64_t i, at, n = 0
    for i in range(tokeniser.n_touched):
        column = touched[i]
        bits[column >> 6] |= 1ULL << (column & 63)
        upper_bits[column >> 12] |= 1ULL << (column >> 6 & 63)
    for i in range(tokeniser.upper_bits.shape[0]):
        upper, upper_bits[i] = upper_bits[i], 0
        while upper:  # one loop for all the words of a level, as short loops are mispredicted
            at = 64 * i + lowest_bit(upper)
            lower = bits[at]
            indices[n], n = <int32_t>(64 * at + lowest_bit(lower)), n + 1
            bits[at] = lower = lower & (lower - 1)
            upper &= upper - (lower == 0)
    for i in range(n):
        values[i], tally[indices[i]] = tally[indices[i]], 0
