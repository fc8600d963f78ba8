"""The hypergraph's subtypes: whether to believe them, and what they are."""

import numpy as np
import polars as pl

from omop_t2d.report import colours, names
from omop_t2d.report.exhibit import Section, rows_of
from omop_t2d.report.formats import capital
from omop_t2d.report.listing import Column, Listing, tabulate
from omop_t2d.report.plots.canvas import GUIDE, Chart, few_ticks, label_rows, panels, shorten, swatch, text_width
from omop_t2d.report.plots.node_map import node_map
from omop_t2d.report.source import Row, Source, distinct, groups
from omop_t2d.subtypes import tables

SECTION = Section(
    "subtypes",
    "Hypergraph subtypes",
    "train",
    "Groups of cases whose records looked alike before diagnosis. Any clustering returns groups, so the tests of "
    "whether these are real come first, and their description second.",
)
NO_SUBTYPES = "this run found no subtypes of its own"
_CODES_DRAWN = 8
_MOST_LEVELS = 10


@SECTION.figure(
    "subtype_stability",
    "Size and stability of each subtype",
    rows_of(tables.SUBTYPE_STABILITY, "subtype", "perturbation", "jaccard"),
    caption="The clustering was repeated with other seeds and on resampled people. A point is the subtype's mean "
    "overlap with its match in those refits, and its line runs to the worst refit. It is stable right of the dashed "
    "line.",
    absent=NO_SUBTYPES,
)
def stability(rows: pl.DataFrame, source: Source) -> Chart:
    subtypes = distinct(rows, "subtype")
    chart, (sizes, *tests) = panels(3, height=0.26 * len(subtypes), left=0.8, across=0.35)
    summary = {row["subtype"]: row for row in source.rows(tables.SUBTYPE_SUMMARY).iter_rows(named=True)}
    for y, subtype in enumerate(subtypes):
        share, people = (summary.get(subtype, {}).get(column) for column in ("share", "people"))
        sizes.barh(y, share or 0, 0.65, color=colours.subtype(subtype))
        sizes.annotate(source.show.count(people), (share or 0, y), (3, -2.5), textcoords="offset points", size=7.5)
    label_rows(sizes, [names.subtype(subtype) for subtype in subtypes])
    sizes.set(title="Size", xlabel="Share of cases", xlim=(0, 1.3 * sizes.get_xlim()[1]))
    sizes.xaxis.set_major_formatter("{x:.0%}")
    few_ticks(sizes.xaxis)
    for axes, (kind, title) in zip(tests, {"seed": "Other seeds", "resample": "Resampled people"}.items(), strict=True):
        part = rows.filter(perturbation=kind)
        places, fills = [subtypes.index(s) for s in part["subtype"]], [colours.subtype(s) for s in part["subtype"]]
        worst, mean = part.select("lowest_jaccard", "jaccard").to_numpy().T
        axes.hlines(places, worst, mean, colors=fills)
        axes.scatter(mean, places, s=26, color=fills, zorder=3)
        if needed := source.settings.get("subtypes", {}).get("stable_jaccard"):
            axes.axvline(needed, **GUIDE)
        label_rows(axes, [""] * len(subtypes))
        axes.set(title=title, xlabel="Jaccard overlap", xlim=(0, 1.04), xticks=[0, 0.5, 1])
    return chart


@SECTION.figure(
    "subtype_count",
    "Evidence for each number of subtypes",
    rows_of(tables.SUBTYPE_CHOICE, "subtypes", "separation"),
    caption="Separation says how far the subtypes' codes exclude one another in cases who did not help to pick them. A "
    "number is supported if it clears the dashed line and every subtype has codes of its own.",
)
def subtype_count(rows: pl.DataFrame, source: Source) -> Chart:
    key = {"Supported": swatch(colours.ACCENT), "Not supported": swatch(colours.FAINT)}
    chart, (axes,) = panels(height=1.5, key=key, left=1.8, right=1.5, top=0.05, bottom=0.55)
    fills = [colours.ACCENT if supported else colours.FAINT for supported in rows["supported"]]
    axes.bar(rows["subtypes"].to_list(), rows["separation"].to_list(), 0.6, color=fills)
    for needed in distinct(rows, "separation_needed"):
        axes.axhline(needed, color=colours.INK, linewidth=0.8, linestyle="--")
    labels = [
        f"{count}\n(used)" if chosen else str(count) for count, chosen in rows.select("subtypes", "chosen").rows()
    ]
    axes.set_xticks(rows["subtypes"].to_list(), labels)
    axes.set(xlabel="Number of subtypes", ylabel="Separation, standard errors")
    few_ticks(axes.yaxis)
    return chart


@SECTION.table(
    "replication",
    "The saved subtypes in this extract",
    rows_of(tables.SUBTYPE_REPLICATION, "subtype"),
    caption="Overlap is the Jaccard index with the subtype's match among subtypes learned afresh from this extract.",
)
def replication(rows: pl.DataFrame, source: Source) -> Listing:
    columns: dict[str, Column] = {
        "Subtype": _subtype,
        "Cases": "people",
        "Share here": lambda row: source.show.percent(row["share"]),
        "Share in training": lambda row: source.show.percent(row["saved_share"]),
        "Overlap": "jaccard",
        "Verdict": "verdict",
    }
    return tabulate(rows, source.show, columns)


def _subtype(row: Row) -> str:
    return names.subtype(row["subtype"])


