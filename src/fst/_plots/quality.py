"""Each class's precision and recall, the calibration, and what a threshold would keep."""

import math
from typing import Any

import numpy as np

from fst._plots.canvas import (
    BLUE,
    GREY,
    GRID,
    HEADING,
    LINE,
    MARGIN,
    PALE,
    Canvas,
    class_title,
    drawing,
    write,
)
from fst._util.messages import counted
from fst._util.types import Floats

_MOST_CLASSES = 120
_PER_PANEL = 40
_MARKED_THRESHOLDS = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99
_ON_THRESHOLDS = "A higher threshold labels fewer rows. The numbers on the curve are thresholds."

# These are the widths of a panel's columns, in inches.
_NAME = 2.2
_SCALE = 2.6
_ROWS = 0.6
_CONFUSION = 2.2


@drawing
def classes_figure(per_class: list[dict[str, Any]], figures: str) -> Canvas:
    shown = sorted(per_class, key=lambda entry: entry["f1"])[:_MOST_CLASSES]
    n_panels = math.ceil(len(shown) / _PER_PANEL)
    n_lines = math.ceil(len(shown) / n_panels)
    pitch = _NAME + _SCALE + _ROWS + _CONFUSION
    canvas = Canvas(n_panels * pitch + 2 * MARGIN, HEADING + (n_lines + 2) * LINE + 0.55)
    which = "each class"
    if len(shown) < len(per_class):
        which = f"{len(shown)} of {len(per_class):,} classes"
    remark = f"The lowest F1 first. In all: {figures}."
    canvas.heading(0, f"Precision and recall of {which}", remark)
    for panel in range(n_panels):
        left = MARGIN + panel * pitch + _NAME
        axes = canvas.axes(left, HEADING + 2 * LINE, n_lines * LINE, _SCALE)
        _draw_classes(axes, shown[panel * n_lines : (panel + 1) * n_lines], n_lines)
    return canvas


def _draw_classes(axes: Any, entries: list[dict[str, Any]], n_lines: int) -> None:
    lines = np.arange(len(entries))
    recall = [entry["recall"] for entry in entries]
    precision = [entry["precision"] for entry in entries]
    axes.barh(lines, recall, 0.8, color=PALE, label="recall", zorder=2)
    axes.plot(
        precision, lines, "o", color=BLUE, markersize=5, label="precision", clip_on=False, zorder=3
    )
    axes.set(xlim=(0, 1), ylim=(n_lines - 0.5, -0.5), yticks=[])
    axes.grid(axis="x", color=GRID)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, borderpad=0)
    rows_end = 1 + (_ROWS - 0.1) / _SCALE
    confusion = 1 + (_ROWS + 0.05) / _SCALE
    write(axes, rows_end, -1.2, "rows", _ROWS, ha="right", color=GREY)
    write(axes, confusion, -1.2, "most often taken for", _CONFUSION, color=GREY)
    for line, entry in enumerate(entries):
        write(axes, -0.04, line, class_title(entry["class"]), _NAME - 0.2, ha="right")
        write(axes, rows_end, line, f"{entry['rows']:,.0f}", _ROWS - 0.15, ha="right", color=GREY)
        if entry["confused_with"] is not None:
            taken_for = class_title(entry["confused_with"])
            write(axes, confusion, line, taken_for, _CONFUSION - 0.15, color=GREY)


@drawing
def calibration_figure(bins: list[dict[str, float]], error: float) -> Canvas:
    confidence = np.array([entry["confidence"] for entry in bins])
    accuracy = np.array([entry["accuracy"] for entry in bins])
    rows = np.array([entry["rows"] for entry in bins])
    canvas = Canvas(6, 7.2)
    remark = f"Expected calibration error {error:.3f}, over {counted(rows.sum(), 'row')}."
    canvas.heading(0, "How often the label is right, by how sure the model is", remark)
    curve = canvas.axes(1, HEADING + 0.1, 4.4)
    sizes = canvas.axes(1, HEADING + 4.85, 1)
    curve.plot([0, 1], [0, 1], "--", color=GREY, label="as sure as it should be")
    curve.plot(confidence, accuracy, "o-", color=BLUE, label="this model", clip_on=False)
    curve.set(xlim=(0, 1), ylim=(0, 1), ylabel="Share of labels that are right")
    curve.grid(color=GRID)
    curve.legend(frameon=False, loc="upper left")
    sizes.bar((np.ceil(confidence * 10) - 0.5) / 10, rows, 0.092, color=PALE)
    sizes.set(xlim=(0, 1), xlabel="Probability of the label", ylabel="Rows")
    return canvas


