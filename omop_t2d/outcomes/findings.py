"""The stage's results in plain sentences."""

from collections.abc import Mapping

import polars as pl

from omop_t2d.biomarkers.tables import FULL_SET, VARIABLE_SETS
from omop_t2d.outcomes import tables
from omop_t2d.outcomes.groupings import HYPERGRAPH
from omop_t2d.store import Table

NAMES = {
    HYPERGRAPH: "Hypergraph subtypes",
    **{name: f"Ahlqvist subtypes from the reduced set {name}" for name in VARIABLE_SETS},
    FULL_SET: "Ahlqvist subtypes",
    "score": "SCORE",
    "score2_diabetes": "SCORE2-Diabetes",
    "kdigo": "KDIGO",
    "hba1c_quartile": "HbA1c",
    "age_sex": "age and sex",
}


def describe(results: Mapping[Table, pl.DataFrame]) -> list[str]:
    """What could be analysed, the answer for each kind of subtype, and the overlap."""
    headlines = results[tables.CONCORDANCE_DIFFERENCE].filter("headline")
    return [
        *_endpoints(results[tables.ENDPOINT_SUMMARY]),
        *(_answer(str(name), rows) for (name,), rows in headlines.group_by("grouping", maintain_order=True)),
        *map(_overlap, results[tables.SUBTYPE_OVERLAP_SUMMARY].head(1).iter_rows(named=True)),
    ]


def _endpoints(summary: pl.DataFrame) -> list[str]:
    rows = summary.group_by("endpoint", maintain_order=True).agg(pl.all().sort_by("events", "people").last())
    followed = [
        f"{row['endpoint']} ({row['events']:,} events)"
        if row["status"] == "analysed"
        else f"{row['endpoint']} ({row['status']})"
        for row in rows.filter(pl.col("people") > 0).iter_rows(named=True)
    ]
    opening = f"Follow-up was found {'only ' * (len(followed) < len(rows))}for {', '.join(followed)}."
    noted = rows.drop_nulls("note").group_by("note", maintain_order=True).agg(pl.col("endpoint").str.join(", "))
    notes = [f"For {endpoints}, {note}." for note, endpoints in noted.iter_rows()]
    return [opening if followed else "No endpoint has follow-up.", *notes]


def _answer(grouping: str, headlines: pl.DataFrame) -> str:
    tested = headlines.drop_nulls("difference")
    if tested.is_empty():
        return f"{NAMES[grouping]} could not be tested: {headlines['verdict'][0]}."
    rivals = "/".join(NAMES[name] for name in tested["comparator"].unique(maintain_order=True))
    better, worse, adds = (_differences(tested.filter(verdict=verdict)) for verdict in ("better", "worse", "adds"))
    alone = "; ".join(f"{word} for {found}" for word, found in (("better", better), ("worse", worse)) if found)
    on_top = f"a gain on top for {adds}" if adds else "no clear gain on top"
    return f"{NAMES[grouping]} against {rivals}: {alone or 'no clear difference'}; {on_top}."


def _differences(rows: pl.DataFrame) -> str:
    return ", ".join(f"{name} (C {change:+.3f})" for name, change in rows.select("endpoint", "difference").rows())


def _overlap(row: dict) -> str:
    agreement = "" if row["adjusted_rand"] is None else f"adjusted Rand index {row['adjusted_rand']:.2f}, "
    return f"Hypergraph against {NAMES[row['variable_set']]}: {row['verdict']} ({agreement}{row['people']:,} people)."
