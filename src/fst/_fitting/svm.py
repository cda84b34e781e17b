"""The linear SVM that corrects Naive Bayes, fitted to a block of rows at a time.

`fstcore.refinement` states the problem. On a cluster, each chain of blocks stands in for all the
rows during a round, and the results are averaged. That has the same optimum (CoCoA+, by Ma, Smith,
Jaggi, Jordan, Richtárik and Takáč, 2015).
"""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import NamedTuple, Self

import numpy as np

from fst import _defaults
from fst._fitting.blocks import Blocks
from fst._fitting.rows import Rows
from fst._models.naive_bayes import CountTable
from fst._models.scaling import PADDING
from fst._util.sparse import tidy
from fst._util.types import Array, Codes, Floats, Ints
from fstcore import refinement

MOST_PASSES = 100
LEAST_WEIGHT = 0.03
"""A correction is dropped below this size, unless its class holds its feature."""
_LIGHTEST_ROW = 1e-12
"""A row weighs at least this share of the mean."""
_STATES_OF_A_PASS = 8
"""About so many are averaged, where there are enough blocks."""
_DECAY = 5
"""In the average, a state weighs about as its number to this power."""
_SETTLED = -2
"""The start of a lane without a class. Every row is then beyond its margin."""


class _Examples(NamedTuple):
    """The arguments of `refinement.SvmRows`."""

    indptr: Ints
    indices: Codes
    values: Array
    code_indptr: Ints
    codes: Codes
    weights: Floats

    @classmethod
    def of(cls, rows: Rows) -> Self:
        """Those of the damped rows that have any weight."""
        rows = replace(rows, X=tidy(rows.X))
        if not rows.importances.all():
            rows = rows.take(np.flatnonzero(rows.importances))
        indptr = rows.X.indptr.astype(np.int64)
        code_indptr = np.arange(len(rows.codes) + 1)
        codes = rows.codes
        if rows.multilabels:
            code_indptr = rows.multilabels.marks.indptr
            codes = rows.multilabels.marks.indices
        return cls(
            indptr,
            rows.X.indices.astype(np.int32, copy=False),
            refinement.per_length(indptr, rows.X.data, PADDING),
            code_indptr.astype(np.int64),
            codes.astype(np.int32, copy=False),
            rows.importances,
        )


class _Sums(NamedTuple):
    """Sums over the rows. All but the first two are weighted."""

    n_rows: int
    n_entries: int
    weight: float
    class_weights: Floats
    moments: Floats

    @classmethod
    def of(cls, n_classes: int, n_features: int, block: _Examples) -> Self:
        label_weights = np.repeat(block.weights, np.diff(block.code_indptr))
        return cls(
            len(block.weights),
            len(block.indices),
            block.weights.sum(),
            np.bincount(block.codes, label_weights, n_classes)[:n_classes].astype(np.float64),
            refinement.SvmRows(*block).moments(n_features),
        )

    @classmethod
    def total(cls, parts: Iterable[Self]) -> Self:
        return reduce(lambda a, b: cls(*map(add, a, b)), parts)


@dataclass
class _Average:
    """A running mean of states, in which the later ones weigh more (Shamir and Zhang, 2013).

    Each state leans to the rows that were visited last, and their mean does not.
    """

    weights: Array
    sums: Array
    n_states: int = 0

    def add(self, weights: Array, sums: Array) -> None:
        self.n_states += 1
        share = (_DECAY + 1) / (_DECAY + self.n_states)
        refinement.move_toward(self.weights, weights, share)
        refinement.move_toward(self.sums, sums, share)