@drawing
def coverage_figure(
    curve: list[dict[str, float]], operating_point: tuple[float | None, float, float] | None
) -> Canvas:
    """A figure of precision against coverage.

    `operating_point` is the model's threshold, with its coverage and precision.
    """
    thresholds = np.array([point["threshold"] for point in curve])
    coverage = np.array([point["coverage"] for point in curve])
    precision = np.array([point["precision"] for point in curve])
    canvas = Canvas(6.4, 5.6)
    canvas.heading(0, "Precision against coverage", _ON_THRESHOLDS)
    axes = canvas.axes(1, HEADING + 0.2, 3.9)
    _draw_curve(axes, thresholds, coverage, precision, operating_point, "coverage")
    axes.set(xlabel="Coverage: the share of rows that get a label")
    axes.set(ylabel="Precision: the share of labels that are right")
    return canvas


@drawing
def class_coverage_figure(curve: dict[str, Any]) -> Canvas:
    """The same for an entry of `Report.class_curves`."""
    points = np.array(curve["points"])
    own = next((tuple(point) for point in curve["points"] if point[0] == curve["threshold"]), None)
    canvas = Canvas(6.4, 5.6)
    title = f"Precision against recall of {class_title(curve['class'])[:30]}"
    canvas.heading(0, title, _ON_THRESHOLDS)
    axes = canvas.axes(1, HEADING + 0.2, 3.9)
    _draw_curve(axes, points[:, 0], points[:, 1], points[:, 2], own, "recall")
    axes.set(xlabel="Recall: the share of this class's rows that get its label")
    axes.set(ylabel="Precision: the share of those labels that are right")
    return canvas


def _draw_curve(
    axes: Any,
    thresholds: Floats,
    coverage: Floats,
    precision: Floats,
    operating_point: tuple[Any, ...] | None,
    measure: str,
) -> None:
    axes.plot(coverage, precision, color=BLUE, clip_on=False)
    lowest = min(precision.min(), operating_point[2] if operating_point else 1, 0.98)
    low = max(lowest - 0.08 * (1 - lowest), 0)
    last_marked = np.inf, np.inf
    for at in np.flatnonzero(np.isin(thresholds, _MARKED_THRESHOLDS))[::-1]:
        place = coverage[at], precision[at] / (1 - low)
        if math.dist(place, last_marked) > 0.07:
            point = coverage[at], precision[at]
            axes.plot(*point, "o", color=BLUE, markersize=4, clip_on=False)
            side, offset = ("right", -7) if coverage[at] > 0.1 else ("left", 3)
            below = {"textcoords": "offset points", "ha": side, "va": "top", "color": GREY}
            backing = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0}
            axes.annotate(f"{thresholds[at]:g}", point, (offset, -5), bbox=backing, **below)
            last_marked = place
    if operating_point:
        _draw_operating_point(axes, measure, *operating_point)
    axes.set(xlim=(0, 1), ylim=(low, 1))
    axes.grid(color=GRID)


def _draw_operating_point(
    axes: Any, measure: str, threshold: float | None, coverage: float, precision: float
) -> None:
    name = "each label's own threshold" if threshold is None else f"threshold {threshold:g}"
    label = f"{name}: {measure} {coverage:.3f}, precision {precision:.3f}"
    axes.plot(coverage, precision, "D", color="black", markersize=6, label=label, clip_on=False)
    axes.legend(loc="lower left")  # Its frame keeps its marker from passing for a point.
