"""A score against the number of terms, above the top terms of each class."""

import math
from typing import Any, NamedTuple

import numpy as np

from fst._plots.canvas import (
    BLUE,
    GREY,
    GRID,
    HEADING,
    LINE,
    MARGIN,
    PALE,
    TRACK,
    Canvas,
    class_title,
    drawing,
    write,
)
from fst._util.messages import visible

_MOST_CLASSES = 120
_GAP = 0.2  # inches
_CURVES_HEIGHT = 3.9  # inches
_BOLD_LETTERS_AN_INCH = 12
_OUR_LOOK = {"color": BLUE, "marker": "o", "zorder": 3}
_CHI2_LOOK = {"color": GREY, "ls": "--", "marker": "s"}

TermColumns = dict[str, list[Any]]
"""The "name" of each term, what `describe` gives, and for substrings perhaps their "words"."""


class Curves(NamedTuple):
    """A measure by size, ascending, with the standard errors of both curves if they are known."""

    title: str
    remark: str
    measure: str
    name: str
    """The name of our curve."""
    k: int
    """The size to mark."""
    ours: dict[int, float]
    chi2: dict[int, float] | None = None
    errors: tuple[list[float], list[float]] | None = None


@drawing
def terms_figure(terms: TermColumns | None, curves: Curves | None) -> Canvas:
    """A figure of the curves and the terms. It grows with the number of classes."""
    groups = by_class(terms) if terms else {}
    largest = set(sorted(groups, key=lambda label: -len(groups[label]))[:_MOST_CLASSES])
    n_classes = len(largest)
    n_across, most_terms = _grid(n_classes)
    panels = {
        label: _panel(terms or {}, group, most_terms)
        for label, group in groups.items()
        if label in largest
    }
    panel_lines = max(map(len, panels.values()), default=0) + 2.4
    panels_height = math.ceil(n_classes / n_across) * panel_lines * LINE
    width = max(8.0, 2.2 * n_across)
    top = max(_CURVES_HEIGHT, 0.35 * width) if curves else 0.0
    canvas = Canvas(width, top + HEADING + panels_height + MARGIN if panels else top)

    if curves:
        bands = " Bands are one standard error." if curves.errors else ""
        canvas.heading(0, curves.title, curves.remark + bands)
        _draw_curves(canvas.axes(MARGIN + 0.5, HEADING, top - HEADING - 0.55), curves)
    if terms and panels:
        which = "each class"
        if n_classes < len(groups):
            which = f"{n_classes:,} of {len(groups):,} classes"
        remark = "Highest chi2 first. A bar is the class's share of the term's occurrences."
        if any(terms.get("words", ())):
            remark += " Substrings are in brackets."
        title = f"Top terms of {which}, from a selection of {len(terms['name']):,}"
        canvas.heading(top, title, remark)
        axes = canvas.axes(MARGIN, top + HEADING, panels_height)
        axes.set(xlim=(0, width - 2 * MARGIN), ylim=(panels_height / LINE, 0))
        _draw_panels(axes, panels, n_across, panel_lines)
    return canvas


def _grid(n_classes: int) -> tuple[int, int]:
    """How many classes stand side by side, and how many terms each shows."""
    if n_classes <= 5:
        return max(n_classes, 2), 15
    if n_classes <= 16:
        return 4, 8
    if n_classes <= 20:
        return 5, 8
    return (5, 5) if n_classes <= 35 else (7, 5)


def _panel(terms: TermColumns, group: list[int], most_terms: int) -> list[tuple[str, float]]:
    """The text and the share of a class's top terms.

    A substring comes after the commonest word that holds it. Further terms of that word are left
    out, as they would tell a reader nothing new.
    """
    lines: dict[str, tuple[str, float]] = {}
    for place in group:
        name = terms["name"][place]
        words = terms["words"][place] if "words" in terms else []
        text = f"{words[0]} ({visible(name)})" if words else visible(name)
        lines.setdefault(words[0] if words else name, (text, terms["share"][place]))
    return list(lines.values())[:most_terms]


def _draw_curves(axes: Any, curves: Curves) -> None:
    from matplotlib import ticker

    k = curves.k
    our_errors, chi2_errors = curves.errors or (None, None)
    _draw_curve(axes, curves.name, curves.ours, our_errors, k, _OUR_LOOK)
    if curves.chi2:
        _draw_curve(axes, "chi2 baseline", curves.chi2, chi2_errors, k, _CHI2_LOOK)
    axes.plot(k, curves.ours[k], "o", color=BLUE, markersize=10, fillstyle="none")
    axes.set(xscale="log", xlabel="Number of terms", ylabel=curves.measure)
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x == round(x) else "")
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.grid(color=GRID)
    axes.legend(frameon=False)


def _draw_curve(
    axes: Any,
    name: str,
    points: dict[int, float],
    errors: list[float] | None,
    k: int,
    look: dict[str, Any],
) -> None:
    x = list(points)
    y = np.array(list(points.values()))
    marker_size = 4 if len(x) < 40 else 0
    axes.plot(x, y, label=f"{name}: {points[k]:.3f} at {k:,}", markersize=marker_size, **look)
    if errors:
        axes.fill_between(x, y - errors, y + errors, color=look["color"], alpha=0.15, linewidth=0)


def _draw_panels(
    axes: Any, panels: dict[Any, list[tuple[str, float]]], n_across: int, panel_lines: float
) -> None:
    """Draw a panel for each class, on axes that count inches across and lines down."""
    axes.set_axis_off()
    pitch = (axes.get_xlim()[1] + _GAP) / n_across
    width = pitch - _GAP
    bars = []
    for place, (label, lines) in enumerate(panels.items()):
        row, column = divmod(place, n_across)
        x = column * pitch
        y = row * panel_lines + 0.3
        for up, part in enumerate(reversed(_folded(class_title(label), width))):
            write(axes, x, y + 0.8 - 0.75 * up, part, width, weight="bold")
        for line, (text, share) in enumerate(lines, 1):
            write(axes, x + 0.04, y + line + 0.7, text, width - 0.08)
            bars.append((x, y + line + 0.7, share * width))
    lefts, middles, lengths = np.transpose(bars)
    for length, colour in ((width, TRACK), (lengths, PALE)):
        axes.hlines(middles, lefts, lefts + length, colour, linewidth=0.86 * LINE * 72)


def _folded(title: str, room: float) -> list[str]:
    """A long title in two lines, if it has a place to break."""
    breaks = [i for i, character in enumerate(title[:-1], 1) if character in " _.-/"]
    if len(title) <= _BOLD_LETTERS_AN_INCH * room or not breaks:
        return [title]
    middle = min(breaks, key=lambda i: abs(i - len(title) / 2))
    return [title[:middle], title[middle:]]


def by_class(terms: TermColumns) -> dict[Any, list[int]]:
    """For each class that has any, in order, the places of its terms, the highest chi2 first."""
    groups: dict[Any, list[int]] = {}
    for place in np.argsort(np.negative(terms["chi2"]), kind="stable").tolist():
        groups.setdefault(terms["class"][place], []).append(place)
    return dict(sorted(groups.items()))
