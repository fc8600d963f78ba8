"""A user's own virtual data set, from a table of means, standard deviations and correlations."""

from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.biomarkers.lognormal import LogNormal
from omop_t2d.biomarkers.table_units import UnitColumn, unit_columns
from omop_t2d.biomarkers.virtual import DRAWN
from omop_t2d.errors import DataError
from omop_t2d.settings import Settings
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.read import column_names, read_table

_REQUIRED = {"variable": pl.String, "mean": pl.Float64, "sd": pl.Float64}


def read_parameters(path: Path, settings: Settings) -> LogNormal:
    """Read a row for each of the five variables: `variable`, `mean`, `sd`, and a column for each it correlates with.

    Variables are named as in a biomarker table. A correlation may be given on either side of the diagonal, and one
    that is left out is 0.
    """
    units = {column.column_name: column for column in unit_columns(settings.biomarkers) if column.variable in DRAWN}
    types = {**_REQUIRED, **dict.fromkeys(units, pl.Float64)}
    table = read_table(path, types, required=_REQUIRED, settings=settings.files, keep_absent=False)
    for name in (name for name in column_names(path, known=types) if plain_name(name) not in types):
        raise DataError(f"Column {name} of {path} is not one of the variables. Name it after its row, or remove it.")
    rows = {plain_name(row["variable"]): row for row in table.drop_nulls("variable").to_dicts()}
    if table["variable"].count() != len(DRAWN) or {units[n].variable for n in rows if n in units} != set(DRAWN):
        raise DataError(f"Column variable of {path} must name each of {', '.join(DRAWN)} once, in any known unit.")
    ordered = sorted(((units[name], row) for name, row in rows.items()), key=lambda pair: DRAWN.index(pair[0].variable))
    mean, sd = np.array([_moments(column, row, path) for column, row in ordered]).T
    given = np.full((len(DRAWN), len(DRAWN)), np.nan)
    for name in units.keys() & set(table.columns):
        given[:, DRAWN.index(units[name].variable)] = np.array([row[name] for _, row in ordered], dtype=float)
    return LogNormal(mean, sd, _correlation(given, path))


def _moments(column: UnitColumn, row: dict, path: Path) -> tuple[float, float]:
    mean, sd = row["mean"] or 0, row["sd"] or 0
    if not column.lowest_median <= mean <= column.highest_median:
        raise DataError(
            f"The mean of {column.column_name} in {path} must lie between {column.lowest_median:g} and "
            f"{column.highest_median:g} {column.unit}. Convert it, or name the variable after its unit."
        )
    if not 0 < sd < column.high:
        raise DataError(f"The sd of {column.column_name} in {path} must be above 0 and below {column.high:g}.")
    return mean * column.factor + column.shift, sd * column.factor


def _correlation(given: np.ndarray, path: Path) -> np.ndarray:
    if (np.abs(given - given.T) > 1e-9).any():
        raise DataError(f"{path} gives two different correlations for one pair of variables. Keep one.")
    correlation = np.where(np.isnan(given), given.T, given)
    correlation = np.where(np.isnan(correlation), np.eye(len(given)), correlation)
    possible = (np.abs(correlation) <= 1).all() and (np.diag(correlation) == 1).all()
    if not possible or np.linalg.eigvalsh(correlation).min() < -1e-9:
        raise DataError(
            f"No data can have the correlations in {path}. Each must lie between -1 and 1, a variable's with itself "
            "is 1, and together they must be positive semi-definite."
        )
    return correlation
