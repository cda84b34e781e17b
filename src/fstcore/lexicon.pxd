# A set of byte strings, numbered in the order in which they came.
#
# A string is sought by its key. A key without the bit HASHED stands for one string only, so the
# bytes need not be compared. Eight bytes past the end of any string must be readable.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp

ctypedef const uint8_t* text_t


@cython.final
cdef class Buffer:  # memory that grows, and is 0 where it has not been written
    cdef char* data
    cdef int64_t room
    cdef object owner

    cdef int grow(self, int64_t size) except -1 nogil


cdef inline int reserve(Buffer buffer, int64_t size) except -1 nogil:
    """Make room for `size` bytes. The data may move."""
    return buffer.grow(size) if size > buffer.room else 0


cdef struct Bucket:
    uint64_t key  # 0 while the slot is empty
    int64_t term


@cython.final
cdef class Lexicon:
    cdef readonly int64_t size
    cdef public int64_t limit
    cdef int shift
    cdef uint64_t mask
    cdef Bucket* slots
    cdef Buffer table, text, ends, keys

    cdef int rehash(self, int64_t n_slots) except -1 nogil
    cdef int32_t add(self, Bucket* slot, uint64_t key, text_t p, int64_t n) except -1 nogil
    cdef int32_t number(self, uint64_t key, text_t p, int64_t n) except -1 nogil


cdef inline uint64_t first_bytes(text_t p, int64_t n) noexcept nogil:
    """The first `n` bytes, at most 8, as a number, the first lowest. Compilers make it one load."""
    cdef uint64_t word = (
        p[0] | <uint64_t>p[1] << 8 | <uint64_t>p[2] << 16 | <uint64_t>p[3] << 24
        | <uint64_t>p[4] << 32 | <uint64_t>p[5] << 40 | <uint64_t>p[6] << 48 | <uint64_t>p[7] << 56
    )
    return word & ((1ULL << 4 * n << 4 * n) - 1)


cdef inline uint64_t key_of(text_t p, int64_t n) noexcept nogil:
    """Up to seven bytes are their own key, with their length."""
    if n < 8:
        return first_bytes(p, n) | <uint64_t>(n + 1) << 56
    cdef uint64_t h = n
    cdef text_t last = p + n - 8
    while p < last:
        h = (h ^ first_bytes(p, 8)) * 0x9FB21C651E98DF25ULL
        h ^= h >> 29
        p += 8
    h = (h ^ first_bytes(last, 8)) * 0x9FB21C651E98DF25ULL
    return (h ^ h >> 29) | 1ULL << 63  # HASHED


cdef inline Bucket* home(Lexicon lexicon, uint64_t key) noexcept nogil:
    return lexicon.slots + (((key ^ key >> 31) * 0x9E3779B97F4A7C15ULL) >> lexicon.shift)


cdef inline Bucket* probe(Lexicon lexicon, uint64_t key, text_t p, int64_t n) noexcept nogil:
    """The slot that holds the string, or else the empty one where it belongs."""
    cdef Bucket* slot = home(lexicon, key)
    cdef const int64_t* ends
    while slot.key:
        if slot.key == key:
            if not key >> 63:
                break
            ends = <int64_t*>lexicon.ends.data + slot.term
            if ends[1] - ends[0] == n and memcmp(lexicon.text.data + ends[0], p, n) == 0:
                break
        slot = lexicon.slots + ((slot - lexicon.slots + 1) & lexicon.mask)
    return slot


cdef inline uint64_t base_code(uint8_t c) noexcept nogil:
    """0 to 3 for A, C, G and T or U, in either case."""
    c = (c >> 1) & 3
    return c ^ c >> 1


cdef inline uint64_t kmer_key(uint64_t code, int64_t k) noexcept nogil:
    """That of a k-mer, from two bits for each of its at most 31 bases."""
    return code | 1ULL << 2 * k
