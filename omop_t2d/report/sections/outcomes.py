"""Whether subtypes predict later events, beside ordinary risk scores."""

import polars as pl

from omop_t2d.biomarkers.tables import SUBTYPES
from omop_t2d.outcomes import tables
from omop_t2d.report import colours, names
from omop_t2d.report.exhibit import Section, Select, main_rows_of, rows_of
from omop_t2d.report.formats import Formats, capital, listed
from omop_t2d.report.listing import Column, Listing, tabulate
from omop_t2d.report.plots.canvas import Chart
from omop_t2d.report.plots.forest import Estimate, forest
from omop_t2d.report.plots.heat_map import heat_maps
from omop_t2d.report.plots.survival import Curve, survival_curves
from omop_t2d.report.source import Row, Source, distinct, groups, matrix
from omop_t2d.store import Table

SECTION = Section(
    "outcomes",
    "Outcomes",
    "outcomes",
    "Subtypes are useful only if they tell you something that an ordinary score does not. Concordance (Harrell's C) is "
    "the chance that a model puts two people's events in the right order: 0.5 is a coin toss. MACE is myocardial "
    "infarction, stroke or cardiovascular death.",
)
_MODEL = ("endpoint", "grouping")
_EACH_ENDPOINT = ("endpoint", names.ENDPOINTS)
_FEWEST_AT_RISK = 10
_TOO_FEW = "no endpoint has enough events"


def _endpoint(row: Row) -> str:
    return names.ENDPOINTS[row["endpoint"]]


def _grouping(row: Row) -> str:
    return names.GROUPINGS[row["grouping"]]


def _level(row: Row) -> str:
    if row["grouping"] == "hypergraph":
        return names.subtype(row["level"])
    return capital(names.VARIABLES[row["level"]])


def _main(table: Table, value: str, *known: str) -> Select:
    """The rows of the reported subtypes and of each endpoint's ordinary score, for the models that have a `value`."""

    def select(source: Source) -> pl.DataFrame:
        headlines = source.rows(tables.CONCORDANCE_DIFFERENCE, "endpoint", "comparator", headline=True)
        scores = {tuple(pair) for pair in headlines.select("endpoint", "comparator").rows() if pair[1] != "age_sex"}
        rows = source.rows(table, *_MODEL, *known).filter(pl.col(value).is_not_null().any().over(_MODEL))
        subtypes = (source.main_set, "hypergraph")
        return rows.filter(
            pl.Series([pair in scores or pair[1] in subtypes for pair in rows.select(_MODEL).rows()], dtype=pl.Boolean)
        )

    return select


@SECTION.table(
    "endpoints",
    "Follow-up and events",
    rows_of(tables.ENDPOINT_SUMMARY, "endpoint"),
    caption="Follow-up starts at the baseline labs for anything that needs labs, and at diagnosis for hypergraph "
    "subtypes on their own.",
)
def endpoints(rows: pl.DataFrame, source: Source) -> Listing:
    columns: dict[str, Column] = {
        "Endpoint": _endpoint,
        "From": lambda row: row["origin"] or "",
        "People": "people",
        "Events": "events",
        "Person-years": lambda row: source.show.count(row["person_years"]),
        "Status": "status",
    }
    return tabulate(rows, source.show, columns | ({"Note": "note"} if rows["note"].count() else {}))


