"""Rows of index-value pairs from text: svmlight lines, the data of ARFF, and tables of counts.

The text is whole lines, each ended by a line feed. No loop passes a line feed without a check, so
the last one bounds every read. Numbers are rounded exactly, whatever the locale.

`scan_svmlight` and `scan_arff` return
``(indptr, indices, values, extras, starts, words, lowest, highest)``:

- the rows' non-zero entries as CSR, in the order written;
- `extras`, each row's svmlight label or ARFF weight, NaN where it has none;
- `starts`, the offset of each row in the text;
- `words`, a line ``(row, index, start, stop)`` for each value of an index that is not numeric;
- the lowest and highest index written, zeros included, or `width` and -1 if there is none.
"""

from libc.float cimport DBL_MAX
from libc.math cimport NAN
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport strncmp

import numpy as np

ctypedef const uint8_t* text_t

cdef enum:
    MAX_DIGITS = 800  # more than can decide how a double is rounded

cdef double[23] POWERS = [float(10**n) for n in range(23)]  # all exact


class Fault(ValueError):
    """Text that breaks the format. The arguments are the kind of fault and its offset."""


cdef struct Scan:
    text_t text
    int64_t width
    const uint8_t* numeric
    int32_t* indices
    double* values
    int64_t* words
    int64_t n_rows, n_entries, n_words, lowest, highest
    double extra
    const char* fault
    text_t fault_at


cdef inline bint is_digit(uint8_t c) noexcept nogil:
    return <uint8_t>(c - 48) < 10


cdef inline bint is_blank(uint8_t c) noexcept nogil:
    return c == b" " or c == b"\t"


cdef inline text_t skip_blanks(text_t p) noexcept nogil:
    while is_blank(p[0]):
        p += 1
    return p


cdef inline text_t fail(Scan* s, const char* kind, text_t at) noexcept nogil:
    s.fault, s.fault_at = kind, at
    return NULL


cdef double long_number(text_t p, text_t stop, int64_t exponent) noexcept nogil:
    """The digits from p to stop, times 10**exponent. Without the point, no locale matters."""
    cdef char[MAX_DIGITS + 32] digits
    cdef int n = 0
    cdef bint inexact = False
    while p < stop:
        if is_digit(p[0]) and (n or p[0] != b"0"):
            if n < MAX_DIGITS:
                digits[n] = p[0]
                n += 1
            else:
                inexact |= p[0] != b"0"
                exponent += 1
        p += 1
    digits[n] = 48 + inexact
    snprintf(&digits[n + 1], 30, "e%lld", <long long>(exponent - 1))
    return strtod(digits, NULL)


cdef text_t number(text_t p, double* value) noexcept nogil:
    """Read a finite decimal number, and give its end or NULL."""
    cdef bint negative = p[0] == b"-", downward
    cdef uint64_t mantissa = 0
    cdef int64_t n_digits = 0, exponent = 0, written = 0
    p += negative or p[0] == b"+"
    cdef text_t first = p, stop
    while is_digit(p[0]):
        mantissa = 10 * mantissa + (p[0] - 48)
        n_digits += 1
        p += 1
    if p[0] == b".":
        p += 1
        while is_digit(p[0]):
            mantissa = 10 * mantissa + (p[0] - 48)
            n_digits += 1
            exponent -= 1
            p += 1
    if not n_digits:
        return NULL
    stop = p
    if p[0] == b"e" or p[0] == b"E":
        downward = p[1] == b"-"
        p += 1 + (downward or p[1] == b"+")
        if not is_digit(p[0]):
            return NULL
        while is_digit(p[0]):
            written = min(10 * written + (p[0] - 48), <int64_t>1 << 40)
            p += 1
        exponent += -written if downward else written
    if n_digits > 19 or mantissa > <uint64_t>1 << 53 or not -22 <= exponent <= 22:
        value[0] = long_number(first, stop, exponent)
    elif exponent < 0:  # one operation on two exact doubles is rounded exactly
        value[0] = <double>mantissa / POWERS[-exponent]
    else:
        value[0] = <double>mantissa * POWERS[exponent]
    if value[0] > DBL_MAX:
        return NULL
    if negative:
        value[0] = -value[0]
    return p


