"""Box plots from percentiles."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib.collections import PolyCollection

from omop_t2d.report import colours, names
from omop_t2d.report.plots.canvas import Chart, few_ticks, panels, swatch
from omop_t2d.report.source import distinct

PERCENTILES = ("p05", "p25", "median", "p75", "p95")
SUBTYPE_KEY = {subtype: swatch(colour) for subtype, colour in colours.AHLQVIST.items()}
_HALF_WIDTH = 0.075


def box_plots(rows: pl.DataFrame, variables: Sequence[str]) -> Chart:
    """A panel for each variable, and in it the Ahlqvist subtypes side by side for each value of `group`."""
    groups = distinct(rows, "group")
    offsets = dict(zip(colours.AHLQVIST, np.linspace(-0.28, 0.28, len(colours.AHLQVIST)), strict=True))
    placed = rows.filter(pl.col("subtype").is_in(list(offsets))).with_columns(
        x=pl.col("group").replace_strict(groups, range(len(groups)))
        + pl.col("subtype").replace_strict(offsets, default=0)
    )
    chart, boxes = panels(
        len(variables), columns=3, height=1.55, key=SUBTYPE_KEY, left=0.4, across=0.4, down=0.6, bottom=0.3
    )
    for axes, variable in zip(boxes, variables, strict=True):
        part = placed.filter(variable=variable)
        x, low, first, median, third, high = part.select("x", *PERCENTILES).to_numpy().T
        fills = [colours.AHLQVIST[subtype] for subtype in part["subtype"]]
        west, east = x - _HALF_WIDTH, x + _HALF_WIDTH
        corners = np.array([(west, first), (east, first), (east, third), (west, third)]).transpose(2, 0, 1)
        axes.vlines(x, low, high, colors=fills, linewidth=0.9)
        axes.add_collection(PolyCollection(list(corners), facecolors=fills, linewidths=0, zorder=2))
        axes.hlines(median, west, east, colors=colours.INK, linewidth=1.1, zorder=3)
        axes.set_xticks(range(len(groups)), groups)
        axes.set(title=names.MEASURES[variable], xlim=(-0.55, len(groups) - 0.45))
        axes.tick_params(axis="x", length=0, labelcolor=colours.INK)
        axes.grid(axis="y")
        few_ticks(axes.yaxis, most=5)
    return chart