@SECTION.figure(
    "concordance_gain",
    "Do subtypes beat, or add to, an ordinary score?",
    rows_of(tables.CONCORDANCE_DIFFERENCE, *_MODEL, "comparator", "comparison", "difference", headline=True),
    caption="A filled point sets the subtypes against the score, each alone. A hollow one is what the subtypes add to "
    "a model that already has the score, age and sex. Only an interval wholly right of the line favours the subtypes.",
    absent=_TOO_FEW,
)
def concordance_gain(rows: pl.DataFrame, source: Source) -> Chart:
    def estimate(row: Row) -> Estimate:
        added = row["comparison"] == "added"
        name = _grouping(row).removesuffix(" subtypes")
        label = f"{name} {'added to' if added else 'against'} {names.GROUPINGS[row['comparator']]}"
        cells = [source.show.estimate(row, "difference", 3, signed=True), row["verdict"] or ""]
        colour = colours.WARM if row["grouping"] == "hypergraph" else colours.ACCENT
        return Estimate(label, row["difference"], row["lower"], row["upper"], cells, colour, hollow=added)

    is_main = pl.col("grouping").is_in([source.main_set, "hypergraph"])
    blocks = {
        names.ENDPOINTS[endpoint]: [estimate(row) for row in part.iter_rows(named=True)]
        for endpoint, part in groups(rows.filter(is_main | ~is_main.any()), "endpoint")
    }
    return forest(blocks, header=["Difference (95% interval)", "Verdict"], axis="Difference in concordance", guide=0)


@SECTION.figure(
    "concordance",
    "Concordance of every grouping",
    rows_of(tables.CONCORDANCE, *_MODEL, "value"),
    caption="Groupings can cover different people, so read their order with care: the figure above compares them on "
    "the same people. A continuous model takes the subtypes' own inputs without clustering them.",
    absent=_TOO_FEW,
)
def concordance(rows: pl.DataFrame, source: Source) -> Chart:
    def estimate(row: Row) -> Estimate:
        cells = [_events(row, source.show), source.show.estimate(row, "value", 3)]
        is_ahlqvist = row["grouping"] in names.VARIABLE_SETS
        colour = colours.WARM if row["grouping"] == "hypergraph" else colours.ACCENT if is_ahlqvist else colours.MUTED
        return Estimate(_grouping(row), row["value"], row["lower"], row["upper"], cells, colour)

    blocks = {
        names.ENDPOINTS[endpoint]: [estimate(row) for row in part.iter_rows(named=True)]
        for endpoint, part in groups(rows, "endpoint")
    }
    axis = ", ".join(["Concordance", *distinct(rows, "method")])
    return forest(blocks, header=["Events / people", "C (95% interval)"], axis=axis, guide=0.5)


def _events(row: Row, show: Formats) -> str:
    return f"{show.count(row['events'])} / {show.count(row['people'])}"


def _ratio(row: Row, show: Formats) -> str:
    return show.estimate(row, "hazard_ratio") if row["status"] in ("estimated", None) else row["status"]


@SECTION.figure(
    "hazard_ratios",
    "Hazard ratios",
    _main(tables.HAZARD_RATIO, "hazard_ratio", "level"),
    caption="Cox models of each grouping alone, with no adjustment for age or sex. A hollow point is the reference "
    "level.",
    paper="Aoki, Fig 9",
    absent=_TOO_FEW,
    each=_EACH_ENDPOINT,
)
def hazard_ratios(rows: pl.DataFrame, source: Source) -> Chart:
    def estimate(row: Row) -> Estimate:
        cells = [_events(row, source.show), _ratio(row, source.show)]
        colour = colours.level(row["grouping"], row["level"], row["position"])
        ratio = row["hazard_ratio"], row["lower"], row["upper"]
        return Estimate(_level(row), *ratio, cells, colour, hollow=row["status"] == "reference")

    blocks = {
        names.GROUPINGS[grouping]: [estimate(row) for row in part.iter_rows(named=True)]
        for grouping, part in groups(rows, "grouping")
    }
    chart = forest(blocks, header=["Events / people", "Ratio (95% interval)"], axis="Hazard ratio", guide=1, log=True)
    doubtful = source.rows(tables.PROPORTIONAL_HAZARDS, endpoint=rows["endpoint"][0], verdict="doubtful")["grouping"]
    if changing := [names.GROUPINGS[grouping] for grouping in distinct(rows, "grouping") if grouping in doubtful]:
        chart.notes.append(f"The ratios for {listed(changing)} seem to change over time, so read them as averages.")
    return chart


def _followed(source: Source) -> pl.DataFrame:
    """The curves' points while enough people are at risk, for the groupings in which any curve gets past its start."""
    points = _main(tables.SURVIVAL_CURVE, "survival", "level", "days", "survival")(source)
    enough = (pl.col("at_risk") >= _FEWEST_AT_RISK).fill_null(True) | (pl.col("days") == 0)
    return points.filter(enough).filter((pl.col("days") > 0).any().over(_MODEL))


