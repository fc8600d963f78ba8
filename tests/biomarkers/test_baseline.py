"""The rules of sql/biomarkers. Everyone is diagnosed on day 0, at the age of 50."""

from collections import defaultdict
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.biomarkers import stage, tables
from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import stage as cohort
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings
from omop_t2d.synthetic.cdm import generate
from tests.biomarkers.cohorts import QUICK, labels
from tests.engines.every import resources
from tests.stages import context

LABS = {
    "hba1c": (3004410, 8554),
    "ifcc": (3004410, 9579),
    "bmi": (3038553, 9531),
    "glucose": (3037110, 8753),
    "glucose_mg": (3037110, 8840),
    "random_glucose": (3004501, 8753),
    "insulin": (3016244, 8729),
    "insulin_uu": (3016244, 9093),
    "c_peptide_ng": (3010084, 8842),
    "sbp": (3004249, 8876),
    "creatinine_umol": (3020564, 8749),
    "gad": (3020148, 8985),
}


def on(day):
    return date(2010, 1, 1) + timedelta(int(day))


def lab(day, name, value, **columns):
    concept, unit = LABS[name]
    row = {"measurement_concept_id": concept, "unit_concept_id": unit, "value_as_number": value and float(value)}
    return "measurement", {"measurement_date": on(day), **row, **columns}


def panel(day):
    return [lab(day, "hba1c", 7), lab(day, "bmi", 30), lab(day, "glucose", 8), lab(day, "insulin", 90)]


def glargine(start, end):
    dates = {"drug_exposure_start_date": on(start), "drug_exposure_end_date": on(end)}
    return "drug_exposure", {"drug_concept_id": 1502905, **dates}


def code(day, icd):
    return "condition_occurrence", {
        "condition_start_date": on(day),
        "condition_source_value": icd,
        "condition_concept_id": 0,
    }


def smoking(day, answer):
    return "observation", {
        "observation_date": on(day),
        "observation_concept_id": 43054909,
        "value_as_concept_id": answer,
    }


CASES = {
    "the day of diagnosis counts": (panel(0), {"baseline_date": on(0), "age_at_diagnosis": 50, "insulin_pmol_l": 90}),
    "the day before does not": (panel(-1), {"baseline_date": None, "hba1c_pct": None, "age_at_diagnosis": 50}),
    "the earliest full panel stands": ([*panel(365), *panel(900)], {"baseline_date": on(365), "age": 51}),
    "a full panel beats an earlier partial one": ([*panel(0)[:2], *panel(400)], {"baseline_date": on(400)}),
    "labs may lie 90 days apart": ([lab(0, "hba1c", 9), *panel(90)[1:]], {"baseline_date": on(90), "hba1c_pct": 9}),
    "but not 91": ([lab(0, "hba1c", 9), *panel(91)[1:]], {"baseline_date": on(0), "bmi": None, "insulin_pmol_l": None}),
    "insulin needs a glucose that day": ([*panel(0)[:3], lab(1, "insulin", 90)], {"insulin_pmol_l": None}),
    "which must be fasting": ([*panel(0)[:2], lab(0, "random_glucose", 8), panel(0)[3]], {"insulin_pmol_l": None}),
    "the lowest insulin of a day is the fasting one": ([*panel(0), lab(0, "insulin", 600)], {"insulin_pmol_l": 90}),
    "units are converted": (
        [lab(0, "ifcc", 53), lab(0, "glucose_mg", 126), lab(0, "insulin_uu", 10), lab(0, "c_peptide_ng", 3.02)],
        {"hba1c_pct": 7, "glucose_mmol_l": 7, "insulin_pmol_l": 60, "c_peptide_nmol_l": 1},
    ),
    "glucose in the wrong unit is not used": (
        [*panel(0)[:2], lab(0, "glucose", 126), panel(0)[3]],
        {"glucose_mmol_l": None},
    ),
    "risk factors are the latest of the year before": (
        [
            *panel(400),
            lab(35, "creatinine_umol", 88.4),
            lab(100, "sbp", 120),
            lab(399, "sbp", 130),
            lab(401, "sbp", 140),
        ],
        {"sbp_mmhg": 130, "creatinine_mg_dl": 1},
    ),
    "and no older": ([*panel(400), lab(34, "sbp", 120)], {"sbp_mmhg": None}),
    "smoking is the latest word before baseline": (
        [*panel(0), smoking(-900, 4298794), smoking(-500, 4310250), smoking(1, 4298794)],
        {"smoker": False},
    ),
    "a long course of insulin": ([*panel(0), glargine(-2000, -365)], {"on_insulin": True}),
    "insulin long ago or later": ([*panel(0), glargine(-900, -366), glargine(1, 30)], {"on_insulin": False}),
    "insulin by its code": ([*panel(0), code(-9, "Z79.4")], {"on_insulin": True}),
    "an old infarct": ([*panel(0), code(-3000, "412")], {"established_cvd": True}),
    "a later stroke or an earlier bleed": (
        [*panel(0), code(1, "I63.9"), code(-9, "I61.9")],
        {"established_cvd": False},
    ),
    "no GAD test": (panel(0), {"gad_positive": None}),
    "GAD above the usual limit": ([lab(700, "gad", 40), lab(0, "gad", 1)], {"gad_positive": True}),
    "GAD below the laboratory's": ([lab(0, "gad", 8, range_high=10.0)], {"gad_positive": False}),
    "GAD with 0 for no limit": ([lab(0, "gad", 2, range_high=0.0)], {"gad_positive": False}),
    "GAD with a code for no value": ([lab(0, "gad", 9999999)], {"gad_positive": None}),
    "GAD in nmol/L, unmapped": (
        [lab(0, "gad", 0.5, unit_concept_id=0, unit_source_value="nmol/L")],
        {"gad_positive": True},
    ),
    "GAD less than": ([lab(0, "gad", 10, operator_concept_id=4171756)], {"gad_positive": False}),
    "GAD in words": ([lab(0, "gad", None, value_as_concept_id=9191)], {"gad_positive": True}),
}


