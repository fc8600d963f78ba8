"""The stage on a plain table's baseline, built here with a known model."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from omop_t2d.biomarkers.tables import BIOMARKER_BASELINE, BIOMARKER_SET, BIOMARKER_SUBTYPE, SUBTYPES, SUPPLIED_ENDPOINT
from omop_t2d.cohort.tables import PERSON_STATUS
from omop_t2d.errors import DataError, UnsupportedError, UsageError
from omop_t2d.outcomes import stage
from omop_t2d.outcomes.tables import (
    CONCORDANCE,
    CONCORDANCE_DIFFERENCE,
    ENDPOINT_SUMMARY,
    HAZARD_RATIO,
    SUBTYPE_OVERLAP,
    SURVIVAL_CURVE,
)
from omop_t2d.subtypes.tables import SUBTYPE
from tests.outcomes.survival import censored_times
from tests.stages import context

RANGES = {
    "age": (45, 85),
    "age_at_diagnosis": (30, 45),
    "hba1c_pct": (5, 12),
    "bmi": (20, 45),
    "homa2_b": (20, 200),
    "homa2_ir": (0.5, 8),
    "sbp_mmhg": (100, 180),
    "cholesterol_mmol_l": (3, 8),
    "hdl_mmol_l": (0.7, 2),
    "creatinine_mg_dl": (0.5, 2),
    "uacr_mg_g": (1, 400),
}


def earlier(size=800, *, sets=None, endpoint="mace", seed=0, **columns):
    """Tables in which age and SIDD raise the hazard. `sets` says how many people each variable set reaches."""
    rng, sets = np.random.default_rng(seed), sets or {"ahlqvist": size}
    people = pl.DataFrame(
        {
            "person_id": range(size),
            "sex": rng.choice(["female", "male"], size),
            "half": rng.choice(["training", "validation"], size),
            "smoker": rng.random(size) < 0.2,
            "subtype": rng.choice(SUBTYPES, size),
            **{name: rng.uniform(*limits, size) for name, limits in RANGES.items()},
        }
    )
    days, event = censored_times(rng, (0.1 * (people["age"] - 65) + (people["subtype"] == "SIDD")).to_numpy())
    people = people.with_columns(source=pl.lit("table"), included=True, days=days, event=event).with_columns(**columns)
    subtypes = [people.head(count).with_columns(variable_set=pl.lit(name)) for name, count in sets.items()]
    reach = [
        {"variable_set": name, "people": count, "is_main": name == next(iter(sets))} for name, count in sets.items()
    ]
    return {
        BIOMARKER_BASELINE: BIOMARKER_BASELINE.of(people.to_dicts()),
        BIOMARKER_SUBTYPE: BIOMARKER_SUBTYPE.of(pl.concat(subtypes).to_dicts()),
        BIOMARKER_SET: BIOMARKER_SET.of(reach),
        SUPPLIED_ENDPOINT: people.with_columns(endpoint=pl.lit(endpoint)),
    }


def run(tables, protocol="recommended", **chosen):
    return stage.run(context(None, tables, protocol, outcomes=chosen), extract=None)


def headlines(outcome):
    return outcome.tables[CONCORDANCE_DIFFERENCE].filter("headline").select("comparator", "verdict").rows()


def people_by_grouping(outcome):
    return dict(outcome.tables[CONCORDANCE].select("grouping", "people").rows())


def test_the_answer_is_in_the_headline_rows_and_in_words():
    outcome = run(earlier(2000))
    assert headlines(outcome) == [("score", "worse"), ("score", "adds")]
    assert "against SCORE: worse for mace (C -0." in outcome.findings[1]
    assert "a gain on top for mace (C +0." in outcome.findings[1]
    sidd = outcome.tables[HAZARD_RATIO].filter(grouping="ahlqvist", level="SIDD").row(0, named=True)
    assert sidd["reference"] == "MOD"
    assert 1.7 < sidd["hazard_ratio"] < np.e + 0.3


def test_the_curves_hold_the_people_and_events_of_the_forest_plot():
    tables = run(earlier()).tables
    curves = tables[SURVIVAL_CURVE].group_by("grouping", "level").agg(pl.max("at_risk"), pl.sum("events"))
    levels = tables[HAZARD_RATIO].filter(~pl.col("reference").is_in(["per SD", "not male"]), pl.col("people") > 0)
    assert set(curves.rows()) == set(levels.select("grouping", "level", "people", "events").rows())


def test_a_rare_grouping_shrinks_no_other():
    uacr = pl.when(pl.col("person_id") >= 700).then("uacr_mg_g")
    outcome = run(earlier(sets={"ahlqvist": 200, "age_bmi_hba1c": 800}, uacr_mg_g=uacr))
    people = people_by_grouping(outcome)
    assert [people[name] for name in ("ahlqvist", "age_bmi_hba1c", "score", "kdigo")] == [200, 800, 800, 100]
    assert 400 < people["score2_diabetes"] < 600
    compared = outcome.tables[CONCORDANCE_DIFFERENCE].filter(comparison="head to head")
    pairs = compared.select("grouping", "comparator", "people").rows()
    assert {("age_bmi_hba1c", "score", 800), ("age_bmi_hba1c", "kdigo", 100), ("ahlqvist", "kdigo", 0)} < set(pairs)


def test_a_reduced_set_is_never_called_ahlqvist():
    outcome = run(earlier(sets={"age_bmi_hba1c": 800}))
    assert not outcome.tables[HAZARD_RATIO]["grouping"].str.contains("ahlqvist").any()
    assert "reduced set age_bmi_hba1c" in outcome.findings[1]


def test_without_the_ordinary_score_the_answer_is_against_age_and_sex():
    outcome = run(earlier(endpoint="egfr_decline", uacr_mg_g=None))
    assert [comparator for comparator, _ in headlines(outcome)] == ["age_sex"] * 2
    assert outcome.tables[CONCORDANCE].filter(grouping="kdigo")["status"].item() == "no data"


def test_the_paper_protocol_is_in_sample_on_the_validation_half():
    tables = earlier()
    row = run(tables, "paper").tables[CONCORDANCE].row(0, named=True)
    assert (row["method"], row["value"]) == ("in sample", row["in_sample"])
    assert row["people"] == len(tables[BIOMARKER_BASELINE].filter(half="validation"))
    assert people_by_grouping(run(earlier(half=pl.lit("training")), "paper"))["ahlqvist"] == 800


def test_homa2_from_c_peptide_is_not_mistaken_for_a_high_value():
    is_peptide = pl.col("person_id") % 2 == 0
    source = pl.when(is_peptide).then(pl.lit("c_peptide")).otherwise(pl.lit("insulin"))
    plain, doubled = (earlier(homa2_source=source, homa2_b=pl.col("homa2_b") * (1 + k * is_peptide)) for k in (0, 1))
    assert_frame_equal(run(plain).tables[HAZARD_RATIO], run(doubled).tables[HAZARD_RATIO])


def test_row_order_changes_nothing():
    tables = earlier()
    shuffled = run({table: frame.sample(fraction=1, shuffle=True, seed=1) for table, frame in tables.items()})
    for table, frame in run(tables).tables.items():
        assert_frame_equal(frame, shuffled.tables[table], check_exact=True)


def test_a_table_meets_hypergraph_subtypes_only_when_its_ids_are_the_cohorts():
    cohort = {
        SUBTYPE: SUBTYPE.of([{"person_id": n, "subtype": 1 + n % 3} for n in range(800)]),
        PERSON_STATUS: PERSON_STATUS.of([{"person_id": n} for n in range(800)]),
    }
    apart, joined = run(earlier() | cohort), run(earlier() | cohort, table_is_cohort=True)
    assert apart.tables[SUBTYPE_OVERLAP].is_empty()
    assert "hypergraph" not in people_by_grouping(apart)
    assert "table_is_cohort" in apart.findings[-1]
    assert joined.tables[SUBTYPE_OVERLAP]["people"].sum() == people_by_grouping(joined)["hypergraph"] == 800
    with pytest.raises(DataError, match="not in the CDM"):
        run(earlier(801) | cohort, table_is_cohort=True)


def test_too_few_events_gives_no_figure():
    outcome = run(earlier(event=pl.col("person_id") < 19))
    assert outcome.tables[ENDPOINT_SUMMARY]["status"].to_list() == ["too few events"]
    assert outcome.tables[HAZARD_RATIO]["hazard_ratio"].is_null().all()
    assert outcome.tables[CONCORDANCE]["value"].is_null().all()
    assert "too few events" in outcome.findings[0]


def test_what_is_missing_is_named():
    with pytest.raises(UnsupportedError, match="no subtypes"):
        run({})
    with pytest.raises(UnsupportedError, match="_days"):
        run(earlier() | {SUPPLIED_ENDPOINT: SUPPLIED_ENDPOINT.of([])})
    with pytest.raises(UnsupportedError, match="--cdm"):
        run(earlier(source=pl.lit("cdm")))
    with pytest.raises(UsageError, match="'MACE', which is not an endpoint"):
        run(earlier(), reference_subtype={"MACE": "SIDD"})


ODDITIES = {
    "sex": pl.lit("female"),
    "age": None,
    "smoker": None,
    "hba1c_pct": 7.0,
    "subtype": pl.lit("MARD"),
    "days": 0.0,
    "event": True,
    "age_at_diagnosis": 50.0,
    "bmi": pl.col("days"),
}


@settings(max_examples=20)
@given(st.sampled_from([1, 3, 8, 40]), st.sets(st.sampled_from(sorted(ODDITIES))), st.integers(0, 9))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_small_and_odd_data_gives_a_figure_or_a_reason(size, odd, seed):
    tables = run(earlier(size, seed=seed, **{name: ODDITIES[name] for name in odd}), min_events=2).tables
    for table, column in ((HAZARD_RATIO, "upper"), (CONCORDANCE, "value")):
        assert tables[table][column].is_finite().fill_null(False).equals(tables[table]["status"] == "estimated")
    assert tables[CONCORDANCE_DIFFERENCE]["verdict"].is_not_null().all()
