import csv
import re
import shutil

import duckdb
import numpy as np
import polars as pl
import pytest

from omop_t2d import Study
from omop_t2d.biomarkers.tables import BIOMARKER_SHARE
from omop_t2d.cohort.tables import BALANCE, BASELINE
from omop_t2d.evaluation.curves import calibration
from omop_t2d.evaluation.scoring import Scoreboard
from omop_t2d.evaluation.tables import MODEL_CALIBRATION
from omop_t2d.export.declared import AGGREGATES
from omop_t2d.export.rounding import Rounding
from omop_t2d.export.stage import shareable_tables
from omop_t2d.outcomes.tables import HAZARD_RATIO
from tests.stages import MemoryResults

ROUNDING = Rounding(min_cell=20)


@pytest.fixture(scope="module")
def study(finished_study, tmp_path_factory):
    """The finished study with hostile concept names, exported."""
    folder = tmp_path_factory.mktemp("export")
    shutil.copy(finished_study.out / "results.duckdb", folder)
    with duckdb.connect(folder / "results.duckdb") as connection:
        connection.execute("UPDATE subtype_code SET concept_name = if(subtype = 1, '=1+1', '<script>x()</script>')")
    study = Study(folder, echo=None)
    study.export()
    return study


def exported(study, name):
    return pl.read_csv(study.out / "export" / f"{name}.csv", infer_schema_length=None)


def test_declarations_name_real_columns_and_leave_no_share_or_date_untreated():
    for each in AGGREGATES:
        columns = each.table.columns
        assert {*each.plain.split(), *each.omit.split(), *each.shares, *each.shares.values()} <= set(columns)
        kept = {name: kind for name, (kind, _) in columns.items() if name not in each.omit.split()}
        assert not {"person_id", "subject_id", "sample_id"} & set(kept)
        assert set(kept.values()) <= {"VARCHAR", "BOOLEAN", "INTEGER", "BIGINT", "DOUBLE"}
        disguised = [name for name in each.statistics if re.search("share|prevalence|rate$|frequency|min|max", name)]
        assert disguised in ([], ["known_share"]), each.table.name


def test_every_count_is_rounded_and_close_to_the_truth(study):
    for each in AGGREGATES:
        if each.table.name in study.tables():
            frame = exported(study, each.table.name)
            for name in each.counts:
                assert (frame[name].drop_nulls().cast(pl.Int64) % 25 == 0).all(), (each.table.name, name)
    true, shown = study.table("attrition")["number_subjects"], exported(study, "attrition")["number_subjects"]
    assert (true - shown).abs().max() <= 12


def test_no_file_has_a_person_id_a_path_or_an_exact_finding(study, finished_study):
    text = " ".join(path.read_text() for path in (study.out / "export").glob("*.*"))
    ids = set(study.table("person_status")["person_id"].cast(pl.String))
    positions = set(
        study.table("panel_snp")
        .select(pl.concat_list("pos_grch37", "pos_grch38").explode().cast(pl.String))
        .to_series()
    )
    concepts = set(study.table("concept_name")["concept_id"].cast(pl.String))
    assert not ids.intersection(re.findall(r"(?<![\w.+/])\d{5,}\b", text)) - positions - concepts
    assert str(finished_study.out) not in text
    assert study.table("manifest")["findings"][0][0] not in text


def test_a_hostile_name_stays_text(study):
    with (study.out / "export/subtype_code.csv").open(newline="") as file:
        assert {row["concept_name"] for row in csv.DictReader(file)} == {"'=1+1", "<script>x()</script>"}
    page = (study.out / "export/report.html").read_text()
    assert "&lt;script&gt;x()" in page
    assert "<script>x()" not in page


def test_a_survival_curve_has_no_small_step(study):
    true, shown = study.table("survival_curve"), exported(study, "survival_curve").cast({"level": pl.String})
    key = ["endpoint", "grouping", "level"]
    kept = true.with_columns(so_far=pl.col("events").cum_sum().over(key)).join(shown, on=[*key, "days"], how="semi")
    steps = kept.sort("days").select(pl.col("so_far").diff().over(key)).drop_nulls()["so_far"]
    assert steps.min() > 20


