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

_MOST_CLASSES, _PER_PANEL = 120, 40
_NAME, _SCALE, _ROWS, _CONFUSION = 2.2, 2.6, 0.6, 2.2  # inches across a panel
_MARKED = 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95  # thresholds


@drawing
def classes_figure(per_class: list[dict[str, Any]], figures: str) -> Canvas:
    shown = sorted(per_class, key=lambda entry: entry["f1"])[:_MOST_CLASSES]
    n_panels = math.ceil(len(shown) / _PER_PANEL)
    deep, pitch = math.ceil(len(shown) / n_panels), _NAME + _SCALE + _ROWS + _CONFUSION
    canvas = Canvas(n_panels * pitch + 2 * MARGIN, HEADING + (deep + 2) * LINE + 0.55)
    which = (
        "each class"
        if len(shown) == len(per_class)
        else f"{len(shown)} of {len(per_class):,} classes"
    )
    remark = f"The lowest F1 first. In all: {figures}."
    canvas.heading(0, f"Precision and recall of {which}", remark)
    for panel in range(n_panels):
        axes = canvas.axes(MARGIN + panel * pitch + _NAME, HEADING + 2 * LINE, deep * LINE, _SCALE)
        _draw_classes(axes, shown[panel * deep : (panel + 1) * deep], deep)
    return canvas


def _draw_classes(axes: Any, entries: list[dict[str, Any]], deep: int) -> None:
    lines = np.arange(len(entries))
    recall, precision = ([entry[key] for entry in entries] for key in ("recall", "precision"))
    axes.barh(lines, recall, 0.8, color=PALE, label="recall", zorder=2)
    axes.plot(
        precision, lines, "o", color=BLUE, markersize=5, label="precision", clip_on=False, zorder=3
    )
    axes.set(xlim=(0, 1), ylim=(deep - 0.5, -0.5), yticks=[])
    axes.grid(axis="x", color=GRID)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, borderpad=0)
    rows_end, confusion = 1 + (_ROWS - 0.1) / _SCALE, 1 + (_ROWS + 0.05) / _SCALE
    write(axes, rows_end, -1.2, "rows", _ROWS, ha="right", color=GREY)
    write(axes, confusion, -1.2, "most often taken for", _CONFUSION, color=GREY)
    for line, entry in enumerate(entries):
        write(axes, -0.04, line, class_title(entry["class"]), _NAME - 0.2, ha="right")
        write(axes, rows_end, line, f"{entry['rows']:,.0f}", _ROWS - 0.15, ha="right", color=GREY)
        if entry["confused_with"] is not None:
            write(
                axes,
                confusion,
                line,
                class_title(entry["confused_with"]),
                _CONFUSION - 0.15,
                color=GREY,
            )


@drawing
def calibration_figure(bins: list[dict[str, float]], error: float) -> Canvas:
    sure, right, rows = (
        np.array([b[key] for b in bins]) for key in ("confidence", "accuracy", "rows")
    )
    canvas = Canvas(6, 7.2)
    remark = f"Expected calibration error {error:.3f}, over {counted(rows.sum(), 'row')}."
    canvas.heading(0, "How often the label is right, by how sure the model is", remark)
    curve, sizes = canvas.axes(1, HEADING + 0.1, 4.4), canvas.axes(1, HEADING + 4.85, 1)
    curve.plot([0, 1], [0, 1], "--", color=GREY, label="as sure as it should be")
    curve.plot(sure, right, "o-", color=BLUE, label="this model", clip_on=False)
    curve.set(xlim=(0, 1), ylim=(0, 1), ylabel="Share of labels that are right")
    curve.grid(color=GRID)
    curve.legend(frameon=False, loc="upper left")
    sizes.bar((np.ceil(sure * 10) - 0.5) / 10, rows, 0.092, color=PALE)
    sizes.set(xlim=(0, 1), xlabel="Probability of the label", ylabel="Rows")
    return canvas


@drawing
def coverage_figure(
    curve: list[dict[str, float]], own: tuple[float | None, float, float] | None
) -> Canvas:
    """`own` is the model's threshold, with its coverage and precision."""
    thresholds, coverage, precision = (
        np.array([point[key] for point in curve]) for key in ("threshold", "coverage", "precision")
    )
    canvas = Canvas(6.4, 5.6)
    remark = "A higher threshold labels fewer rows. The numbers on the curve are thresholds."
    canvas.heading(0, "Precision against coverage", remark)
    axes = canvas.axes(1, HEADING + 0.2, 3.9)
    axes.plot(coverage, precision, color=BLUE, clip_on=False)
    low = min(precision.min(), own[2] if own else 1, 0.98)
    low, last = max(low - 0.08 * (1 - low), 0), (np.inf, np.inf)
    for at in np.flatnonzero(np.isin(thresholds, _MARKED))[::-1]:
        place = coverage[at], precision[at] / (1 - low)
        if math.dist(place, last) > 0.07:
            axes.plot(coverage[at], precision[at], "o", color=BLUE, markersize=4, clip_on=False)
            point, last = (coverage[at], precision[at]), place
            below = {"textcoords": "offset points", "ha": "right", "va": "top", "color": GREY}
            axes.annotate(f"{thresholds[at]:g}", point, (-5, -5), **below)
    if own:
        name = "each label's own threshold" if own[0] is None else f"threshold {own[0]:g}"
        label = f"{name}: coverage {own[1]:.3f}, precision {own[2]:.3f}"
        axes.plot(*own[1:], "D", color="black", markersize=6, label=label, clip_on=False)
        axes.legend(frameon=False, loc="lower left")
    axes.set(xlim=(0, 1), ylim=(low, 1), xlabel="Coverage: the share of rows that get a label")
    axes.set(ylabel="Precision: the share of labels that are right")
    axes.grid(color=GRID)
    return canvas
