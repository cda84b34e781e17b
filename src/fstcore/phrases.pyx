"""Known runs of words. They are found by the numbers of their words, with no text to compare."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t

from fstcore.interrupt cimport poll
from fstcore.lexicon cimport Buffer, Lexicon, key_of, reserve, text_t

cdef enum:
    MOST = (1 << 30) - 2  # words, and links


@cython.final
cdef class Phrases:
    """The terms with these names, numbered in their order. A space ends each word but the last."""

    def __init__(self, list names not None):
        cdef str text = "\n".join(names)
        if text.count("\n") >= len(names):  # a name that holds one is never found
            text = "\n".join([name.replace("\n", "\t") for name in names])
        cdef bytes joined = text.encode("utf-8", "surrogatepass") + b"\n" + bytes(8)
        cdef int64_t n_slots = 256, n_spaces = joined.count(b" ")
        if n_spaces > MOST:
            raise MemoryError
        self.size, self.shift = len(names), 58
        while n_slots < 2 * n_spaces:
            n_slots, self.shift = 2 * n_slots, self.shift - 1
        self.words, self.word_terms = Lexicon(MOST), Buffer()
        self.table = Buffer(n_slots * sizeof(Link) + 64)
        self.links = <Link*>(self.table.data + 64 - <size_t>self.table.data % 64)
        self.mask = n_slots - 1
        add_all(self, <text_t><const char*>joined)


cdef int add_all(Phrases phrases, text_t p) except -1 nogil:
    """Add the names, of which each ends with a line feed."""
    cdef int32_t term, word, phrase, n_links = 0
    cdef int64_t done = 0
    cdef uint64_t key
    cdef Link* link
    for term in range(phrases.size):
        word = add_word(phrases, &p)
        phrase, link = 2 * word, NULL
        while (p - 1)[0] == b" ":
            key = link_key(phrase, add_word(phrases, &p))
            link = link_of(phrases, key)
            if not link.key:
                n_links += 1
                link.key, link.phrase = key, 2 * n_links
            phrase = link.phrase - 1
        if link:
            link.term = term + 1
        else:
            (<int32_t*>phrases.word_terms.data)[word] = term + 1
        poll(&done, 64)
    return 0


cdef int32_t add_word(Phrases phrases, text_t* at) except -1 nogil:
    """The number of the word that begins there. It moves on to the next."""
    cdef text_t start = at[0], p = start
    while p[0] != b" " and p[0] != b"\n":
        p += 1
    at[0] = p + 1
    reserve(phrases.word_terms, 4 * (phrases.words.size + 1))
    return phrases.words.number(key_of(start, p - start), start, p - start)
