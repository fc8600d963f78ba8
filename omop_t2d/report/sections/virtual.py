"""Aoki's virtual patients."""

import polars as pl

from omop_t2d.biomarkers import tables
from omop_t2d.report import colours, names
from omop_t2d.report.exhibit import Section, main_rows_of, rows_of
from omop_t2d.report.listing import Cell, Column, Listing, tabulate, verdict
from omop_t2d.report.plots.boxes import SUBTYPE_KEY, box_plots
from omop_t2d.report.plots.canvas import Chart
from omop_t2d.report.plots.density import density_grid, sampled
from omop_t2d.report.plots.elbow import elbow_curves
from omop_t2d.report.sections.biomarkers import ELLIPSES, FULL_PAIRS, cloud_of, pairs_of, variables_of
from omop_t2d.report.source import Row, Source, distinct, groups

SECTION = Section(
    "virtual",
    "Virtual patients",
    "simulate",
    "Virtual patients are drawn from one log-normal distribution, which has no groups in it, and clustered like real "
    "ones. A subtype that appears here needs no explanation beyond the correlations. None of them is a real person.",
)
_SUMMARY = rows_of(tables.VIRTUAL_SUMMARY, "data_set", "subtype", "variable", "median")
_PATIENTS = rows_of(tables.VIRTUAL_PATIENT, "data_set", "subtype")
_COUNTERPARTS = {"female": "3", "male": "4"}
"""The data sets whose correlations Aoki et al. modelled on women and on men."""
_NO_PAIR = "there are not both real subtypes and the paper's sets 3 and 4"


def _data_set(row: Row) -> str:
    return names.data_set(row["data_set"])


@SECTION.table(
    "virtual_reproduction",
    "Which subtypes appear without any groups",
    rows_of(tables.VIRTUAL_REPRODUCTION, "data_set", "subtype"),
    caption="Each set was drawn and clustered many times. A subtype counts as reproduced if it meets Aoki's criterion "
    "in more than half of the draws, and narrowly if it mostly does so by a small margin.",
)
def virtual_reproduction(rows: pl.DataFrame, source: Source) -> Listing:
    found = {(row["data_set"], row["subtype"]): row for row in rows.iter_rows(named=True)}

    def cell(row: Row | None) -> Cell:
        if row is None:
            return Cell("")
        differs = "; unlike the paper" if row["paper"] not in (None, row["verdict"]) else ""
        narrowly = ", narrowly" if row["is_narrow"] else ""
        return verdict(row["verdict"], f"{source.show.percent(row['frequency'])} of draws{narrowly}{differs}")

    def column(subtype: str) -> Column:
        return lambda row: cell(found.get((row["data_set"], subtype)))

    columns = {"Data": _data_set} | {subtype: column(subtype) for subtype in distinct(rows, "subtype")}
    return tabulate(rows.unique("data_set", maintain_order=True), source.show, columns)


@SECTION.table(
    "virtual_parameters",
    "What the virtual patients are drawn from",
    rows_of(tables.VIRTUAL_PARAMETER, "data_set", "variable", "other"),
    caption="Pairs that are not listed are uncorrelated in every set.",
    paper="Aoki, S1 Table",
)
def virtual_parameters(rows: pl.DataFrame, source: Source) -> Listing:
    sets, lines = distinct(rows, "data_set"), dict[tuple[str, str], Row]()
    pairs = rows.filter((pl.col("log_correlation") != 0).any().over("variable", "other"))
    for row in rows.iter_rows(named=True):
        lines.setdefault(("Mean (SD)", names.MEASURES[row["variable"]]), {})[row["data_set"]] = source.show.spread(row)
    for row in pairs.filter(pl.col("variable") < pl.col("other")).iter_rows(named=True):
        line = "Correlation of logarithms", names.pair(row["variable"], row["other"])
        lines.setdefault(line, {})[row["data_set"]] = source.show.number(row["log_correlation"])
    table = [dict.fromkeys(sets, "") | cells | {"kind": kind, "label": label} for (kind, label), cells in lines.items()]
    columns = {"Variable": "label"} | {names.data_set(name): name for name in sets}
    return tabulate(table, source.show, columns, heading=lambda row: row["kind"])


