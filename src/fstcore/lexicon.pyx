"""A hash table of terms as UTF-8, so that no Python object is made until a term needs its name."""

cimport cython
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc, qsort
from libc.string cimport memcmp, memcpy, memset

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll

import numpy as np

cdef enum:
    AHEAD = 12
    FEW = 32      # keys that are sorted by insertion
    DEEPEST = 16  # terms that agree in eight more bytes than this are compared whole

cdef const char* BASES = "ACGT"

cdef struct SortItem:
    text_t text
    int64_t size
    int64_t term


class Full(Exception):
    """A lexicon would pass its limit."""


@cython.final
cdef class Buffer:
    def __init__(self, int64_t size=256):
        allocate(self, size)

    cdef int grow(self, int64_t size) except -1 nogil:
        with gil:
            allocate(self, max(size, 2 * self.room))
        return 0


cdef int allocate(Buffer buffer, int64_t size) except -1:
    cdef uint8_t[::1] fresh = np.zeros(size + 16, np.uint8)
    if buffer.room:
        memcpy(&fresh[0], buffer.data, buffer.room)
    buffer.owner, buffer.data, buffer.room = fresh.base, <char*>&fresh[0], size
    return 0


@cython.final
cdef class Lexicon:
    """At most `limit` terms; one more raises `Full`. Threads may share one that does not grow."""

    def __init__(self, int64_t limit):
        self.limit, self.text, self.ends, self.keys = limit, Buffer(), Buffer(), Buffer()
        self.rehash(256)

    cdef int rehash(self, int64_t n_slots) except -1 nogil:
        cdef const uint64_t* keys = <uint64_t*>self.keys.data
        cdef Bucket* slot
        cdef int64_t term, done = 0
        with gil:
            self.table = None  # first, to keep the peak of memory low
            self.table = Buffer(n_slots * sizeof(Bucket))
        self.slots, self.mask, self.shift = <Bucket*>self.table.data, n_slots - 1, 64
        while n_slots > 1:
            n_slots, self.shift = n_slots // 2, self.shift - 1
        for term in range(self.size):
            if term + AHEAD < self.size:
                prefetch(home(self, keys[term + AHEAD]))
            slot = home(self, keys[term])
            while slot.key:
                slot = self.slots + ((slot - self.slots + 1) & self.mask)
            slot.key, slot.term = keys[term], term
            poll(&done, 4)
        return 0

    cdef int32_t add(self, Bucket* slot, uint64_t key, text_t p, int64_t n) except -1 nogil:
        """Put a new string in the empty slot that `probe` gave. Gives its number."""
        cdef int64_t term = self.size, at = (<int64_t*>self.ends.data)[term]
        if term >= self.limit:
            return refuse()
        reserve(self.text, at + n)
        reserve(self.ends, 8 * (term + 2))
        reserve(self.keys, 8 * (term + 1))
        if n <= 8:
            memcpy(self.text.data + at, p, 8)
        else:
            memcpy(self.text.data + at, p, n)
        (<int64_t*>self.ends.data)[term + 1], (<uint64_t*>self.keys.data)[term] = at + n, key
        slot.key, slot.term, self.size = key, term, term + 1
        if <uint64_t>(2 * self.size) > self.mask + 1:
            self.rehash((self.mask + 1) * (4 if self.size < 1 << 18 else 2))
        return <int32_t>term

    cdef int32_t number(self, uint64_t key, text_t p, int64_t n) except -1 nogil:
        """The number of a string, which is added if it is new."""
        cdef Bucket* slot = probe(self, key, p, n)
        return <int32_t>slot.term if slot.key else self.add(slot, key, p, n)

    def extend(self, names, bint kmers):
        """Add names, and give their numbers. With `kmers`, one that is none can never be found."""
        cdef int32_t[::1] numbers = np.empty(len(names), np.int32)
        cdef Buffer padded = Buffer()
        cdef bytes text
        cdef text_t p
        cdef uint64_t key, code
        cdef int64_t i, n, at = 0, done = 0
        cdef bint is_kmer
        for name in names:
            text = PyUnicode_AsEncodedString(name, "utf-8", "surrogatepass")
            n, code, is_kmer = len(text), 0, kmers and len(text) < 32
            reserve(padded, n)
            p = <text_t>memcpy(padded.data, <const char*>text, n)
            for i in range(n if is_kmer else 0):
                code = code << 2 | base_code(p[i])
                is_kmer &= p[i] == BASES[code & 3]
            key = kmer_key(code, n) if is_kmer else key_of(p, n) | <uint64_t>kmers << 63
            numbers[at], at = self.number(key, p, n), at + 1
            poll(&done, 64)
        return numbers.base

    def absorb(self, Lexicon other not None):
        """Add the terms of another. Gives the number that each has here."""
        cdef int32_t[::1] places = np.empty(other.size, np.int32)
        cdef const uint64_t* keys = <uint64_t*>other.keys.data
        cdef SortItem item
        cdef int64_t term, done = 0
        with nogil:
            for term in range(other.size):
                if term + AHEAD < other.size:
                    prefetch(home(self, keys[term + AHEAD]))
                item = item_of(other, term)
                places[term] = self.number(keys[term], item.text, item.size)
                poll(&done, 16)
        return places.base

    def take(self, const int64_t[::1] terms not None):
        """A lexicon of some distinct terms, numbered in their order."""
        cdef Lexicon taken = Lexicon(terms.shape[0])
        cdef const uint64_t* keys = <uint64_t*>self.keys.data
        cdef const int64_t* ends = <int64_t*>self.ends.data
        cdef SortItem item
        cdef int64_t i, n = terms.shape[0], n_slots = 256, done = 0
        while n_slots < 2 * n:
            n_slots *= 2
        with nogil:
            taken.rehash(n_slots)
            reserve(taken.ends, 8 * (n + 1))
            reserve(taken.keys, 8 * n)
            for i in range(n):
                if i + 2 * AHEAD < n:
                    prefetch(keys + terms[i + 2 * AHEAD])
                    prefetch(ends + terms[i + 2 * AHEAD])
                    prefetch(self.text.data + ends[terms[i + AHEAD]])
                    prefetch(home(taken, keys[terms[i + AHEAD]]))
                item = item_of(self, terms[i])
                taken.number(keys[terms[i]], item.text, item.size)
                poll(&done, 16)
        return taken

    def sorted(self, const int64_t[::1] terms not None):
        """Some terms, in the order in which Python sorts their names."""
        cdef int64_t i, n = terms.shape[0], done = 0
        cdef int64_t[::1] result = np.empty(n, np.int64)
        cdef uint64_t[::1] room = np.empty(4 * n + 1, np.uint64)
        cdef Bucket* slots = <Bucket*>&room[0]
        with nogil:
            for i in range(n):
                slots[i].term = terms[i]
            sort_from(self, slots, slots + n, n, 0, &done)
            for i in range(n):
                result[i] = slots[i].term
        return result.base

    def names(self, const int64_t[::1] terms not None):
        """Some terms as an array of strings."""
        cdef const int64_t* ends = <int64_t*>self.ends.data
        cdef int64_t i, done = 0
        cdef SortItem item
        cdef object[::1] names = np.empty(terms.shape[0], object)
        for i in range(terms.shape[0]):
            if i + 2 * AHEAD < terms.shape[0]:
                prefetch(ends + terms[i + 2 * AHEAD])
                prefetch(self.text.data + ends[terms[i + AHEAD]])
            item = item_of(self, terms[i])
            names[i] = PyUnicode_DecodeUTF8(<char*>item.text, item.size, "surrogatepass")
            poll(&done, 64)
        return names.base


