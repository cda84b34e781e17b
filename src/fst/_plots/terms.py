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
_GAP, _CURVES = 0.2, 3.9  # inches
_LETTERS = 12  # bold ones in an inch

Columns = dict[str, list[Any]]


class Curves(NamedTuple):
    """A measure by size, ascending, with the standard errors of both curves if they are known."""

    title: str
    remark: str
    measure: str
    name: str
    """Of our curve."""
    k: int
    """The size to mark."""
    ours: dict[int, float]
    chi2: dict[int, float] | None = None
    errors: tuple[list[float], list[float]] | None = None


@drawing
def terms_figure(terms: Columns | None, curves: Curves | None) -> Canvas:
    """`terms` has their "name" and what `describe` gives. It grows with the number of classes."""
    groups = by_class(terms) if terms else {}
    largest = set(sorted(groups, key=lambda label: -len(groups[label]))[:_MOST_CLASSES])
    n = len(largest)
    across = max(n, 2) if n <= 5 else 4 if n <= 16 else 5 if n <= 35 else 7
    deep = 15 if n <= 5 else 8 if n <= 20 else 5
    shown = {label: group[:deep] for label, group in groups.items() if label in largest}
    lines = max(map(len, shown.values()), default=0) + 2.4
    width = max(8.0, 2.2 * across)
    top = max(_CURVES, 0.35 * width) if curves else 0.0
    panels = math.ceil(n / across) * lines * LINE
    canvas = Canvas(width, top + (HEADING + panels + MARGIN) * bool(n))
    if curves:
        bands = " Bands are one standard error." if curves.errors else ""
        canvas.heading(0, curves.title, curves.remark + bands)
        _draw_curves(canvas.axes(MARGIN + 0.5, HEADING, top - HEADING - 0.55), curves)
    if terms and n:
        which = "each class" if n == len(groups) else f"{n:,} of {len(groups):,} classes"
        canvas.heading(
            top,
            f"Top terms of {which}, from a selection of {len(terms['name']):,}",
            "Highest chi2 first. A bar is the class's share of the term's occurrences.",
        )
        grid = canvas.axes(MARGIN, top + HEADING, panels)
        grid.set(xlim=(0, width - 2 * MARGIN), ylim=(panels / LINE, 0))
        _draw_terms(grid, terms, shown, across, lines)
    return canvas


def _draw_curves(axes: Any, curves: Curves) -> None:
    from matplotlib import ticker

    k = curves.k
    looks = {"color": BLUE, "marker": "o", "zorder": 3}, {"color": GREY, "ls": "--", "marker": "s"}
    for i, (label, points) in enumerate(
        [(curves.name, curves.ours), ("chi2 baseline", curves.chi2)]
    ):
        if points:
            x, y = list(points), np.array(list(points.values()))
            size = 4 if len(x) < 40 else 0
            axes.plot(x, y, label=f"{label}: {points[k]:.3f} at {k:,}", markersize=size, **looks[i])
            if curves.errors:
                band = y - curves.errors[i], y + curves.errors[i]
                axes.fill_between(x, *band, color=looks[i]["color"], alpha=0.15, linewidth=0)
    axes.plot(k, curves.ours[k], "o", color=BLUE, markersize=10, fillstyle="none")
    axes.set(xscale="log", xlabel="Number of terms", ylabel=curves.measure)
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x == round(x) else "")
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.grid(color=GRID)
    axes.legend(frameon=False)


def _draw_terms(
    axes: Any, terms: Columns, groups: dict[Any, list[int]], across: int, lines: float
) -> None:
    """A panel for each class, on axes that count inches across and lines down."""
    axes.set_axis_off()
    pitch = (axes.get_xlim()[1] + _GAP) / across
    wide, bars = pitch - _GAP, []
    for place, (label, members) in enumerate(groups.items()):
        x, y = place % across * pitch, place // across * lines + 0.3
        for up, part in enumerate(reversed(_folded(class_title(label), wide))):
            write(axes, x, y + 0.8 - 0.75 * up, part, wide, weight="bold")
        for line, i in enumerate(members, 1):
            write(axes, x + 0.04, y + line + 0.7, visible(terms["name"][i]), wide - 0.08)
            bars.append((x, y + line + 0.7, terms["share"][i] * wide))
    lefts, middles, lengths = np.transpose(bars)
    for length, colour in ((wide, TRACK), (lengths, PALE)):
        axes.hlines(middles, lefts, lefts + length, colour, linewidth=0.86 * LINE * 72)


def _folded(title: str, room: float) -> list[str]:
    """A long title in two lines, if it has a place to break."""
    breaks = [i for i, character in enumerate(title[:-1], 1) if character in " _.-/"]
    if len(title) <= _LETTERS * room or not breaks:
        return [title]
    cut = min(breaks, key=lambda i: abs(i - len(title) / 2))
    return [title[:cut], title[cut:]]


def by_class(terms: Columns) -> dict[Any, list[int]]:
    """For each class that has any, in order, the places of its terms, the highest chi2 first."""
    groups: dict[Any, list[int]] = {}
    for place in np.argsort(np.negative(terms["chi2"]), kind="stable").tolist():
        groups.setdefault(terms["class"][place], []).append(place)
    return dict(sorted(groups.items()))
