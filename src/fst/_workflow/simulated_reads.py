"""Reads simulated from reference sequences, from which a taxonomy learns how sure it may be."""

from dataclasses import replace

import numpy as np

from fst._data.vocabulary import Vocabulary
from fst._fitting.calibration import fit_rank_confidence
from fst._fitting.rows import Rows
from fst._models.decision import LineageDecision, RankConfidence
from fst._workflow.folds import CrossValidation, Fold
from fstcore import linear

_SHORTEST_READ = 30
_LONGEST_READ = 5000
_READS_OF_A_REFERENCE = 6
_READS_OF_A_FOLD = 1000
"""Each held-out reference gives at least the first, and more where the fold would lack these."""
_UNSEEN_FOR_EACH_SEEN = 8
"""The most reads of held-out references for each read of a learned one."""
_READS_FOR_EACH_JUNK = 12
"""One in so many reads is also shuffled, and is then right at no rank."""


class SimulatedReads:
    """`references` has each fold's training rows, whose features are the `vocabulary`."""

    def __init__(
        self, held_out: CrossValidation, references: list[Rows], vocabulary: Vocabulary
    ) -> None:
        self._vocabulary = vocabulary
        self._n_jobs = held_out.n_jobs
        self._random = np.random.default_rng(0)

        unseen = [Fold(model, self._several_reads_of_each(rows)) for model, rows in held_out.folds]
        self.unseen = replace(held_out, folds=unseen)
        """Reads of the held-out references."""

        # Those lack the rarest classes, which reads of the learned references make up for.
        seen = []
        for (model, reads), learned in zip(unseen, references, strict=True):
            n_reads = len(reads.codes)
            n_of_learned_classes = np.isin(reads.codes, learned.codes).sum()
            n_seen = max(
                (n_reads - 3 * n_of_learned_classes) // 2, n_reads // _UNSEEN_FOR_EACH_SEEN
            )
            chosen = self._random.integers(len(learned.codes), size=n_seen)
            seen.append(Fold(model, self._one_read_of_each(learned.take(chosen))))
        self.to_calibrate = replace(held_out, folds=unseen + seen)

    def rank_confidence(self, decision: LineageDecision) -> RankConfidence:
        """`decision` has all the classes."""
        real = [(fold, True) for fold in self.to_calibrate.folds]
        junk = [(Fold(model, self._shuffled(reads)), False) for model, reads in self.unseen.folds]
        labels = self.unseen.classes.tolist() + self.unseen.unknown_labels
        features, is_right, weights = [], [], []
        for fold, is_real in real + junk:
            model, reads = fold
            tree = decision.for_classes(model.classes).tree
            truth = tree.nodes_of(labels)[reads.codes]
            for block, X in model.blocks(fold.X):
                best, scores = model.uncalibrated_scores(X, linear.SCORES, self._n_jobs)
                features.append(model.rank_features(X, best, scores, tree))
                is_right.append((tree.nodes[best] == truth[block]) & is_real)
                weights.append(reads.weights[block])
        return fit_rank_confidence(
            np.concatenate(features), np.concatenate(is_right), np.concatenate(weights)
        )

    def _several_reads_of_each(self, references: Rows) -> Rows:
        n_references = len(references.codes)
        times = max(_READS_OF_A_REFERENCE, _READS_OF_A_FOLD // n_references)
        return self._one_read_of_each(references.take(np.repeat(np.arange(n_references), times)))

    def _one_read_of_each(self, references: Rows) -> Rows:
        """A read starts at any place. Each doubling of its length is as likely."""
        assert references.texts is not None
        sizes = np.array([len(sequence) for sequence in references.texts])
        shortest = np.log(sizes.clip(1, _SHORTEST_READ))
        longest = np.log(sizes.clip(1, _LONGEST_READ))
        lengths = np.exp(self._random.uniform(shortest, longest)).round().astype(int)
        starts = self._random.integers((sizes - lengths).clip(min=0) + 1)
        spans = zip(references.texts, starts.tolist(), (starts + lengths).tolist(), strict=True)
        return self._with_sequences(references, [text[start:end] for text, start, end in spans])

    def _shuffled(self, reads: Rows) -> Rows:
        reads = reads.take(np.arange(0, len(reads.codes), _READS_FOR_EACH_JUNK))
        assert reads.texts is not None
        shuffled = ["".join(self._random.permutation(list(read))) for read in reads.texts]
        return self._with_sequences(reads, shuffled)

    def _with_sequences(self, rows: Rows, sequences: list[str]) -> Rows:
        X = self._vocabulary.count(sequences, self._n_jobs)
        return replace(rows, X=X, texts=np.array(sequences, object))