@pytest.mark.parametrize(("hits", "is_shown"), [(3, False), (97, False), (50, True)])
def test_accuracy_and_f1_are_hidden_where_they_would_give_a_small_cell(hits, is_shown):
    people = pl.DataFrame({"person_id": range(300), "is_case": np.arange(300) < 100, "match_set": np.arange(300) % 100})
    called = pl.col("person_id").is_between(100 - hits, 149)
    predictions = people.with_columns(
        model=pl.lit("lr"), modality=pl.lit("ehr"), repeat=0, probability=0.6 * called + pl.col("person_id") / 1000
    )
    tables = shareable_tables(MemoryResults(Scoreboard(predictions, people, seed=0).tables()), ROUNDING)
    for name in ("model_metric", "model_summary"):
        shown = set(tables[name].drop_nulls("value")["metric"])
        assert shown == {"auroc", "aupr", "brier"} | ({"accuracy", "f1", "f1_macro"} if is_shown else set())
    roc = tables["model_curve"].filter(curve="roc")
    assert min(roc["x"].diff().min() * 200, roc["y"].diff().min() * 100) > 20


def test_a_rare_characteristic_shows_no_mean_and_no_standardised_difference():
    arm = {"sample": "matched", "is_case": True, "is_binary": True, "people": 400, "missing": 0, "sd": 0.3}
    rows = [
        arm | {"covariate": name, "positive": count, "mean": count / 400}
        for name, count in [("rare", 3), ("common", 103)]
    ]
    smds = [{"covariate": name, "smd_before": 0.1234, "smd_after": 0.1234} for name in ("rare", "common")]
    tables = shareable_tables(MemoryResults({BASELINE: BASELINE.of(rows), BALANCE: BALANCE.of(smds)}), ROUNDING)
    assert tables["baseline"]["positive", "mean", "sd"].rows() == [(None, None, None), (100, 0.25, None)]
    assert tables["balance"]["smd_after"].to_list() == [None, 0.12]


@pytest.mark.parametrize(("reference_events", "ratio"), [(5, None), (40, 2.0)])
def test_a_hazard_ratio_needs_enough_events_at_its_reference_level_too(reference_events, ratio):
    level = {"endpoint": "death", "grouping": "kdigo", "people": 300}
    rows = [
        level | {"status": "reference", "events": reference_events, "hazard_ratio": 1.0},
        level | {"status": "estimated", "events": 80, "hazard_ratio": 2.0, "lower": 1.2, "upper": 3.3},
    ]
    assert (
        shareable_tables(MemoryResults({HAZARD_RATIO: HAZARD_RATIO.of(rows)}), ROUNDING)["hazard_ratio"][
            "hazard_ratio"
        ][1]
        == ratio
    )


def test_row_level_writes_every_table_whole_and_apart_from_the_export(study):
    folder = study.export(row_level=True)
    assert sorted(path.stem for path in folder.iterdir()) == study.tables()
    assert pl.read_parquet(folder / "subtype.parquet").equals(study.table("subtype"))
    assert not list((study.out / "export").rglob("*.parquet"))


def test_calibration_bins_are_merged_until_the_observed_share_means_something():
    probability = np.linspace(0.02, 0.7, 400)
    is_case = np.diff(probability.cumsum().astype(int), prepend=0).astype(bool)  # Perfectly calibrated.
    bins = calibration(is_case, probability).with_columns(model=pl.lit("lr"), modality=pl.lit("ehr"))
    shown = shareable_tables(MemoryResults({MODEL_CALIBRATION: bins}), ROUNDING)["model_calibration"]
    assert 2 < shown.height < 10
    assert not any(column.has_nulls() for column in shown)
    assert (shown["observed"] - shown["predicted"]).abs().max() < 0.06


def test_percentiles_have_enough_people_between_and_beyond_them(study):
    people = study.table("biomarker_quantile")["people"][0]
    levels = exported(study, "biomarker_quantile").filter(variable="bmi")["probability"]
    assert len(levels) > 5
    assert np.diff([0, *levels, 1]).min() * people > 20


def test_an_empty_cell_does_not_name_a_rare_place():
    rows = [{"level": "rare", "people": 0}, {"level": "rare", "people": 2}, {"level": "common", "people": 90}]
    shown = shareable_tables(MemoryResults({BIOMARKER_SHARE: BIOMARKER_SHARE.of(rows)}), ROUNDING)
    assert shown["biomarker_share"]["level"].to_list() == ["common"]
