"""The cohort stage: cases, controls, the matched study and its features (Zhang et al. 2025)."""

from pathlib import Path

import polars as pl

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import tables
from omop_t2d.cohort.attrition import attrition
from omop_t2d.cohort.audit import audit_tables, ordered, warnings
from omop_t2d.cohort.balance import describe, histogram
from omop_t2d.cohort.findings import findings, no_case_message
from omop_t2d.cohort.matched_study import HEALTH, RECORD, MatchedStudy, match_study
from omop_t2d.cohort.supplied import read_cases
from omop_t2d.errors import DataError
from omop_t2d.rules.library import load_data
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings
from omop_t2d.stage import Context, Outcome
from omop_t2d.store import Table

Tables = dict[Table, pl.DataFrame]


def run(
    context: Context,
    extract: Extract,
    *,
    genotyped: pl.Series | None = None,
    dropped: pl.Series | None = None,
    cohort_table: Path | None = None,
) -> Outcome:
    """Find the cases and match them, among the `genotyped` if given and never among the `dropped`.

    A `cohort_table` in OHDSI's layout stands in for the case definition.
    """
    settings = context.settings
    rules = Rules(extract, settings)
    notes = _supply_cases(rules, cohort_table, settings) if cohort_table else _require_cases(rules, extract, settings)
    restrict_samples(rules, genotyped, dropped)

    offers = rules.fetch("offer_profile")
    study = match_study(offers.filter("is_eligible"), settings.matching, seed=settings.seed)
    rules.put("matched", study.members.select("person_id", "is_case", "index_date"))
    profiled = pl.concat([offers.filter("is_case"), study.members.filter(~pl.col("is_case")).select(offers.columns)])
    rules.put("feature_window", profiled.filter("is_eligible").select("person_id", "cutoff_date"))

    audit = audit_tables(extract, rules)
    summary = {
        "case_definition": "cohort table" if cohort_table else "phenotype",
        "observation_source": rules.fetch("period_source").item(),
        "caliper": study.caliper,
        "partial_export": extract.partial,
    }
    features = rules.fetch("code_feature", sort=True)
    names = rules.fetch("used_concept").filter(pl.col("concept_id").is_in(features["concept_id"].unique().implode()))
    made = {
        **_people_tables(rules, profiled),
        **_study_tables(study),
        tables.CODE_FEATURE: features,
        tables.CONCEPT_NAME: ordered(tables.CONCEPT_NAME, names),
        tables.REMOVED_FEATURE: ordered(tables.REMOVED_FEATURE, rules.fetch("removed_feature")),
        tables.COHORT_SUMMARY: tables.COHORT_SUMMARY.of([summary]),
        **audit,
    }
    made = {table: table.conform(frame) for table, frame in made.items()}
    return Outcome(made, [*findings(made), *notes, *warnings(extract, audit)])


def restrict_samples(rules: Rules, genotyped: pl.Series | None = None, dropped: pl.Series | None = None) -> None:
    """Tell the rules whom the study is limited to, and whom it must leave out."""
    if genotyped is not None and not rules.fetch("person_sex")["person_id"].is_in(genotyped.implode()).any():
        raise DataError("No sample id in the genotypes is a person_id of the CDM. Use files of the same release.")
    for name, ids in (("genotyped", genotyped), ("dropped", dropped)):
        rules.put(name, pl.DataFrame({"person_id": [] if ids is None else ids.unique()}, {"person_id": pl.Int64}))


def _require_cases(rules: Rules, extract: Extract, settings: Settings) -> list[str]:
    if rules.fetch("diabetes_case").is_empty():
        searched = [name for name in ("condition_occurrence", "observation", "measurement") if extract.has(name)]
        if rules.fetch("type_2_onset").is_empty():
            raise DataError(no_case_message(settings.phenotype, searched))
        raise DataError(
            "No case of type 2 diabetes was found: everyone with a type 2 code or abnormal labs has more days of "
            "type 1 or secondary diabetes codes. Set exclude_other_types to false in [phenotype] to count them."
        )
    return []


def _supply_cases(rules: Rules, path: Path, settings: Settings) -> list[str]:
    listed = read_cases(path, settings)
    cases = listed.join(rules.fetch("person_sex"), on="person_id", how="semi")
    if cases.is_empty():
        raise DataError(f"No subject_id in {path} is a person_id of the CDM. Make the cohort on this CDM.")
    rules.put("diabetes_case", cases)
    unknown = len(listed) - len(cases)
    return [f"Subjects of the cohort table who are not in the CDM, and so left out: {unknown:,}."] if unknown else []


def _people_tables(rules: Rules, profiled: pl.DataFrame) -> Tables:
    people = rules.fetch("study_status").sort("person_id")
    return {
        tables.PERSON_STATUS: people,
        tables.PERSON_PROFILE: profiled.join(rules.fetch("demographics"), on="person_id").sort("person_id"),
        tables.COHORT: ordered(tables.COHORT, rules.fetch("cohort")),
        tables.COHORT_DEFINITION: load_data("cohort_definition"),
        tables.ATTRITION: attrition(people),
        tables.CASE_ROUTE: people["route"].drop_nulls().value_counts(name="people").sort("route"),
        tables.EVIDENCE: ordered(tables.EVIDENCE, rules.fetch("evidence")),
    }


def _study_tables(study: MatchedStudy) -> Tables:
    samples = {"eligible": study.eligible, "matched": study.members}
    baseline = [row for name, people in samples.items() for row in describe(people, [*HEALTH, *RECORD], name)]
    return {
        tables.STUDY_MEMBER: study.members.sort("person_id"),
        tables.BALANCE: study.balance,
        tables.BASELINE: tables.BASELINE.of(baseline),
        tables.PROPENSITY_HISTOGRAM: tables.PROPENSITY_HISTOGRAM.of(
            [row for name, people in samples.items() for row in histogram(people, name)]
        ),
    }
