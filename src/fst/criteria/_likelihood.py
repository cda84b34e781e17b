"""The leave-one-out likelihood of Naive Bayes as a criterion."""

import numpy as np
from scipy import sparse

from fst._arrays import as_labels, as_matrix, as_weights
from fst._counts import ClassCounts
from fst._scores import score
from fst._ties import ranked
from fst.criteria._base import Criterion, best_step
from fst.criteria._incremental import Follower, Masks
from fstcore import likelihood
from fstcore.counting import Table


class Likelihood(Criterion):
    name = "likelihood"

    def __init__(
        self,
        X,
        y,
        *,
        sample_weight=None,
        n_jobs=None,
        alpha=1.0,
        beta=0.7,
        epsilon=0.02,
        gamma=0,
        lam=1,
        kappa=0,
        z=0,
        m=1,
        seeds=3,
        short=64,
        sweep=25,
        mu=0,
        pool=0,
        ratio=0,
    ):
        X = as_matrix(X)
        counts = ClassCounts.from_data(X, y, sample_weight=sample_weight, n_jobs=n_jobs)
        super().__init__(counts.n_features)
        self.ig = score(counts, "information-gain")
        self._ranking = ranked(self.ig)
        _, codes = as_labels(y, X.shape[0])
        weights = as_weights(sample_weight, len(codes))
        order = np.argsort(codes, kind="stable")
        C = sparse.csr_array(X)[order].astype(float).tocsc()
        C.sum_duplicates()
        self._at = Follower(
            self.n_features,
            lambda: likelihood.LeaveOneOut(
                Table(*counts._cells),
                C.indptr.astype(np.int64),
                C.indices.astype(np.int32),
                C.data,
                codes[order],
                weights[order],
                counts.rows / counts.rows.sum(),
                alpha,
                beta,
                epsilon,
                gamma,
                lam,
                kappa,
                z,
            ),
        )
        self._valued = None
        self.m, self.seeds, self.short, self.sweep, self.mu, self.pool, self.ratio = (
            m,
            seeds,
            short,
            sweep,
            mu,
            pool,
            ratio,
        )
        self.gains = np.zeros(self.n_features)
        self.n = 0
        self.next = 0

    def ranking(self):
        return self._ranking

    def value(self, subset):
        s = self._at(subset)
        if self._valued is not subset:
            s.evaluate(0, s.n_blocks)
            self._value, self._valued = s.collect(), subset
        return self._value

    def best_addition(self, subset, barred):
        if len(subset) < self.seeds:
            return self._add_next_ranked(subset, barred)
        v = self.value(subset)
        s = self._at(subset)

        def est(f):
            o = np.empty(len(f))
            s.estimate(f, o)
            self.gains[f] = o + self.mu * self.ig[f]

        if self.n >= self.next:
            self.next = (
                self.n + min(self.sweep, 1 + len(subset) // 4)
                if not self.ratio
                else self.n + 1 + int(len(subset) * self.ratio)
            )
            f = self._ranking[: self.pool + 8 * len(subset)] if self.pool else self._ranking
            f = np.sort(f[~np.isin(f, subset._members)])
            est(f)
            self.p = f[np.argsort(-self.gains[f], kind="stable")[:2048]]
            top = self.p[: self.short]
        else:
            top = self.p[
                np.argsort(-self.gains[self.p], kind="stable")[
                    : self.short * (8 if self.n % 8 == 0 else 1)
                ]
            ]
            est(top)
        self.n += 1
        top = top[np.argsort(-self.gains[top], kind="stable")][: self.m].tolist()
        vals = []
        for f in top:
            if vals and self.gains[f] < max(vals) - v:
                break
            vals.append(self.value(subset._toggled(f)) + self.mu * self.ig[f])
        f = top[int(np.argmax(vals))]
        self.p = self.p[self.p != f]
        return self._step(subset._toggled(f))
