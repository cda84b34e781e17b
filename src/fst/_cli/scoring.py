"""A `Report` as the commands show it, and the options for plots."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import click

from fst._cli.messages import notes, progress
from fst._cli.options import OUTPUT, Decorator, bundle, refuse, usage
from fst._cli.output import blaming, table
from fst._models.report import Report
from fst._plots.canvas import check_path
from fst._util.messages import spelled


def plot_option(flag: str, help: str) -> Decorator:
    def checked(_context: Any, _option: Any, path: str | None) -> str | None:
        with usage():
            return path and check_path(path) and path

    help = f"Draw {help}, as .png, .svg or .pdf."
    return click.option(flag, type=OUTPUT, callback=checked, metavar="FILE", help=help)


def draw(plot: Callable[[str], object], path: str | None) -> None:
    if path is not None:
        with progress("Drawing"), blaming(path):
            plot(path)


@dataclass(frozen=True)
class Scoring:
    """What is to be shown of held-out predictions, beyond the three headline figures."""

    per_class: bool = False
    plot_classes: str | None = None
    plot_calibration: str | None = None
    plot_coverage: str | None = None

    def require(self, has_rows: bool, reason: str) -> None:
        if not has_rows:
            refuse(asdict(self), reason)

    def lines(self, report: Report, title: str) -> list[str]:
        """Also gives the report's notes."""
        notes(report.notes)
        return [*self.class_table(report), *headline(report, title)]

    def class_table(self, report: Report) -> Iterator[str]:
        if self.per_class:
            entries = report.per_class
            columns = {
                "class": [spelled(entry["class"]) for entry in entries],
                **{
                    h: [f"{e[h.lower()]:.3f}" for e in entries]
                    for h in ("precision", "recall", "F1")
                },
                "rows": [f"{entry['rows']:,.0f}" for entry in entries],
                "most often taken for": [
                    "" if e["confused_with"] is None else spelled(e["confused_with"])
                    for e in entries
                ],
            }
            yield from ("", *table(columns, left=("class", "most often taken for")), "")

    def draw(self, report: Report) -> None:
        draw(report.plot, self.plot_classes)
        draw(report.plot_calibration, self.plot_calibration)
        draw(report.plot_coverage, self.plot_coverage)


scoring_options = bundle(
    "scoring",
    Scoring,
    click.option("--per-class", is_flag=True, help="Show each class's precision, recall and F1."),
    plot_option("--plot-classes", "each class's precision and recall"),
    plot_option("--plot-calibration", "how often the label is right by its probability"),
    plot_option("--plot-coverage", "the precision against the coverage, for each threshold"),
)


def headline(report: Report, title: str) -> list[str]:
    """The title has {} for the name of the measure."""
    return [f"{title.format(measure(report))}: {figures(report)}", *kept(report)]


def measure(report: Report) -> str:
    return "micro F1" if report.several_labels else "accuracy"


def figures(report: Report) -> str:
    rest = f"always guessing the largest class gives {report.majority:.3f}"
    if report.several_labels:
        rest = f"{report.accuracy:.3f} of the rows get exactly their labels"
    return f"{report.micro_f1:.3f} (macro F1 {report.macro_f1:.3f}; {rest})"


def kept(report: Report) -> Iterator[str]:
    """What the threshold keeps, and the figures of each rank."""
    if report.threshold is not None and not report.ranks:
        yield (
            f"At the threshold of {report.threshold:g}, {report.coverage:.3f} of the rows get a "
            f"label, and {report.precision:.3f} of the labels given are right."
        )
    if report.ranks:
        names = ["accuracy", *["coverage", "precision"] * (report.threshold is not None)]
        shares = {name: [f"{rank[name]:.3f}" for rank in report.ranks] for name in names}
        yield from table({"rank": [str(rank["rank"]) for rank in report.ranks]} | shares)


def report_fields(report: Report) -> dict[str, Any]:
    """Those of JSON."""
    left_out = "bins", "curve", "notes", "several_labels"
    return {name: value for name, value in vars(report).items() if name not in left_out}
