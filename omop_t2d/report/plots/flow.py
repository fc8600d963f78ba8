"""Flow diagrams of who was kept and who was left out."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from omop_t2d.report.colours import FAINT, INK, MUTED
from omop_t2d.report.plots.canvas import Chart, panels, width_of

_BOX, _GAP = 0.36, 0.26


class Step(NamedTuple):
    """A box, and the words beside the arrow that leads to it."""

    label: str
    people: str
    lost: str


def flow_diagram(arms: Mapping[str, Sequence[Step]], colours: Sequence[str]) -> Chart:
    """A column of steps for each arm. The last box of each is filled with the arm's colour."""
    height = max(map(len, arms.values())) * (_BOX + _GAP) - _GAP + 0.04
    side = 0.1 if len(arms) > 1 else 1.6
    chart, columns = panels(len(arms), height=height, left=side, right=side, bottom=0.05, across=0.4)
    for axes, (title, steps), colour in zip(columns, arms.items(), colours, strict=False):
        width = width_of(axes)
        axes.set(xlim=(0, width), ylim=(height - 0.02, -0.02), title=title)
        axes.set_axis_off()
        for place, step in enumerate(steps):
            top = place * (_BOX + _GAP)
            _box(axes, step, top, width, colour if place == len(steps) - 1 else None)
            if place:
                axes.arrow(0.3, top - _GAP, 0, _GAP, color=FAINT, head_width=0.05, length_includes_head=True, lw=0.8)
                axes.text(0.42, top - _GAP / 2, step.lost, color=MUTED, va="center_baseline", size=7.5)
    return chart


def _box(axes: Axes, step: Step, top: float, width: float, fill: str | None) -> None:
    shape = "round,pad=0,rounding_size=0.05"
    axes.add_artist(FancyBboxPatch((0, top), width, _BOX, boxstyle=shape, facecolor=fill or "#eef2f6", linewidth=0))
    middle, ink = top + _BOX / 2, "white" if fill else INK
    axes.text(0.12, middle, textwrap.fill(step.label, 44, max_lines=2), va="center", color=ink)
    axes.text(width - 0.12, middle, step.people, va="center", ha="right", weight="bold", size=9, color=ink)