def baselines(histories, engine="duckdb"):
    rows = defaultdict(list)
    for person_id, records in enumerate(histories):
        for table, row in records:
            rows[table].append({"person_id": person_id, **row})
    people = pl.DataFrame({"person_id": range(len(histories)), "gender_concept_id": 8532, "year_of_birth": 1960})
    frames = {table: pl.DataFrame(records, infer_schema_length=None) for table, records in rows.items()}
    frames["person"] = people.with_columns(month_of_birth=1, day_of_birth=1)
    with Extract(frames, resources=resources(engine)) as extract:
        rules = Rules(extract, Settings.of())
        rules.put("biomarker_case", people.select("person_id", index_date=on(0)))
        return rules.fetch("biomarkers/biomarker_value").sort("person_id")


def run_on(sources, folder, **settings):
    with Extract(sources, resources=resources()) as extract:
        made = cohort.run(context(folder), extract, genotyped=None, dropped=None, cohort_table=None)
        return stage.run(context(folder, made.tables, biomarkers=QUICK | settings), extract=extract)


@pytest.fixture(scope="module")
def found():
    return baselines([records for records, _ in CASES.values()])


@pytest.mark.parametrize("case", CASES)
def test_rule(found, case):
    row, expected = found.row(list(CASES).index(case), named=True), CASES[case][1]
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=0.01)


@pytest.mark.spark
def test_spark_gives_the_same_baselines(found):
    assert_frame_equal(baselines([records for records, _ in CASES.values()], "spark"), found, check_dtypes=False)


def test_the_window_equals_a_naive_search():
    rng = np.random.default_rng(0)
    names = ("hba1c", "bmi", "glucose", "insulin")
    people = [{name: set(rng.integers(-2, 12, rng.integers(7)) * 30) for name in names} for _ in range(400)]

    def naive(days):
        def lacks(last):
            window = set(range(max(last - 90, 0), last + 1))
            return [not window & wanted for wanted in (days["hba1c"], days["glucose"] & days["insulin"], days["bmi"])]

        best = min(range(400), key=lacks)
        return None if lacks(best)[0] else on(best)

    found = baselines([[lab(day, name, 15) for name in names for day in days[name]] for days in people])
    assert found["baseline_date"].to_list() == [naive(days) for days in people]


def test_planted_subtypes_are_recovered_from_a_synthetic_cdm(tmp_path):
    frames = generate(4000, seed=1, rows_per_person=60)
    truth = frames.pop("truth")
    found = labels(run_on(frames, tmp_path))
    subtyped = truth.filter(pl.col("person_id").is_in(list(found)))
    assert len(subtyped) > 400
    assert not subtyped["gad_positive"].any()
    assert np.mean([found[person] == name for person, name in subtyped.select("person_id", "ahlqvist").rows()]) > 0.85


def test_the_nhanes_cdm_gives_the_values_of_the_nhanes_table(test_data, tmp_path):
    baseline = run_on(test_data / "omop/nhanes", tmp_path).tables[tables.BIOMARKER_BASELINE]
    table = pl.read_csv(test_data / "nhanes/biomarkers.csv").sort("person_id")
    found = baseline.join(table, on="person_id", how="semi", maintain_order="left")
    assert found["included"].sum() == len(table)
    assert found["homa2_ir"].count() > 0.9 * len(table)
    for name in table.columns[4:-2]:
        assert (found[name].cast(pl.Float64) - table[name]).abs().max() < 0.001, name
    assert (found["age_at_diagnosis"] - table["age_at_diagnosis"]).abs().median() < 0.6
