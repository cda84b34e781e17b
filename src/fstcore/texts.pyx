"""Strings made ready for `tokenising`, which runs without the GIL.

Python itself gives the lower case and the sort of each character, so both follow its Unicode.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t

from fstcore.interrupt cimport poll
from fstcore.lexicon cimport Buffer, reserve, text_t

from unicodedata import category

import numpy as np

cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size) except NULL

cdef uint8_t[0x110000] SORTS


cdef int learn(int64_t code) except -1:
    character = chr(code)
    if character.isalnum() or character == "_":
        SORTS[code] = LETTER
    elif character.isspace():
        SORTS[code] = SPACE
    elif code in (0x200C, 0x200D):
        SORTS[code] = JOINER
    else:
        SORTS[code] = MARK if category(character)[0] == "M" else OTHER
    return 0


for _code in range(128):
    learn(_code)


@cython.final
cdef class Texts:
    """A copy of some strings. `lower` puts any but ASCII in lower case.

    The ASCII characters in `skipped` are left out. `room` is a guess at the strings' bytes.
    """

    def __init__(self, strings, lower, bytes skipped not None, int64_t room=0):
        cdef uint8_t byte
        for byte in skipped:
            self.is_skipped[byte] = self.skips = True
        self.bytes, self.ends, self.sorts = Buffer(room + 256), Buffer(), SORTS
        self.fill(strings, lower)

    cdef int fill(self, strings, lower) except -1:
        """In place of those that it had."""
        cdef int64_t i, at = 0, done = 0
        cdef Py_ssize_t n
        cdef text_t p
        cdef uint8_t* out
        cdef bint is_ascii
        self.size = 0
        for string in strings:
            is_ascii = string.isascii()
            if is_ascii:
                p = <text_t>PyUnicode_AsUTF8AndSize(string, &n)
            else:
                encoded = lower(string).encode("utf-8", "surrogatepass")
                p, n = <text_t><const char*>encoded, len(encoded)
            reserve(self.bytes, at + n + 1)
            reserve(self.ends, 8 * (self.size + 2))
            out = <uint8_t*>self.bytes.data + at
            for i in range(n):
                out[i] = p[i] + 32 * (<uint8_t>(p[i] - 65) < 26)
            if not is_ascii:
                for i in range(n):
                    if p[i] >= 0xC0 and not SORTS[code_point(p + i)]:
                        learn(code_point(p + i))
            if self.skips:
                n = self.closed_up(out, n)
            out[n] = b"\n"
            at += n + 1
            self.size += 1
            (<int64_t*>self.ends.data)[self.size] = at
            poll(&done, n + 64)
        return 0

    cdef int64_t closed_up(self, uint8_t* text, int64_t size) noexcept:
        """Take the skipped characters out of a text, and give its new size."""
        cdef int64_t i, n = 0
        for i in range(size):
            text[n] = text[i]
            n += not self.is_skipped[text[n]]
        return n

    def offsets(self):
        """Where each text begins, in bytes, and where the last one ends."""
        return self.ends.owner[:8 * (self.size + 1)].view(np.int64)