cdef int refuse() except -1 with gil:
    raise Full


cdef inline SortItem item_of(Lexicon lexicon, int64_t term) noexcept nogil:
    cdef const int64_t* ends = <int64_t*>lexicon.ends.data + term
    return SortItem(<text_t>lexicon.text.data + ends[0], ends[1] - ends[0], term)


cdef int compare(const void* first, const void* second) noexcept nogil:
    cdef const SortItem* a = <const SortItem*>first
    cdef const SortItem* b = <const SortItem*>second
    cdef int order = memcmp(a.text, b.text, min(a.size, b.size))
    return order if order else (a.size > b.size) - (a.size < b.size)


cdef int sort_from(
    Lexicon lexicon, Bucket* slots, Bucket* spare, int64_t n, int64_t depth, int64_t* done
) except -1 nogil:
    """Sort terms that agree in their first `depth` bytes, by the next eight and then the rest."""
    cdef SortItem item
    cdef int64_t i, j, start = 0
    cdef uint64_t word
    for i in range(n):
        item = item_of(lexicon, slots[i].term)
        word = first_bytes(item.text + min(item.size, depth), min(max(item.size - depth, 0), 8))
        slots[i].key = 0
        for j in range(8):
            slots[i].key = slots[i].key << 8 | word >> 8 * j & 255
    sort_keys(slots, spare, n, done)
    for i in range(1, n + 1):
        if i < n and slots[i].key == slots[start].key:
            continue
        if i - start > 1 and depth < DEEPEST:
            sort_from(lexicon, slots + start, spare, i - start, depth + 8, done)
        elif i - start > 1:
            sort_whole(lexicon, slots + start, i - start)
            poll(done, 64 * (i - start))
        start = i
    return 0


cdef int sort_keys(Bucket* slots, Bucket* spare, int64_t n, int64_t* done) except -1 nogil:
    """A radix sort, from the highest bits in which the keys differ."""
    cdef int64_t[257] ends
    cdef int64_t i, j, start = 0, shift = 0
    cdef uint64_t differing = 0
    cdef Bucket slot
    if n <= FEW:
        for i in range(1, n):
            slot, j = slots[i], i
            while j and slots[j - 1].key > slot.key:
                slots[j], j = slots[j - 1], j - 1
            slots[j] = slot
        return poll(done, 4 * n)
    for i in range(n):
        differing |= slots[i].key ^ slots[0].key
    if not differing:
        return 0
    while differing >> shift > 255:
        shift += 1
    memset(ends, 0, sizeof(ends))
    for i in range(n):
        ends[(slots[i].key >> shift & 255) + 1] += 1
    for j in range(256):
        ends[j + 1] += ends[j]
    for i in range(n):
        j = slots[i].key >> shift & 255
        spare[ends[j]] = slots[i]
        ends[j] += 1
    memcpy(slots, spare, n * sizeof(Bucket))
    for j in range(256):
        if ends[j] - start > 1:
            sort_keys(slots + start, spare, ends[j] - start, done)
        start = ends[j]
    return poll(done, 4 * n)


cdef int sort_whole(Lexicon lexicon, Bucket* slots, int64_t n) except -1 nogil:
    cdef SortItem* items = <SortItem*>malloc(n * sizeof(SortItem))
    cdef int64_t i
    if not items:
        with gil:
            raise MemoryError
    for i in range(n):
        items[i] = item_of(lexicon, slots[i].term)
    qsort(items, n, sizeof(SortItem), compare)
    for i in range(n):
        slots[i].term = items[i].term
    free(items)
    return 0
