"""Kaplan-Meier curves, with the numbers at risk under them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from omop_t2d.report.colours import MUTED
from omop_t2d.report.plots.canvas import Chart, few_ticks, panels, shorten, width_of

_YEAR = 365.25
_HEIGHT, _LINE = 1.7, 0.14


class Curve(NamedTuple):
    """Rows of `days`, `survival`, `lower`, `upper` and `at_risk`, in order of time."""

    label: str
    colour: str
    rows: pl.DataFrame


def survival_curves(
    groupings: Mapping[str, Sequence[Curve]], *, count: Callable[[int | None], str], steps: bool
) -> Chart:
    """A panel for each grouping.

    Without `steps`, each curve has a few days of its own: they are joined by straight lines, and the number at risk is
    given only at the start.
    """
    under = 0.65 + _LINE * max(map(len, groupings.values()))
    columns = min(3, max(2, len(groupings)))
    chart, grid = panels(
        len(groupings), columns=columns, height=_HEIGHT, left=0.75, across=0.8, down=under + 0.3, bottom=under
    )
    for axes, (title, curves) in zip(grid, groupings.items(), strict=True):
        for curve in curves:
            days, survival, lower, upper = curve.rows.select("days", "survival", "lower", "upper").to_numpy().T
            axes.fill_between(days, lower, upper, color=curve.colour, alpha=0.08, linewidth=0)
            axes.plot(
                days,
                survival,
                color=curve.colour,
                drawstyle="steps-post" if steps else None,
                marker="" if steps else ".",
            )
        axes.set(title=shorten(title, 32), xlabel="Years of follow-up")
        axes.yaxis.set_major_formatter("{x:.0%}")
        few_ticks(axes.yaxis, most=5)
        ticks = _time_axis(axes, curves, on_their_days=steps)
        _numbers_at_risk(axes, curves, ticks if steps else ticks[:1], count)
    lowest = min(curve.rows["survival"].to_numpy().min() for curves in groupings.values() for curve in curves)
    for axes in grid:
        axes.set_ylim(max(0, min(lowest - 0.04, 0.94)), 1.005)
    grid[0].set_ylabel("Free of the event")
    return chart


def _time_axis(axes: Axes, curves: Sequence[Curve], *, on_their_days: bool) -> np.ndarray:
    """Put ticks at round years, or on the nearest days of the curves, where the number at risk is known."""
    days = np.unique(np.concatenate([curve.rows["days"] for curve in curves]))
    end = max(days[-1], 1)
    ticks = _YEAR * np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, end / _YEAR))
    ticks = ticks[ticks <= 1.02 * end]
    if on_their_days:
        ticks = np.unique([days[np.abs(days - tick).argmin()] for tick in ticks])
    axes.set_xticks(ticks, [f"{round(day / _YEAR, 1 if end > _YEAR else 2):g}" for day in ticks])
    axes.set_xlim(0, 1.06 * end)
    return ticks


def _numbers_at_risk(
    axes: Axes, curves: Sequence[Curve], ticks: np.ndarray, count: Callable[[int | None], str]
) -> None:
    under: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "size": 7, "va": "center_baseline"}
    edge: dict[str, Any] = {**under, "transform": axes.transAxes}
    inch = 1 / width_of(axes)
    axes.text(-0.68 * inch, -0.5 / _HEIGHT, "At risk", color=MUTED, **edge)
    for place, curve in enumerate(curves):
        y = -(0.5 + _LINE * (place + 1)) / _HEIGHT
        axes.plot(
            [-0.66 * inch, -0.62 * inch],
            [y, y],
            color=curve.colour,
            linewidth=3,
            transform=axes.transAxes,
            clip_on=False,
        )
        axes.text(-0.57 * inch, y, shorten(curve.label, 9), **edge)
        at_risk = dict(curve.rows.select("days", "at_risk").rows())
        for day in ticks:
            axes.text(day, y, count(at_risk[day]) if day in at_risk else "", ha="center", color=MUTED, **under)
