"""Tables of numbers, coloured by value."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap

from omop_t2d.report.colours import ACCENT, INK, WARM
from omop_t2d.report.plots.canvas import WIDTH, Chart, label_rows, panels, shorten, text_width

_DIVERGING = LinearSegmentedColormap.from_list("diverging", [ACCENT, "#f6f6f4", WARM]).with_extremes(bad="white")
_LEAST_REACH = 0.5
"""How far the scale runs either way at the least, so that small differences look small."""


def heat_maps(
    values: Mapping[str, np.ndarray],
    *,
    rows: Sequence[str],
    columns: Sequence[str],
    axis: str,
    write: Callable[[float | None], str],
    centre: float = 0.0,
) -> Chart:
    """A panel for each titled matrix, on one scale: blue below `centre` and orange above it."""
    labels = [shorten(row, 32) for row in rows]
    left = text_width(labels) + 0.2
    across = len(values) if len(values) * len(columns) <= 12 else 1
    cell = min(0.8, (WIDTH - left - 0.3 * across) / (across * len(columns)))
    spare = (WIDTH - left - across * len(columns) * cell - 0.3 * (across - 1)) / 2
    chart, maps = panels(
        len(values), columns=across, height=0.27 * len(rows), left=left + spare, right=spare, across=0.3
    )
    reach = max(_LEAST_REACH, *(np.nanmax(np.abs(matrix - centre), initial=0) for matrix in values.values()))
    for place, (axes, (title, matrix)) in enumerate(zip(maps, values.items(), strict=True)):
        edges = [np.arange(count + 1) - 0.5 for count in matrix.shape[::-1]]
        axes.pcolormesh(
            *edges, matrix, edgecolors="white", linewidth=1.5, cmap=_DIVERGING, norm=CenteredNorm(centre, reach)
        )
        for (y, x), value in np.ndenumerate(matrix):
            ink = "white" if abs(value - centre) > 0.7 * reach else INK
            text = write(None if np.isnan(value) else value)
            axes.text(x, y, text, ha="center", va="center_baseline", color=ink, size=min(7.5, 20 * cell))
        label_rows(axes, [""] * len(rows) if place % across else labels)
        axes.set_xticks(range(len(columns)), [shorten(column, max(3, int(cell * 18))) for column in columns])
        axes.set(title=title, xlabel=axis, frame_on=False)
        axes.tick_params(length=0, labelcolor=INK)
    return chart
