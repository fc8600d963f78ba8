from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.text import Text

from omop_t2d.report.figures import figure, figure_names
from omop_t2d.report.plots.canvas import log_ticks, panels
from omop_t2d.report.plots.density import fitted, kernel_outlines
from omop_t2d.report.plots.sankey import sankey

POINTS = np.random.default_rng(0).multivariate_normal([2, 0], [[0.04, -0.06], [-0.06, 0.25]], size=20_000)


def held(outlines, points):
    return np.any([Path(line).contains_points(points) for line in outlines], axis=0).mean()


@pytest.mark.parametrize("share", [0.5, 0.8])
def test_an_outline_holds_its_share_of_people(share):
    assert held(kernel_outlines(POINTS, share), POINTS) == pytest.approx(share, abs=0.03)
    fit = {"log_mean_x": 2, "log_mean_y": 0, "log_sd_x": 0.2, "log_sd_y": 0.5, "log_correlation": -0.6}
    cloud = fitted(pl.DataFrame([fit | {"subtype": "MOD", "x": "a", "y": "b"}]))
    assert held(cloud("MOD", "a", "b", share), POINTS) == pytest.approx(share, abs=0.01)
    assert held(cloud("MOD", "b", "a", share), POINTS[:, ::-1]) == pytest.approx(share, abs=0.01)


def test_a_handful_of_people_or_a_constant_has_no_outline():
    assert kernel_outlines(POINTS[:3], 0.5) == kernel_outlines(POINTS * [1, 0], 0.5) == []


def test_a_band_is_as_wide_as_its_people_and_joins_their_two_subtypes():
    _, (axes,) = panels(height=1)
    people = np.array([[50.0, 10], [0, 40]])
    sankey(axes, people, {"A": "red", "B": "blue"})
    bars = [(bar.get_y(), bar.get_y() + bar.get_height()) for bar in axes.patches]
    for (origin, end), band in zip(np.argwhere(people), axes.collections[0].get_paths(), strict=True):
        x, y = band.vertices.T
        for side, (top, bottom) in ((y[x == x.min()], bars[origin]), (y[x == x.max()], bars[2 + end])):
            assert np.ptp(side) == pytest.approx(people[origin, end])
            assert top - 1e-9 <= side.min() <= side.max() <= bottom + 1e-9


@given(st.floats(-7, 7), st.floats(0.05, 14))
def test_log_ticks_stand_where_they_say(low, span):
    _, (axes,) = panels(height=1)
    log_ticks(axes.xaxis, low, low + span)
    values = [float(label.get_text()) for label in axes.get_xticklabels()]
    assert 1 <= len(values) <= 5
    assert np.log(values) == pytest.approx(axes.get_xticks(), abs=1e-4)


def drawn_texts(chart, monkeypatch):
    boxes, draw = [], Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            boxes.append((text.get_text(), text.get_window_extent(renderer).padded(-1)))
        draw(text, renderer)

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", record)
        FigureCanvasAgg(chart).draw()
    return boxes


def test_no_label_overlaps_another_or_leaves_its_figure(tables, monkeypatch):
    long = pl.lit("Hemoglobin A1c/Hemoglobin.total in Blood by IFCC protocol, with a name that runs on")
    tables = tables | {name: tables[name].with_columns(concept_name=long) for name in ("subtype_code", "code_cluster")}
    faults = []
    for name in figure_names(tables).keys() - {"biomarker_3d"}:  # Its slanting labels have no upright box.
        chart = figure(tables, name)
        texts = drawn_texts(chart, monkeypatch)
        assert texts
        faults += [(name, text) for text, box in texts if chart.bbox.count_contains(box.corners()) < 4]
        faults += [(name, one, other) for (one, a), (other, b) in combinations(texts, 2) if a.overlaps(b)]
    assert faults == []