@SECTION.figure(
    "virtual_boxes",
    "Baseline values of virtual patients by subtype",
    _SUMMARY,
    caption="One typical draw of each set. Boxes span the quartiles, and whiskers the 5th to 95th percentiles.",
    paper="Aoki, Fig 7",
)
def virtual_boxes(rows: pl.DataFrame, source: Source) -> Chart:
    return box_plots(_grouped_by_set(rows), [*tables.VARIABLE_SETS[tables.FULL_SET], "glucose_mmol_l"])


def _grouped_by_set(rows: pl.DataFrame) -> pl.DataFrame:
    labels = {name: names.data_set(name) for name in distinct(rows, "data_set")}
    return rows.with_columns(group=pl.col("data_set").replace(labels))


@SECTION.figure(
    "virtual_densities",
    "Where the virtual subtypes lie",
    _PATIENTS,
    caption="The inner shape holds half of a subtype and the outer one 80%. The axes are logarithmic.",
    paper="Aoki, Fig 8",
    absent="no virtual patient was kept",
)
def virtual_densities(rows: pl.DataFrame, source: Source) -> Chart:
    clouds = {names.data_set(name): sampled(part) for name, part in groups(rows, "data_set")}
    return density_grid(clouds, FULL_PAIRS, SUBTYPE_KEY)


@SECTION.figure(
    "virtual_elbow",
    "Elbow and silhouette of virtual patients",
    rows_of(tables.VIRTUAL_ELBOW, "data_set", "clusters"),
    caption="This is how the curves look when there are no groups. Set them beside those of the real people.",
    paper="Aoki, S4 Fig",
)
def virtual_elbow(rows: pl.DataFrame, source: Source) -> Chart:
    sets = enumerate(groups(rows, "data_set"), start=1)
    return elbow_curves({names.data_set(name): (part, {"color": colours.band(place)}) for place, (name, part) in sets})


def _with_counterparts(real: pl.DataFrame, virtual: pl.DataFrame) -> pl.DataFrame:
    """The real rows of each sex whose virtual counterpart has rows too."""
    return real.filter(pl.col("sex").is_in([sex for sex, name in _COUNTERPARTS.items() if name in virtual["data_set"]]))


def _paired_boxes(source: Source) -> pl.DataFrame:
    real = main_rows_of(tables.BIOMARKER_SUMMARY, "subtype", "variable", "median")(source)
    return _with_counterparts(real, _SUMMARY(source))


@SECTION.figure(
    "real_and_virtual_boxes",
    "Real beside virtual patients",
    _paired_boxes,
    caption="Set 3 has the correlations of the women in Aoki's trial, and set 4 those of the men. Compare the order of "
    "the subtypes within each group: the levels are the trial's, and need not match yours.",
    paper="Aoki, S2 and S3 Figs",
    absent=_NO_PAIR,
)
def real_and_virtual_boxes(rows: pl.DataFrame, source: Source) -> Chart:
    virtual, parts = _grouped_by_set(_SUMMARY(source)), []
    for sex, real in groups(rows, "sex"):
        parts += [real.with_columns(group=pl.lit(names.SEXES[sex])), virtual.filter(data_set=_COUNTERPARTS[sex])]
    return box_plots(pl.concat(parts, how="diagonal"), variables_of(source))


@SECTION.figure(
    "real_and_virtual_densities",
    "Real and virtual densities",
    lambda source: _with_counterparts(ELLIPSES(source), _PATIENTS(source)),
    caption="Each shape holds 80% of a subtype: filled for real people, dashed for virtual ones.",
    paper="Aoki, S2 and S3 Figs",
)
def real_and_virtual_densities(rows: pl.DataFrame, source: Source) -> Chart:
    titles = {sex: f"{names.SEXES[sex]} and set {_COUNTERPARTS[sex]}" for sex in distinct(rows, "sex")}
    real = {title: cloud_of(source, sex) for sex, title in titles.items()}
    virtual = {title: sampled(_PATIENTS(source).filter(data_set=_COUNTERPARTS[sex])) for sex, title in titles.items()}
    key = {**SUBTYPE_KEY, "Virtual": {"color": colours.MUTED, "linestyle": "--"}}
    return density_grid(real, pairs_of(source), key, dashed=virtual)