@SECTION.figure(
    "subtype_codes",
    "The codes that set each subtype apart",
    rows_of(tables.SUBTYPE_CODE, "subtype", "prevalence"),
    caption="A bar is the share of the subtype who had the code before diagnosis; the marks are the share of other "
    "cases and of controls. These codes formed the subtypes, so a gap describes a subtype and does not prove it.",
    paper="Zhang, Table 3",
    absent=NO_SUBTYPES,
)
def subtype_codes(rows: pl.DataFrame, source: Source) -> Chart:
    blocks = {subtype: part.head(_CODES_DRAWN) for subtype, part in groups(rows, "subtype")}
    labels = {s: [shorten(names.concept(row), 36) for row in part.iter_rows(named=True)] for s, part in blocks.items()}
    margin = text_width(label for each in labels.values() for label in each) + 0.15
    others, controls = (
        swatch(colours.INK, "|", markersize=8),
        swatch(colours.INK, "o", markerfacecolor="white", markersize=3),
    )
    key = {"The subtype": swatch(colours.FAINT), "Other cases": others, "Controls": controls}
    chart, grid = panels(
        len(blocks), columns=2, height=1.35, key=key, left=margin, across=margin + 0.15, down=0.55, bottom=0.3
    )
    reach = min(1, 1.08 * rows.select(pl.max_horizontal("^.*prevalence$").max()).item()) or 1
    for axes, (subtype, part) in zip(grid, blocks.items(), strict=True):
        own, other, control = part.select("prevalence", "other_prevalence", "control_prevalence").to_numpy().T
        y = np.arange(len(part))
        axes.hlines(y, 0, own, color=colours.subtype(subtype), linewidth=8, alpha=0.75)
        axes.plot(control, y, clip_on=False, **controls)
        axes.plot(other, y, clip_on=False, **others)
        label_rows(axes, labels[subtype] + [""] * (_CODES_DRAWN - len(part)))
        axes.set(title=names.subtype(subtype), xlim=(0, reach))
        axes.xaxis.set_major_formatter("{x:.0%}")
        few_ticks(axes.xaxis)
    return chart


@SECTION.table(
    "subtype_code_list",
    "Each subtype's codes in full",
    rows_of(tables.SUBTYPE_CODE, "subtype"),
    caption="The share of each group with the code. The odds ratio is against other cases.",
    folded=True,
)
def subtype_code_list(rows: pl.DataFrame, source: Source) -> Listing:
    def share(column: str) -> Column:
        return lambda row: source.show.percent(row[column], 1)

    columns: dict[str, Column] = {
        "Code": names.concept,
        "Concept id": "concept_id",
        "Subtype": share("prevalence"),
        "Other cases": share("other_prevalence"),
        "Controls": share("control_prevalence"),
        "Odds ratio": "odds_ratio",
    }
    return tabulate(rows, source.show, columns, heading=_subtype)


@SECTION.figure(
    "code_map",
    "Map of code clusters",
    rows_of(tables.CODE_CLUSTER, "cluster", "x", "y"),
    caption="Each point is a code, not a person. Codes that the model treats alike lie close together; the axes have "
    "no unit. The commonest code of each cluster is named.",
    paper="Zhang, Figure 1",
    absent=NO_SUBTYPES,
)
def code_map(rows: pl.DataFrame, source: Source) -> Chart:
    labelled = rows.with_columns(label=pl.coalesce("concept_name", pl.format("Concept {}", "concept_id")))
    return node_map(labelled, marks_subtypes=marks_subtypes(source))


def marks_subtypes(source: Source) -> bool:
    """Whether a cluster of codes or SNPs belongs to the subtype of the same number."""
    return source.row(tables.SUBTYPE_VERDICT, method="contrast") is not None


@SECTION.table(
    "subtype_profile",
    "Who is in each subtype",
    rows_of(tables.SUBTYPE_PROFILE, "subtype", "characteristic"),
    caption="Mean (SD), or share of the subtype. Subtypes that differ mainly in the size of their records, or in "
    "ancestry, may reflect care or population and not disease.",
)
def subtype_profile(rows: pl.DataFrame, source: Source) -> Listing:
    ancestry = source.rows(tables.SUBTYPE_ANCESTRY, "subtype", "ancestry").rename({"ancestry": "level"})
    rows = pl.concat([rows, ancestry.with_columns(characteristic=pl.lit("ancestry"))], how="diagonal")
    is_flag = pl.col("level").is_in(["true", "false"]).any().over("characteristic")
    rows = rows.filter(~is_flag | (pl.col("level") == "true"))
    size = pl.sum("people").over("characteristic", "level")
    common = rows.with_columns(size=size).filter(
        pl.col("size").rank("dense", descending=True).over("characteristic") <= _MOST_LEVELS
    )
    found = {(row["characteristic"], row["level"], row["subtype"]): row for row in rows.iter_rows(named=True)}

    def column(subtype: int) -> Column:
        return lambda row: _profile(found.get((row["characteristic"], row["level"], subtype)), source)

    def has_levels(row: Row) -> bool:
        return row["level"] not in (None, "true")

    lines = sorted(common.unique(["characteristic", "level"], maintain_order=True).to_dicts(), key=has_levels)
    columns: dict[str, Column] = {
        "Characteristic": lambda row: capital(row["level"]) if has_levels(row) else _characteristic(row),
        **{names.subtype(subtype): column(subtype) for subtype in sorted(distinct(rows, "subtype"))},
    }
    listing = tabulate(lines, source.show, columns, heading=lambda row: _characteristic(row) * has_levels(row))
    if len(common) < len(rows):
        listing.notes.append("Of a long list of categories, only the commonest are shown.")
    return listing


def _characteristic(row: Row) -> str:
    return names.CHARACTERISTICS[row["characteristic"]]


def _profile(row: Row | None, source: Source) -> str:
    if row is None:
        return source.show.missing
    return source.show.percent(row["share"]) if row["level"] else source.show.spread(row)
