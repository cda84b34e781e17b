"""From strings straight to their labels and scores, a text at a time, with no matrix between."""

cimport cython
from cpython.ref cimport PyObject
from libc.math cimport log2, pow
from libc.stdint cimport int32_t, int64_t

from fstcore.tokenising cimport Tokeniser
from fstcore.interrupt cimport poll
from fstcore.linear cimport ScoringJob, WeightTable, ScoreKind, best_class
from fstcore.texts cimport Texts

import numpy as np

cdef enum:
    MOST_KINDS = 64
    FEW = 32  # counts whose damped values are kept
    BRIEF = 4096  # bytes of text that take less time than handing the GIL to another thread may


@cython.final
cdef class TextScorer:
    """One thread's means. The tokenisers, one for each kind of terms, give the model's columns.

    With `by_rarest`, a row's counts are first divided by the least of them.
    A count is divided by `unit`, and damped to 1 if `is_binary`, or to log2(1 + x) if `is_log`. A
    row's length is `padding` plus its damped counts. Its values are multiplied by the length to the
    `value_power`, and its scores by `scale` times the length to the `score_power`, times its trust.
    `trust` holds usual, growth, fewest and least. For a row of n tokens of d different terms, the
    trust is ``(max(d, fewest) / min(usual, max(n, 1) ** growth)) ** 2``, from `least` to 1.
    """

    cdef tuple tokenisers
    cdef PyObject* kinds[MOST_KINDS]  # the tokenisers again, for use without the GIL
    cdef int64_t n_kinds
    cdef Texts texts
    cdef ScoringJob job
    cdef object lower
    cdef bint by_rarest, is_binary, is_log
    cdef double unit, padding, value_power, scale, score_power
    cdef double usual, growth, fewest, least
    cdef int64_t blank, n_classes
    cdef double[FEW] damped_counts
    cdef int32_t[::1] indices
    cdef int64_t[::1] counts
    cdef double[::1] values

    def __init__(
        self, WeightTable model not None, tokenisers, lower, int64_t blank, *,
        bytes skipped, bint by_rarest, bint is_binary, bint is_log,
        double unit, double padding, double value_power, double scale, double score_power,
        tuple trust,
    ):
        self.tokenisers, self.lower, self.by_rarest = tuple(tokenisers), lower, by_rarest
        self.texts = Texts((), lower, skipped)
        for tokeniser in self.tokenisers[:MOST_KINDS]:
            self.kinds[self.n_kinds] = <PyObject*><Tokeniser?>tokeniser
            self.n_kinds += 1
        none = np.empty(0, np.int32)
        self.job = ScoringJob(model, False, 0, best_class, none, np.empty((0, 0)), none)
        self.is_binary, self.is_log, self.unit, self.padding = is_binary, is_log, unit, padding
        self.value_power, self.scale, self.score_power = value_power, scale, score_power
        self.usual, self.growth, self.fewest, self.least = trust
        for count in range(FEW):
            self.damped_counts[count] = self.damped(count, 1)
        self.blank, self.n_classes = blank, model.n_classes
        self.indices = np.empty(model.n_features + 1, np.int32)
        self.counts = np.empty(model.n_features + 1, np.int64)
        self.values = np.empty(model.n_features + 1)

    def answer(self, list strings not None, int output):
        """The best classes, an `output` of `linear` or None, and the texts without a known term.

        The term `blank` does not count as one.
        """
        cdef int64_t i, n_blind
        cdef list blind = []
        cdef double[:, ::1] out
        cdef double* scores = NULL
        self.texts.fill(strings, self.lower)
        cdef int32_t[::1] labels = np.empty(self.texts.size, np.int32)
        if not self.texts.size:
            raise ValueError("there are no texts")
        if output != best_class:
            out = np.empty((self.texts.size, self.n_classes))
            scores = &out[0, 0]
        if (<int64_t*>self.texts.ends.data)[self.texts.size] < BRIEF:
            n_blind = self.score_all(<ScoreKind>output, &labels[0], scores)
        else:
            with nogil:
                n_blind = self.score_all(<ScoreKind>output, &labels[0], scores)
        for i in range(self.texts.size if n_blind else 0):
            if labels[i] < 0:
                labels[i] = ~labels[i]
                blind.append(i)
        return labels.base, out.base if scores else None, blind

    cdef int64_t score_all(self, ScoreKind output, int32_t* labels, double* out) except -1 nogil:
        """The label of a text without a known term has its bits inverted. Gives their number."""
        cdef int64_t i, kind, size, n_blind = 0, done = 0
        for i in range(self.texts.size):
            size = 0
            for kind in range(self.n_kinds):
                size += (<Tokeniser>self.kinds[kind]).row_of(
                    self.texts, i, &self.indices[size], &self.counts[size]
                )
            labels[i] = self.score(size, output, out + i * self.n_classes if out else NULL)
            if size == 0 or (size == 1 and self.indices[0] == self.blank):
                labels[i], n_blind = ~labels[i], n_blind + 1
            poll(&done, (size + 1) * self.n_classes // 4)
        return n_blind

    cdef int32_t score(self, int64_t size, ScoreKind output, double* out) noexcept nogil:
        cdef double* values = &self.values[0]
        cdef double factor, length = 0.0
        cdef int64_t j, rarest = self.counts[0] if self.by_rarest and size else 1
        for j in range(size):
            if rarest == 1:
                break
            rarest = min(rarest, self.counts[j])
        for j in range(size):
            if rarest == 1 and self.counts[j] < FEW:
                values[j] = self.damped_counts[self.counts[j]]
            else:
                values[j] = self.damped(self.counts[j], rarest)
            length += values[j]
        length += self.padding
        if self.value_power:
            factor = pow(length, self.value_power)
            for j in range(size):
                values[j] *= factor
        self.job.add_row(&self.indices[0], values, size)
        factor = self.scale * pow(length, self.score_power) * self.trust(size) if out else 1.0
        return self.job.conclude(output, factor, 0, out)

    cdef double damped(self, int64_t count, int64_t rarest) noexcept nogil:
        cdef double x = count / (rarest * self.unit)
        return 1.0 if self.is_binary else log2(1.0 + x) if self.is_log else x

    cdef double trust(self, int64_t size) noexcept nogil:
        cdef double ratio, types = 0.0, tokens = 0.0
        cdef int64_t j
        for j in range(size):
            if self.indices[j] != self.blank:
                types += 1.0
                tokens += self.counts[j]
        ratio = max(types, self.fewest) / min(self.usual, pow(max(tokens, 1.0), self.growth))
        return min(max(ratio * ratio, self.least), 1.0)
