import subprocess
import sys
from collections import Counter
from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omop_t2d.cdm.schema import OTHER_TABLES, TABLES, VIEWS
from omop_t2d.errors import DataError
from omop_t2d.tabular.values import Kind
from tests.cdm.folders import FIRST, PERSON, TRAPS, opened, rows, specification, write
from tests.engines.every import on_every_engine

SHAPES = {
    "bigquery_export": "BigQuery export",
    "data_explorer": "Data Explorer",
    "dataset_builder": "Dataset Builder",
    "notebook_saved": "notebook",
}
COMPARED = {
    "person": "*",
    "condition_occurrence": "person_id, condition_concept_id, condition_start_date, condition_source_value",
    "drug_exposure": "*",
    "measurement": "*",
    "observation": "person_id, observation_date, observation_source_concept_id, value_source_concept_id",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_four_export_shapes_give_the_same_views(shape):
    with opened(TRAPS / shape) as extract, opened(TRAPS / "bigquery_export") as plain:
        for view, columns in COMPARED.items():
            assert rows(extract, view, columns) == rows(plain, view, columns)
        assert {view: tuple(extract.engine.fetch(f"SELECT * FROM {view}").columns) for view in VIEWS} == VIEWS
        assert set(extract.tables["shape"]) == {SHAPES[shape]}
        assert extract.set_aside.is_empty()
        assert extract.partial == (shape != "bigquery_export")
        assert extract.has("observation")
        assert not extract.has("death")
        if extract.partial:
            assert ("E11.9", "ICD10CM") in rows(extract, "condition_occurrence", "source_code, source_vocabulary")
            assert rows(extract, "observation", "DISTINCT from_survey") == [(True,)]


@pytest.mark.parametrize("zone", ["America/Chicago", "Pacific/Kiritimati"])
def test_dates_are_in_utc_in_any_time_zone(tmp_path, zone):
    times = pl.Series(["2019-03-01 00:00:00", "2019-03-01 23:59:59"]).str.to_datetime(time_zone="UTC")
    events = {
        "dx.parquet": pl.DataFrame({"person_id": 7001, "condition_concept_id": 1, "condition_start_datetime": times}),
        "labs.csv": "person_id,measurement_concept_id,measurement_datetime\n7001,1,2019-02-28 18:00:00-06:00\n",
    }
    script = (
        "import sys; from omop_t2d.cdm.extract import Extract\n"
        "with Extract(sys.argv[1]) as extract: print(*extract.engine.fetch('SELECT condition_start_date "
        "FROM condition_occurrence UNION SELECT measurement_date FROM measurement').to_series())"
    )
    command = [sys.executable, "-c", script, write(tmp_path, events)]
    assert subprocess.check_output(command, env={"TZ": zone}, text=True).split() == ["2019-03-01"]


@pytest.mark.parametrize("name", ["aou_nyc_five_person", "aou_rdr", "gibleed", "mimic_iv_demo", "nhanes", "synthea_1k"])
def test_every_row_of_a_public_cdm_is_kept_or_counted(test_data, name):
    folder = test_data / "omop" / name
    with opened(folder) as extract:
        lost = dict(extract.set_aside.group_by("table").agg(pl.sum("rows")).rows())
        for path in (path for path in folder.iterdir() if path.stem.lower() in VIEWS and path.stat().st_size > 1):
            stored = pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path, infer_schema=False)
            kept = extract.engine.fetch(f"SELECT count(*) FROM {path.stem}").item()
            assert kept + lost.get(path.stem.lower(), 0) == stored.select(pl.len()).collect().item()


@pytest.mark.parametrize("version", ["5.3", "5.4"])
def test_the_schema_follows_the_specification(test_data, version):
    spec = specification(test_data, version)
    kinds = {"integer": {Kind.INTEGER}, "float": {Kind.NUMBER}, "varchar": {Kind.TEXT, Kind.CODE}}
    assert spec.keys() <= TABLES.keys() | OTHER_TABLES
    for table in spec.keys() & TABLES.keys():
        for name, column in TABLES[table].columns.items():
            assert column.kind in kinds.get(spec[table][name], {Kind.DATE})
            assert column.fallback in (None, *spec[table]) or table == "observation_period"


PEOPLE = {1: 1990, 2: 2001, 3: None}


def verdict(person, day):
    if person is None:
        return "no person_id"
    if person not in PEOPLE:
        return "person not in person"
    if day is None:
        return "no date"
    return "before the year of birth" if day.year < (PEOPLE[person] or 0) else None


def check_screening(events, engine):
    schema = {"person_id": pl.Int64, "procedure_date": pl.Date}
    frames = {
        "person": pl.DataFrame(list(PEOPLE.items()), schema=["person_id", "year_of_birth"], orient="row"),
        "procedure_occurrence": pl.DataFrame(events, schema, orient="row").with_columns(procedure_concept_id=1),
    }
    kept = sorted(event for event in events if not verdict(*event))
    with opened(frames, engine) as extract:
        counted = dict(extract.set_aside.select("reason", "rows").rows())
        assert counted == Counter(filter(None, (verdict(*event) for event in events)))
        assert rows(extract, "procedure_occurrence", ", ".join(schema)) == kept


DAYS = [None, date(1989, 12, 31), date(1990, 1, 1), date(2000, 12, 31), date(2001, 1, 1)]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from([None, 1, 2, 3, 4]), st.sampled_from(DAYS)), max_size=8))
def test_screening_equals_a_naive_loop(events):
    check_screening(events, "duckdb")


