"""A model's short path from strings to scores. One kernel does it all, and no matrix is made."""

from functools import partial

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._models.scaling import LEAST_TRUST, PADDING, Calibration, Scaling
from fst._models.weights import Weights
from fst._util.checks import check_limit
from fst._util.threads import ranges, run, thread_count
from fst._util.types import Codes, Floats
from fstcore import linear
from fstcore.answers import TextScorer

Scored = tuple[Codes, Floats, list[int]]
"""Each row's best class, an output of `fstcore.linear`, and the rows without a known term."""

_STEPS_PER_CHARACTER = 30
_CHARACTERS_AT_A_TIME = 2**18
_SHORT_TEXT = 4096
"""A lone text below this length is not worth planning threads for."""


def blank_term(vocabulary: Vocabulary) -> int:
    """The column of the substring that is only a word's edge, and so tells nothing; or -1."""
    terms = vocabulary.terms
    if terms is None or terms.kinds[0].name != "chars":
        return -1
    name = terms.prefix(terms.kinds[0]) + " "
    # Terms are sorted, so it is near the start, and a search of all would be a waste.
    names = enumerate(() if vocabulary.names is None else vocabulary.names)
    return next((column for column, other in names if other == name), -1)


class TextScorers:
    """A pool of the kernel's scorers, one for each thread that is at work on the model."""

    def __init__(
        self, weights: Weights, vocabulary: Vocabulary, scaling: Scaling, calibration: Calibration
    ) -> None:
        assert vocabulary.terms
        self._finder = vocabulary.finder
        self._idle: list[TextScorer] = []
        self._new_scorer = partial(
            TextScorer,
            weights.kernel,
            lower=vocabulary.terms.lower,
            blank=blank_term(vocabulary),
            skipped=vocabulary.terms.skipped,
            by_rarest=scaling.by_rarest,
            is_binary=scaling.damping == "presence",
            is_log=scaling.damping == "log",
            unit=scaling.unit,
            padding=PADDING,
            value_power=-0.5 if scaling.by_length else 0.0,
            scale=calibration.scale,
            score_power=-calibration.power,
            trust=(calibration.usual, calibration.growth, calibration.fewest, LEAST_TRUST),
        )

    def score(self, texts: list[str], output: int, n_jobs: int | None) -> Scored:
        if len(texts) == 1 and len(texts[0]) < _SHORT_TEXT:
            return self._score_on_this_thread(texts, output)
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        check_limit(int(sizes.max()), 2**31, "characters in one text")
        offsets = np.append(0, (sizes + 16).cumsum())
        total = int(offsets[-1])
        threads = thread_count(n_jobs, _STEPS_PER_CHARACTER * total)
        spans = ranges(offsets, max(threads, total // _CHARACTERS_AT_A_TIME))

        def score_span(span: tuple[int, int]) -> Scored:
            return self._score_on_this_thread(texts[slice(*span)], output)

        parts = run(score_span, spans, threads)
        if len(parts) == 1:
            return parts[0]
        best, values, blanks = zip(*parts, strict=True)
        joined = values[0] if output == linear.LABELS else np.concatenate(values)
        blank_rows = [
            first + i for (first, _), rows in zip(spans, blanks, strict=True) for i in rows
        ]
        return np.concatenate(best), joined, blank_rows

    def _score_on_this_thread(self, texts: list[str], output: int) -> Scored:
        try:
            scorer = self._idle.pop()
        except IndexError:
            scorer = self._new_scorer(self._finder.tokenisers())
        result = scorer.answer(texts, output)
        # After Ctrl-C the scorer is not put back, as it may be in the midst of a row.
        self._idle.append(scorer)
        return result
