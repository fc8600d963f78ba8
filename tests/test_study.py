"""The whole product through `Study`."""

import os
import shutil

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from omop_t2d import DataError, Study, UsageError
from omop_t2d.catalogue import tables_by_topic
from omop_t2d.report.source import Source
from omop_t2d.synthetic.cdm import generate
from tests.stages import QUICK

PUBLIC_COLUMNS = {
    "person_status": "person_id status index_date qualified_date reason",
    "study_member": "person_id is_case index_date match_set propensity split",
    "cohort": "cohort_definition_id subject_id cohort_start_date cohort_end_date",
    "attrition": "cohort_definition_id reason_id reason number_subjects excluded_subjects",
    "balance": "covariate smd_before smd_after",
    "code_feature": "person_id concept_id",
    "genetic_score": "person_id cluster raw standardized",
    "prediction": "person_id model modality repeat probability",
    "model_metric": "model modality repeat metric value lower upper",
    "subtype": "person_id subtype probability",
    "biomarker_subtype": "person_id variable_set subtype homa2_b homa2_ir",
    "hazard_ratio": "endpoint grouping level reference hazard_ratio lower upper",
    "concordance": "endpoint grouping value lower upper",
}


def test_the_public_tables_are_filled_and_every_table_is_in_the_reference(finished_study):
    for name, columns in PUBLIC_COLUMNS.items():
        assert finished_study.table(name).select(columns.split()).height
    assert set(finished_study.tables()) <= {table.name for tables in tables_by_topic().values() for table in tables}
    assert finished_study.table("manifest")["status"].unique().to_list() == ["done"]


def test_the_demo_recovers_what_was_planted(finished_study):
    truth = pl.read_parquet(finished_study.out / "synthetic/truth.parquet")
    found = finished_study.table("subtype").join(truth, on="person_id", suffix="_planted")
    assert adjusted_rand_score(found["subtype"], found["subtype_planted"]) > 0.6
    aurocs = dict(finished_study.table("model_summary").filter(metric="auroc", modality="ehr")["model", "value"].rows())
    assert aurocs["hypergraph"] > 0.8
    assert aurocs["record_length"] < 0.62


def test_metrics_and_differences_follow_from_the_stored_predictions(finished_study):
    scored = finished_study.query("FROM prediction JOIN study_member USING (person_id) WHERE split = 'test'")
    fits = scored.partition_by("model", "modality", as_dict=True)
    expected = {fit: roc_auc_score(rows["is_case"], rows["probability"]) for fit, rows in fits.items()}
    stored = finished_study.table("model_metric").filter(metric="auroc")
    assert {row[:2]: row[2] for row in stored["model", "modality", "value"].rows()} == pytest.approx(expected)
    for row in finished_study.table("model_difference").filter(metric="auroc").rows(named=True):
        difference = expected["hypergraph", row["modality"]] - expected[row["model"], row["modality"]]
        assert row["difference"] == pytest.approx(difference)

    women = fits["lr", "ehr"].join(finished_study.table("person_profile").filter(sex="female"), on="person_id")
    subgroup = finished_study.table("model_subgroup").filter(model="lr", modality="ehr", level="female")
    assert subgroup["auroc"].item() == pytest.approx(roc_auc_score(women["is_case"], women["probability"]))


def test_stage_by_stage_gives_the_same_results_as_run(finished_study, tmp_path):
    cdm, genotypes = finished_study.out / "synthetic/cdm", finished_study.out / "synthetic/genotypes"
    Study(tmp_path, config=QUICK, echo=None).cohort(cdm, genotypes=genotypes)
    study = Study(tmp_path, echo=None, threads=1, device="cpu")
    study.genotypes(genotypes)
    for stage in (study.train, study.compare, study.biomarkers, study.simulate, study.outcomes):
        assert stage().height
    assert study.tables() == finished_study.tables()
    for name in set(study.tables()) - {"manifest"}:
        assert_frame_equal(study.table(name), finished_study.table(name))


