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
    """What could be analysed, each subtyping's answer for each endpoint, and the overlap."""
    headlines = results[tables.CONCORDANCE_DIFFERENCE].filter("headline")
    return [
        *_endpoints(results[tables.ENDPOINT_SUMMARY]),
        *(_answers(str(name), rows) for (name,), rows in headlines.group_by("grouping", maintain_order=True)),
        *map(_overlap, results[tables.SUBTYPE_OVERLAP_SUMMARY].head(1).iter_rows(named=True)),
    ]


def _endpoints(summary: pl.DataFrame) -> list[str]:
    widest = summary.sort("events", "people").group_by("endpoint").last()
    rows = summary.select("endpoint").unique(maintain_order=True).join(widest, on="endpoint", maintain_order="left")
    followed = {row["endpoint"]: _counts(row) for row in rows.filter(pl.col("people") > 0).iter_rows(named=True)}
    listed = ", ".join(f"{endpoint} ({counts})" for endpoint, counts in followed.items())
    opening = f"Follow-up was found {'only ' * (len(followed) < len(rows))}for {listed}."
    noted = rows.drop_nulls("note").group_by("note", maintain_order=True).agg(pl.col("endpoint").str.join(", "))
    notes = [f"For {endpoints}, {note}." for note, endpoints in noted.iter_rows()]
    return [" ".join([opening if followed else "No endpoint has follow-up.", *notes])]


def _counts(row: dict) -> str:
    shortfall = "" if row["status"] == "analysed" else f": {row['status']}"
    return f"{row['events']:,} events in {row['people']:,} people{shortfall}"


def _answers(grouping: str, headlines: pl.DataFrame) -> str:
    answers = []
    for (endpoint,), rows in headlines.group_by("endpoint", maintain_order=True):
        alone, added = rows.iter_rows(named=True)
        if alone["difference"] is None:
            answers.append(f"{endpoint}: {alone['verdict']}")
            continue
        gain = f" ({added['difference']:+.3f})" if added["difference"] is not None else ""
        answers.append(
            f"{endpoint} against {NAMES[alone['comparator']]}: alone, {alone['verdict']} "
            f"(C {alone['value']:.3f} vs {alone['comparator_value']:.3f}); on top, {added['verdict']}{gain}"
        )
    return f"{NAMES[grouping]}. For {'. For '.join(answers)}."


def _overlap(row: dict) -> str:
    agreement = "" if row["adjusted_rand"] is None else f"adjusted Rand index {row['adjusted_rand']:.2f}, "
    return f"Hypergraph against {NAMES[row['variable_set']]}: {row['verdict']} ({agreement}{row['people']:,} people)."
