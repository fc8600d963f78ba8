"""Elbow and silhouette curves."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from omop_t2d.report.plots.canvas import GUIDE, Chart, few_ticks, panels

_PANELS = {
    "unexplained": ("Elbow", "Share of variance within clusters"),
    "silhouette": ("Silhouette", "Mean silhouette width"),
}


def elbow_curves(curves: Mapping[str, tuple[pl.DataFrame, Mapping[str, Any]]]) -> Chart:
    """For each label, rows of `clusters`, `unexplained` and `silhouette`, and the properties of their line."""
    chart, sides = panels(2, height=1.8, key={label: style for label, (_, style) in curves.items()}, across=0.7)
    for axes, (column, (title, label)) in zip(sides, _PANELS.items(), strict=True):
        axes.axvline(4, **GUIDE)
        for rows, style in curves.values():
            axes.plot(*rows.select("clusters", column).to_numpy().T, marker="o", markersize=3, **style)
        axes.set(title=title, xlabel="Number of clusters", ylabel=label, ylim=(0, 1.08 * axes.get_ylim()[1]))
        few_ticks(axes.xaxis, most=10, integer=True)
        few_ticks(axes.yaxis, most=5)
    return chart
