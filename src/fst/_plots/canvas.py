"""What all figures share: their style, headings and text that fits, and saving them."""

import io
import warnings
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np

from fst._util import require
from fst._util.files import PathLike, atomic_write
from fst._util.messages import printable, spelled, warn

BLUE = "#1f6fb2"
PALE = "#a9cdec"
TRACK = "#f0f2f4"
GREY = "#6b7178"
GRID = "#e3e6e9"

# These lengths are in inches.
MARGIN = 0.4
LINE = 0.2
HEADING = 0.75

_FORMATS = ("png", "svg", "pdf")
_DPI = 130
_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
}


class Canvas:
    """A figure that is laid out in inches, from its top left corner."""

    def __init__(self, width: float, height: float) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        self.width = width
        self.height = height
        self.figure: Any = Figure((width, height), _DPI)
        FigureCanvasAgg(self.figure)  # Without it, each measuring of a text makes a new image.
        vars(self.figure)["_repr_png_"] = partial(_png, self.figure)  # Notebooks show this.

    def axes(self, left: float, down: float, tall: float, wide: float | None = None) -> Any:
        bottom = self.height - down - tall
        box = left, bottom, wide or self.width - left - MARGIN, tall
        figure_size = self.width, self.height, self.width, self.height
        return self.figure.add_axes(tuple(np.divide(box, figure_size)))

    def heading(self, down: float, title: str, remark: str) -> None:
        x = MARGIN / self.width
        self.figure.text(x, 1 - (down + 0.35) / self.height, title, size=13, weight="bold")
        self.figure.text(x, 1 - (down + 0.57) / self.height, remark, color=GREY)


def check_path(path: PathLike | None) -> str | None:
    """The format that a figure is to be saved in, if it can be drawn at all."""
    require("plot", "matplotlib")
    kind = None if path is None else Path(path).suffix.lower().removeprefix(".")
    if kind not in (None, *_FORMATS):
        raise ValueError(f"the name of a plot must end in .{' or .'.join(_FORMATS)}: {path}")
    return kind


def drawing(draw: Callable[..., Canvas]) -> Callable[..., Any]:
    """The function with our style, and with a `path` to save its figure in."""

    @wraps(draw)
    def styled(*arguments: Any, path: PathLike | None) -> Any:
        kind = check_path(path)
        from matplotlib import style

        with warnings.catch_warnings(record=True) as complaints, style.context(["default", _STYLE]):
            warnings.simplefilter("always")
            figure = draw(*arguments).figure
            if path is not None:
                with atomic_write(path) as file:
                    figure.savefig(file, format=kind)
        if kind != "svg" and any("missing from" in str(c.message) for c in complaints):
            warn("the plot's font lacks some of the characters; an .svg file would show them")
        return figure

    return styled


def class_title(label: object) -> str:
    title = spelled(label)
    return title if any(map(str.isalpha, title)) else f"class {title}"


def write(axes: Any, x: float, y: float, text: str, room: float, **font: Any) -> None:
    """Write text at most `room` inches wide: a little smaller, and then without its middle."""
    text = printable(text)
    written = axes.text(x, y, text[:200], va="center_baseline", **font)
    for attempt in range(22):
        size = 8 if attempt == 0 else 7
        excess = written.get_window_extent().width / axes.figure.dpi / room
        if excess <= 1:
            return
        if written.get_size() == size:
            half = int((len(written.get_text()) / excess - 1) / 2)
            written.set_text(f"{text[:half]}…{text[len(text) - half :]}")
        written.set_size(size)


def _png(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()
