"""A hash table of terms as UTF-8, so that no Python object is made until a term needs its name."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy

from fstcore.hints cimport prefetch
from fstcore.interrupt cimport poll

import numpy as np

cdef enum:
    AHEAD = 12

cdef struct Item:
    text_t text
    int64_t size
    int64_t term


class Full(Exception):
    """A lexicon would pass its limit."""


@cython.final
cdef class Pile:
    def __init__(self, int64_t size=256):
        allocate(self, size)

    cdef int grow(self, int64_t size) except -1 nogil:
        with gil:
            allocate(self, max(size, 2 * self.room))
        return 0


cdef int allocate(Pile pile, int64_t size) except -1:
    cdef uint8_t[::1] fresh = np.zeros(size + 16, np.uint8)
    if pile.room:
        memcpy(&fresh[0], pile.data, pile.room)
    pile.owner, pile.data, pile.room = fresh.base, <char*>&fresh[0], size
    return 0


@cython.final
cdef class Lexicon:
    """At most `limit` terms; one more raises `Full`. Threads may share one that does not grow."""

    def __init__(self, int64_t limit):
        self.limit, self.text, self.ends, self.keys = limit, Pile(), Pile(), Pile()
        self.rehash(256)

    cdef int rehash(self, int64_t n_slots) except -1 nogil:
        cdef const uint64_t* keys = <uint64_t*>self.keys.data
        cdef Slot* slot
        cdef int64_t term, done = 0
        with gil:
            self.table = None  # first, to keep the peak of memory low
            self.table = Pile(n_slots * sizeof(Slot))
        self.slots, self.mask, self.shift = <Slot*>self.table.data, n_slots - 1, 64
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

    cdef int32_t add(self, Slot* slot, uint64_t key, text_t p, int64_t n) except -1 nogil:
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
        cdef Slot* slot = probe(self, key, p, n)
        return <int32_t>slot.term if slot.key else self.add(slot, key, p, n)

    def extend(self, names, bint kmers):
        """Add distinct names. With `kmers`, any that is not a k-mer can never be found."""
        cdef bytes text
        cdef uint64_t key, code
        cdef int64_t i, n
        for name in names:
            text = name.encode("utf-8", "surrogatepass") + b"\0\0\0\0\0\0\0\0"
            n, code = len(text) - 8, 0
            key = key_of(text, n) | <uint64_t>kmers << 63
            if kmers and n < 32 and not name.strip("ACGT"):
                for i in range(n):
                    code = code << 2 | base_code(text[i])
                key = kmer_key(code, n)
            self.number(key, text, n)

    def absorb(self, Lexicon other not None):
        """Add the terms of another. Gives the number that each has here."""
        cdef int32_t[::1] places = np.empty(other.size, np.int32)
        cdef const uint64_t* keys = <uint64_t*>other.keys.data
        cdef Item item
        cdef int64_t term, done = 0
        with nogil:
            for term in range(other.size):
                if term + AHEAD < other.size:
                    prefetch(home(self, keys[term + AHEAD]))
                item = item_of(other, term)
                places[term] = self.number(keys[term], item.text, item.size)
                poll(&done, 16)
        return places.base

    def sorted(self, const int64_t[::1] terms not None):
        """Some terms, in the order in which Python sorts their names."""
        cdef uint64_t[::1] heads = np.empty(terms.shape[0], np.uint64)
        cdef int64_t i, j, start = 0, done = 0
        cdef Item item
        cdef Item* items
        cdef Pile room = Pile()
        with nogil:
            for i in range(terms.shape[0]):
                item = item_of(self, terms[i])
                heads[i] = first_bytes(item.text, min(item.size, 8))
        order = np.argsort(heads.base.byteswap(inplace=True))
        heads = heads.base[order]
        cdef int64_t[::1] result = np.asarray(terms)[order]
        with nogil:  # runs with the same first eight bytes are still to be sorted
            for i in range(1, result.shape[0] + 1):
                if i < result.shape[0] and heads[i] == heads[start]:
                    continue
                if i - start > 1:
                    reserve(room, (i - start) * sizeof(Item))
                    items = <Item*>room.data
                    for j in range(i - start):
                        items[j] = item_of(self, result[start + j])
                    qsort(items, i - start, sizeof(Item), compare)
                    for j in range(i - start):
                        result[start + j] = items[j].term
                    poll(&done, 64 * (i - start))
                start = i
        return result.base

    def names(self, const int64_t[::1] terms not None):
        """Some terms as a list of strings."""
        cdef const int64_t* ends = <int64_t*>self.ends.data
        cdef int64_t i, done = 0
        cdef Item item
        cdef list names = []
        for i in range(terms.shape[0]):
            if i + AHEAD < terms.shape[0]:
                prefetch(ends + terms[i + AHEAD])
                prefetch(self.text.data + ends[terms[i + AHEAD // 2]])
            item = item_of(self, terms[i])
            names.append(PyUnicode_DecodeUTF8(<char*>item.text, item.size, "surrogatepass"))
            poll(&done, 64)
        return names


cdef int refuse() except -1 with gil:
    raise Full


cdef inline Item item_of(Lexicon lexicon, int64_t term) noexcept nogil:
    cdef const int64_t* ends = <int64_t*>lexicon.ends.data + term
    return Item(<text_t>lexicon.text.data + ends[0], ends[1] - ends[0], term)


cdef int compare(const void* first, const void* second) noexcept nogil:
    cdef const Item* a = <const Item*>first
    cdef const Item* b = <const Item*>second
    cdef int order = memcmp(a.text, b.text, min(a.size, b.size))
    return order if order else (a.size > b.size) - (a.size < b.size)
