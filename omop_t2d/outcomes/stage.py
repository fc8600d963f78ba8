"""The `outcomes` stage: whether any subtype predicts outcomes better than, or on top of, ordinary risk scores."""

from typing import TYPE_CHECKING

import polars as pl

from omop_t2d.biomarkers.tables import SUPPLIED_ENDPOINT
from omop_t2d.errors import UnsupportedError, UsageError
from omop_t2d.outcomes import analysis, endpoints, findings, tables
from omop_t2d.outcomes.endpoints import Endpoints
from omop_t2d.outcomes.groupings import Plan
from omop_t2d.outcomes.overlap import overlap
from omop_t2d.outcomes.people import People
from omop_t2d.progress import track
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings
from omop_t2d.stage import Context, Outcome
from omop_t2d.store import Table

if TYPE_CHECKING:
    from omop_t2d.cdm.extract import Extract

UNLINKED = (
    "The biomarker table's people were not joined to hypergraph subtypes, as its ids need not be the cohort's. "
    "If they are, set outcomes.table_is_cohort."
)


def run(context: Context, *, extract: "Extract | None") -> Outcome:
    """Follow everyone who has a subtype, in `extract` or by a plain table's own endpoints, and fit every model."""
    settings = context.settings
    rules = None if extract is None else Rules(extract, settings)
    people = People(context.results, rules, settings.outcomes)
    followed, at_start = _follow(context, people, rules)
    summary = followed.summary(settings.outcomes.min_events)
    _check_named_endpoints(settings, summary["endpoint"])
    results = {
        tables.FOLLOW_UP: followed.times,
        tables.RISK_SCORE: people.scored,
        tables.ENDPOINT_SUMMARY: summary,
        **_analyse(followed.times, summary, people.plan(at_start), settings),
        **overlap(people.both_subtypes(), seed=settings.seed),
    }
    results = {table: table.conform(frame) for table, frame in results.items()}
    return Outcome(results, findings.describe(results) + [UNLINKED] * people.unlinked)


def _follow(context: Context, people: People, rules: Rules | None) -> tuple[Endpoints, pl.DataFrame | None]:
    supplied = context.results.read(SUPPLIED_ENDPOINT) if people.from_table else SUPPLIED_ENDPOINT.of([])
    own = endpoints.from_table(supplied, people.at_baseline["person_id"])
    cases = people.cases_to_follow()
    if rules is not None and len(cases):
        in_cdm, at_start = endpoints.from_extract(rules, cases, context.settings.outcomes)
        return in_cdm + own, at_start
    if supplied.is_empty():
        raise UnsupportedError(
            "The biomarker table has no follow-up. Add the columns `<endpoint>_days` and `<endpoint>_event` to it."
            if people.from_table
            else "Endpoints are read from the CDM. Name it with --cdm."
        )
    return own, None


def _check_named_endpoints(settings: Settings, known: pl.Series) -> None:
    for key in ("ordinary_score", "reference_subtype"):
        for name in getattr(settings.outcomes, key):
            if name not in known:
                names = ", ".join(known.unique(maintain_order=True))
                raise UsageError(
                    f"outcomes.{key} names '{name}', which is not an endpoint. The endpoints are: {names}."
                )


def _analyse(times: pl.DataFrame, summary: pl.DataFrame, plan: Plan, settings: Settings) -> dict[Table, pl.DataFrame]:
    rows: dict[Table, list[dict]] = {table: [] for table in analysis.TABLES}
    names = summary.filter(pl.col("people") > 0)["endpoint"].unique(maintain_order=True)
    for endpoint in track(names, "Fitting Cox models"):
        follow_up = times.filter(endpoint=endpoint)
        for table, row in analysis.EndpointAnalysis(endpoint, follow_up, plan, settings.outcomes, settings.seed).rows():
            rows[table].append(row)
    return {table: table.of(found) for table, found in rows.items()}
