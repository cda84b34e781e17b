"""Made-up texts with a large vocabulary, so that two of them are never alike by chance."""

import numpy as np

BASES = list("ACGT")
_LETTERS = np.random.default_rng(0).choice(list("abcdefghijklmnop"), (3000, 6))
WORDS = np.array(["".join(word) for word in _LETTERS])
_ODDS = 1 / np.arange(2, 1002)
ZIPF = _ODDS / _ODDS.sum()


def texts(rng, labels, share, length=12):
    """`share` of a text's words are among its class's own 20. Class -1 has none."""

    def text(label):
        common = rng.choice(1000, length, p=ZIPF)
        telling = 1000 + 20 * label + rng.integers(20, size=length)
        is_telling = (rng.random(length) < share) & (label >= 0)
        return " ".join(WORDS[np.where(is_telling, telling, common)])

    return [text(label) for label in labels]


def sentences(n_rows, seed=0, n_classes=3, share=0.3):
    """Some texts, and their labels."""
    labels = np.arange(n_rows) % n_classes
    return texts(np.random.default_rng(seed), labels, share), labels
