"""Who is in the study, and how alike its arms are."""

import polars as pl

from omop_t2d.cohort import tables
from omop_t2d.report import colours, names
from omop_t2d.report.answers.study import BALANCED
from omop_t2d.report.exhibit import Section, rows_of
from omop_t2d.report.formats import Formats
from omop_t2d.report.listing import Cell, Column, Listing, tabulate
from omop_t2d.report.plots.canvas import GUIDE, Chart, few_ticks, label_rows, panels, swatch, text_width
from omop_t2d.report.plots.flow import Step, flow_diagram
from omop_t2d.report.source import Row, Source, distinct, groups

SECTION = Section(
    "cohort",
    "Cohort",
    "cohort",
    "Cases have type 2 diabetes. Each is matched on a propensity score to controls who do not, so that a model cannot "
    "tell the two apart by age, weight or the other matched characteristics.",
)
_ARMS = {True: "Cases", False: "Controls"}
_SAMPLES = {"eligible": "Before matching", "matched": "After matching"}
_NOBODY_ELIGIBLE = "there were not both cases and controls to match"


@SECTION.figure(
    "cohort_flow",
    "From the extract to the matched study",
    rows_of(tables.ATTRITION, "cohort_definition_id", "reason"),
    caption="Each box counts the people who meet its condition and all those above it.",
)
def cohort_flow(rows: pl.DataFrame, source: Source) -> Chart:
    count = source.show.count
    arms = {
        title: [
            Step(row["reason"], count(row["number_subjects"]), f"Left out: {count(row['excluded_subjects'])}")
            for row in steps.iter_rows(named=True)
        ]
        for (_, steps), title in zip(groups(rows, "cohort_definition_id"), _ARMS.values(), strict=False)
    }
    return flow_diagram(arms, list(colours.ARMS.values()))


@SECTION.table(
    "baseline",
    "Baseline characteristics",
    rows_of(tables.BASELINE, "covariate", "sample", "is_case"),
    caption="Mean (SD), or number (percentage), among people with a value. SMD is the standardised mean difference; "
    "after matching it weights each matched set equally, which the means do not.",
    absent=_NOBODY_ELIGIBLE,
)
def baseline(rows: pl.DataFrame, source: Source) -> Listing:
    show = source.show
    found = {(row["covariate"], row["sample"], row["is_case"]): row for row in rows.iter_rows(named=True)}
    gaps = {row["covariate"]: row for row in source.rows(tables.BALANCE).iter_rows(named=True)}

    def arm(sample: str, is_case: bool) -> Column:
        return lambda row: _described(found.get((row["covariate"], sample, is_case)), show)

    def gap(column: str) -> Column:
        return lambda row: show.number(gaps[row["covariate"]][column]) if row["covariate"] in gaps else ""

    columns: dict[str, Column] = {"Characteristic": lambda row: names.CHARACTERISTICS[row["covariate"]]}
    for sample, when in (("eligible", "before"), ("matched", "after")):
        columns |= {f"{sample.title()} {name.lower()}": arm(sample, is_case) for is_case, name in _ARMS.items()}
        columns[f"SMD {when}"] = gap(f"smd_{when}")
    return tabulate([{"covariate": name} for name in distinct(rows, "covariate")], show, columns)


def _described(row: Row | None, show: Formats) -> Cell:
    if row is None or row["mean"] is None:
        return Cell(show.missing)
    missing = f"{show.count(row['missing'])} missing" if row["missing"] else ""
    if row["is_binary"]:
        return Cell(f"{show.count(row['positive'])} ({show.percent(row['mean'])})", missing)
    return Cell(show.spread(row), missing)


@SECTION.figure(
    "balance",
    "Balance before and after matching",
    rows_of(tables.BALANCE, "covariate", "smd_before"),
    caption="Matching has worked for a characteristic when its filled point lies in the shaded band, within 0.1 of "
    "zero.",
    absent=_NOBODY_ELIGIBLE,
)
def balance(rows: pl.DataFrame, source: Source) -> Chart:
    rows = rows.sort(pl.col("smd_before").abs(), descending=True, maintain_order=True)
    labels = [names.CHARACTERISTICS[name] for name in rows["covariate"]]
    before, after = rows.select("smd_before", "smd_after").to_numpy().T
    styles = swatch(colours.MUTED, "o", markerfacecolor="white"), swatch(colours.ACCENT, "o")
    key = dict(zip(_SAMPLES.values(), styles, strict=True))
    chart, (axes,) = panels(height=0.2 * len(rows), key=key, left=text_width(labels) + 0.7, right=0.8, top=0.05)
    axes.axvspan(-BALANCED, BALANCED, color=colours.RULE, alpha=0.6, linewidth=0)
    axes.axvline(0, **GUIDE)
    axes.hlines(range(len(rows)), before, after, color=colours.FAINT, linewidth=0.8)
    for gaps, style in zip((before, after), styles, strict=True):
        axes.plot(gaps, range(len(rows)), **style)
    label_rows(axes, labels)
    axes.set_xlabel("Standardised mean difference, cases minus controls")
    return chart


@SECTION.figure(
    "propensity",
    "Overlap of propensity scores",
    rows_of(tables.PROPENSITY_HISTOGRAM, "sample", "is_case", "lower", "upper", "people"),
    caption="Cases are drawn above the line and controls below it, each as a share of their own arm. After matching "
    "the two should mirror each other.",
    absent=_NOBODY_ELIGIBLE,
)
def propensity(rows: pl.DataFrame, source: Source) -> Chart:
    rows = rows.filter(pl.col("people") > 0).with_columns(
        share=pl.col("people") / pl.sum("people").over("sample", "is_case")
    )
    key = {name: swatch(colours.ARMS[is_case]) for is_case, name in _ARMS.items()}
    chart, sides = panels(len(_SAMPLES), height=1.9, key=key)
    sides[1].sharex(sides[0])
    sides[1].sharey(sides[0])
    for axes, (sample, title) in zip(sides, _SAMPLES.items(), strict=True):
        for is_case, bins in groups(rows.filter(sample=sample), "is_case"):
            edges = bins.select("lower", "upper").to_numpy().repeat(2, axis=1).ravel()
            heights = (bins["share"].to_numpy()[:, None] * (1 if is_case else -1) * [0, 1, 1, 0]).ravel()
            axes.fill(edges, heights, color=colours.ARMS[is_case], linewidth=0, alpha=0.85)
        axes.axhline(0, color="white", linewidth=0.8)
        axes.set(title=title, xlabel="Propensity score")
        axes.yaxis.set_major_formatter(lambda share, _: f"{abs(share):.0%}")
        few_ticks(axes.xaxis, axes.yaxis, most=6)
    sides[0].set_ylabel("Share of the arm")
    if source.shareable:
        chart.notes.append("Bins with hidden counts are left out of the shares.")
    return chart
