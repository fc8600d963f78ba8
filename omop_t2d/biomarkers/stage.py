"""The biomarkers stage: Ahlqvist subtypes of a cohort's cases, or of the people in a plain table."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from omop_t2d.biomarkers import centres_file, eligibility
from omop_t2d.biomarkers.analysis import analyse
from omop_t2d.biomarkers.eligibility import Rule
from omop_t2d.biomarkers.findings import findings
from omop_t2d.biomarkers.homa2 import HORMONE_COLUMN, Hormone
from omop_t2d.biomarkers.plain_table import PlainTable, read_plain_table
from omop_t2d.biomarkers.subtyping import Stratum
from omop_t2d.biomarkers.tables import BIOMARKER_BASELINE, BIOMARKER_CENTRE, BIOMARKER_REJECTED, SUPPLIED_ENDPOINT
from omop_t2d.cohort.tables import PERSON_PROFILE, PERSON_STATUS
from omop_t2d.engines.duck import DuckDBEngine
from omop_t2d.errors import UsageError
from omop_t2d.rules.library import load_step
from omop_t2d.rules.parameters import parameter_tables
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings
from omop_t2d.stage import Context, Outcome

if TYPE_CHECKING:
    from omop_t2d.cdm.extract import Extract


def run(
    context: Context, *, extract: Extract | None = None, table: Path | None = None, centres: Path | None = None
) -> Outcome:
    """Subtype the people of `table` or, without one, the cohort's cases in `extract`.

    `centres` is a file of saved centres, or a results folder that holds one. Without it, centres are fitted.
    """
    saved = centres_file.read_centres(centres, context.settings.files) if centres else None
    settings = context.settings
    given = read_plain_table(table, settings) if table else _from_cdm(context, extract)
    people = pl.concat([BIOMARKER_BASELINE.of([]), given.values], how="diagonal_relaxed").with_columns(
        source=pl.lit("table" if table else "cdm")
    )
    exclusions = _exclusions(people, context)
    eligible = people.filter(~pl.any_horizontal(False, *(applies for _, applies in exclusions)))
    hormones = _hormones(eligible, settings, saved or {})
    people = eligibility.with_homa2(people, hormones, ir_cap=settings.biomarkers.homa2_ir_cap)

    results = analyse(people, exclusions, settings, saved=saved, threads=context.resources.threads)
    results[SUPPLIED_ENDPOINT] = given.endpoints
    results[BIOMARKER_REJECTED] = BIOMARKER_REJECTED.of(given.rejected + eligibility.out_of_range_counts(people))
    results = {declared: declared.conform(rows) for declared, rows in results.items()}
    results[BIOMARKER_CENTRE].write_csv(context.folder / centres_file.FILE_NAME)
    return Outcome(results, findings(results, given.unused))


def _from_cdm(context: Context, extract: Extract | None) -> PlainTable:
    if extract is None or not context.results.has(PERSON_STATUS):
        raise UsageError("Give a plain table with --table, or run `cohort` first to use the cases of a CDM.")
    cases = context.results.read(PERSON_STATUS, "person_id", "status", "index_date").filter(status="case")
    rules = Rules(extract, context.settings)
    rules.put("biomarker_case", cases.drop("status"))
    profile = context.results.read(PERSON_PROFILE, "person_id", "race", "region")
    values = rules.fetch("biomarkers/biomarker_value").join(profile, on="person_id", how="left").sort("person_id")
    return PlainTable(values, SUPPLIED_ENDPOINT.of([]), rejected=[], unused=[])


def _exclusions(people: pl.DataFrame, context: Context) -> list[Rule]:
    """The exclusions that apply to anyone, in order. The same SQL decides for a CDM and for a plain table."""
    with closing(DuckDBEngine(context.resources)) as engine:
        engine.put("biomarker_value", people)
        engine.put("biomarkers_settings", parameter_tables(context.settings)["biomarkers_settings"])
        excluded = engine.fetch(load_step("biomarkers/biomarker_exclusion").sql)
    by_reason = excluded.sort("step").group_by("reason", maintain_order=True)
    return [(reason, pl.col("person_id").is_in(rows["person_id"].implode())) for (reason,), rows in by_reason]


def _hormones(eligible: pl.DataFrame, settings: Settings, saved: Collection[Stratum]) -> list[Hormone]:
    """What HOMA2 may come from, in order of preference. A hormone with saved centres comes before one without."""
    if settings.biomarkers.hormone != "auto":
        return [settings.biomarkers.hormone]
    with_centres = {stratum.hormone for stratum in saved}
    return sorted(eligibility.by_use(eligible, HORMONE_COLUMN), key=lambda hormone: hormone not in with_centres)
