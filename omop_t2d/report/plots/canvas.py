"""A figure in the report's style, and panels on it.

Margins are given in inches. A layout engine would measure every label twice more, which doubles the report's time.
"""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.resources import as_file, files
from itertools import product
from math import ceil
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from omop_t2d.report.colours import FAINT

WIDTH = 7.2
"""Inches: a journal's two columns."""
Key = Mapping[str, Mapping[str, Any]]
"""A legend: the line properties of each label."""
GUIDE: dict[str, Any] = {"color": FAINT, "linewidth": 0.8, "linestyle": (0, (3, 2)), "zorder": 1}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the report's style, whatever the user's own matplotlib settings are."""
    with mpl.rc_context(_style()), warnings.catch_warnings():
        # Text is saved as text, so the reader's fonts supply any letter that this machine's lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@cache
def _style() -> dict[Any, Any]:
    with as_file(files("omop_t2d.report") / "report.mplstyle") as path:
        style = mpl.rc_params_from_file(path)
    return {name: style[name] for name in style if "backend" not in name and name != "interactive"}


class Chart(Figure):
    """A matplotlib figure that keeps its style wherever it is drawn, and shows in Jupyter without pyplot."""

    def __init__(self, height: float) -> None:
        super().__init__(figsize=(WIDTH, height))
        self.notes: list[str] = []
        """Sentences for the caption that depend on the data."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, fname: Any, **options: Any) -> None:
        with styled():
            super().savefig(fname, **options)

    def svg(self) -> str:
        """The figure as SVG. The same figure gives the same text."""
        text = io.StringIO()
        self.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        return text.getvalue()

    _repr_svg_ = svg


def panels(
    count: int = 1,
    *,
    height: float,
    columns: int | None = None,
    key: Key | None = None,
    left: float = 0.6,
    right: float = 0.15,
    top: float = 0.28,
    bottom: float = 0.45,
    across: float = 0.55,
    down: float = 0.7,
    **options: Any,
) -> tuple[Chart, list[Axes]]:
    """A chart of `count` panels, each `height` inches tall, in reading order under an optional legend.

    `across` and `down` are the gaps between panels, and `options` go to each `Axes`.
    """
    columns = columns or count
    rows = ceil(count / columns)
    key_columns = max(1, int(WIDTH // (text_width(key or ()) + 0.42)))
    key_rows = ceil(len(key or ()) / key_columns)
    top += key_rows * 0.18 + 0.1 * bool(key)
    total = top + rows * height + (rows - 1) * down + bottom
    width = (WIDTH - left - right - (columns - 1) * across) / columns
    chart = Chart(total)
    for row, column in list(product(range(rows), range(columns)))[:count]:
        x, y = left + column * (width + across), total - top - height - row * (height + down)
        chart.add_axes((x / WIDTH, y / total, width / WIDTH, height / total), **options)
    if key:
        handles = [Line2D([], [], **style) for style in key.values()]
        chart.legend(handles, list(key), loc="upper center", ncols=ceil(len(key) / key_rows), borderaxespad=0.1)
    return chart, list(chart.axes)


def swatch(colour: str, marker: str = "s", **style: Any) -> dict[str, Any]:
    """The line properties of unjoined markers."""
    return {"color": colour, "marker": marker, "linestyle": "none", "markersize": 6 if marker == "s" else 5, **style}


def text_width(labels: Iterable[str], *, weight: str = "normal") -> float:
    """The width of the widest label, in inches."""
    font = FontProperties(weight=weight)
    longest = sorted(labels, key=len)[-6:]
    return max((text_to_path.get_text_width_height_descent(text, font, False)[0] for text in longest), default=0) / 72


def shorten(label: object, length: int = 44) -> str:
    """The label, cut to fit.

    >>> shorten("Chronic kidney disease", 12)
    'Chronic kid…'
    """
    text = str(label)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def width_of(axes: Axes) -> float:
    """A panel's width in inches."""
    return axes.get_position().width * WIDTH


def label_rows(axes: Axes, labels: list[str]) -> None:
    """Name the rows at y = 0, 1, ... from the top down."""
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    for y, label in enumerate(labels):
        beside(axes, y, label, -0.07, ha="right")


def beside(axes: Axes, y: float, text: str, inches: float, **style: Any) -> None:
    """Write at the height `y`, some inches from the left edge of the panel."""
    axes.text(inches / width_of(axes), y, text, transform=axes.get_yaxis_transform(), va="center_baseline", **style)


def few_ticks(*axis: Axis, most: int = 4, integer: bool = False) -> None:
    """Keep small panels clear, and quick: ticks are most of what matplotlib spends its time on."""
    for each in axis:
        each.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))


def log_ticks(axis: Axis, low: float, high: float, *, most: int = 5) -> None:
    """Label an axis of natural logarithms, from `low` to `high`, with round values."""
    ends = np.exp([low, high])
    decades = 10.0 ** np.arange(np.floor(low / np.log(10)), np.ceil(high / np.log(10)) + 1)
    choices = [np.outer(decades, steps).ravel() for steps in ((1, 2, 5), (1, 3), (1,))]
    if high - low < np.log(5):
        choices.insert(0, np.asarray(MaxNLocator(most - 1, steps=[1, 2, 5, 10]).tick_values(*ends)))
    fitting = [values[(values >= ends[0]) & (values <= ends[1])] for values in choices]
    ticks = next((values for values in fitting if len(values) <= most), fitting[-1][:: ceil(len(decades) / most)])
    axis.set_ticks(np.log(ticks), [f"{value:g}" for value in ticks])
