"""`Selection`: what a search found."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fst._data.subset import Subset
from fst._migrations import selection_state, subsets_state
from fst._models.report import Report
from fst._util import data_frame, public
from fst._util.checks import whole_number
from fst._util.files import PathLike
from fst._util.messages import counted
from fst._util.types import Ints


class SubsetsBySize(Mapping[int, Subset]):
    """A subset for each size, in memory that follows the search's steps and not their sizes.

    `log` lists features as they entered or left. The subset of a size holds those that occur an
    odd number of times in ``log[:ends[size]]``.
    """

    def __init__(self, n_features: int, log: Ints, ends: dict[int, int]) -> None:
        self._n_features = n_features
        self.log = log
        self.ends = ends

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(subsets_state(state))

    def __getitem__(self, size: int) -> Subset:
        features, times = np.unique(self.log[: self.ends[size]], return_counts=True)
        return Subset(self._n_features, features[times % 2 == 1])

    def __contains__(self, size: object) -> bool:
        return size in self.ends

    def __iter__(self) -> Iterator[int]:
        return iter(self.ends)

    def __len__(self) -> int:
        return len(self.ends)

    def __repr__(self) -> str:
        return f"<subsets of {len(self)} sizes>"


@public
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Selection:
    """The features that `fst.select` or `fst.search` chose.

    Attributes
    ----------
    features : array of int
        The chosen columns, ascending, from 0.
    names : list of str or None
        Their names, if the data had names.
    value : float
        The criterion's value of them. NaN if the search stopped before it had valued a subset.
    finished : bool
        False if the search stopped early. Then the size may differ from k.
    criterion, search : str
        What was maximised, and how.
    n_features : int
        How many features there were to choose from.
    subsets : mapping of int to Subset
        For each size that the search visited, ascending, the best subset that it saw.
    values : dict of int to float
        The values of those subsets, by size.
    details : dict of lists, or None
        The columns of `to_frame` after the first two.
    report : Report or None
        How a classifier on the chosen features did on `test`, if that was given.
    words : dict or None
        For each chosen substring, the commonest words of the training texts that hold it. They are
        a part of those texts, so a pickle leaves them out, and `fst.save` does unless it is asked.
    notes : tuple of str
        What else is worth knowing, such as that further features had stopped gaining.

    Examples
    --------
    >>> X = [[3, 0, 1], [2, 0, 1], [0, 2, 1], [0, 3, 1]]
    >>> found = fst.select(X, ["spam"] * 2 + ["ham"] * 2, k=2, feature_names=["buy", "tea", "a"])
    >>> found
    <Selection of 2 of 3 features (likelihood, forward), value 0.028450: 'buy', 'tea'>
    >>> found.features.tolist(), list(found.subsets[1])
    ([0, 1], [0])
    """

    features: Ints
    value: float
    finished: bool
    names: list[str] | None
    criterion: str
    search: str
    n_features: int
    subsets: SubsetsBySize
    values: dict[int, float]
    details: dict[str, list[Any]] | None = None
    report: Report | None = None
    notes: tuple[str, ...] = ()
    curves: tuple[dict[int, float], dict[int, float]] | None = field(default=None)
    """The accuracy on `test` by size: of the search's subsets, and of as many features by chi2."""
    words: dict[str, list[str]] | None = None
    find_substitutes: Callable[[int, int], list[dict[str, Any]]] | None = None

    def substitutes(self, feature: int | str, n: int = 10) -> list[dict[str, Any]]:
        """The features that could stand in for a chosen one, the best first.

        It needs the data. So the result of `fst.select` refers to that, until it is saved.

        Parameters
        ----------
        feature : int or str
            The column or the name of a chosen feature.
        n : int, default 10
            How many to give.

        Returns
        -------
        list of dict
            Each has a "feature", its "name", and the "cost": what the criterion's value loses if it
            takes the chosen one's place. A cost below 0 is a gain.

        Examples
        --------
        >>> X, names = [[3, 0, 1, 3], [2, 0, 1, 2], [0, 2, 1, 0], [0, 3, 1, 0]], [*"abcd"]
        >>> found = fst.select(X, ["x", "x", "y", "y"], k=2, feature_names=names)
        >>> found.names, [(s["name"], round(s["cost"], 2)) for s in found.substitutes("a")]
        (['a', 'b'], [('d', 0.0), ('c', 0.32)])
        """
        if self.find_substitutes is None:
            raise ValueError("substitutes needs the data, which only a fresh fst.select has")
        known: list[Any] = self.features.tolist()
        if isinstance(feature, str):
            known = self.names or []
        if feature not in known:
            raise ValueError(f"{feature!r} is not among the chosen features")
        column = int(self.features[known.index(feature)])
        return self.find_substitutes(column, whole_number(n, "n", 1))

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each chosen feature.

        Its columns are:

        - "feature", the column of the data, and "name".
        - "step", the move of the search that added it, and "gain", what that move added to the
          value. A feature that the search started with has step 0 and no gain.
        - "class", the class that the feature points to.
        - "rate" and "rate_elsewhere", the share of the rows that hold it, in that class and in the
          others; "share", that class's share of its occurrences; and its own "chi2".
        - With `stable`, "votes": the share of the searches that chose it.
        - For substrings, "words": the commonest that hold it.

        `fst.search` does not see the data, so its selections have only the first four.

        Examples
        --------
        >>> X = [[3, 0, 1], [2, 0, 1], [0, 2, 1], [1, 3, 1]]
        >>> found = fst.select(X, ["spam"] * 2 + ["ham"] * 2, 2, feature_names=["buy", "tea", "a"])
        >>> found.to_frame()[["name", "step", "class", "rate", "rate_elsewhere"]]
          name  step class  rate  rate_elsewhere
        0  buy     2  spam   1.0             0.5
        1  tea     1   ham   1.0             0.0
        """
        return data_frame(self._columns())

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw the top terms of each class, below a curve by size. Gives a matplotlib figure.

        The curve is the accuracy on `test`, beside that of chi2, if `fst.select` had test data.
        Otherwise it is the criterion's value. A substring is shown after a word that holds it.

        Parameters
        ----------
        path : str or Path, optional
            A .png, .svg or .pdf file to save the figure in.

        Examples
        --------
        >>> found = fst.select([[3, 0, 1], [0, 2, 1]], ["spam", "ham"], k=2)
        >>> figure = found.plot("terms.svg")
        """
        from fst._plots.terms import Curves, terms_figure

        name = f"{self.criterion}, {self.search}{'' if self.finished else ' (unfinished)'}"
        k = len(self.features)
        columns = self._columns()
        curves = None
        if self.curves:
            remark = "Multinomial Naive Bayes on the chosen terms."
            curves = Curves("Test accuracy", remark, "Accuracy", name, k, *self.curves)
        elif k in self.values and (len(self.values) > 1 or "class" not in columns):
            remark = "On the training rows. Test data would show the accuracy."
            curves = Curves("The criterion's value", remark, "Value", name, k, self.values)
        elif not k or "class" not in columns:
            raise ValueError("there is nothing to plot: the search stopped before its first subset")
        return terms_figure(columns if "class" in columns else None, curves, path=path)

    def _columns(self) -> dict[str, list[Any]]:
        features = self.features.tolist()
        names = list(map(str, features)) if self.names is None else self.names
        columns: dict[str, list[Any]] = {"feature": features, "name": names, **(self.details or {})}
        if self.words:
            columns["words"] = [self.words.get(name, []) for name in names]
        return columns

    def __getstate__(self) -> dict[str, Any]:
        left_out = "words", "find_substitutes"  # Both hold parts of the training data.
        state = {name: value for name, value in vars(self).items() if name not in left_out}
        return state | {"subsets": (self.subsets.log, self.subsets.ends)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = selection_state(state)
        vars(self).update(state, subsets=SubsetsBySize(state["n_features"], *state["subsets"]))

    def __repr__(self) -> str:
        text = (
            f"Selection of {len(self.features):,} of {counted(self.n_features, 'feature')} "
            f"({self.criterion}, {self.search})"
        )
        if not self.finished:
            text = f"Unfinished {text}"
        if not math.isnan(self.value):
            text += f", value {self.value:.6f}"
        if self.report:
            text += f", test accuracy {self.report.accuracy:.3f}"
        first = [repr(name) for name in (self.names or self.features.tolist())[:8]]
        if len(self.features) > len(first):
            first.append("...")
        notes = "".join(f". {note.removesuffix('.')}" for note in self.notes)
        return f"<{text}: {', '.join(first)}{notes}>"


@public
class Interrupted(KeyboardInterrupt):
    """What Ctrl-C raises during a search. It is a KeyboardInterrupt that holds the best so far.

    Parameters
    ----------
    selection : Selection
        The best subset so far, marked as unfinished. It is kept as an attribute of that name.

    Examples
    --------
    >>> def impatient(step):
    ...     raise KeyboardInterrupt
    >>> try:
    ...     fst.select([[3, 0, 1], [0, 2, 1]], ["spam", "ham"], k=2, progress=impatient)
    ... except fst.Interrupted as stop:
    ...     print(stop.selection.finished, len(stop.selection.features))
    False 1
    """

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection)
        self.selection = selection
