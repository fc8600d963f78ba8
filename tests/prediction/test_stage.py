import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

from omop_t2d import DataError, Study, UsageError
from omop_t2d.synthetic.cdm import generate

KEY = ["person_id", "modality"]


def predicting(folder):
    return Study(folder, echo=None, threads=1)


def extract_of(study):
    return {path.name: pl.read_parquet(path) for path in (study.out / "synthetic/cdm").iterdir()}


@pytest.fixture(scope="module")
def again(finished_study, tmp_path_factory):
    """The model applied to the extract that trained it."""
    study, synthetic = predicting(tmp_path_factory.mktemp("again")), finished_study.out / "synthetic"
    study.predict(finished_study.out / "model", synthetic / "cdm", genotypes=synthetic / "genotypes")
    return study


def test_the_training_extract_gives_the_stored_results_again(finished_study, again):
    stored = finished_study.table("prediction").filter(model="hypergraph").drop("stage").sort(KEY)
    assert_frame_equal(again.table("matched_prediction").sort(KEY), stored, abs_tol=1e-5)

    cases = finished_study.table("study_member").filter("is_case")
    assert_frame_equal(
        *(
            each.join(cases, on="person_id", how="semi").sort(KEY)
            for each in (again.table("prediction").drop("stage"), stored)
        ),
        abs_tol=1e-5,
    )
    subtypes = finished_study.table("subtype")
    assert_frame_equal(
        again.table("subtype").join(subtypes, on="person_id", how="semi"), subtypes, abs_tol=1e-5, check_row_order=False
    )


def test_the_training_extract_is_known_and_tested_on_its_test_split_alone(finished_study, again, tmp_path):
    stored = finished_study.table("model_summary").filter(model="hypergraph", metric="auroc").drop("stage")
    assert_frame_equal(again.table("model_summary").filter(metric="auroc").drop("stage"), stored, abs_tol=1e-3)
    assert "subtype_replication" not in again.tables()
    assert "the extract that trained the model" in again._repr_html_()

    matched_otherwise = Study(tmp_path, seed=1, echo=None, threads=1)
    matched_otherwise.predict(finished_study.out, extract_of(finished_study))
    assert matched_otherwise.table("model_coverage")["is_training_extract"].item()
    assert "model_metric" not in matched_otherwise.tables()


def test_a_score_does_not_depend_on_who_else_is_scored(finished_study, again, tmp_path):
    few = again.table("scored_person").filter(status="control_pool")["person_id"].head(3).implode()
    frames = {
        name: frame.filter(pl.col("person_id").is_in(few)) if "person_id" in frame.columns else frame
        for name, frame in extract_of(finished_study).items()
    }
    alone = predicting(tmp_path).predict(finished_study.out, frames)
    together = again.table("prediction").filter(pl.col("person_id").is_in(few), modality="ehr")
    assert alone.height == 3
    assert_frame_equal(alone, together, abs_tol=1e-5)
    assert "has no case" in " ".join(predicting(tmp_path).table("manifest")["findings"][0])


def test_another_extract_gets_external_performance_and_a_verdict_on_replication(finished_study, tmp_path):
    frames = {name: frame for name, frame in generate(3000, seed=5).items() if name != "truth"}
    study = predicting(tmp_path)
    study.predict(finished_study.out, frames)
    scored = study.table("matched_prediction").join(study.table("study_member"), on="person_id")
    auroc = study.table("model_metric").filter(metric="auroc")["value"].item()
    assert auroc == pytest.approx(roc_auc_score(scored["is_case"], scored["probability"]))
    assert auroc > 0.7
    assert study.table("model_coverage")["known_share"].item() > 0.9
    assert study.table("subtype_replication_verdict")["verdict"].item() in ("replicated", "partly replicated")


def test_an_extract_with_no_known_code_is_refused(finished_study, tmp_path):
    frames = {
        "person": pl.DataFrame({"person_id": [1], "year_of_birth": 1960}),
        "condition_occurrence": pl.DataFrame(
            {"person_id": 1, "condition_concept_id": 7, "condition_start_date": ["2015-01-01", "2019-01-01"]}
        ),
    }
    with pytest.raises(DataError, match="knows none of the codes"):
        predicting(tmp_path).predict(finished_study.out, frames)


def test_predictions_and_a_study_do_not_share_a_folder(finished_study, again, copied_study):
    cdm = finished_study.out / "synthetic/cdm"
    with pytest.raises(UsageError, match="holds a study"):
        copied_study.predict(finished_study.out, cdm)
    with pytest.raises(UsageError, match="holds the results of `predict`"):
        again.cohort(cdm)
