"""How people move between two ways of subtyping them."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

_BAR = 0.06


def sankey(axes: Axes, people: np.ndarray, colours: Mapping[str, str]) -> None:
    """Bands from each subtype on the left (a row of `people`) to each on the right (a column), in the left's colour."""
    gap = 0.04 * people.sum() or 1.0
    leaving = _tops(people, gap)
    arriving = _tops(people.T, gap).T
    x = np.linspace(_BAR, 1 - _BAR, 24)
    ease = (1 - np.cos(np.linspace(0, np.pi, len(x)))) / 2
    palette, bands, fills = list(colours.values()), [], []
    for origin, end in np.argwhere(people > 0):
        top = leaving[origin, end] + (arriving[origin, end] - leaving[origin, end]) * ease
        bands.append(np.column_stack([np.r_[x, x[::-1]], np.r_[top, top[::-1] + people[origin, end]]]))
        fills.append(palette[origin])
    axes.add_collection(PolyCollection(bands, facecolors=fills, alpha=0.4, linewidths=0))
    sides = (
        (0, leaving[:, 0], people.sum(axis=1), -0.03, "right"),
        (1 - _BAR, arriving[0], people.sum(axis=0), 1.03, "left"),
    )
    for edge, tops, sizes, label_x, align in sides:
        axes.bar(edge, sizes, _BAR, bottom=tops, color=palette, align="edge")
        for name, top, size in zip(colours, tops, sizes, strict=True):
            axes.text(label_x, top + size / 2, name if size else "", ha=align, va="center_baseline", size=7.5)
    axes.set(xlim=(0, 1), ylim=(people.sum() + gap * (len(people) - 1), 0))
    axes.set_axis_off()


def _tops(people: np.ndarray, gap: float) -> np.ndarray:
    """Where each cell's band starts when the cells are stacked row by row, with a gap between rows."""
    return people.cumsum().reshape(people.shape) - people + gap * np.arange(len(people))[:, None]
