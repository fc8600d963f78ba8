"""Two-dimensional densities of the Ahlqvist subtypes, on logarithmic axes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from contourpy import contour_generator
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from omop_t2d.report import colours, names
from omop_t2d.report.plots.canvas import Chart, Key, log_ticks, panels

Outlines = list[np.ndarray]
Cloud = Callable[[str, str, str, float], Outlines]
"""From a subtype, two variables and a share: the closed curves, in logarithms, that hold that share of its people."""

_GRID = 40
_FEWEST_PEOPLE = 5


def sampled(people: pl.DataFrame) -> Cloud:
    """Kernel densities of rows that have `subtype` and the variables."""
    subtypes = people.partition_by("subtype", as_dict=True)

    def outlines(subtype: str, x: str, y: str, share: float) -> Outlines:
        points = subtypes.get((subtype,), people.clear()).select(x, y).to_numpy()
        return kernel_outlines(np.log(points[(points > 0).all(axis=1)]), share)

    return outlines


def fitted(ellipses: pl.DataFrame) -> Cloud:
    """Log-normal densities, from rows of `biomarker_ellipse`."""
    fits = {(row["subtype"], row["x"], row["y"]): row for row in ellipses.iter_rows(named=True)}

    def outlines(subtype: str, x: str, y: str, share: float) -> Outlines:
        if (subtype, y, x) in fits:
            return [ellipse(fits[subtype, y, x], share)[:, ::-1]]
        return [ellipse(fits[subtype, x, y], share)] if (subtype, x, y) in fits else []

    return outlines


def kernel_outlines(points: np.ndarray, share: float) -> Outlines:
    """The contour that holds `share` of a Gaussian kernel density, with Scott's bandwidth on each axis."""
    if len(points) < _FEWEST_PEOPLE or not np.ptp(points, axis=0).all():
        return []
    bandwidth = points.std(axis=0) * len(points) ** (-1 / 6)
    grid = np.linspace(points.min(axis=0) - 4 * bandwidth, points.max(axis=0) + 4 * bandwidth, _GRID)
    counts, *edges = np.histogram2d(points[:, 0], points[:, 1], bins=2 * _GRID)
    across, up = (
        np.exp(-0.5 * ((grid[:, [axis]] - (edge[1:] + edge[:-1]) / 2) / bandwidth[axis]) ** 2)
        for axis, edge in enumerate(edges)
    )
    density = across @ counts @ up.T
    falling = np.sort(density, axis=None)[::-1]
    level = falling[np.searchsorted(falling.cumsum(), share * falling.sum())]
    return [np.asarray(line) for line in contour_generator(grid[:, 0], grid[:, 1], density.T).lines(level)]


def ellipse(fit: Mapping[str, Any], share: float) -> np.ndarray:
    """The curve that holds `share` of a bivariate normal."""
    angle, radius = np.linspace(0, 2 * np.pi, 60), np.sqrt(-2 * np.log(1 - share))
    lag = np.arccos(np.clip(fit["log_correlation"], -1, 1))
    x = fit["log_mean_x"] + radius * fit["log_sd_x"] * np.cos(angle)
    return np.column_stack([x, fit["log_mean_y"] + radius * fit["log_sd_y"] * np.cos(angle - lag)])


def density_grid(
    clouds: Mapping[str, Cloud],
    pairs: Sequence[tuple[str, str]],
    key: Key,
    *,
    dashed: Mapping[str, Cloud] | None = None,
) -> Chart:
    """A row of panels for each cloud and a column for each pair of variables. `dashed` clouds lie over their rows."""
    count, height = len(clouds) * len(pairs), 1.25 if len(pairs) > 3 else 1.6
    chart, grid = panels(count, columns=len(pairs), key=key, height=height, left=0.5, across=0.5, down=0.33)
    for column, (x, y) in enumerate(pairs):
        stack = grid[column :: len(pairs)]
        drawn = [np.empty((0, 2))]
        for axes, (title, cloud) in zip(stack, clouds.items(), strict=True):
            drawn += _draw(axes, cloud, x, y, 0.8, fill=0.14, linewidths=0.6)
            if dashed:
                drawn += _draw(axes, dashed[title], x, y, 0.8, fill=0, linewidths=1, linestyles="dashed")
            else:
                drawn += _draw(axes, cloud, x, y, 0.5, fill=0.3, linewidths=0)
            axes.set(
                ylabel="" if column and y == pairs[column - 1][1] else names.MEASURES[y], title="" if column else title
            )
        stack[-1].set_xlabel(names.MEASURES[x])
        _share_scales(stack, np.concatenate(drawn))
    return chart


def _draw(axes: Axes, cloud: Cloud, x: str, y: str, share: float, *, fill: float, **style: Any) -> Outlines:
    found = [(line, colour) for subtype, colour in colours.AHLQVIST.items() for line in cloud(subtype, x, y, share)]
    lines, edges = [line for line, _ in found], [colour for _, colour in found]
    faces = [to_rgba(colour, fill) for colour in edges]
    axes.add_collection(PolyCollection(lines, facecolors=faces, edgecolors=edges, **style), autolim=False)
    return lines


def _share_scales(stack: Sequence[Axes], points: np.ndarray) -> None:
    for axes in stack:
        axes.set(xticks=[], yticks=[])
        if len(points):
            across, up = zip(points.min(axis=0) - 0.05, points.max(axis=0) + 0.05, strict=True)
            axes.set(xlim=across, ylim=up)
            log_ticks(axes.yaxis, *up, most=4)
            if axes is stack[-1]:
                log_ticks(axes.xaxis, *across, most=4)