cdef inline text_t count(text_t p, double* value) noexcept nogil:
    """As `number`, with a short cut for the commonest case, a single digit."""
    if is_digit(p[0]) and p[1] <= b",":
        value[0] = p[0] - 48
        return p + 1
    return number(p, value)


cdef inline text_t read_index(text_t p, int64_t* index) noexcept nogil:
    """Read digits. A number too large for an index comes out as one that still is."""
    cdef text_t first = p
    cdef uint64_t n = 0
    while p[0] == b"0":
        p += 1
        first = p
    while is_digit(p[0]):
        n = 10 * n + (p[0] - 48)
        p += 1
    index[0] = INT32_MAX if p - first > 10 else n
    return p


cdef inline void store(Scan* s, int64_t index, double value) noexcept nogil:
    s.indices[s.n_entries], s.values[s.n_entries] = <int32_t>index, value
    s.n_entries += value != 0
    s.lowest, s.highest = min(s.lowest, index), max(s.highest, index)


cdef inline bint ends_pair(uint8_t c) noexcept nogil:
    return is_blank(c) or c == b"\n" or c == b"#"


cdef inline text_t svmlight_row(Scan* s, text_t p) noexcept nogil:
    """Read ``label qid:n id:value ...``. Like all row readers, give where it ends, or NULL."""
    cdef int64_t index
    cdef double value
    cdef text_t q = read_index(p, &index)
    if q[0] != b":":
        q = number(p, &value)
        if q == NULL or not ends_pair(q[0]):
            return fail(s, "label", p)
        s.extra = value
        p = skip_blanks(q)
    if strncmp(<const char*>p, "qid:", 4) == 0:
        q = read_index(p + 4, &index)
        if q == p + 4 or not ends_pair(q[0]):
            return fail(s, "pair", p)
        p = skip_blanks(q)
    while p[0] != b"\n" and p[0] != b"#":
        q = read_index(p, &index)
        if q == p or q[0] != b":":
            return fail(s, "pair", p)
        if index >= s.width:
            return fail(s, "index", p)
        p = q + 1
        q = count(p, &value)
        if q == NULL or not ends_pair(q[0]):
            return fail(s, "number", p)
        if value < 0:
            return fail(s, "negative", p)
        store(s, index, value)
        p = skip_blanks(q)
    return p


cdef inline bint ends_value(uint8_t c) noexcept nogil:
    return c == b"," or is_blank(c) or c == b"}" or c == b"{" or c == b"\n" or c == b"%"


cdef inline bint is_quote(uint8_t c) noexcept nogil:
    return c == b"'" or c == b'"'


cdef inline text_t arff_word(Scan* s, text_t p, int64_t index) noexcept nogil:
    cdef text_t q = p
    if is_quote(p[0]):
        q += 1
        while q[0] != p[0]:
            q += q[0] == b"\\"
            if q[0] == b"\n":
                return fail(s, "quote", p)
            q += 1
        q += 1
        if not ends_value(q[0]):
            return fail(s, "quote", p)
    while not ends_value(q[0]):
        q += 1
    cdef int64_t* word = s.words + 4 * s.n_words
    word[0], word[1], word[2], word[3] = s.n_rows, index, p - s.text, q - s.text
    s.n_words += 1
    return q


cdef inline text_t arff_value(Scan* s, text_t p, int64_t index) noexcept nogil:
    """Read one value and the separator after it: a comma, blanks or both."""
    cdef double value
    cdef text_t q
    if ends_value(p[0]):
        return fail(s, "empty", p)
    if s.numeric[index]:
        q = count(p + is_quote(p[0]), &value)
        if q != NULL and is_quote(p[0]):
            q = q + 1 if q[0] == p[0] else NULL
        if q == NULL or not ends_value(q[0]):
            return fail(s, "number", p)
        if value < 0:
            return fail(s, "negative", p)
        store(s, index, value)
    else:
        q = arff_word(s, p, index)
        if q == NULL:
            return NULL
    return skip_comma(q)


