"""Estimates with their intervals, a row each, with columns of text beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from matplotlib.axes import Axes

from omop_t2d.report.colours import INK, MUTED
from omop_t2d.report.plots.canvas import GUIDE, WIDTH, Chart, beside, few_ticks, log_ticks, panels, shorten, text_width

_ROW_HEIGHT = 0.185


@dataclass(frozen=True)
class Estimate:
    """A row. Without a value it shows only its text."""

    label: str
    value: float | None
    lower: float | None
    upper: float | None
    cells: Sequence[str]
    colour: str = INK
    hollow: bool = False


def forest(
    blocks: Mapping[str, Sequence[Estimate]], *, header: Sequence[str], axis: str, guide: float, log: bool = False
) -> Chart:
    """Blocks of rows under their headings. `header` names the cells, and `guide` is the value that means no effect."""
    rows = [row for block in blocks.values() for row in block]
    starts = list(accumulate((len(block) + 1.4 for block in blocks.values()), initial=0.0))
    places = np.concatenate([start + 1 + np.arange(len(b)) for start, b in zip(starts, blocks.values(), strict=False)])
    widths = [text_width([name, *(row.cells[i] for row in rows)]) + 0.2 for i, name in enumerate(header)]
    labels, headings = [shorten(row.label) for row in rows], [shorten(heading) for heading in blocks]
    left = max(text_width(labels) + 0.15, text_width(headings, weight="bold"), 1.0) + 0.2
    chart, (axes,) = panels(height=starts[-1] * _ROW_HEIGHT, left=left, right=sum(widths) + 0.1, top=0.1)
    axes.set(ylim=(starts[-1] - 0.6, -0.6), yticks=[], xlabel=axis)
    axes.spines["left"].set_visible(False)
    _draw_estimates(axes, rows, places, guide=guide, log=log)

    for start, heading in zip(starts, headings, strict=False):
        beside(axes, start, heading, 0.05 - left, weight="bold")
    edges = list(accumulate(widths, initial=WIDTH - left - sum(widths) - 0.1))[1:]
    for edge, name in zip(edges, header, strict=True):
        beside(axes, 0, name, edge, ha="right", color=MUTED)
    for y, label, row in zip(places, labels, rows, strict=True):
        beside(axes, y, label, 0.18 - left)
        for edge, cell in zip(edges, row.cells, strict=True):
            beside(axes, y, cell, edge, ha="right")
    return chart


def _draw_estimates(axes: Axes, rows: Sequence[Estimate], y: np.ndarray, *, guide: float, log: bool) -> None:
    numbers = np.array([(row.value, row.lower, row.upper, guide) for row in rows], dtype=float)
    value, lower, upper, null = numbers = (np.log(np.clip(numbers, 1e-3, 1e3)) if log else numbers).T
    colours = [row.colour for row in rows]
    axes.axvline(null[0], **GUIDE)
    axes.hlines(y, lower, upper, colors=colours, linewidth=1.3)
    faces = ["white" if row.hollow else row.colour for row in rows]
    axes.scatter(value, y, s=22, facecolors=faces, edgecolors=colours, zorder=3)
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    margin = 0.06 * (high - low) or 0.1
    axes.set_xlim(low - margin, high + margin)
    axes.grid(axis="x")
    if log:
        log_ticks(axes.xaxis, *axes.get_xlim(), most=7)
    else:
        few_ticks(axes.xaxis, most=6)
