# Texts in lower case, as UTF-8, end to end. Each is followed by a line feed.

cimport cython
from libc.stdint cimport int64_t, uint8_t

from fstcore.lexicon cimport Buffer, text_t

cdef enum Sort:  # of a character; 0 until a text has held it
    OTHER = 1
    LETTER = 2  # what `\w` matches
    MARK = 4    # combines with the character before it
    SPACE = 8
    JOINER = 16  # zero-width, as within Persian and Sinhala words


@cython.final
cdef class Texts:
    cdef Buffer bytes, ends
    cdef const uint8_t* sorts  # by code point
    cdef readonly int64_t size
    cdef bint skips
    cdef uint8_t[256] is_skipped

    cdef int fill(self, strings, lower) except -1
    cdef int64_t closed_up(self, uint8_t* text, int64_t size) noexcept


cdef inline int64_t width_of(uint8_t first) noexcept nogil:
    """The bytes of the character that begins so."""
    return 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)


cdef inline int64_t code_point(text_t p) noexcept nogil:
    """Of a character that is not ASCII."""
    if p[0] < 0xE0:
        return (p[0] & 31) << 6 | p[1] & 63
    if p[0] < 0xF0:
        return (p[0] & 15) << 12 | (p[1] & 63) << 6 | p[2] & 63
    return (p[0] & 7) << 18 | (p[1] & 63) << 12 | (p[2] & 63) << 6 | p[3] & 63


cdef inline text_t skip(text_t p, text_t end, const uint8_t* sorts, int wanted) noexcept nogil:
    """Pass over characters of the `wanted` sorts, up to `end`."""
    while p < end:
        if p[0] < 0x80:
            if not sorts[p[0]] & wanted:
                break
            p += 1
        else:
            if not sorts[code_point(p)] & wanted:
                break
            p += width_of(p[0])
    return p
