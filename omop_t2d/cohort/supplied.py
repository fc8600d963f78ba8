"""Cases from an OHDSI cohort table, such as ATLAS makes."""

from pathlib import Path

import polars as pl

from omop_t2d.errors import DataError, UsageError
from omop_t2d.settings import Settings
from omop_t2d.tabular.read import read_table

_COLUMNS = {"cohort_definition_id": pl.Int64, "subject_id": pl.Int64, "cohort_start_date": pl.Date}
_REQUIRED = ["subject_id", "cohort_start_date"]


def read_cases(path: Path, settings: Settings) -> pl.DataFrame:
    """The cohort's subjects at their first entry, in the shape of the step `diabetes_case`."""
    rows = read_table(
        path, _COLUMNS, required=_REQUIRED, aliases={"subject_id": ["person_id"]}, settings=settings.files
    )
    rows = _one_cohort(rows, path, settings.phenotype.cohort_definition_id)
    for column in _REQUIRED:
        if rows[column].has_nulls():
            raise DataError(f"Column {column} of {path} has empty cells. Fill them in, or remove those rows.")
    first = rows.group_by(person_id="subject_id").agg(index_date=pl.col("cohort_start_date").min())
    return first.with_columns(qualified_date="index_date", route=pl.lit("cohort table"))


def _one_cohort(rows: pl.DataFrame, path: Path, chosen: int | None) -> pl.DataFrame:
    cohorts = rows["cohort_definition_id"].drop_nulls().unique().sort()
    listed = ", ".join(map(str, cohorts.head(20))) or "none"
    if chosen is None and len(cohorts) > 1:
        raise UsageError(f"{path} holds the cohorts {listed}. Choose one with cohort_definition_id in [phenotype].")
    if chosen is not None and chosen not in cohorts:
        raise UsageError(f"{path} has no cohort_definition_id {chosen}. It has: {listed}.")
    return rows if chosen is None else rows.filter(cohort_definition_id=chosen)
