"""Whether the biomarker clusters are more than cuts through one cloud."""

import numpy as np
import polars as pl

from omop_t2d.biomarkers import tables
from omop_t2d.report import colours, names
from omop_t2d.report.exhibit import Section, main_rows_of, rows_of
from omop_t2d.report.formats import capital
from omop_t2d.report.listing import Cell, Column, Listing, tabulate, verdict
from omop_t2d.report.plots.canvas import GUIDE, Chart, few_ticks, panels
from omop_t2d.report.plots.elbow import elbow_curves
from omop_t2d.report.source import Row, Source, distinct, groups

SECTION = Section(
    "biomarker-checks",
    "Biomarker checks",
    "biomarkers",
    "k-means returns four clusters from any data. These checks ask whether the biomarkers fall into four groups of "
    "their own accord, and whether the same clusters come back.",
)
_STRATUM = ("sex", "hormone")


@SECTION.figure(
    "biomarker_elbow",
    "Elbow and silhouette",
    main_rows_of(tables.BIOMARKER_ELBOW, "sex", "clusters"),
    caption="Four natural groups would show as a sharp bend at four on the left, and a peak at four on the right.",
    paper="Aoki, S4 Fig",
)
def biomarker_elbow(rows: pl.DataFrame, source: Source) -> Chart:
    curves = {}
    for part in rows.partition_by(_STRATUM):
        row = part.row(0, named=True)
        dashes = "--" if row["hormone"] == "c_peptide" else "-"
        curves[names.stratum(row)] = part, {"color": colours.STRATA.get(row["sex"], colours.INK), "linestyle": dashes}
    return elbow_curves(curves)


@SECTION.table(
    "biomarker_structure",
    "The four clusters against data with no groups",
    main_rows_of(tables.BIOMARKER_STRUCTURE, "sex", "null_model"),
    caption="The share of variance left within four clusters, here and in simulated data that have the same "
    "correlations and no groups. The copula is the harder test, as it also keeps each variable's own shape.",
    absent="the test was turned off, or saved centres were used",
)
def biomarker_structure(rows: pl.DataFrame, source: Source) -> Listing:
    show = source.show
    columns: dict[str, Column] = {
        "Clustered": names.stratum,
        "People": "people",
        "Variance within": lambda row: show.number(row["unexplained"], 3),
        "With no groups": lambda row: show.estimate(
            row | {"lower": row["null_lower"], "upper": row["null_upper"]}, "null_mean", 3
        ),
        "p": lambda row: show.p(row["p_value"]),
        "Verdict": "verdict",
    }
    return tabulate(rows, show, columns, heading=lambda row: f"{capital(row['null_model'])} null")


@SECTION.table(
    "biomarker_stability",
    "Stability of each cluster",
    main_rows_of(tables.BIOMARKER_STABILITY, "sex", "subtype"),
    caption="Mean Jaccard overlap with the most similar cluster in bootstrap refits. A cut through one cloud can be "
    "stable too, so this shows that the clusters are repeatable, not that they are separate.",
    absent="the bootstrap was turned off, or saved centres were used",
)
def biomarker_stability(rows: pl.DataFrame, source: Source) -> Listing:
    found = {(names.stratum(row), row["subtype"]): row for row in rows.iter_rows(named=True)}

    def cell(row: Row | None) -> Cell:
        return verdict(row["verdict"], source.show.number(row["jaccard"])) if row else Cell(source.show.missing)

    def column(subtype: str) -> Column:
        return lambda row: cell(found.get((names.stratum(row), subtype)))

    columns = {"Clustered": names.stratum} | {subtype: column(subtype) for subtype in distinct(rows, "subtype")}
    return tabulate(rows.unique(_STRATUM, maintain_order=True), source.show, columns)


@SECTION.figure(
    "biomarker_qq",
    "Are the variables log-normal?",
    rows_of(tables.BIOMARKER_QUANTILE, "variable", "observed", "expected"),
    caption="Percentiles of each variable's logarithm against those of a normal distribution. A log-normal variable "
    "follows the dashed line, as the virtual patients do by design.",
    paper="Aoki, S1 Fig",
)
def biomarker_qq(rows: pl.DataFrame, source: Source) -> Chart:
    variables = dict(groups(rows, "variable"))
    chart, grid = panels(len(variables), columns=4, height=1.15, left=0.5, across=0.45, down=0.55)
    for place, (axes, (variable, part)) in enumerate(zip(grid, variables.items(), strict=True)):
        expected, observed = part.select("expected", "observed").to_numpy().T
        ends = [np.min(expected), np.max(expected)]
        axes.plot(ends, ends, **GUIDE)
        axes.plot(expected, observed, color=colours.ACCENT)
        axes.set(title=names.VARIABLES[variable], ylabel="" if place % 4 else "Observed")
        axes.set_xlabel("Expected" if place + 4 >= len(grid) else "")
        few_ticks(axes.xaxis, axes.yaxis, most=3)
    return chart


@SECTION.table(
    "biomarker_sets",
    "Variable sets",
    rows_of(tables.BIOMARKER_SET, "variable_set"),
    caption="Agreement is with the subtypes from all five variables, among people who have both.",
    folded=True,
)
def biomarker_sets(rows: pl.DataFrame, source: Source) -> Listing:
    columns: dict[str, Column] = {
        "Variables": lambda row: capital(names.VARIABLE_SETS[row["variable_set"]]),
        "Reported": "is_main",
        "People": "people",
        "Agreement": lambda row: (
            "" if row["variable_set"] == tables.FULL_SET else source.show.percent(row["agreement"])
        ),
        "Result": "verdict",
    }
    return tabulate(rows, source.show, columns)


@SECTION.table(
    "biomarker_centres",
    "Cluster centres",
    main_rows_of(tables.BIOMARKER_CENTRE, "sex", "subtype", "variable"),
    caption="In standard deviations from the mean, above the centre in Ahlqvist's ANDIS cohort that gave the name.",
    folded=True,
)
def biomarker_centres(rows: pl.DataFrame, source: Source) -> Listing:
    number = source.show.number
    cells = {
        (names.stratum(row), row["subtype"], row["variable"]): Cell(number(row["centre"]), number(row["andis"]))
        for row in rows.iter_rows(named=True)
    }

    def column(variable: str) -> Column:
        return lambda row: cells.get((names.stratum(row), row["subtype"], variable), source.show.missing)

    columns = {"Subtype": "subtype"} | {names.VARIABLES[name]: column(name) for name in distinct(rows, "variable")}
    return tabulate(
        rows.unique([*_STRATUM, "subtype"], maintain_order=True), source.show, columns, heading=names.stratum
    )


@SECTION.table(
    "biomarker_correlations",
    "Correlations between the variables",
    rows_of(tables.BIOMARKER_CORRELATION, "sex", "x", "y"),
    caption="Pearson's correlation. Aoki and colleagues argue that these, more than any groups, shape the clusters.",
    folded=True,
)
def biomarker_correlations(rows: pl.DataFrame, source: Source) -> Listing:
    found = {(x, y, sex): value for x, y, sex, value in rows.select("x", "y", "sex", "correlation").rows()}

    def column(sex: str) -> Column:
        return lambda row: source.show.number(found.get((row["x"], row["y"], sex)))

    columns: dict[str, Column] = {
        "Variables": lambda row: names.pair(row["x"], row["y"]),
        **{names.SEXES[sex]: column(sex) for sex in distinct(rows, "sex")},
    }
    return tabulate(rows.unique(["x", "y"], maintain_order=True), source.show, columns)
