"""Baseline values and follow-up from a plain table with a row for each person, as trial data comes."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import polars as pl

from omop_t2d.biomarkers.table_units import UnitColumn, refuse_wrong_unit, unit_columns
from omop_t2d.biomarkers.tables import SUPPLIED_ENDPOINT
from omop_t2d.errors import DataError
from omop_t2d.settings import Settings
from omop_t2d.tabular.header import plain_name
from omop_t2d.tabular.read import column_names, read_table

_TEXT = ("person_id", "sex", "race", "region")
_FLAGS = ("smoker", "established_cvd", "on_insulin", "gad_positive")
_ALIASES = {
    "person_id": ("id", "subject_id", "patient_id", "participant_id", "usubjid"),
    "sex": ("gender",),
    "on_insulin": ("insulin_user", "insulin_use", "insulin_therapy"),
    "gad_positive": ("gada_positive",),
}
_SEXES: dict[str, str | None] = {
    **dict.fromkeys(("female", "f", "woman", "women", "w"), "female"),
    **dict.fromkeys(("male", "m", "man", "men"), "male"),
    **dict.fromkeys(("other", "unknown", "u", "intersex", "undifferentiated", "n/a", "missing", "."), None),
}
# Patterns of names under which a variable may hide, in the order in which they are tried.
_LOOK_ALIKES = (
    ("age_at_diagnosis", "age.*(diag|onset|dx)"),
    ("hba1c_pct", "a1c"),
    ("bmi", "^bmi"),
    ("glucose_mmol_l", "glucose|^fpg"),
    ("on_insulin", "insulin.*(use|treat|therap)|(use|treat|tak).*insulin"),
    ("insulin_pmol_l", "insulin"),
    ("on_insulin", "insulin$|insulin_(yn|flag)"),
    ("c_peptide_nmol_l", "peptide"),
    ("homa2_b", "homa2_?%?b"),
    ("homa2_ir", "homa2_?ir"),
    ("gad_positive", "^(anti_?)?gad(a|ab)?(65)?($|_[^7])"),
    ("smoker", "^(current_)?smok"),
    ("sbp_mmhg", "^sbp|^systolic"),
    ("cholesterol_mmol_l", "^(total_)?chol(esterol)?(_|$)"),
    ("hdl_mmol_l", "^hdl"),
    ("creatinine_mg_dl", "^(serum_)?creatinine(?!_clear)"),
    ("uacr_mg_g", "^u?acr(_|$)"),
)
_REQUIRED_MEASUREMENTS = ("age_at_diagnosis", "hba1c_pct")
_LONGEST_FOLLOW_UP_DAYS = 36_525


class PlainTable(NamedTuple):
    """What a table gave."""

    values: pl.DataFrame
    """The columns of `biomarker_baseline` that the table has, in its units, by person_id."""
    endpoints: pl.DataFrame
    rejected: list[dict]
    """Rows of `biomarker_rejected`."""
    unused: list[str]
    """The columns that were not read."""


def read_plain_table(path: Path, settings: Settings) -> PlainTable:
    """Read `path`. A column in the wrong unit is refused, and an impossible value is dropped and counted."""
    units = unit_columns(settings.biomarkers)
    types = {
        **dict.fromkeys(_TEXT, pl.String),
        **dict.fromkeys(_FLAGS, pl.Boolean),
        **dict.fromkeys((column.column_name for column in units), pl.Float64),
    }
    known = {*types, *(alias for aliases in _ALIASES.values() for alias in aliases)}
    header = [plain_name(name) for name in column_names(path, known=known)]
    endpoints = _endpoint_names(header, path)
    for endpoint in endpoints:
        types |= {f"{endpoint}_days": pl.Float64, f"{endpoint}_event": pl.Boolean}
    table = read_table(
        path, types, required=("person_id", "sex"), aliases=_ALIASES, settings=settings.files, keep_absent=False
    )
    table = _with_ids(table.filter(pl.any_horizontal(pl.all().is_not_null())), path)
    present = [column for column in units if column.column_name in table.columns]
    unused = [name for name in header if name not in known and name not in types]
    _refuse_unnamed({*table.columns, *(column.variable for column in present)}, unused, units, path)
    for column in present:
        refuse_wrong_unit(table[column.column_name], column, units, path)
    measurements, rejected = _measurements(table, present)
    others = table.select(name for name in (*_TEXT, *_FLAGS, "source_id") if name in table.columns)
    values = others.with_columns(*measurements, sex=_sex(table["sex"], path))
    _refuse_swapped_ages(values, path)
    return PlainTable(values, _follow_up(table, endpoints, path), rejected, unused)


def _with_ids(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """The rows in order of person_id. Ids that are not whole numbers are numbered, and kept as source_id."""
    written = table["person_id"]
    if table.is_empty():
        raise DataError(f"{path} has no rows.")
    if written.has_nulls():
        raise DataError(f"Column person_id of {path} is empty in {written.null_count():,} of its rows. Fill it in.")
    numbers = written.str.replace(r"\.0+$", "").cast(pl.Int64, strict=False)
    if 0 < numbers.null_count() < len(table) / 2 and not table.filter(numbers.is_null())["sex"].count():
        raise DataError(f"{path} has a row with text for person_id and no sex. If it is a total or a note, remove it.")
    ids = written if numbers.has_nulls() else numbers
    if repeats := len(ids) - ids.n_unique():
        raise DataError(
            f"Column person_id of {path} repeats an earlier id in {repeats:,} of its rows. "
            "Keep one baseline row for each person."
        )
    if numbers.has_nulls():
        return table.with_columns(source_id=written, person_id=written.rank("ordinal").cast(pl.Int64)).sort("person_id")
    return table.with_columns(person_id=numbers).sort("person_id")


def _sex(written: pl.Series, path: Path) -> pl.Series:
    words = written.str.to_lowercase()
    if strange := (~words.is_in(list(_SEXES))).sum():
        raise DataError(
            f"Column sex of {path} must say female, male (or F, M), other or unknown, and does not in {strange:,} of "
            "its rows. Recode it. Numbers are not read, since studies use them differently."
        )
    return words.replace_strict(_SEXES, return_dtype=pl.String)


def _refuse_unnamed(found: Collection[str], unused: list[str], units: list[UnitColumn], path: Path) -> None:
    """Refuse a table that lacks a needed variable, or has one under a name that would be passed over."""
    for variable, pattern in _LOOK_ALIKES:
        if variable in found:
            continue
        names = " or ".join([column.column_name for column in units if column.variable == variable] or [variable])
        for name in (name for name in unused if re.search(pattern, name)):
            raise DataError(
                f"Column {name} of {path} is not a known name. Rename it {names} if it holds that, or remove it."
            )
        if variable in _REQUIRED_MEASUREMENTS:
            raise DataError(f"{path} has no column {names}. Add it, or correct its name.")


def _refuse_swapped_ages(values: pl.DataFrame, path: Path) -> None:
    """A few diagnoses may seem to lie ahead, where ages are rounded or capped. Most cannot."""
    if "age" in values.columns:
        duration = values["age"] - values["age_at_diagnosis"]
        if (duration < 0).sum() > duration.count() / 2:
            raise DataError(f"In most rows of {path}, age_at_diagnosis is above age. Check which column is which.")


def _measurements(table: pl.DataFrame, columns: list[UnitColumn]) -> tuple[list[pl.Series], list[dict]]:
    """Each variable from the first of its columns that has a possible value, and the counts of impossible ones."""
    converted: dict[str, pl.Series] = {}
    rejected = []
    for column in columns:
        written = pl.col(column.column_name)
        possible = pl.when(written.is_between(column.low, column.high)).then(written * column.factor + column.shift)
        values = table.select(possible.alias(column.variable)).to_series()
        converted[column.variable] = converted.get(column.variable, values).fill_null(values)
        if impossible := table[column.column_name].count() - values.count():
            reason = f"not between {column.low:g} and {column.high:g} {column.unit}"
            rejected.append({"variable": column.variable, "reason": reason, "people": impossible})
    return list(converted.values()), rejected


def _endpoint_names(header: list[str], path: Path) -> list[str]:
    names = sorted({name.removesuffix("_event") for name in header if name.endswith("_event")})
    for name in (name for name in names if f"{name}_days" not in header):
        raise DataError(f"{path} has the column {name}_event but no {name}_days. Add it, or rename {name}_event.")
    return names


def _follow_up(table: pl.DataFrame, endpoints: list[str], path: Path) -> pl.DataFrame:
    """The endpoints as rows. A person with neither the days nor the event was not followed.

    One without the other is refused: it is mostly the censored whose cell is empty, and to drop them biases everything.
    """
    parts = [SUPPLIED_ENDPOINT.of([])]
    for name in endpoints:
        rows = table.select("person_id", endpoint=pl.lit(name), days=f"{name}_days", event=f"{name}_event")
        if impossible := (~rows["days"].is_between(0, _LONGEST_FOLLOW_UP_DAYS)).sum():
            raise DataError(
                f"Column {name}_days of {path} is negative, or over 100 years, in {impossible:,} of its rows. "
                f"Count days from baseline, or empty {name}_days and {name}_event there."
            )
        if halves := (rows["days"].is_null() != rows["event"].is_null()).sum():
            raise DataError(
                f"{path} has only one of {name}_days and {name}_event in {halves:,} of its rows. Give a person without "
                "the event a 0 and the days for which they were followed. Empty both for a person who was not followed."
            )
        parts.append(rows.drop_nulls())
    return pl.concat(parts)
