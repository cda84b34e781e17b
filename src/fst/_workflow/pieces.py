"""Reads, made of reference sequences, from which a model of lineages learns how sure it may be."""

from dataclasses import replace

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._fitting.training_data import Rows
from fst._models.decision import LineageDecision
from fst._models.gauge import Gauge, signs_of
from fst._workflow.folds import HeldOut, Outcome
from fstcore import linear

_SHORTEST, _LONGEST = 30, 5000
_EACH, _ENOUGH = 6, 1000  # pieces of each reference, and in each fold
_SEEN = 8  # pieces for each one of a learned reference, at most
_JUNK = 12  # pieces for each one that is also shuffled


class Pieces:
    def __init__(self, outcome: Outcome, learned: list[Rows], vocabulary: Vocabulary) -> None:
        """`learned` has each fold's training rows, whose features are the `vocabulary`."""
        self._vocabulary, self._n_jobs = vocabulary, outcome.n_jobs
        self._random = np.random.default_rng(0)
        unseen = [HeldOut(fit, self._of_each(rows)) for fit, rows in outcome.folds]
        self.unseen = replace(outcome, folds=unseen)
        """Pieces of the held-out references."""
        # Those lack the rarest classes, which pieces of the learned references make up for.
        seen = []
        for (fit, rows), own in zip(unseen, learned, strict=True):
            n, n_known = len(rows.codes), np.isin(rows.codes, own.codes).sum()
            at = self._random.integers(len(own.codes), size=max((n - 3 * n_known) // 2, n // _SEEN))
            seen.append(HeldOut(fit, self._cut(own.take(at))))
        self.to_calibrate = replace(outcome, folds=unseen + seen)

    def gauge(self, lineage: LineageDecision) -> Gauge:
        """`lineage` has all the classes."""
        parts, classes = [], self.unseen.classes
        junk = [HeldOut(fit, self._shuffled(rows)) for fit, rows in self.unseen.folds]
        for i, fold in enumerate(self.to_calibrate.folds + junk):
            model, rows, is_real = fold.fit.model, fold.rows, i < len(self.to_calibrate.folds)
            tree = lineage.for_classes(model.classes).tree
            truth = tree.nodes_of(classes.tolist())[rows.codes]
            for at, X in model.blocks(fold.X):
                best, scores = model.uncalibrated(X, linear.SCORES, self._n_jobs)
                is_right = (tree.nodes[best] == truth[at]) & is_real
                parts.append((signs_of(model, X, best, scores, tree), is_right, rows.weights[at]))
        return Gauge.fitted(*map(np.concatenate, zip(*parts, strict=True)))

    def _of_each(self, rows: Rows) -> Rows:
        n = len(rows.codes)
        return self._cut(rows.take(np.repeat(np.arange(n), max(_EACH, _ENOUGH // n))))

    def _cut(self, rows: Rows) -> Rows:
        """A piece of each, from any place. Each doubling of the length is as likely."""
        assert rows.texts is not None
        sizes = np.array([len(text) for text in rows.texts])
        ends = np.log([sizes.clip(1, _SHORTEST), sizes.clip(1, _LONGEST)])
        lengths = np.exp(self._random.uniform(*ends)).round().astype(int)
        starts = self._random.integers((sizes - lengths).clip(min=0) + 1)
        spans = zip(rows.texts, starts.tolist(), (starts + lengths).tolist(), strict=True)
        return self._with(rows, [text[start:end] for text, start, end in spans])

    def _shuffled(self, rows: Rows) -> Rows:
        rows = rows.take(np.arange(0, len(rows.codes), _JUNK))
        assert rows.texts is not None
        return self._with(rows, ["".join(self._random.permutation(list(t))) for t in rows.texts])

    def _with(self, rows: Rows, texts: list[str]) -> Rows:
        X = self._vocabulary.count(texts, self._n_jobs)
        return replace(rows, X=X, texts=np.array(texts, object))