@on_every_engine
def test_each_reason_for_setting_a_row_aside(engine):
    check_screening([(person, day) for person in (None, 1, 2, 3, 4) for day in DAYS], engine)


def test_birth_dates_regions_and_repeated_people(tmp_path):
    files = {
        "person.csv": "person_id,year_of_birth,month_of_birth,day_of_birth,birth_datetime,location_id\n"
        "1,1960,2,29,,5\n1,1960,2,29,,5\n2,1961,2,29,,\n3,1962,,,1962-03-04,\n4,1963,,,1900-01-01,\n5,0,,,,\n",
        "location.csv": "location_id,state\n5,MA\n",
        "person_ext.csv": "person_id,sex_at_birth_concept_id,state_of_residence_source_value\n2,45878463,PIIState_NY\n",
        "dx.csv": FIRST,
    }
    with opened(write(tmp_path, files)) as extract:
        assert rows(extract, "person", "person_id, birth_date, region, sex_at_birth_concept_id") == [
            (1, date(1960, 2, 29), "MA", None),
            (2, date(1961, 2, 15), "PIIState_NY", 45878463),
            (3, date(1962, 3, 4), None, None),
            (4, date(1963, 7, 1), None, None),
            (5, None, None, None),
        ]
        assert ("person", "repeats another row", 1) in extract.set_aside.rows()
        assert extract.had_column("person", "sex_at_birth_concept_id")
        assert not extract.had_column("person", "race_concept_id")


def test_two_different_people_with_one_id_are_refused(tmp_path):
    extract = opened(write(tmp_path, {"person.csv": PERSON + "7001,1999\n", "dx.csv": FIRST}))
    with extract, pytest.raises(DataError, match="Keep one row for each person"):
        rows(extract, "person")


def test_the_primary_record_of_a_death_wins(tmp_path):
    files = {
        "dx.csv": FIRST,
        "aou_death.csv": "person_id,death_date,primary_death_record\n7001,2020-01-01,false\n7001,2021-01-01,true\n",
        "death.csv": "person_id,death_date,cause_source_value\n7001,2019-01-01,\n7002,2022-01-01,I21\n",
    }
    with opened(write(tmp_path, files)) as extract:
        assert rows(extract, "death") == [(7001, date(2021, 1, 1), None, None), (7002, date(2022, 1, 1), None, "I21")]
        assert extract.set_aside.rows() == [("death", "another record of the same death", 2)]


def test_side_tables_and_questionnaires_say_where_a_row_came_from(tmp_path):
    files = {
        "observation.csv": "observation_id,person_id,observation_concept_id,observation_date,"
        "questionnaire_response_id\n"
        "1,7001,11,2019-03-01,\n2,7001,12,2019-03-01,55\n3,7001,13,2019-03-01,\n",
        "observation_ext.csv": "observation_id,src_id\n1,EHR site 100\n1,EHR site 100\n2,PPI/PM\n",
    }
    with opened(write(tmp_path, files)) as extract:
        found = rows(extract, "observation", "observation_concept_id, src_id, from_survey")
    assert found == [(11, "EHR site 100", False), (12, "PPI/PM", True), (13, None, False)]


def test_an_athena_vocabulary_comes_before_the_labels_of_an_export(tmp_path):
    files = {
        "athena/CONCEPT.csv": 'concept_id\tconcept_name\tconcept_code\n1\t"Open\t250.10\n2\tNeedle 1/2"\t007\n',
        "athena/CONCEPT_ANCESTOR.csv": "ancestor_concept_id\tdescendant_concept_id\n1\t2\n",
        "dx.csv": "person_id,condition_concept_id,condition_start_date,"
        "standard_concept_name,T_DISP_standard_concept_name\n"
        "7001,1,2019-03-01,1,Other\n7001,3,2019-03-01,3,Asthma\n7001,3,2019-03-02,3,Asthma\n7001,0,2019-03-02,0,None\n",
    }
    with opened(write(tmp_path, files)) as extract:
        names = rows(extract, "concept", "concept_id, concept_name, concept_code")
        assert names == [(1, '"Open', "250.10"), (2, 'Needle 1/2"', "007"), (3, "Asthma", None)]
        assert rows(extract, "concept_ancestor") == [(1, 2)]


def test_a_csv_is_parsed_once(tmp_path):
    with opened(write(tmp_path, {"dx.csv": FIRST})) as extract:
        before = rows(extract, "condition_occurrence")
        (tmp_path / "dx.csv").unlink()
        assert rows(extract, "condition_occurrence") == before != []


def test_filters_and_projections_reach_a_clean_parquet_file(tmp_path):
    codes = pl.read_csv(FIRST.encode(), try_parse_dates=True).join(pl.DataFrame({"n": range(9)}), how="cross")
    codes = codes.with_columns(condition_concept_id="n", condition_start_datetime=pl.col("condition_start_date"))
    with opened(write(tmp_path, {"condition_occurrence.parquet": codes})) as extract:
        query = "SELECT condition_start_date FROM condition_occurrence WHERE condition_concept_id = 3"
        plan = extract.engine.connection.execute(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1]
    assert '"Filters"' in plan
    assert not any(word in plan for word in ("JOIN", "FILTER", "person_id", "condition_start_datetime"))