@SECTION.figure(
    "kaplan_meier",
    "Kaplan-Meier curves",
    _followed,
    caption=f"Shading is the 95% interval. A curve stops when under {_FEWEST_AT_RISK} people are left at risk. The "
    "vertical axis need not start at zero.",
    absent=_TOO_FEW,
    each=_EACH_ENDPOINT,
)
def kaplan_meier(rows: pl.DataFrame, source: Source) -> Chart:
    def curve(points: pl.DataFrame) -> Curve:
        row = points.row(0, named=True)
        colour = colours.level(row["grouping"], row["level"], row["position"])
        return Curve(capital(row["level"]), colour, points.sort("days"))

    groupings = {
        names.GROUPINGS[grouping]: [curve(points) for _, points in groups(part, "level")]
        for grouping, part in groups(rows, "grouping")
    }
    chart = survival_curves(groupings, count=source.show.count, steps=not source.shareable)
    if source.shareable:
        chart.notes.append("Points with few events between them are hidden, so a curve may be short or missing.")
    return chart


@SECTION.figure(
    "subtype_overlap",
    "Hypergraph subtypes against Ahlqvist subtypes",
    main_rows_of(tables.SUBTYPE_OVERLAP, "hypergraph_subtype", "ahlqvist_subtype", "share"),
    caption="Each row is a hypergraph subtype, divided among the Ahlqvist subtypes. Orange is more than a quarter.",
)
def subtype_overlap(rows: pl.DataFrame, source: Source) -> Chart:
    show, subtypes = source.show, sorted(distinct(rows, "hypergraph_subtype"), key=lambda name: (len(name), name))
    shares = {"": matrix(rows, "share", hypergraph_subtype=subtypes, ahlqvist_subtype=SUBTYPES)}
    labels = [names.subtype(subtype) for subtype in subtypes]
    chart = heat_maps(shares, rows=labels, columns=SUBTYPES, axis="Ahlqvist subtype", write=show.percent, centre=0.25)
    if summary := source.row(tables.SUBTYPE_OVERLAP_SUMMARY, "verdict", variable_set=source.main_set):
        index = show.number(summary["adjusted_rand"])
        chart.notes.append(f"Verdict: {summary['verdict']} (adjusted Rand index {index}; 0 is chance, 1 is the same).")
    return chart


@SECTION.table("all_hazard_ratios", "Every hazard ratio", rows_of(tables.HAZARD_RATIO, *_MODEL, "level"), folded=True)
def all_hazard_ratios(rows: pl.DataFrame, source: Source) -> Listing:
    show = source.show
    columns: dict[str, Column] = {
        "Grouping": _grouping,
        "Level": _level,
        "Against": lambda row: row["reference"] or "",
        "Events / people": lambda row: _events(row, show),
        "Ratio (95% interval)": lambda row: _ratio(row, show),
        "p": lambda row: show.p(row["p_value"]) if row["status"] == "estimated" else "",
    }
    return tabulate(rows, show, columns, heading=_endpoint)


@SECTION.table(
    "all_comparisons",
    "Every comparison of concordance",
    rows_of(tables.CONCORDANCE_DIFFERENCE, *_MODEL, "comparator", "comparison"),
    caption="The intervals are not corrected for the number of comparisons, so expect a few to exclude zero by chance.",
    folded=True,
)
def all_comparisons(rows: pl.DataFrame, source: Source) -> Listing:
    columns: dict[str, Column] = {
        "Compared with": lambda row: names.GROUPINGS[row["comparator"]],
        "How": "comparison",
        "Events / people": lambda row: _events(row, source.show),
        "Difference (95% interval)": lambda row: source.show.estimate(row, "difference", 3, signed=True),
        "Verdict": "verdict",
    }
    return tabulate(rows, source.show, columns, heading=lambda row: f"{_endpoint(row)}: {_grouping(row)}")
