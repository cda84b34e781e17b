# Known runs of words, as a trie: a phrase and a word lead to the phrase that is one word longer.
#
# A word has its number in `words`, and the phrase of just that word has twice the number. Longer
# phrases have odd numbers. What is not known has -1, as has the term of a phrase that is none.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fstcore.hints cimport lowest_bit
from fstcore.lexicon cimport Buffer, Lexicon

cdef enum:
    LINE = 4  # links in a cache line

cdef struct Link:  # its numbers are one higher, so that an empty slot gives -1
    uint64_t key
    int32_t phrase, term


@cython.final
cdef class Phrases:
    cdef readonly int64_t size
    cdef Lexicon words
    cdef Buffer word_terms, table  # the term of each word, plus 1; the links
    cdef Link* links
    cdef int shift
    cdef uint64_t mask


cdef inline uint64_t link_key(int32_t phrase, int32_t word) noexcept nogil:
    return <uint64_t>(phrase + 2) << 32 | <uint32_t>word


cdef inline Link* link_home(Phrases phrases, uint64_t key) noexcept nogil:
    """The first cache line in which the key may be."""
    return phrases.links + LINE * (((key ^ key >> 29) * 0x9E3779B97F4A7C15ULL) >> phrases.shift)


cdef inline Link* link_of(Phrases phrases, uint64_t key) noexcept nogil:
    """The slot that has the key, or else the empty one where it belongs."""
    cdef Link* line = link_home(phrases, key)
    cdef uint64_t i, fitting = 0
    while True:
        for i in range(LINE):  # all of them, as a branch for each would be mispredicted
            fitting |= <uint64_t>((line[i].key == key) | (line[i].key == 0)) << i
        if fitting:
            return line + lowest_bit(fitting)
        line = phrases.links + ((line - phrases.links + LINE) & phrases.mask)
