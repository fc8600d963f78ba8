from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from omop_t2d.errors import UnsupportedError
from omop_t2d.evaluation.tables import PREDICTION
from omop_t2d.genetics.tables import GENETIC_SCORE
from omop_t2d.subtypes import tables
from omop_t2d.synthetic.matrices import subtype_world, uniform_world
from omop_t2d.training.saved import SavedModel
from omop_t2d.training.tables import DRIVER, PERSON_DRIVER, TRAINING_RUN
from tests.training.studies import FIRST_CONCEPT, FIRST_ID, Trained, study_tables


def test_the_planted_subtypes_are_found_and_numbered_by_size(world, recommended):
    found = recommended[tables.SUBTYPE]
    truth = world.subtypes[found["person_id"] - FIRST_ID]
    assert np.mean(np.array([3, 1, 2])[truth] == found["subtype"].to_numpy()) > 0.9
    unmatched = ~found["matched"].to_numpy()
    assert unmatched.sum() > 40
    assert adjusted_rand_score(truth[unmatched], found["subtype"].filter(unmatched)) > 0.75
    assert recommended[tables.SUBTYPE_VERDICT].select("subtypes", "basis", "verdict").row(0) == (
        3,
        "ehr+gene",
        "stable",
    )
    assert recommended[tables.SUBTYPE_CHOICE].filter("chosen")["subtypes"].to_list() == [3]
    assert "3 subtypes are stable" in recommended.findings


@pytest.mark.parametrize("protocol", ["recommended", "paper"])
def test_every_case_with_a_feature_has_a_subtype_and_the_tables_agree(world, protocol, request):
    trained = request.getfixturevalue(protocol)
    subtype, summary = trained[tables.SUBTYPE], trained[tables.SUBTYPE_SUMMARY]
    assert subtype.height == subtype["person_id"].n_unique() == world.labels.sum() - 1
    assert summary["people"].is_sorted(descending=True)
    assert summary["people"].sum() == trained[tables.SUBTYPE_ANCESTRY]["people"].sum() == subtype.height
    by_person = trained[tables.SUBTYPE_MEMBERSHIP].group_by("person_id", maintain_order=True)
    np.testing.assert_allclose(by_person.sum()["probability"], 1, rtol=1e-5)
    np.testing.assert_allclose(by_person.max()["probability"], subtype["probability"])
    for table in (tables.CODE_CLUSTER, tables.SNP_CLUSTER):
        assert trained[table].drop_nulls(["cluster", "x", "y"]).height == trained[table].height > 0


def test_a_subtypes_enriched_codes_are_in_the_code_cluster_of_its_number(recommended):
    top = recommended[tables.SUBTYPE_CODE].filter(pl.col("rank") <= 10)
    joined = top.join(recommended[tables.CODE_CLUSTER], on="concept_id")
    assert joined.height == 30
    assert joined["subtype"].equals(joined["cluster"])


@pytest.mark.parametrize(("protocol", "column"), [("recommended", "adjusted"), ("paper", "standardized")])
def test_table_2_is_descriptive_where_snps_formed_the_subtypes(protocol, column, request):
    trained = request.getfixturevalue(protocol)
    table = trained[tables.SUBTYPE_GENETIC_SCORE]
    assert set(table.select("basis", "descriptive").rows()) == {("ehr+gene", True), ("ehr", False)}
    assert table["adjusted"].unique().to_list() == [column == "adjusted"]
    scores = trained.context.results.read(GENETIC_SCORE).filter(cluster="total")
    first = scores.join(trained[tables.SUBTYPE].filter(subtype=1), on="person_id")[column]
    reported = table.filter(basis="ehr+gene", subtype=1, cluster="total")
    assert reported.select("people", "mean").row(0) == pytest.approx((len(first), first.mean()))
    assert "Coverage is low" in trained.findings


def test_the_genetic_test_is_of_subtypes_that_never_saw_a_snp(world, recommended, tmp_path):
    tests = recommended[tables.SUBTYPE_GENETIC_TEST]
    assert {"Obesity", "Beta cell +PI"} <= set(tests.filter(verdict="differs")["cluster"])
    alone = Trained(tmp_path, study_tables(world, snps=120), count=3, most=2, use_genotypes=False)
    assert_frame_equal(tests, alone[tables.SUBTYPE_GENETIC_TEST])
    assert alone[tables.SNP_CLUSTER].is_empty()


def test_every_modality_and_repeat_is_fitted(paper):
    runs = paper[TRAINING_RUN].select("modality", "repeat")
    assert runs.rows() == [(modality, repeat) for modality in ("ehr", "gene", "ehr+gene") for repeat in (0, 1)]
    assert (
        paper[PREDICTION].group_by("modality", "repeat").agg(pl.col("probability").sum())["probability"].n_unique() == 6
    )
    assert paper[tables.SUBTYPE_VERDICT]["method"].item() == "embedding"


def test_drivers_name_a_planted_cause(tmp_path):
    world = uniform_world(900, 200)
    cause = np.random.default_rng(0).random(900) < np.where(world.labels, 0.9, 0.05)
    world = replace(world, codes=sparse.hstack([world.codes, cause[:, None]], format="csr"))
    trained = Trained(tmp_path, study_tables(world), count="auto", most=2, model={"epochs": 30, "batch_size": 128})

    top = trained[DRIVER].row(0, named=True)
    assert (top["concept_id"], top["name"]) == (FIRST_CONCEPT + 200, "Code 200")
    assert top["effect"] > 0
    first = trained[PERSON_DRIVER].filter(rank=1)
    is_named = (first["concept_id"] == top["concept_id"]).to_numpy()
    assert np.mean(is_named == cause[first["person_id"] - FIRST_ID]) > 0.95


def test_with_none_planted_it_says_so(tmp_path):
    study = study_tables(uniform_world(1200, 300), snps=10)
    chosen = Trained(tmp_path / "auto", study, count="auto", most=3)
    assert chosen[tables.SUBTYPE_VERDICT]["verdict"].item() == "no subtypes"
    assert chosen[tables.SUBTYPE].select("subtype", "probability").unique().rows() == [(1, 1.0)]
    assert "There are no subtypes" in chosen.findings
    assert SavedModel.load(chosen.folder).signatures is None

    forced = Trained(tmp_path / "five", study, most=3)
    assert forced[tables.SUBTYPE_VERDICT]["no_better_than_null"].item()
    assert "Do not interpret" in forced.findings


def test_too_few_matched_cases(tmp_path):
    study = study_tables(subtype_world(110, 200, seed=1))
    with pytest.raises(UnsupportedError, match="too few matched cases to train"):
        Trained(tmp_path, study, model={"min_cases": 200})
    assert Trained(tmp_path, study)[tables.SUBTYPE_VERDICT]["verdict"].item() == "too few people"


def test_the_order_of_rows_changes_nothing(tmp_path):
    study = study_tables(subtype_world(600, 200))
    shuffled = {table: frame.sample(fraction=1, shuffle=True, seed=1) for table, frame in study.items()}
    first, second = (Trained(tmp_path / name, one, most=2) for name, one in [("a", study), ("b", shuffled)])
    for table, frame in first.tables.items():
        assert_frame_equal(frame, second[table], check_exact=True)