cdef inline text_t skip_comma(text_t p) noexcept nogil:
    p = skip_blanks(p)
    return skip_blanks(p + 1) if p[0] == b"," else p


cdef inline text_t arff_row(Scan* s, text_t p) noexcept nogil:
    """Read ``{index value, ...}`` or ``value, ...``, and then perhaps ``{weight}``."""
    cdef int64_t index
    cdef double weight
    cdef text_t q
    if p[0] == b"{":
        p = skip_blanks(p + 1)
        while p[0] != b"}":
            q = read_index(p, &index)
            if q == p or not is_blank(q[0]):
                return fail(s, "pair", p)
            if index >= s.width:
                return fail(s, "index", p)
            p = arff_value(s, skip_blanks(q), index)
            if p == NULL:
                return NULL
        p = skip_comma(p + 1)
    else:
        for index in range(s.width):
            if p[0] == b"\n" or p[0] == b"%" or p[0] == b"{":
                return fail(s, "short", p)
            p = arff_value(s, p, index)
            if p == NULL:
                return NULL
    if p[0] == b"{":
        q = number(skip_blanks(p + 1), &weight)
        if q == NULL or weight < 0 or skip_blanks(q)[0] != b"}":
            return fail(s, "weight", p)
        s.extra = weight
        p = skip_blanks(skip_blanks(q) + 1)
    return p if p[0] == b"\n" or p[0] == b"%" else fail(s, "long", p)


cdef int64_t occurrences(const uint8_t[::1] text, uint8_t byte) noexcept nogil:
    cdef text_t p = &text[0]
    cdef int64_t i, start = 0, total = 0
    cdef uint8_t part  # so narrow a sum is vectorised best
    while start < text.shape[0]:
        part = 0
        for i in range(start, min(start + 240, text.shape[0])):
            part += p[i] == byte
        total += part
        start += 240
    return total


