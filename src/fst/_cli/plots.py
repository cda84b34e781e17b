"""--plot: accuracy against the number of terms, and the top terms of each class."""

import math
import warnings
from typing import Any, NamedTuple

import click
import numpy as np

from fst._cli.messages import note, progress
from fst._cli.options import OUTPUT
from fst._cli.output import blaming, suffix
from fst._cli.terms import Terms
from fst._cli.text import printable, spelled
from fst._search.selection import Selection
from fst._util.atomic import atomic_write
from fst._util.extras import require

_FORMATS = ("png", "svg", "pdf")
_MOST_CLASSES, _DPI = 120, 130
_BLUE, _PALE, _TRACK, _GREY = "#1f6fb2", "#a9cdec", "#f0f2f4", "#6b7178"
_MARGIN, _GAP, _LINE, _CURVES, _HEADING = 0.4, 0.2, 0.2, 3.9, 0.75  # inches
_LETTERS = 12  # bold ones in an inch
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
}


class Curves(NamedTuple):
    """Accuracy by size, ascending, with the standard errors of both curves if they are known."""

    title: str
    k: int
    """The size to mark."""
    ours: dict[int, float]
    chi2: dict[int, float]
    errors: tuple[list[float], list[float]] | None = None


def _checked(_context: click.Context, _option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        if suffix(path) not in _FORMATS:
            raise click.BadParameter(f"the name must end in .{' or .'.join(_FORMATS)}")
        require("plot", "matplotlib")
    return path


option = click.option(
    "--plot",
    type=OUTPUT,
    callback=_checked,
    metavar="FILE",
    help="Draw accuracy beside chi2, and the top terms, as .png, .svg or .pdf.",
)


def draw(path: str, terms: Terms, found: Selection, curves: Curves | None) -> None:
    """Write the picture. It is laid out in inches, and grows with the number of classes."""
    with progress("Drawing"), warnings.catch_warnings(record=True) as complaints:
        from matplotlib import style

        with style.context(["default", _STYLE]), blaming(path), atomic_write(path) as file:
            _figure(terms, found, curves).savefig(file, format=suffix(path))
    if suffix(path) != "svg" and any("missing from" in str(c.message) for c in complaints):
        note("The plot's font lacks some characters of the terms; an .svg file would show them.")


def _figure(terms: Terms, found: Selection, curves: Curves | None) -> Any:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    groups = terms.by_class(found.features)
    largest = set(sorted(groups, key=lambda label: -len(groups[label]))[:_MOST_CLASSES])
    shown = {label: group for label, group in groups.items() if label in largest}
    n = len(shown)
    across = max(n, 2) if n <= 5 else 4 if n <= 16 else 5 if n <= 35 else 7
    deep = 15 if n <= 5 else 8 if n <= 20 else 5
    shown = {label: group[:deep] for label, group in shown.items()}
    lines = max(map(len, shown.values())) + 2.4
    width = max(8.0, 2.2 * across)
    top = max(_CURVES, 0.35 * width) if curves else 0.0
    panels = math.ceil(n / across) * lines * _LINE
    height = top + _HEADING + panels + _MARGIN
    figure = Figure((width, height), _DPI)
    FigureCanvasAgg(figure)  # or measuring a text would make a new image each time

    def axes(left: float, down: float, tall: float) -> Any:
        box = left, height - down - tall, width - left - _MARGIN, tall
        return figure.add_axes(tuple(np.divide(box, (width, height) * 2)))

    def heading(down: float, title: str, remark: str) -> None:
        x = _MARGIN / width
        figure.text(x, 1 - (down + 0.35) / height, title, size=13, weight="bold")
        figure.text(x, 1 - (down + 0.57) / height, remark, color=_GREY)

    if curves:
        bands = " Bands are one standard error." if curves.errors else ""
        heading(0, curves.title, f"Multinomial Naive Bayes on the chosen terms.{bands}")
        name = f"{found.criterion}, {found.search}{'' if found.finished else ' (unfinished)'}"
        _draw_curves(axes(_MARGIN + 0.5, _HEADING, top - _HEADING - 0.55), curves, name)
    remark = "Highest chi2 first. A bar is the class's share of the term's occurrences."
    classes = len(terms.counts.classes)
    which = "each class" if n == classes else f"{n:,} of the {classes:,} classes"
    heading(top, f"Top terms of {which}, from a selection of {len(found.features):,}", remark)
    grid = axes(_MARGIN, top + _HEADING, panels)
    grid.set(xlim=(0, width - 2 * _MARGIN), ylim=(panels / _LINE, 0))
    _draw_terms(grid, terms, shown, across, lines)
    return figure


def _draw_curves(axes: Any, curves: Curves, name: str) -> None:
    from matplotlib import ticker

    k = curves.k
    looks = (
        {"color": _BLUE, "marker": "o", "zorder": 3},
        {"color": _GREY, "ls": "--", "marker": "s"},
    )
    for i, (label, points) in enumerate([(name, curves.ours), ("chi2 baseline", curves.chi2)]):
        x, y = list(points), np.array(list(points.values()))
        axes.plot(x, y, label=f"{label}: {points[k]:.3f} at {k:,}", markersize=4, **looks[i])
        if curves.errors:
            band = y - curves.errors[i], y + curves.errors[i]
            axes.fill_between(x, *band, color=looks[i]["color"], alpha=0.15, linewidth=0)
    axes.plot(k, curves.ours[k], "o", color=_BLUE, markersize=10, fillstyle="none")
    axes.set(xscale="log", xlabel="Number of terms", ylabel="Accuracy")
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x == round(x) else "")
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.grid(color="#e3e6e9")
    axes.legend(frameon=False)


