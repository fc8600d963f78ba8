"""Ahlqvist's subtypes: who has one, and what they look like."""

from itertools import combinations
from math import ceil
from typing import Any

import numpy as np
import polars as pl

from omop_t2d.biomarkers import tables
from omop_t2d.report import colours, names
from omop_t2d.report.exhibit import Section, main_rows_of, rows_of
from omop_t2d.report.formats import capital
from omop_t2d.report.listing import Column, Listing, tabulate, verdict
from omop_t2d.report.plots.boxes import SUBTYPE_KEY, box_plots
from omop_t2d.report.plots.canvas import Chart, beside, few_ticks, label_rows, panels, shorten, text_width
from omop_t2d.report.plots.density import Cloud, density_grid, fitted, sampled
from omop_t2d.report.plots.flow import Step, flow_diagram
from omop_t2d.report.plots.sankey import sankey
from omop_t2d.report.source import Source, distinct, groups, matrix, ordered

SECTION = Section(
    "biomarkers",
    "Biomarker subtypes",
    "biomarkers",
    "Ahlqvist's four subtypes, by k-means on baseline measurements within each sex: severe insulin-deficient (SIDD), "
    "severe insulin-resistant (SIRD), mild obesity-related (MOD) and mild age-related diabetes (MARD).",
)
FULL_PAIRS = [(x, "homa2_ir") for x in ("hba1c_pct", "age_at_diagnosis", "bmi", "homa2_b")]
_ELLIPSE = ("sex", "subtype", "x", "y", "log_mean_x", "log_mean_y", "log_sd_x", "log_sd_y", "log_correlation")
ELLIPSES = main_rows_of(tables.BIOMARKER_ELLIPSE, *_ELLIPSE)
_MOST_POINTS = 1500
_MOST_LEVELS = 12


def variables_of(source: Source) -> tuple[str, ...]:
    """The variables behind the reported subtypes."""
    return tables.VARIABLE_SETS.get(source.main_set, tables.VARIABLE_SETS[tables.FULL_SET])


def pairs_of(source: Source) -> list[tuple[str, str]]:
    """The pairs of those variables that are plotted."""
    return FULL_PAIRS if source.main_set == tables.FULL_SET else list(combinations(variables_of(source), 2))


def people_of(source: Source) -> pl.DataFrame:
    """Everyone with a subtype, and their baseline values. Nobody, in a shareable report."""
    subtyped = source.rows(tables.BIOMARKER_SUBTYPE, "subtype", variable_set=source.main_set)
    baseline = source.rows(tables.BIOMARKER_BASELINE, *variables_of(source))
    return baseline.join(subtyped.select("person_id", "subtype"), on="person_id", maintain_order="left")


def cloud_of(source: Source, sex: str) -> Cloud:
    """The density of one sex, or of `all`: from the people where they may be read, else from the log-normal fits."""
    people = people_of(source)
    if people.is_empty():
        return fitted(ELLIPSES(source).filter(sex=sex))
    return sampled(people if sex == "all" else people.filter(sex=sex))


@SECTION.figure(
    "biomarker_flow",
    "Who was given a subtype",
    main_rows_of(tables.BIOMARKER_ATTRITION, "reason"),
    caption="Each arrow gives the reason for which people were left out.",
    paper="Aoki, Fig 1",
)
def biomarker_flow(rows: pl.DataFrame, source: Source) -> Chart:
    count = source.show.count
    labels = ["Considered", *["Remaining"] * (len(rows) - 2), "Given a subtype"][-len(rows) :]
    steps = [
        Step(label, count(row["people"]), f"{capital(row['reason'])}: {count(row['excluded'])}")
        for label, row in zip(labels, rows.iter_rows(named=True), strict=True)
    ]
    return flow_diagram({f"Clustered on {names.VARIABLE_SETS[source.main_set]}": steps}, [colours.ACCENT])


