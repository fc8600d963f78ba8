"""The stage against R on NHANES, and against what the synthetic CDM planted."""

import numpy as np
import polars as pl
import pytest

from benchmarks.outcome_recovery import QUICK_CLUSTERS, SCENARIOS, estimates, planted_study
from omop_t2d.biomarkers import stage as biomarkers
from omop_t2d.biomarkers.tables import BIOMARKER_SUBTYPE
from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import stage as cohort
from omop_t2d.cohort.tables import PERSON_STATUS
from omop_t2d.outcomes import stage
from omop_t2d.outcomes.concordance import Z_95
from omop_t2d.outcomes.tables import CONCORDANCE, CONCORDANCE_DIFFERENCE, ENDPOINT_SUMMARY, FOLLOW_UP, HAZARD_RATIO
from omop_t2d.subtypes.tables import SUBTYPE
from tests.stages import context


def test_hazard_ratios_and_concordance_for_death_equal_rs(test_data, tmp_path):
    study = context(tmp_path, biomarkers=QUICK_CLUSTERS, outcomes={"reference_subtype": {"death": "MOD"}})
    study.results.tables |= biomarkers.run(study, table=test_data / "nhanes/biomarkers.csv").tables
    clustered, labels = study.results.read(BIOMARKER_SUBTYPE), pl.read_csv(test_data / "oracles/r_kmeans_subtypes.csv")
    study.results.tables[BIOMARKER_SUBTYPE] = clustered.drop("subtype").join(labels, on="person_id")
    tables = stage.run(study, extract=None).tables

    expected = pl.read_csv(test_data / "oracles/r_coxph_death.csv").sort("subtype")
    found = tables[HAZARD_RATIO].filter(grouping="ahlqvist", status="estimated").sort("level")
    columns = ["hazard_ratio", "lower", "upper"]
    np.testing.assert_allclose(found[columns], expected[columns], atol=1e-5)
    in_sample = tables[CONCORDANCE].rows_by_key("grouping", named=True, unique=True)
    row = in_sample["ahlqvist"]
    assert (row["in_sample"], row["people"], row["events"]) == pytest.approx(
        expected["concordance", "n", "events"].row(0)
    )
    assert in_sample["ahlqvist_continuous"]["in_sample"] == pytest.approx(0.645, abs=5e-4)


def test_nhanes_as_a_cdm_has_follow_up_for_death_alone_from_the_examination(test_data, tmp_path):
    study, folder = context(tmp_path, biomarkers=QUICK_CLUSTERS), test_data / "omop/nhanes"
    with Extract(folder, resources=study.resources) as extract:
        study.results.tables |= cohort.run(study, extract, genotyped=None, dropped=None, cohort_table=None).tables
        study.results.tables |= biomarkers.run(study, extract=extract).tables
        cases = study.results.read(PERSON_STATUS).filter(status="case")
        study.results.tables[SUBTYPE] = cases.with_columns(subtype=1, probability=1.0, matched=True)
        outcome = stage.run(study, extract=extract)

    assert "only for death" in outcome.findings[0]
    statuses = set(outcome.tables[ENDPOINT_SUMMARY].select(pl.col("endpoint") == "death", "status").rows())
    assert statuses == {(True, "analysed"), (False, "no follow-up")}
    # Diagnoses are recalled from years before the examination, which everyone lived to attend.
    started = outcome.tables[FOLLOW_UP].join(pl.read_parquet(folder / "visit_occurrence.parquet"), on="person_id")
    assert set(started["origin"]) == {"baseline", "diagnosis"}
    assert (started["start_date"] == started["visit_start_date"]).all()
    answers = outcome.tables[CONCORDANCE_DIFFERENCE].filter("headline", comparison="head to head")
    verdicts = dict(answers.select("grouping", "verdict").rows())
    assert verdicts == {"ahlqvist": "worse", "age_bmi_hba1c": "worse", "hypergraph": "no variation"}


@pytest.mark.parametrize(
    "scenario", [name for name in SCENARIOS if name not in ("Hypergraph subtype at 2", "SIRD enrols late")]
)
def test_the_planted_ratio_is_recovered_for_every_endpoint(scenario):
    found = estimates(scenario, people=4000, seed=0)
    errors = (found["upper"] / found["hazard_ratio"]).log() / Z_95
    assert len(found) == 4
    assert errors.max() < 0.25
    assert (((found["hazard_ratio"] / SCENARIOS[scenario][2]).log() / errors).abs() < 3).all()


def test_hypergraph_subtypes_alone_still_meet_the_scores_and_times_are_the_planted_ones():
    outcome, truth = planted_study(1500, 0, with_biomarkers=False)
    headlines = outcome.tables[CONCORDANCE_DIFFERENCE].filter("headline", comparison="added")
    assert headlines["comparator"].to_list() == ["score", "kdigo", "hba1c_quartile", "score"]
    assert set(headlines["grouping"]) == {"hypergraph"}
    for (endpoint,), rows in outcome.tables[FOLLOW_UP].join(truth, on="person_id").group_by("endpoint"):
        late = (rows["start_date"] - rows["entry_date"]).dt.total_days()
        same = (late + rows["days"] == rows[f"{endpoint}_days"]) & (rows["event"] == rows[f"{endpoint}_event"])
        assert same.mean() > 0.99
