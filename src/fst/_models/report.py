"""`Report`: how well predictions match the true labels."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from fst._migrations import report_state
from fst._util import data_frame, public
from fst._util.files import PathLike
from fst._util.messages import counted, listed, shown, spelled
from fst._util.types import Array


@public
@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """How a classifier did on labelled rows that it had not seen.

    A classifier's `report` gives one, and so do its ``validation_``, `fst.select` with `test`, and
    `fst.evaluate`. The measures equal scikit-learn's on the same predictions. Rows count by their
    weights.

    Attributes
    ----------
    accuracy : float
        The share of the rows whose likeliest class is right, whatever the `threshold`. With several
        labels, the share that got exactly their own.
    macro_f1 : float
        The mean F1 of the classes in `per_class`. A rare class counts as much as a common one.
    micro_f1 : float
        The F1 of all the labels together. With one label a row, it equals the accuracy.
    majority : float
        The accuracy of always guessing the commonest class, or set of labels.
    threshold : float or None
        The probability that a label needed in order to be given.
    coverage, precision : float
        The share of the rows that were given a label, and the share of those labels that is right.
        For lineages, they are those of the last rank.
    curve : list of dict
        The "coverage" and the "precision" at each of some values of the "threshold".
    class_curves : list of dict
        For each "class": its "threshold" or None, and "points", each of which is a threshold with
        the recall and the precision there. ``validation_`` has them only for the classes that have
        a `precision` of their own, and lineages have none.
    ranks : list of dict
        Only for lineages: each "rank", from 1, with its "accuracy", "coverage" and "precision".
    several_labels : bool
        Whether a row may have several labels. All the model's labels are then in `per_class`.
    per_class : list of dict
        For each class that occurs or is predicted: "class", "precision", "recall", "f1", "rows",
        and "confused_with", the wrong label that its rows get most often, or None.
    auc : float or None
        For two classes that both occur: the area under the ROC curve.
    confusions : list of dict
        For each pair that occurs: the true "class", the "predicted" one, and their "rows".
        `confusion_matrix` has them as a table. With several labels a row, it is empty.
    calibration_error : float
        The mean gap between how sure the classifier is and how often it is right, over `bins`.
    bins : list of dict
        For each tenth of the range of the top probability that has rows: their mean "confidence",
        their "accuracy", and the number of "rows".
    notes : tuple of str
        Anything doubtful, such as labels that the training data lacks.

    Examples
    --------
    >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
    >>> report = model.report(["cheap loans", "lunch", "cheap tea"], ["spam", "ham", "ham"])
    >>> report
    <Report on 3 rows: accuracy 0.667, macro F1 0.667, largest class 0.667>
    >>> report.per_class[0]["confused_with"]
    'spam'
    """

    accuracy: float
    macro_f1: float
    majority: float
    per_class: list[dict[str, Any]]
    calibration_error: float
    bins: list[dict[str, float]]
    notes: tuple[str, ...] = ()
    _: KW_ONLY
    micro_f1: float = math.nan
    threshold: float | None = None
    coverage: float = 1.0
    precision: float = math.nan
    curve: list[dict[str, float]] = field(default_factory=list)
    ranks: list[dict[str, float]] = field(default_factory=list)
    several_labels: bool = False
    auc: float | None = None
    confusions: list[dict[str, Any]] = field(default_factory=list)
    class_curves: list[dict[str, Any]] = field(default_factory=list)

    @property
    def confusion_matrix(self) -> Array:
        """The rows by true class (down) and predicted class (across), both as in `per_class`."""
        if not self.confusions:
            cause = "rows have several labels" if self.several_labels else "it is of an old release"
            raise AttributeError(f"this report has no confusion matrix, as {cause}")
        places = {entry["class"]: place for place, entry in enumerate(self.per_class)}
        rows = np.array([entry["rows"] for entry in self.confusions])
        matrix = np.zeros((len(places), len(places)), rows.dtype)
        truth = [places[entry["class"]] for entry in self.confusions]
        matrix[truth, [places[entry["predicted"]] for entry in self.confusions]] = rows
        return matrix

    def to_frame(self) -> Any:
        """`per_class` as a pandas data frame, with a row for each class.

        Examples
        --------
        >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
        >>> model.report(["cheap loans", "lunch"], ["spam", "ham"]).to_frame()["recall"].tolist()
        [1.0, 1.0]
        """
        return data_frame(self.per_class)

    def plot(self, path: PathLike | None = None) -> Any:
        """Draw each class's precision and recall, the lowest F1 first. Gives a matplotlib figure.

        Parameters
        ----------
        path : str or Path, optional
            A .png, .svg or .pdf file to save the figure in.

        Examples
        --------
        >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
        >>> figure = model.report(["cheap loans", "lunch"], ["spam", "ham"]).plot("classes.png")
        """
        from fst._plots import quality

        return quality.classes_figure(self.per_class, self._figures(), path=path)

    def plot_calibration(self, path: PathLike | None = None) -> Any:
        """Draw how often the classifier is right against how sure it is. Gives a matplotlib figure.

        Parameters
        ----------
        path : str or Path, optional
            A .png, .svg or .pdf file to save the figure in.

        Examples
        --------
        >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
        >>> figure = model.report(["cheap loans", "lunch"], ["spam", "ham"]).plot_calibration()
        """
        from fst._plots import quality

        return quality.calibration_figure(self.bins, self.calibration_error, path=path)

    def plot_coverage(self, path: PathLike | None = None, class_: Any = None) -> Any:
        """Draw the precision against the coverage, for each threshold. Gives a matplotlib figure.

        Parameters
        ----------
        path : str or Path, optional
            A .png, .svg or .pdf file to save the figure in.
        class_ : label, optional
            Draw this class alone: its precision against its recall.

        Examples
        --------
        >>> model = fst.train(["cheap pills", "lunch at noon"], ["spam", "ham"])
        >>> figure = model.report(["cheap loans", "lunch"], ["spam", "ham"]).plot_coverage()
        """
        from fst._plots import quality

        if class_ is not None:
            curves = {
                spelled(curve["class"]): curve for curve in self.class_curves if curve["points"]
            }
            if spelled(class_) not in curves:
                raise ValueError(
                    f"this report has no curve for {shown(class_)}; it has them for "
                    f"{listed(curves) or 'no class'}"
                )
            return quality.class_coverage_figure(curves[spelled(class_)], path=path)
        if not self.curve:
            raise ValueError("this report has no curve; make it again")
        marked = None
        if self.threshold is not None or self.several_labels:
            marked = self.threshold, self.coverage, self.precision
        return quality.coverage_figure(self.curve, marked, path=path)

    def _figures(self) -> str:
        if self.several_labels:
            return f"micro F1 {self.micro_f1:.3f}, macro F1 {self.macro_f1:.3f}"
        return f"accuracy {self.accuracy:.3f}, macro F1 {self.macro_f1:.3f}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(report_state(state))

    def __repr__(self) -> str:
        figures = self._figures()
        if not self.several_labels:
            figures += f", largest class {self.majority:.3f}"
        if self.threshold is not None:
            figures += f", coverage {self.coverage:.3f}, precision {self.precision:.3f}"
        rows = counted(sum(entry["rows"] for entry in self.bins), "row")
        notes = "".join(f". {note[:-1]}" for note in self.notes)
        return f"<Report on {rows}: {figures}{notes}>"
