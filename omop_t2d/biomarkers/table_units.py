"""The measurement columns of a plain table. A column's name states its unit: see `sql/biomarkers/table_columns.csv`."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.rules.library import load_data
from omop_t2d.settings.biomarkers import BiomarkerSettings

_FEWEST_FOR_MEDIAN = 10


class UnitColumn(NamedTuple):
    """A column that a table may have. Its limits are in its own unit."""

    column_name: str
    variable: str
    unit: str
    factor: float
    shift: float
    low: float
    high: float
    lowest_median: float
    highest_median: float


def unit_columns(settings: BiomarkerSettings) -> list[UnitColumn]:
    """Every such column, with each variable's own unit first. Factors and limits are those used for a CDM."""
    scales = load_data("units").drop("unit_concept_id").unique()
    listed = load_data("table_columns").join(
        scales, on=["analyte", "unit"], how="left", suffix="_listed", maintain_order="left"
    )
    columns = listed.with_columns(
        low=pl.coalesce("low", "low_listed"),
        high=pl.coalesce("high", "high_listed"),
        factor=pl.when(unit="uU/mL").then(settings.insulin_pmol_per_uu).otherwise(pl.col("factor").fill_null(1)),
        shift=pl.col("shift").fill_null(0),
    )
    return [UnitColumn(*row) for row in columns.select(UnitColumn._fields).rows()]


def refuse_wrong_unit(values: pl.Series, column: UnitColumn, columns: Collection[UnitColumn], path: Path) -> None:
    """Refuse a column whose median no group of people with diabetes could have in the unit of its name."""
    positive = values.filter(values > 0)
    if len(positive) < _FEWEST_FOR_MEDIAN:
        return
    median = float(positive.median())  # type: ignore[arg-type]
    if column.lowest_median <= median <= column.highest_median:
        return
    fitting = [
        other
        for other in columns
        if other.variable == column.variable and other.lowest_median <= median <= other.highest_median
    ]
    remedy = f"If they are in {fitting[0].unit}, rename it {fitting[0].column_name}" if fitting else "Convert them"
    raise DataError(
        f"The values of {column.column_name} in {path} are not in its unit ({column.unit}): their median should lie "
        f"between {column.lowest_median:g} and {column.highest_median:g}. {remedy}."
    )