@dataclass(kw_only=True)
class _Descent:
    """The state of the fit of some classes: a `Visitor`. Its names are those of the kernel."""

    first: int
    cost: float
    least_weight: float
    tolerance: float
    passes_of_a_visit: int
    means: Array
    spreads: Array
    start: Array
    centre: Array
    weights: Array
    sums: Array
    average: _Average | None
    """None for a single block, which is visited only once."""
    visits_between: int | None
    """The visits from one averaged state to the next. Chains are averaged after each round."""
    n_visits: int = 0
    n_passes: int = 0
    squares: float = 0.0
    moves: float = 0.0

    def visit(self, block: _Examples, memo: Array | None) -> Array:
        """The memo holds the rows' dual variables."""
        rows = refinement.SvmRows(*block)
        duals = rows.begin(self.spreads, self.means, self.centre) if memo is None else memo
        squares, moves = rows.descend(
            duals,
            self.weights,
            self.sums,
            self.spreads,
            self.start,
            self.centre,
            self.first,
            self.cost,
            self.least_weight,
            self.tolerance,
            self.passes_of_a_visit,
            self.n_visits,
        )
        self.n_visits += 1
        self.squares += squares
        self.moves += moves
        if self.average and self.visits_between and self.n_visits % self.visits_between == 0:
            self.average.add(self.weights, self.sums)
        return duals

    @classmethod
    def end_round(cls, chains: Sequence[Self]) -> tuple[Self, bool]:
        one = chains[0]
        if len(chains) > 1:
            weights = reduce(add, (chain.weights for chain in chains)) / len(chains)
            sums = reduce(add, (chain.sums for chain in chains)) / len(chains)
            one = replace(one, weights=weights, sums=sums, average=deepcopy(one.average))
            assert one.average
            one.average.add(weights, sums)
        squares = sum(chain.squares for chain in chains)
        moves = sum(chain.moves for chain in chains)
        n_passes = one.n_passes + one.passes_of_a_visit
        is_done = squares <= one.tolerance**2 * moves or n_passes >= MOST_PASSES
        return replace(one, n_passes=n_passes, squares=0.0, moves=0.0), is_done


class Svm:
    """The problem of some damped rows, for any penalty. Threads may fit different classes.

    `table` has their counts. The classes to fit are those that have `shifts`.
    """

    def __init__(
        self,
        rows: Blocks[Rows],
        table: CountTable,
        shifts: Floats,
        emphasis: Callable[[int], Floats],
    ) -> None:
        """`emphasis` gives that of each feature, for a number of rows."""
        self._blocks = rows.then(_Examples.of).kept()
        measure = partial(_Sums.of, len(shifts), len(table.totals))
        sums = self._blocks.then(measure).summed(_Sums.total)
        self.n_entries = sums.n_entries
        self._tolerance = _defaults.tolerance(
            n_rows=sums.n_rows, is_averaged=len(rows) > 1, n_chains=rows.n_chains
        )
        self._mean_weight = sums.weight / sums.n_rows
        self._mean_signs = 2 * sums.class_weights / sums.weight - 1

        means = sums.moments[:, 0] / sums.weight
        # A constant feature keeps a little variance, against rounding.
        variances = sums.moments[:, 1] / sums.weight - 0.99 * means**2
        self._means = means.astype(np.float32)
        self._features = refinement.SvmFeatures(
            table.indptr,
            table.classes,
            table.counts,
            table.totals,
            shifts,
            emphasis(sums.n_rows).astype(np.float32),
            means,
            variances,
        )

    def fit(self, first: int, penalty: float, on_pass: Callable[[], object]) -> tuple[Array, ...]:
        """The features, classes and values of the weights, and the intercepts, of some classes.

        They are the `refinement.CLASSES_AT_ONCE` from `first` on.
        """
        spreads, centre = self._features.spreads(first)
        n_lanes = len(centre)
        signs = self._mean_signs[first : first + n_lanes]
        start = np.pad(signs, (0, n_lanes - len(signs)), constant_values=_SETTLED)
        n_blocks = len(self._blocks)
        n_chains = self._blocks.n_chains
        weights = refinement.lines(len(self._means), n_lanes)
        sums = np.zeros((2, n_lanes), np.float32)
        descent = _Descent(
            first=first,
            cost=n_chains / penalty / self._mean_weight,
            least_weight=_LIGHTEST_ROW * self._mean_weight,
            tolerance=self._tolerance,
            passes_of_a_visit=MOST_PASSES if n_blocks == 1 else 1,
            means=self._means,
            spreads=spreads,
            start=start.astype(np.float32),
            centre=centre,
            weights=weights,
            sums=sums,
            average=_Average(weights.copy(), sums.copy()) if n_blocks > 1 else None,
            visits_between=max(n_blocks // _STATES_OF_A_PASS, 1) if n_chains == 1 else None,
        )
        done = self._blocks.visited(descent, on_pass)
        result = done.average or done
        return self._features.correction(
            first,
            np.require(result.weights, requirements="W"),
            spreads,
            done.start,
            result.sums[0],
            LEAST_WEIGHT,
        )