cdef tuple scan(const uint8_t[::1] text, int64_t width, const uint8_t* numeric):
    """Read ARFF, or svmlight if `numeric` is NULL."""
    cdef int64_t size = text.shape[0], n_lines, room
    if not size or text[size - 1] != b"\n":
        raise ValueError("the text must end with a line feed")
    if not 0 < width <= INT32_MAX:
        raise ValueError("the width must be positive and fit 32 bits")
    with nogil:
        n_lines = occurrences(text, b"\n")
        # An entry takes a colon in svmlight and two bytes in ARFF. Unwritten pages cost nothing.
        room = 1 + (size // 2 if numeric else occurrences(text, b":"))
    cdef int64_t[::1] indptr = np.zeros(n_lines + 1, np.int64)
    cdef int64_t[::1] starts = np.empty(n_lines, np.int64)
    cdef double[::1] extras = np.empty(n_lines), values = np.empty(room)
    cdef int32_t[::1] indices = np.empty(room, np.int32)
    cdef int64_t[:, ::1] words = np.empty((room if numeric else 1, 4), np.int64)
    cdef text_t p = &text[0], stop = p + size
    cdef uint8_t comment = b"%" if numeric else b"#"
    cdef Scan s = Scan(
        p, width, numeric, &indices[0], &values[0], &words[0, 0], 0, 0, 0, width, -1, 0, NULL, NULL
    )
    with nogil:
        while p < stop:
            p = skip_blanks(p)
            if p[0] != b"\n" and p[0] != comment:
                starts[s.n_rows], s.extra = p - s.text, NAN
                p = arff_row(&s, p) if numeric else svmlight_row(&s, p)
                if p == NULL:
                    break
                extras[s.n_rows] = s.extra
                s.n_rows += 1
                indptr[s.n_rows] = s.n_entries
            while p[0] != b"\n":
                p += 1
            p += 1
    if s.fault != NULL:
        raise Fault(s.fault.decode("ascii"), s.fault_at - s.text)
    return (
        indptr.base[:s.n_rows + 1], indices.base[:s.n_entries], values.base[:s.n_entries],
        extras.base[:s.n_rows], starts.base[:s.n_rows], words.base[:s.n_words], s.lowest, s.highest,
    )


def scan_svmlight(const uint8_t[::1] text not None, int64_t width):
    """Read svmlight lines, whose ids must be below `width`."""
    return scan(text, width, NULL)


def scan_arff(const uint8_t[::1] text not None, const uint8_t[::1] numeric not None):
    """Read ARFF rows, dense or sparse. `numeric` has a flag for each attribute."""
    if not numeric.shape[0]:
        raise ValueError("there must be an attribute")
    return scan(text, numeric.shape[0], &numeric[0])


def count_lines(const uint8_t[::1] text not None):
    """The number of line feeds."""
    return occurrences(text, b"\n") if text.shape[0] else 0


def scan_table(bytes text not None, uint8_t separator, bint quotes, const int32_t[::1] columns):
    """The rows of a delimited table, or None unless every row is plain.

    `columns` has a feature for each column of counts, and -1 for each other column. In a plain row
    each count is a decimal number of at least 0, and no quoted cell holds a line break.

    Gives ``(indptr, indices, values, words, has_points)``: the non-zero counts as CSR; the other
    cells, row by row, each ended by a line feed; and whether any count has a decimal point.
    """
    cdef text_t p = text, end = p + len(text)
    cdef int64_t n_rows = count_lines(text), row = 0, j, last = columns.shape[0] - 1
    cdef int64_t n = 0, size = 0
    cdef int64_t[::1] indptr = np.zeros(n_rows + 1, np.int64)
    cdef int32_t[::1] indices = np.empty(len(text) // 2 + 1, np.int32)
    cdef double[::1] values = np.empty(len(text) // 2 + 1)
    cdef uint8_t[::1] words = np.empty(len(text) + 1, np.uint8)
    cdef bint has_points = False
    cdef double value = 0
    with nogil:
        while p != NULL and p < end:
            for j in range(last + 1):
                if columns[j] < 0:
                    p = table_word(p, separator, quotes, &words[0], &size)
                elif is_digit(p[0]) and p[1] == separator:
                    value, p = p[0] - 48, p + 1
                else:
                    p = table_count(p, quotes, &value, &has_points)
                if p == NULL or p[0] != (separator if j < last else <uint8_t>b"\n"):
                    p = NULL
                    break
                p += 1
                if columns[j] >= 0:
                    indices[n], values[n] = columns[j], value
                    n += value != 0
            row += 1
            indptr[row] = n
    if p == NULL:
        return None
    rows = indptr.base, indices.base[:n], values.base[:n]
    return *rows, words.base[:size].tobytes(), has_points


cdef inline text_t table_count(
    text_t p, bint quotes, double* value, bint* has_points
) noexcept nogil:
    cdef bint is_quoted = quotes and p[0] == b'"'
    p += is_quoted
    while p[0] == b" ":
        p += 1
    cdef text_t first = p
    p = number(p, value)
    if p == NULL or value[0] < 0 or (is_quoted and p[0] != b'"'):
        return NULL
    while first < p:
        has_points[0] |= first[0] == b"."
        first += 1
    return p + is_quoted


cdef inline text_t table_word(
    text_t p, uint8_t separator, bint quotes, uint8_t* words, int64_t* size
) noexcept nogil:
    """Append a cell and a line feed to `words`."""
    cdef uint8_t* out = words + size[0]
    if quotes and p[0] == b'"':
        p += 1
        while p[0] != b'"' or p[1] == b'"':
            if p[0] == b"\n":
                return NULL
            out[0], out, p = p[0], out + 1, p + 1 + (p[0] == b'"')
        p += 1
    else:
        while p[0] != separator and p[0] != b"\n":
            if quotes and p[0] == b'"':
                return NULL
            out[0], out, p = p[0], out + 1, p + 1
    out[0] = b"\n"
    size[0] = out + 1 - words
    return p
