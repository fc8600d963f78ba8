"""Codes or SNPs on a two-dimensional map, coloured by cluster."""

import polars as pl

from omop_t2d.report import colours, names
from omop_t2d.report.plots.canvas import Chart, panels, shorten, swatch
from omop_t2d.report.source import groups

_MOST_VECTOR_POINTS = 2000


def node_map(nodes: pl.DataFrame, *, marks_subtypes: bool) -> Chart:
    """Plot rows of `cluster`, `x` and `y`. With `label` and `people`, the key names each cluster's commonest node."""
    chart, (axes,) = panels(height=3.6, left=0.1, right=2.7, top=0.1, bottom=0.1)
    crowded = len(nodes) > _MOST_VECTOR_POINTS
    for cluster, part in groups(nodes.sort("cluster", maintain_order=True), "cluster"):
        name = (names.subtype(cluster) if marks_subtypes else f"Cluster {cluster}") if cluster else "No subtype"
        if cluster and "label" in part.columns:
            commonest = part.sort("people", descending=True, nulls_last=True, maintain_order=True)["label"][0]
            name += f": {shorten(commonest or 'unnamed', 27)}"
        size = (2 if crowded else 3) * (1.4 if cluster and marks_subtypes else 1)
        style = swatch(colours.subtype(cluster), "o", markersize=size, markeredgewidth=0, alpha=0.85)
        axes.plot(*part.select("x", "y").to_numpy().T, label=name, rasterized=crowded, **style)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color=colours.RULE)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), markerscale=1.6, labelspacing=0.6, handlelength=1)
    if not marks_subtypes:
        chart.notes.append("A cluster has no tie to the subtype of the same number or colour.")
    return chart
