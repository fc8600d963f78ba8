"""The cohort stage's results in plain sentences."""

from collections.abc import Mapping

import polars as pl

from omop_t2d.cohort import tables
from omop_t2d.settings.cohort import PhenotypeSettings
from omop_t2d.store import Table

_BALANCED = 0.1


def findings(made: Mapping[Table, pl.DataFrame]) -> list[str]:
    """Who was found, who was matched, how well, and with what features."""
    people, members = made[tables.PERSON_STATUS], made[tables.STUDY_MEMBER]
    cases, pool = (people.filter(status=status) for status in ("case", "control_pool"))
    routes = ", ".join(
        f"{count:,} by {route.replace('both', 'code and lab')}" for route, count in made[tables.CASE_ROUTE].rows()
    )
    lines = [f"Of {len(people):,} people, {len(cases):,} are cases ({routes}) and {len(pool):,} may be controls."]
    if members.is_empty():
        return [*lines, f"No case could be matched: {_why_unmatched(cases, pool)}."]
    matched = int(members["is_case"].sum())
    eligible = matched + len(cases.filter(study_status="not matched"))
    return [
        *lines,
        f"{matched:,} of {eligible:,} eligible cases were matched to {len(members) - matched:,} controls. "
        f"Concepts among their features: {len(made[tables.CONCEPT_NAME]):,}.",
        _balance(made[tables.BALANCE], made[tables.BASELINE]),
    ]


def _why_unmatched(cases: pl.DataFrame, pool: pl.DataFrame) -> str:
    if pool.is_empty():
        return "nobody in the extract may be a control. Include people without diabetes"
    for group, people in (("case", cases), ("possible control", pool)):
        if "not matched" not in people["study_status"]:
            return f"no {group} is eligible (most often: {people['study_status'].mode().min()!s})"
    return "no possible control is like enough to a case. The table baseline shows how they differ"


def _balance(balance: pl.DataFrame, baseline: pl.DataFrame) -> str:
    gaps = balance.drop_nulls("smd_after").sort(pl.col("smd_after").abs(), maintain_order=True)
    line = "No covariate varies."
    if not gaps.is_empty():
        name, _, largest = gaps.row(-1)
        verdict = "" if abs(largest) < _BALANCED else f", so the arms are not balanced (the limit is {_BALANCED})"
        line = f"The largest standardised difference after matching is {abs(largest):.3f}, for {name}{verdict}."
    counts = (
        baseline.filter(sample="eligible").group_by("covariate", maintain_order=True).agg(pl.sum("missing", "people"))
    )
    lacking = [f"{name} {missing / (missing + known):.0%}" for name, missing, known in counts.rows() if missing]
    return f"{line} Missing among the eligible: {', '.join(lacking)}." if lacking else line


def no_case_message(settings: PhenotypeSettings, searched: list[str]) -> str:
    """What was searched for, where, in vain."""
    return (
        f"No case of type 2 diabetes was found in {', '.join(searched) or 'any table that could hold one'}. "
        "Searched for type 2 codes (ICD-10 E11, ICD-9 250.x0 and 250.x2, and their concepts), and for "
        f"{settings.abnormal_labs} or more labs with HbA1c of at least {settings.hba1c_percent:g}%, fasting glucose of "
        f"{settings.fasting_glucose_mg_dl:g} mg/dL or OGTT of {settings.ogtt_mg_dl:g} mg/dL. "
        "`omop-t2d check` shows what the extract holds."
    )
