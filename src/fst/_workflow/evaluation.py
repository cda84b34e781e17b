"""`Evaluation`: what cross-validation found."""

from dataclasses import dataclass, field
from typing import Any

from fst._migrations import evaluation_state
from fst._models.report import Report
from fst._plots.terms import Curves, terms_figure
from fst._util import data_frame, public
from fst._util.files import PathLike
from fst._util.messages import counted

MEASURES = {"accuracy": "accuracy", "macro_f1": "macro F1", "micro_f1": "micro F1"}


@public
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Evaluation:
    """The result of `fst.evaluate`.

    Attributes
    ----------
    results : list of dict
        For each size, ascending: "k"; the "accuracy" and the "macro_f1" of all the folds'
        predictions together; the accuracy's "standard_error"; and "stability", the mean overlap
        (Jaccard index) of two folds' subsets, which is 1 if they are the same. With several labels
        a row there is also "micro_f1", and the standard error is that of this. With two classes
        there is "auc".
    baseline : list of dict
        The same for the top features by chi2, in the same folds.
    best_k : int
        The smallest size whose `scoring` is within one standard error of the best.
    report : Report
        On all the folds' predictions together, at `best_k`.
    groups : list of dict
        If the rows have groups, each "group" with its held-out "rows", their "accuracy" and their
        "macro_f1" at `best_k`. With several labels a row there is also "micro_f1".
    predictions : dict of lists
        Each held-out row at `best_k`, in the data's order: its "row" from 0, its "fold", its true
        "label", the "prediction", the "probability" of the likeliest class, the "label_probability"
        of the true one, and its "id" if rows have names. A low "label_probability" marks a row that
        may be mislabelled. With several labels it is that of the row's least likely one, or None.
    terms : dict of lists
        Each feature that some fold chose at `best_k`, the most often chosen first: "feature",
        "name", "folds" (how many chose it), and the columns from "class" on of
        `Selection.to_frame`. If `best_k` is all the features, they are of the next smaller size.
    words : dict or None
        As `Selection.words`, for those features. A pickle leaves them out.
    majority : float
        The largest class's share of the rows, or that of the commonest set of labels.
    n_folds, n_features : int
        The number of folds, and of all the features.
    criterion, search, classifier, scoring : str
    notes : tuple of str
        What else is worth knowing, such as that a time limit cut some sizes.

    Examples
    --------
    >>> X = [[3, 0, 1], [2, 0, 0], [4, 1, 1], [0, 2, 1], [0, 3, 0], [1, 4, 1]]
    >>> result = fst.evaluate(X, list("aaabbb"), k=[2, 3], cv=3)
    >>> result.best_k, result.terms["name"], result.terms["folds"]
    (2, ['0', '1'], [3, 3])
    """

    results: list[dict[str, Any]]
    baseline: list[dict[str, Any]]
    best_k: int
    report: Report
    terms: dict[str, list[Any]]
    words: dict[str, list[str]] | None = None
    predictions: dict[str, list[Any]] | None = None
    groups: list[dict[str, Any]] = field(default_factory=list)
    majority: float
    n_folds: int
    n_features: int | None = None
    criterion: str
    search: str
    classifier: str
    scoring: str
    notes: tuple[str, ...]

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve at `best_k`, for two classes. Otherwise None."""
        return next(entry.get("auc") for entry in self.results if entry["k"] == self.best_k)

    def to_frame(self, what: str = "results") -> Any:
        """A pandas data frame with a row for each size, each held-out row, or each group.

        Parameters
        ----------
        what : {"results", "predictions", "groups"}, default "results"
            The first has the keys of `results` as columns, and those of `baseline` with "chi2_"
            before.

        Examples
        --------
        >>> X = [[3, 0, 1], [2, 0, 0], [4, 1, 1], [0, 2, 1], [0, 3, 0], [1, 4, 1]]
        >>> result = fst.evaluate(X, list("aaabbb"), k=[2, 3], cv=3)
        >>> result.to_frame()[["k", "accuracy", "chi2_accuracy"]]
           k  accuracy  chi2_accuracy
        0  2       1.0            1.0
        1  3       1.0            1.0
        """
        if what not in ("results", "predictions", "groups"):
            raise ValueError(f'what must be "results", "predictions" or "groups", not {what!r}')
        if what == "groups":
            return data_frame(self.groups)
        if what == "results":
            return data_frame(side_by_side(self))
        return data_frame(self.predictions or {})

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw `scoring` by size beside chi2, above the terms that most folds chose at `best_k`.

        Gives a matplotlib figure.

        Parameters
        ----------
        path : str or Path, optional
            A .png, .svg or .pdf file to save the figure in.

        Examples
        --------
        >>> X = [[3, 0, 1], [2, 0, 0], [4, 1, 1], [0, 2, 1], [0, 3, 0], [1, 4, 1]]
        >>> figure = fst.evaluate(X, list("aaabbb"), k=[2, 3], cv=3).plot()
        """
        measure = MEASURES[self.scoring]
        ours = {entry["k"]: entry[self.scoring] for entry in self.results}
        chi2 = {entry["k"]: entry[self.scoring] for entry in self.baseline}
        errors = None
        if self.scoring == main_measure(self):
            errors = (
                _column(self.results, "standard_error"),
                _column(self.baseline, "standard_error"),
            )
        curves = Curves(
            f"Cross-validated {measure}",
            f"The {self.classifier} classifier on the chosen terms.",
            measure[0].upper() + measure[1:],
            f"{self.criterion}, {self.search}",
            self.best_k,
            ours,
            chi2,
            errors,
        )
        top = {name: column[: self.best_k] for name, column in self.terms.items()}
        if self.words:
            top["words"] = [self.words.get(name, []) for name in top["name"]]
        return terms_figure(top, curves, path=path)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"words": None}  # They are a part of the training texts.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(evaluation_state(state))

    def __repr__(self) -> str:
        key = main_measure(self)
        title = (
            f"Evaluation of {self.criterion}, {self.search} in {counted(self.n_folds, 'fold')}: "
            f"best_k is {self.best_k}"
        )
        if key == "accuracy":
            title += f", and the largest class has {self.majority:.3f}"
        lines = [title, f"      k  {MEASURES[key]}  macro F1  stability  chi2 {MEASURES[key]}"]
        for ours, chi2 in zip(self.results, self.baseline, strict=True):
            lines.append(
                f"{ours['k']:>7,}  {ours[key]:8.3f}  {ours['macro_f1']:8.3f}  "
                f"{ours['stability']:9.3f}  {chi2[key]:13.3f}"
            )
        if self.auc is not None:
            lines.append(f"The AUC at best_k is {self.auc:.3f}.")
        return "\n".join([*lines, *self.notes])


def main_measure(result: Evaluation) -> str:
    """The key in `results` of the measure that has the standard error."""
    return "micro_f1" if result.report.several_labels else "accuracy"


def side_by_side(result: Evaluation) -> dict[str, list[Any]]:
    """The columns of `Evaluation.to_frame`."""
    keys = list(result.results[0])
    columns = {key: _column(result.results, key) for key in keys}
    for key in keys[1:]:
        columns[f"chi2_{key}"] = _column(result.baseline, key)
    # The AUCs go last, as only two classes have them.
    return dict(sorted(columns.items(), key=lambda column: column[0].endswith("auc")))


def _column(entries: list[dict[str, Any]], key: str) -> list[Any]:
    return [entry[key] for entry in entries]