def _draw_terms(
    axes: Any, terms: Terms, groups: dict[Any, list[int]], across: int, lines: float
) -> None:
    """A panel for each class, on axes that count inches across and lines down."""
    axes.set_axis_off()
    pitch = (axes.get_xlim()[1] + _GAP) / across
    wide, classes, bars = pitch - _GAP, terms.counts.classes.tolist(), []
    for place, (label, features) in enumerate(groups.items()):
        x, y = place % across * pitch, place // across * lines + 0.3
        title = spelled(label)
        parts = _folded(title if any(map(str.isalpha, title)) else f"class {title}", wide)
        for up, part in enumerate(reversed(parts)):
            _write(axes, x, y + 0.8 - 0.75 * up, part, wide, weight="bold")
        row = classes.index(label)
        tokens = terms.counts._take(np.array(features)).tokens.tocsr()
        shares = tokens[[row]].toarray()[0] / tokens.sum(axis=0).clip(1e-300)
        names = terms.names(np.array(features))
        for line, (name, share) in enumerate(zip(names, shares, strict=True), 1):
            _write(axes, x + 0.04, y + line + 0.7, name, wide - 0.08)
            bars.append((x, y + line + 0.7, share * wide))
    lefts, middles, lengths = np.transpose(bars)
    for length, colour in ((wide, _TRACK), (lengths, _PALE)):
        axes.hlines(middles, lefts, lefts + length, colour, linewidth=0.86 * _LINE * 72)


def _folded(title: str, room: float) -> list[str]:
    """A long title in two lines, if it has a place to break."""
    breaks = [i for i, character in enumerate(title[:-1], 1) if character in " _.-/"]
    if len(title) <= _LETTERS * room or not breaks:
        return [title]
    cut = min(breaks, key=lambda i: abs(i - len(title) / 2))
    return [title[:cut], title[cut:]]


def _write(axes: Any, x: float, y: float, text: str, room: float, **font: str) -> None:
    """Text that is at most `room` inches wide: a little smaller, and then without its middle."""
    text = printable(text)
    written = axes.text(x, y, text[:200], va="center_baseline", **font)
    for size in (8, 7, *[7] * 20):
        if (excess := written.get_window_extent().width / axes.figure.dpi / room) <= 1:
            return
        if written.get_size() == size:
            half = int((len(written.get_text()) / excess - 1) / 2)
            written.set_text(f"{text[:half]}…{text[len(text) - half :]}")
        written.set_size(size)
