"""What an extract holds, what is odd about it, and which analyses it supports."""

import polars as pl

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort.audit import audit_tables, ordered, warnings
from omop_t2d.cohort.stage import restrict_samples
from omop_t2d.cohort.tables import PERSON_STATUS, RESOLVED_CONCEPT
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings
from omop_t2d.stage import Outcome
from omop_t2d.store import Table

DOMAIN_SUMMARY = Table(
    "domain_summary",
    "The rows of each kind of event.",
    {
        "domain": ("VARCHAR", "The kind of event."),
        "records": ("BIGINT", "Rows."),
        "first_date": ("DATE", "The earliest."),
        "last_date": ("DATE", "The latest."),
        "unmapped_share": ("DOUBLE", "Share of rows with no standard concept."),
        "research_records": ("BIGINT", "Rows from surveys or enrolment, not from care."),
    },
)
STATUS_SUMMARY = Table(
    "status_summary",
    "People by status.",
    {
        "status": PERSON_STATUS.columns["status"],
        "reason": PERSON_STATUS.columns["reason"],
        "people": ("BIGINT", "People."),
    },
)
ANALYSIS_SUPPORT = Table(
    "analysis_support",
    "Which analyses the extract can support. Counts are upper bounds: each stage has further conditions.",
    {
        "analysis": ("VARCHAR", "The command, and the part of it."),
        "possible": ("BOOLEAN", "Enough people have what it needs."),
        "needs": ("VARCHAR", "What it needs."),
        "needed": ("BIGINT", "How many, at least."),
        "found": ("BIGINT", "How many the extract has."),
    },
)


def check(extract: Extract, settings: Settings) -> Outcome:
    """Look over an extract under a study's settings. Nothing is matched, and nothing is stored."""
    rules = Rules(extract, settings)
    restrict_samples(rules)
    audit = audit_tables(extract, rules)
    domains = ordered(DOMAIN_SUMMARY, rules.fetch("domain_summary"))
    people = rules.fetch("person_status")
    support = _support(rules, people, settings)
    source = {"table": "observation_period", "events": "first and last care days"}[rules.fetch("period_source").item()]
    lines = [
        f"{len(people):,} people, of whom {len(people) - len(rules.fetch('care_span')):,} have no health record. "
        f"Observation time comes from {source}.",
        *_dates(domains),
        *warnings(extract, audit),
        *_listed("Concept sets that matched nothing", audit.pop(RESOLVED_CONCEPT).filter(records=0)["concept_set"]),
        *_listed("Files that were not recognised", pl.Series(extract.ignored, dtype=pl.String)),
        *_listed("This extract can support", support.filter("possible")["analysis"]),
        *_listed("It cannot support", support.filter(~pl.col("possible"))["analysis"]),
    ]
    statuses = ordered(STATUS_SUMMARY, people.group_by("status", "reason").len("people"))
    return Outcome({**audit, DOMAIN_SUMMARY: domains, STATUS_SUMMARY: statuses, ANALYSIS_SUPPORT: support}, lines)


def _dates(domains: pl.DataFrame) -> list[str]:
    if domains.is_empty():
        return ["There are no usable events."]
    unmapped = domains.select(pl.col("unmapped_share").dot("records") / pl.sum("records")).item()
    years = domains.select(pl.col("first_date").min().dt.year(), pl.col("last_date").max().dt.year()).row(0)
    return [f"Events run from {years[0]} to {years[1]}, and {unmapped:.1%} of them have no standard concept."]


def _listed(label: str, names: pl.Series) -> list[str]:
    return [f"{label}: {'; '.join(names)}."] if len(names) else []


def _support(rules: Rules, people: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    eligible = people.join(rules.fetch("eligibility").filter(pl.col("obstacle").is_null()), on="person_id")
    pairs = min(len(eligible.filter(status=status)) for status in ("case", "control_pool"))
    cases = len(people.filter(status="case"))
    have = rules.fetch("case_data").row(0, named=True)
    clustered, events = settings.biomarkers.min_people, settings.outcomes.min_events
    followed = max(events, round(settings.outcomes.min_followed_share * cases))
    needs = [
        ("cohort", "cases", 1, cases),
        ("train and compare", "eligible cases, and as many eligible controls", settings.model.min_cases, pairs),
        ("biomarkers, reduced sets", "cases with HbA1c and BMI", clustered, have["with_hba1c_and_bmi"]),
        ("biomarkers, full set", "also fasting glucose, and insulin or C-peptide", clustered, have["with_all_five"]),
        ("outcomes, death", "cases who died", events, have["deaths"]),
        ("outcomes, MACE and new drugs", "cases with later care", followed, have["with_later_care"]),
        ("outcomes, eGFR decline", "cases with creatinine on two days", events, have["with_two_creatinines"]),
    ]
    frame = pl.DataFrame(needs, schema=["analysis", "needs", "needed", "found"], orient="row")
    return ANALYSIS_SUPPORT.conform(frame.with_columns(possible=pl.col("found") >= pl.col("needed")))
