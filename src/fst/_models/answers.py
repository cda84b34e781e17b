"""`Answers`: a model's short path from strings to scores, which any number of threads may share."""

from functools import partial

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._models.calibration import LEAST_TRUST, Temperature
from fst._models.scaling import PADDING, Scaling
from fst._util.checks import check_limit
from fst._util.threads import ranges, run, thread_count
from fst._util.types import Codes, Floats
from fstcore import linear
from fstcore.answers import TextScorer

_WORK = 30  # steps for each character
_PIECE = 2**18  # characters that are copied at a time
_BRIEF = 4096  # characters of a lone text that need no planning


def blank_term(vocabulary: Vocabulary) -> int:
    """The column of the substring that is only a word's edge, and so tells nothing; or -1."""
    if not (terms := vocabulary.terms) or terms.kinds[0].name != "chars":
        return -1
    assert vocabulary.names is not None
    return int(
        np.flatnonzero(vocabulary.names == terms.prefix(terms.kinds[0]) + " ").max(initial=-1)
    )


class Answers:
    def __init__(
        self,
        kernel: linear.WeightTable,
        vocabulary: Vocabulary,
        scaling: Scaling,
        temperature: Temperature | None,
    ) -> None:
        assert vocabulary.terms
        scale, power, usual, growth, fewest = temperature or Temperature(1.0, 0.0)
        self._finder, self._idle = vocabulary.finder, list[TextScorer]()
        self._new = partial(
            TextScorer,
            kernel,
            lower=vocabulary.terms.lower,
            blank=blank_term(vocabulary),
            is_binary=scaling.damping == "presence",
            is_log=scaling.damping == "log",
            unit=scaling.unit,
            padding=PADDING,
            value_power=-0.5 * scaling.by_length,
            scale=scale,
            score_power=-power,
            trust=(usual, growth, fewest, LEAST_TRUST),
        )

    def to(self, texts: list[str], output: int, n_jobs: int | None) -> tuple[Codes, Floats, int]:
        """As `TextScorer.answer`, for at least one text."""
        if len(texts) == 1 and len(texts[0]) < _BRIEF:
            return self._alone(texts, output)
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        check_limit(int(sizes.max()), 2**31, "characters in one text")
        offsets = np.append(0, (sizes + 16).cumsum())
        threads = thread_count(n_jobs, _WORK * int(offsets[-1]))
        spans = ranges(offsets, max(threads, int(offsets[-1]) // _PIECE))
        parts = run(lambda span: self._alone(texts[slice(*span)], output), spans, threads)
        if len(parts) == 1:
            return parts[0]
        labels, outs, n_blind = zip(*parts, strict=True)
        out = outs[0] if output == linear.LABELS else np.concatenate(outs)
        return np.concatenate(labels), out, sum(n_blind)

    def _alone(self, texts: list[str], output: int) -> tuple[Codes, Floats, int]:
        try:
            answerer = self._idle.pop()
        except IndexError:
            answerer = self._new(self._finder.cutters())
        answer = answerer.answer(texts, output)
        self._idle.append(answerer)  # not after Ctrl-C, which may leave it in the midst of a row
        return answer
