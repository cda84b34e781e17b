# The .pyx says what each method does.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from fstcore.lexicon cimport Lexicon, Buffer, text_t
from fstcore.phrases cimport Phrases
from fstcore.texts cimport Texts

cdef enum:
    BATCH = 512        # terms that are looked up together, so that the waits for memory overlap
    LONGEST = 32       # of a term, in words, characters or bases
    SHORT_WORD = 64    # bytes of a word whose substrings are remembered
    MEMORY = 1 << 23   # remembered substrings, past which no further word is remembered
    DIRECT = 10        # k-mers up to this length are remembered by their code

cdef enum TermKind:
    whole_words
    marked_words  # split at joiners
    split_words   # and at combining marks, as regular expressions do
    substrings
    kmers
    canonical_kmers

cdef struct Sought:
    uint64_t key
    text_t text  # NULL for a k-mer, which its key spells
    int64_t size


@cython.final
cdef class Tokeniser:
    cdef TermKind kind
    cdef int64_t shortest, longest, done
    cdef Lexicon terms
    cdef Phrases phrases  # or None; `terms` are then its words
    cdef int32_t[LONGEST] open_phrases  # by their length: those that end with the last word
    cdef bint surveys
    cdef const int32_t* columns  # of each term, or -1; NULL while terms stand for themselves
    cdef object column_owner
    cdef Buffer scratch
    cdef Sought[BATCH + LONGEST] sought
    cdef int32_t[BATCH + LONGEST] found
    cdef int64_t n_sought
    # A word's substrings depend on it alone, and a k-mer's term on its key: both are remembered.
    cdef Lexicon words
    cdef Buffer word_ends, word_terms, by_key
    cdef bint is_remembering
    cdef int64_t n_remembered
    # The row so far: in a survey `seen`, else the rest.
    cdef Buffer seen
    cdef uint32_t row
    cdef uint32_t[::1] tally
    cdef int32_t[::1] touched
    cdef uint64_t[::1] bits, upper_bits
    cdef int64_t n_touched

    cdef make_tally(self, int64_t width)
    cdef int64_t row_of(
        self, Texts texts, int64_t row, int32_t* indices, int64_t* values
    ) except -1 nogil
    cdef int tokenise(self, Texts texts, int64_t row) except -1 nogil
    cdef int cut_words(self, text_t p, text_t end, const uint8_t* sorts) except -1 nogil
    cdef int cut_substrings(self, text_t p, text_t end, const uint8_t* sorts) except -1 nogil
    cdef int cut_word(self, text_t word, int64_t size) except -1 nogil
    cdef int cut_kmers(self, text_t start, text_t end) except -1 nogil
    cdef int note_kmers(self, const uint64_t* keys, int64_t n, int64_t k) except -1 nogil
    cdef void seek(self, uint64_t key, text_t text, int64_t size) noexcept nogil
    cdef int32_t column_of(self, Sought term) except -2 nogil
    cdef int look_up(self) except -1 nogil
    cdef int look_up_phrases(self) except -1 nogil
    cdef int note_phrases(self, int64_t length, int64_t n) except -1 nogil
    cdef int note(self, const int32_t* terms, int64_t n) except -1 nogil