def test_a_second_run_keeps_every_stage_and_a_new_cohort_clears_them(finished_study, copied_study):
    cdm, genotypes = finished_study.out / "synthetic/cdm", finished_study.out / "synthetic/genotypes"
    assert_frame_equal(copied_study.run(cdm, genotypes=genotypes), finished_study.table("manifest"))
    copied_study.cohort(cdm)
    assert copied_study.table("manifest")["stage"].to_list() == ["simulate", "cohort"]
    assert not {"prediction", "subtype", "genetic_score", "hazard_ratio"} & set(copied_study.tables())
    assert [path.name for path in copied_study.out.iterdir()] == ["results.duckdb"]


def test_no_lock_is_held_between_calls(copied_study):
    copied_study.simulate()
    copied_study.query("SELECT 1")
    with duckdb.connect(copied_study.out / "results.duckdb") as connection:
        assert connection.table("subtype").fetchall()


def test_a_later_stage_refuses_an_extract_that_has_changed(finished_study, tmp_path):
    cdm = shutil.copytree(finished_study.out / "synthetic/cdm", tmp_path / "cdm")
    study = Study(tmp_path / "results", config=QUICK, echo=None)
    study.cohort(cdm)
    os.utime(next((cdm / "measurement").iterdir()), (0, 0))
    with pytest.raises(DataError, match="has changed since the cohort"):
        study.biomarkers()


def test_frames_in_memory_serve_the_later_stages_too(tmp_path):
    frames = {name: frame.to_pandas() for name, frame in generate(1500, seed=1).items() if name != "truth"}
    study = Study(tmp_path, config=QUICK, echo=None)
    study.cohort(frames)
    assert_frame_equal(study.biomarkers(), Study(tmp_path, echo=None).biomarkers(cdm=frames))


def test_scores_scaled_on_everyone_do_not_outlive_the_first_cohort(finished_study, tmp_path):
    study = Study(tmp_path, config=QUICK, echo=None)
    study.genotypes(finished_study.out / "synthetic/genotypes")
    study.cohort(finished_study.out / "synthetic/cdm")
    assert study.table("manifest")["stage"].to_list() == ["cohort"]


def test_compare_trains_where_run_had_skipped_training(tmp_path):
    frames = {name: frame for name, frame in generate(700, seed=1).items() if name != "truth"}
    Study(tmp_path, config=QUICK, echo=None).run(frames)
    study = Study(tmp_path, config={"model": {"min_cases": 50}}, echo=None, threads=1, device="cpu")
    assert "hypergraph" in study.compare()["model"]


def test_the_demo_does_not_replace_other_results(tmp_path):
    study = Study(tmp_path, config=QUICK, echo=None)
    study.simulate()
    with pytest.raises(UsageError, match="the demo would replace"):
        study.demo()


def test_the_report_and_the_sql_have_the_settings_that_each_stage_really_used(copied_study):
    rules = copied_study.sql(step="cohort/abnormal_lab")
    everyone = {"biomarkers": {"established_cvd_only": False}}
    Study(copied_study.out, protocol="paper", config=everyone, echo=None).biomarkers(holdout=0.2)
    assert copied_study.sql(step="cohort/abnormal_lab") == rules
    manifest = {"manifest": copied_study.table("manifest")}
    assert Source(manifest).settings["biomarkers"]["holdout"] == 0.2


def test_a_study_file_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "study.toml").write_text("phenotype.hba1c_percent = 7.25")
    assert "7.25" in Study("~/results", config="~/study.toml").sql()


def test_run_keeps_the_subtypes_of_a_biomarker_table(test_data, tmp_path):
    study = Study(tmp_path, config=QUICK, echo=None)
    subtypes = study.biomarkers(table=test_data / "nhanes/biomarkers.csv")
    study.run(test_data / "omop/mimic_iv_demo")
    assert_frame_equal(study.table("biomarker_subtype"), subtypes)
