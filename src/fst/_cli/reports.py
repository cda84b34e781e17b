"""A `Report` as the commands show it, and the flags for plots."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from fst._cli.flags import OUTPUT, Decorator, Section, bundle, flag, refuse, usage
from fst._cli.messages import notes, progress
from fst._cli.output import naming_in_errors, table
from fst._plots.canvas import check_path
from fst._util.messages import spelled
from fst._write.writers import label_cell

if TYPE_CHECKING:
    from fst import Report

_NOT_IN_JSON = "bins", "curve", "class_curves", "notes", "several_labels"


def plot_flag(name: str, what: str) -> Decorator:
    def checked(_context: Any, _flag: Any, path: str | None) -> str | None:
        if path:
            with usage():
                check_path(path)
        return path

    help = f"Draw {what}, as .png, .svg or .pdf."
    return flag(Section.OUTPUT, name, type=OUTPUT, callback=checked, metavar="FILE", help=help)


def draw(plot: Callable[[str], object], path: str | None) -> None:
    if path is not None:
        with progress("Drawing"), naming_in_errors(path):
            plot(path)


@dataclass(frozen=True)
class ReportFlags:
    """What is to be shown of a report, beyond its headline."""

    per_class: bool = False
    plot_classes: str | None = None
    plot_calibration: str | None = None
    plot_coverage: str | None = None

    def require(self, has_report: bool, reason: str) -> None:
        if not has_report:
            refuse(asdict(self), reason)

    def lines(self, report: "Report", title: str) -> list[str]:
        """The lines of a report, as for `headline`. Its notes are passed on."""
        notes(report.notes)
        return [*self.class_table(report), *headline(report, title)]

    def class_table(self, report: "Report") -> list[str]:
        if not self.per_class:
            return []
        entries = report.per_class
        columns = {
            "class": [spelled(entry["class"]) for entry in entries],
            "precision": [f"{entry['precision']:.3f}" for entry in entries],
            "recall": [f"{entry['recall']:.3f}" for entry in entries],
            "F1": [f"{entry['f1']:.3f}" for entry in entries],
            "rows": [f"{entry['rows']:,.0f}" for entry in entries],
            "most often taken for": [label_cell(entry["confused_with"], None) for entry in entries],
        }
        return ["", *table(columns, left=("class", "most often taken for")), ""]

    def draw(self, report: "Report", class_: str | None = None) -> None:
        """The coverage plot shows this class, or else the only one with a threshold of its own."""
        if class_ is None and len(own := _with_own_thresholds(report)) == 1:
            class_ = own[0]["class"]
        draw(report.plot, self.plot_classes)
        draw(report.plot_calibration, self.plot_calibration)
        draw(partial(report.plot_coverage, class_=class_), self.plot_coverage)


report_flags = bundle(
    "reporting",
    ReportFlags,
    flag(
        Section.OUTPUT,
        "--per-class",
        is_flag=True,
        help="Show each class's precision, recall and F1.",
    ),
    plot_flag("--plot-classes", "each class's precision and recall"),
    plot_flag("--plot-calibration", "how often the label is right by its probability"),
    plot_flag("--plot-coverage", "the precision against the coverage, for each threshold"),
)


def headline(report: "Report", title: str) -> list[str]:
    """The main figures. The title has {} for the name of the measure."""
    return [f"{title.format(measure(report))}: {figures(report)}", *threshold_lines(report)]


def measure(report: "Report") -> str:
    return "micro F1" if report.several_labels else "accuracy"


def figures(report: "Report") -> str:
    if report.several_labels:
        beside = f"{report.accuracy:.3f} of the rows get exactly their labels"
    else:
        beside = f"always guessing the largest class gives {report.majority:.3f}"
    auc = "" if report.auc is None else f"; AUC {report.auc:.3f}"
    return f"{report.micro_f1:.3f} (macro F1 {report.macro_f1:.3f}{auc}; {beside})"


def threshold_lines(report: "Report") -> list[str]:
    """What the threshold keeps, or the figures of each rank."""
    if report.ranks:
        names = ["accuracy"] if report.threshold is None else ["accuracy", "coverage", "precision"]
        columns = {"rank": [str(rank["rank"]) for rank in report.ranks]}
        for name in names:
            columns[name] = [f"{rank[name]:.3f}" for rank in report.ranks]
        return table(columns)
    if report.threshold is None:
        return [
            f"At its threshold of {threshold:g}, {spelled(curve['class'])} has a precision of "
            f"{precision:.3f} and a recall of {recall:.3f}."
            for curve in _with_own_thresholds(report)
            for threshold, recall, precision in curve["points"]
            if threshold == curve["threshold"]
        ]
    return [
        f"At the threshold of {report.threshold:g}, {report.coverage:.3f} of the rows get a "
        f"label, and {report.precision:.3f} of the labels given are right."
    ]


def _with_own_thresholds(report: "Report") -> list[dict[str, Any]]:
    """The curves of the classes that were given a precision, where each row has one label."""
    if report.several_labels or report.threshold is not None:
        return []
    return [curve for curve in report.class_curves if curve["threshold"] and curve["points"]]


def report_fields(report: "Report") -> dict[str, Any]:
    """The fields of a report in JSON."""
    return {name: value for name, value in vars(report).items() if name not in _NOT_IN_JSON}
