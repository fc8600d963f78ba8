import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.biomarkers.plain_table import read_plain_table
from omop_t2d.errors import DataError
from omop_t2d.settings import Settings
from tests.biomarkers.cohorts import planted, with_value

TABLE = planted(40).with_columns(c_peptide_nmol_l=0.9, cholesterol_mmol_l=5.0, creatinine_mg_dl=1.0, uacr_mg_g=17.68)
OTHER_UNITS = {
    "glucose_mg_dl": ("glucose_mmol_l", 18.015, 0),
    "insulin_uu_ml": ("insulin_pmol_l", 1 / 6, 0),
    "c_peptide_ng_ml": ("c_peptide_nmol_l", 3.02, 0),
    "hba1c_mmol_mol": ("hba1c_pct", 10.929, -23.5),
    "cholesterol_mg_dl": ("cholesterol_mmol_l", 38.67, 0),
    "creatinine_umol_l": ("creatinine_mg_dl", 88.4, 0),
    "uacr_mg_mmol": ("uacr_mg_g", 0.1131, 0),
}


@pytest.fixture
def read(tmp_path):
    def written_and_read(table, **settings):
        path = tmp_path / "people.csv"
        path.write_text(table if isinstance(table, str) else table.write_csv(), encoding="utf-8", newline="")
        return read_plain_table(path, Settings.of(biomarkers=settings))

    return written_and_read


def converted(name):
    variable, factor, shift = OTHER_UNITS[name]
    return variable, TABLE.with_columns(pl.col(variable) * factor + shift)


@pytest.mark.parametrize("name", OTHER_UNITS)
def test_a_unit_in_the_name_is_converted(read, name):
    variable, table = converted(name)
    assert read(table.rename({variable: name})).values[variable].to_list() == pytest.approx(TABLE[variable], rel=1e-3)


@pytest.mark.parametrize("name", list(OTHER_UNITS)[:-1])
def test_values_in_another_unit_than_their_name_are_refused_both_ways(read, name):
    variable, table = converted(name)
    with pytest.raises(DataError, match=f"{variable} in .*people.csv.* rename it {name}"):
        read(table)
    with pytest.raises(DataError, match=f"rename it {variable}"):
        read(TABLE.rename({variable: name}))


def test_the_insulin_factor_is_a_setting(read):
    table = TABLE.drop("insulin_pmol_l").with_columns(insulin_uu_ml=10)
    assert read(table, insulin_pmol_per_uu=6.945).values["insulin_pmol_l"][0] == pytest.approx(69.45)


def test_stray_impossible_values_are_dropped_and_counted(read):
    given = read(with_value(with_value(TABLE, 0, glucose_mmol_l=140, bmi=-99), 1, glucose_mmol_l=float("inf")))
    assert given.values.select("glucose_mmol_l", "bmi").null_count().row(0) == (2, 1)
    assert {row["variable"]: row["people"] for row in given.rejected} == {"bmi": 1, "glucose_mmol_l": 2}


def test_a_code_for_missing_is_not_taken_for_homa2(read):
    given = read(with_value(TABLE.with_columns(homa2_b=80, homa2_ir=2), 0, homa2_b=999, homa2_ir=999))
    assert {row["variable"]: row["people"] for row in given.rejected} == {"homa2_b": 1, "homa2_ir": 1}


def test_a_spreadsheets_spelling_gives_the_same_values(read):
    table = TABLE.with_columns(pl.col("sex").str.head(1).str.to_uppercase()).rename(str.upper)
    text = "\ufeffTrial export\r\n\r\n" + table.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    assert_frame_equal(read(text + ";" * (table.width - 1) + "\r\n").values, read(TABLE).values)


def test_ids_that_are_not_numbers_are_numbered_and_kept(read):
    table = TABLE.with_columns(person_id=pl.format("S-{}", pl.col("person_id") + 10)).reverse()
    assert read(table).values.select("person_id", "source_id", "bmi").row(1) == (2, "S-11", TABLE["bmi"][1])


def test_endpoints_become_rows_and_other_columns_are_named(read):
    given = read(with_value(TABLE, 3, MACE_days=400, MACE_event=1, visit_days=2, gad_7=9))
    assert given.endpoints.rows() == [(3, "mace", 400, True)]
    assert given.unused == ["visit_days", "gad_7"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.rename({"glucose_mmol_l": "Glucose"}), "Rename it glucose_mmol_l or glucose_mg_dl"),
        (TABLE.rename({"insulin_pmol_l": "fasting_insulin"}), "Rename it insulin_pmol_l"),
        (TABLE.with_columns(gada=1), "Rename it gad_positive"),
        (TABLE.drop("age_at_diagnosis"), "no column age_at_diagnosis"),
        (TABLE.drop("sex"), "no column sex"),
        (TABLE.with_columns(insulin_treated=0), "Rename it on_insulin"),
        (TABLE.with_columns(sex=1), "must say female, male"),
        (with_value(TABLE, 5, sex="mael"), "does not in 1 "),
        (TABLE.write_csv() + "Mean" + "," * (TABLE.width - 1) + "17.68\n", "a total or a note"),
        (TABLE.clear(), "no rows"),
        (with_value(TABLE, 5, person_id=6), "repeats an earlier id in 1 "),
        (with_value(TABLE, 5, person_id=None), "empty in 1 "),
        (TABLE.with_columns(death_event=0), "no death_days"),
        (TABLE.with_columns(death_event=0, death_days=-1), "negative"),
        (TABLE.with_columns(death_event=0, death_days=99999), "over 100 years, in 40 "),
        (with_value(TABLE, 5, death_days=9).with_columns(death_event=pl.col("person_id") == 5), "only one .* in 39 "),
        (with_value(TABLE, 5, death_event=1).with_columns(death_days=9), "only one .* in 39 "),
        (TABLE.with_columns(age=pl.col("age_at_diagnosis") - 5), "which column is which"),
        (TABLE.with_columns(insulin=0), "Rename it on_insulin"),
        (TABLE.with_columns(anti_gad=0), "Rename it gad_positive"),
        (TABLE.with_columns(SBP=130), "Rename it sbp_mmhg"),
        (TABLE.with_columns(smoking=0), "Rename it smoker"),
        (TABLE.with_columns(death_event=2, death_days=9), "death_event"),
    ],
)
def test_a_mistake_is_named(read, table, message):
    with pytest.raises(DataError, match=message):
        read(table)
