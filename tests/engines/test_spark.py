"""The same rules give the same results on Spark. OMOP_T2D_SPARK_MASTER chooses a master other than `local[1]`."""

from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.biomarkers import stage as biomarkers
from omop_t2d.cohort import stage as cohort
from omop_t2d.cohort.tables import CODE_FEATURE, PERSON_STATUS, STUDY_MEMBER
from omop_t2d.engines.dialect import translate
from omop_t2d.errors import UsageError
from omop_t2d.outcomes import stage as outcomes
from omop_t2d.outcomes.tables import FOLLOW_UP
from omop_t2d.rules.library import load_step, step_files
from omop_t2d.synthetic.cdm import generate
from tests.cdm.folders import FIRST, PERSON, opened, rows, write
from tests.engines.every import SPARK_MARKS, spark_session
from tests.stages import context

pytestmark = SPARK_MARKS


@pytest.fixture(scope="module")
def cdm(tmp_path_factory):
    """A synthetic CDM with ids of all 64 bits and both signs, and some rows to set aside."""
    frames = generate(500, seed=3, case_share=0.4, rows_per_person=60)
    del frames["truth"]
    scrambled = pl.col("person_id").hash(1).reinterpret(signed=True)
    frames = {name: f.with_columns(scrambled) if "person_id" in f.columns else f for name, f in frames.items()}
    frames["person"] = frames["person"].slice(2)
    return write(tmp_path_factory.mktemp("cdm"), {f"{name}.parquet": frame for name, frame in frames.items()})


def results(cdm, engine, protocol, stages):
    tables = {}
    with opened(cdm, engine) as extract:
        for stage in stages:
            folder = cdm.parent / f"{engine}-{protocol}-{stage.__package__}"
            folder.mkdir()
            tables |= stage.run(context(folder, tables, protocol), extract=extract).tables
    return tables


@pytest.mark.parametrize(("protocol", "stages"), [("recommended", [cohort, biomarkers, outcomes]), ("paper", [cohort])])
def test_every_table_equals_duckdb_s(cdm, protocol, stages):
    expected, found = (results(cdm, engine, protocol, stages) for engine in ("duckdb", "spark"))
    for table in (PERSON_STATUS, STUDY_MEMBER, CODE_FEATURE, *([FOLLOW_UP] if outcomes in stages else [])):
        assert expected[table].height > 20
    for table, frame in expected.items():
        assert_frame_equal(found[table], frame, rel_tol=1e-9)


def test_every_step_translates():
    for name in step_files():
        assert translate(load_step(name).sql, "spark")


def test_catalogue_tables_are_read_and_the_caller_s_session_is_left_alone():
    spark = spark_session()
    spark.sql("CREATE DATABASE omop")
    for name, text in {"person": PERSON, "condition_occurrence": FIRST}.items():
        frame = pl.read_csv(text.encode(), try_parse_dates=True)
        spark.createDataFrame(frame.to_arrow()).write.saveAsTable(f"omop.{name}")
    with opened("omop", "spark") as extract:
        assert rows(extract, "condition_occurrence", "person_id, condition_start_date") == [(7001, date(2019, 3, 1))]
        assert extract.fingerprint() is None
    assert spark.catalog.listTables() == []
    assert spark.conf.get("spark.sql.session.timeZone") == "America/Chicago"


def test_what_spark_cannot_read_is_named(tmp_path):
    with opened(write(tmp_path, {"dx.csv": FIRST}), "spark") as extract, pytest.raises(UsageError, match="is text"):
        rows(extract, "person")
    with opened("no_such_database", "spark") as extract, pytest.raises(UsageError, match="Spark database"):
        rows(extract, "person")
