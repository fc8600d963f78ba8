"""Results and a model stored in format version 1 must go on opening."""

import lzma
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d import Study

FIXTURE = Path(__file__).parents[2] / "fixtures/format_1"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = shutil.copytree(FIXTURE, tmp_path_factory.mktemp("stored") / "results")
    (folder / "results.duckdb").write_bytes(lzma.decompress((folder / "results.duckdb.xz").read_bytes()))
    return Study(folder, echo=None)


def test_every_table_opens_and_is_reported(stored):
    manifest = stored.table("manifest")
    assert manifest["format_version"].unique().to_list() == [1]
    written = {name for names in manifest["tables"] for name in names} | {"manifest"}
    assert {path.stem for path in stored.export(row_level=True).iterdir()} == written
    assert "242 cases of type 2 diabetes, matched to 408 controls" in stored.report().read_text(encoding="utf-8")


def test_the_model_gives_the_stored_risks_and_subtypes(stored, tmp_path):
    """The cases' stored features and calls are laid out again as an extract, a year before a diabetes code."""
    events = stored.query("""
        SELECT person_id, concept_id AS condition_concept_id, DATE '2018-01-01' AS condition_start_date
        FROM code_feature JOIN subtype USING (person_id)
        UNION ALL SELECT person_id, 201826, DATE '2019-01-01' FROM subtype
    """)
    calls = stored.query("""
        SELECT person_id, rsid, nullif(risk_alleles[snp_index], -1) AS risk_allele_count FROM genotype, panel_snp
    """)
    calls.write_parquet(tmp_path / "calls.parquet")
    people = events.select(pl.col("person_id").unique(), year_of_birth=1960)
    study = Study(tmp_path / "predicted", echo=None)
    risks = study.predict(
        stored.out, {"person": people, "condition_occurrence": events}, genotypes=tmp_path / "calls.parquet"
    )

    both = risks.join(stored.table("prediction"), on=["person_id", "model", "modality"])
    assert both.height == 3 * 242
    assert (both["probability"] - both["probability_right"]).abs().max() < 1e-5
    subtypes = (each.table("subtype").drop("matched").sort("person_id") for each in (study, stored))
    assert_frame_equal(*subtypes, abs_tol=1e-5)