@SECTION.figure(
    "biomarker_boxes",
    "Baseline values by subtype and sex",
    main_rows_of(tables.BIOMARKER_SUMMARY, "sex", "subtype", "variable", "median"),
    caption="A box spans the quartiles, with a line at the median; whiskers reach the 5th and 95th percentiles.",
    paper="Aoki, Fig 2",
)
def biomarker_boxes(rows: pl.DataFrame, source: Source) -> Chart:
    by_sex = ordered(rows, "sex", names.SEXES).with_columns(group=pl.col("sex").replace(names.SEXES))
    extra = [name for name in ["glucose_mmol_l"] if name in rows["variable"]]
    chart = box_plots(by_sex, [*variables_of(source), *extra])
    if len(distinct(source.rows(tables.BIOMARKER_CENTRE, variable_set=source.main_set), "hormone")) > 1:
        chart.notes.append("HOMA2 from insulin and from C-peptide is pooled here, though the two were clustered apart.")
    return chart


@SECTION.table(
    "biomarker_criteria",
    "Does each subtype look as its name says?",
    main_rows_of(tables.BIOMARKER_CRITERION, "sex", "subtype", "criterion"),
    caption="Aoki's criteria for calling a subtype reproduced.",
)
def biomarker_criteria(rows: pl.DataFrame, source: Source) -> Listing:
    found = {(subtype, sex): word for subtype, sex, word in rows.select("subtype", "sex", "verdict").rows()}

    def column(sex: str) -> Column:
        return lambda row: verdict(found.get((row["subtype"], sex)) or source.show.missing)

    columns: dict[str, Column] = {
        "Subtype": "subtype",
        "Criterion": lambda row: capital(names.in_words(row["criterion"])),
        **{names.SEXES[sex]: column(sex) for sex in distinct(rows, "sex")},
    }
    return tabulate(rows.unique("subtype", keep="first", maintain_order=True), source.show, columns)


@SECTION.figure(
    "biomarker_3d",
    "The subtypes in three variables",
    people_of,
    caption=f"The same people from two sides, at most {_MOST_POINTS:,} of them, without the highest 0.5% of each "
    "variable. One cloud with a subtype at each corner means that the subtypes are regions of a continuum, and not "
    "separate groups.",
    paper="Aoki, Fig 3",
    absent="nobody has a subtype",
)
def biomarker_3d(rows: pl.DataFrame, source: Source) -> Chart:
    variables = variables_of(source) if len(variables_of(source)) == 3 else tables.VARIABLE_SETS["age_hba1c_ir"]
    usual = rows.filter(pl.col(name) <= pl.col(name).quantile(0.995, "higher") for name in variables)
    shown = usual.gather_every(max(1, ceil(len(usual) / _MOST_POINTS)))
    fills = [colours.AHLQVIST.get(subtype, colours.FAINT) for subtype in shown["subtype"]]
    chart, views = panels(
        2, height=3, key=SUBTYPE_KEY, projection="3d", left=0.4, right=0.4, top=0, bottom=0.25, across=0.4
    )
    axes: Any
    for axes, azimuth in zip(views, (35, -55), strict=True):
        points = shown.select(variables).to_numpy().T
        axes.scatter(*points, c=fills, s=5, linewidths=0, alpha=0.75, depthshade=False, rasterized=True)
        axes.view_init(elev=20, azim=azimuth)
        axes.tick_params(pad=-2)
        for axis, variable in zip((axes.xaxis, axes.yaxis, axes.zaxis), variables, strict=True):
            axis.set_label_text(names.MEASURES[variable])
            axis.labelpad = -4
            axis.set_pane_color("#fafbfc")
            few_ticks(axis)
    return chart


@SECTION.figure(
    "biomarker_densities",
    "Where the subtypes lie, two variables at a time",
    ELLIPSES,
    caption="The inner shape holds half of a subtype and the outer one 80%. The axes are logarithmic.",
    paper="Aoki, Fig 5",
)
def biomarker_densities(rows: pl.DataFrame, source: Source) -> Chart:
    sexes = distinct(ordered(rows, "sex", names.SEXES), "sex")
    chart = density_grid({names.SEXES[sex]: cloud_of(source, sex) for sex in sexes}, pairs_of(source), SUBTYPE_KEY)
    if people_of(source).is_empty():
        chart.notes.append("Each shape is a log-normal fit, so it shows no person.")
    return chart


@SECTION.figure(
    "biomarker_sankey",
    "Do fewer variables give the same subtypes?",
    rows_of(tables.BIOMARKER_FLOW, "variable_set", "full_subtype", "subtype", "people"),
    caption="People flow from their subtype under all five variables, on the left, to that under the reduced set, on "
    "the right. A band that crosses is people who change subtype.",
    paper="Aoki, Fig 4",
    absent="nobody was clustered on both the full set of variables and a reduced one",
)
def biomarker_sankey(rows: pl.DataFrame, source: Source) -> Chart:
    sets = dict(groups(rows, "variable_set"))
    chart, flows = panels(len(sets), columns=3, height=2.4, left=0.45, right=0.45, across=0.95, bottom=0.3)
    for axes, (name, part) in zip(flows, sets.items(), strict=True):
        people = matrix(part, "people", full_subtype=tables.SUBTYPES, subtype=tables.SUBTYPES)
        sankey(axes, np.nan_to_num(people), colours.AHLQVIST)
        agreement = (source.row(tables.BIOMARKER_SET, variable_set=name) or {}).get("agreement")
        axes.set_title(capital(names.VARIABLE_SETS[name]), loc="center")
        footer = f"Same subtype: {source.show.percent(agreement)}"
        axes.text(0.5, -0.08, footer, transform=axes.transAxes, ha="center", color=colours.MUTED)
    if source.shareable:
        chart.notes.append("Bands with hidden counts are left out.")
    return chart


@SECTION.figure(
    "biomarker_shares",
    "Share of each subtype by group",
    main_rows_of(tables.BIOMARKER_SHARE, "grouping", "level", "subtype", "share"),
    caption=f"The number of people is on the right. At most the {_MOST_LEVELS} largest groups of each kind are shown.",
    paper="Aoki, Fig 6",
)
def biomarker_shares(rows: pl.DataFrame, source: Source) -> Chart:
    is_whole = (pl.count("people") == len(tables.SUBTYPES)) | (not source.shareable)
    size = pl.when(is_whole).then(pl.sum("people"))
    # Shares of a rounded total need not add up to 1, and those of the sum of the rounded parts do.
    rows = rows.with_columns(share=pl.coalesce(pl.col("people") / size.over("grouping", "level"), "share"))
    labels, bars = list[str](), []
    for grouping, part in groups(ordered(rows, "grouping", ("all", "sex", "race", "region")), "grouping"):
        sizes = part.group_by("level", maintain_order=True).agg(size=size)
        for level, people in sizes.sort("size", descending=True, nulls_last=True, maintain_order=True)[
            :_MOST_LEVELS
        ].rows():
            shares = matrix(part, "share", level=[level], subtype=tables.SUBTYPES)[0]
            bars.append((len(labels), np.nan_to_num(shares), people))
            labels.append("Everyone" if grouping == "all" else shorten(f"{names.CHARACTERISTICS[grouping]}: {level}"))
        labels.append("")
    left = text_width(labels) + 0.2
    chart, (axes,) = panels(height=0.19 * len(labels), key=SUBTYPE_KEY, left=left, right=0.6, top=0, bottom=0)
    for y, shares, people in bars:
        widths = shares / max(1, shares.sum())  # Shares of rounded counts can add up to more than 1.
        ends = widths.cumsum()
        axes.hlines([y] * len(ends), ends - widths, ends, colors=list(colours.AHLQVIST.values()), linewidth=11.5)
        for share, middle in np.column_stack([shares, ends - widths / 2])[shares >= 0.05]:
            axes.text(middle, y, f"{share:.0%}", ha="center", va="center_baseline", color="white", size=7)
        beside(axes, y, source.show.count(people), chart.get_figwidth() - left - 0.08, ha="right", color=colours.MUTED)
    label_rows(axes, labels)
    axes.set_xlim(0, 1)
    axes.set_axis_off()
    if source.shareable:
        chart.notes.append("Shares come from rounded counts, and a bar falls short where one is hidden.")
    return chart
