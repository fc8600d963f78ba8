import io
import os
import subprocess
import sys
from subprocess import PIPE

import duckdb
import pandas as pd
import polars as pl
import pytest

from omop_t2d.cdm import discovery
from omop_t2d.errors import DataError, UsageError
from tests.cdm.folders import FIRST, HEADER, PERSON, SECOND, opened, people_with_conditions, rows, write
from tests.engines.every import on_every_engine

BOTH = FIRST + SECOND.removeprefix(HEADER)
ERA = "person_id,condition_concept_id,condition_era_start_date\n7001,1,2019-03-01\n"


def frame(text):
    return pl.read_csv(text.encode(), try_parse_dates=True)


LAYOUTS = {
    "upper case": {"CONDITION_OCCURRENCE.CSV": BOTH.upper()},
    "gzip suffix": {"condition_occurrence.csv.gzip": BOTH},
    "nested": {"omop/v5/condition_occurrence.txt": BOTH.replace(",", "\t")},
    "numbered files": {"condition_occurrence_1.csv": FIRST, "condition_occurrence_2.csv": SECOND},
    "spark folder": {
        "condition_occurrence.parquet/part-00000-ab12.snappy.parquet": frame(FIRST),
        "condition_occurrence.parquet/part-00001-ab12.snappy.parquet": frame(SECOND),
        "condition_occurrence.parquet/.part-00001-ab12.snappy.parquet.crc": b"crc\0",
        "condition_occurrence.parquet/_SUCCESS": b"",
        "condition_occurrence.parquet/_temporary/0/part-00002.parquet": frame(FIRST),
    },
    "shards named as the table": {
        "condition_occurrence/year=2019/condition_occurrence.parquet": frame(FIRST),
        "condition_occurrence/year=2020/condition_occurrence.parquet": frame(SECOND),
    },
    "bigquery without suffix": {
        "condition_occurrence/000000000000": FIRST,
        "condition_occurrence/000000000001": HEADER,
        "condition_occurrence/000000000002": SECOND,
    },
    "bigquery in one folder": {"dx_000000000000.csv.gz": FIRST, "dx_000000000001.csv.gz": SECOND},
    "notebook": {"my dx (final).csv": BOTH, "eras.csv": ERA, "notes.txt": "caf\xe9".encode("latin-1")},
    "quote marks as spark writes them": {
        "dx.csv": BOTH.replace("\n", ',"a \\"b\\", c"\n').replace(',"a \\"b\\", c"', ",note", 1)
    },
    "side tables": {
        "zip_code_socioeconomic_47110005_000000000000.csv": "person_id,observation_datetime,zip_code\n7001,,\n",
        "dump.sql.gz": "\0",
        "condition_occurrence.csv": BOTH,
        "condition_occurrence.json": "[]",
        "condition_era.csv": ERA,
        "visit_detail/0.csv": "broken\0",
        "_mapping_condition_occurrence.csv": FIRST,
        "__MACOSX/._condition_occurrence.csv": b"\0\5",
        "measurement.csv": "",
    },
    "an empty second copy": {"condition_occurrence.parquet": frame(BOTH), "condition_occurrence.csv": HEADER},
    "results inside": {
        "condition_occurrence.csv": BOTH,
        "out/results.duckdb": b"",
        "out/model/codes.csv": FIRST,
        "out/export/people.csv": FIRST,
        "out/synthetic/cdm/condition_occurrence.csv": FIRST,
    },
    "results among the shards": {
        "condition_occurrence/0.csv": BOTH,
        "condition_occurrence/out/results.duckdb": b"",
        "condition_occurrence/out/biomarker_centres.csv": FIRST,
    },
    "results beside": {"condition_occurrence.csv": BOTH, "results.duckdb": b"", "export/table.csv": FIRST},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_row_is_found_once(tmp_path, layout):
    folder = write(tmp_path / 'Zoë\'s "cdm" [v*]', LAYOUTS[layout])
    assert people_with_conditions(folder) == [7001, 7002]


REFUSALS = {
    "two formats": ({"condition_occurrence.csv": FIRST, "condition_occurrence.parquet": frame(FIRST)}, "two copies"),
    "zipped and not": ({"condition_occurrence/0.csv": FIRST, "condition_occurrence/0.csv.gz": FIRST}, "two copies"),
    "file and folder": ({"condition_occurrence.csv": FIRST, "condition_occurrence/0.csv": FIRST}, "two copies"),
    "backup": ({"condition_occurrence.csv": FIRST, "old/condition_occurrence.csv": FIRST}, "two copies"),
    "downloaded twice": ({"condition_occurrence/a.csv": FIRST, "condition_occurrence/a (1).csv": FIRST}, "two copies"),
    "dated files": ({"dx_20240101.csv": FIRST, "dx_20250101.csv": FIRST}, "two copies"),
    "second export": (
        {f"20260301/condition_4711000{i}/condition_4711000{i}_000000000000.csv": FIRST for i in (0, 1)},
        "two copies of condition_occurrence: .*47110000.* and .*47110001",
    ),
    "no events": ({}, "no table of events"),
    "no person": ({"person_notes.md": "", "condition_occurrence.csv": FIRST}, "no person table"),
    "nobody": ({"person.csv": "person_id,year_of_birth\n", "condition_occurrence.csv": FIRST}, "nobody in"),
    "no birth": ({"person.csv": "person_id,x\n7001,1\n", "condition_occurrence.csv": FIRST}, "year_of_birth or"),
    "no date": ({"dx.csv": "person_id,condition_concept_id\n7001,1\n"}, "dx.csv has no column condition_start_date"),
    "no header": ({"condition_occurrence.csv": BOTH.removeprefix(HEADER)}, "has no header"),
    "one row and no header": (
        {"condition_occurrence/0.csv": FIRST, "condition_occurrence/1.csv": SECOND.removeprefix(HEADER)},
        "1.csv has no header",
    ),
    "notebook without header": ({"condition_occurrence.csv": FIRST, "my_drugs.csv": "7001,1\n7002,1\n"}, "no header"),
    "two tables in one": ({"all.csv": "person_id,condition_start_date,measurement_date\n7001,,\n"}, "both"),
    "workbook": ({"condition_occurrence.csv": FIRST, "measurement.xlsx": b"PK"}, "measurement.xlsx is in a format"),
    "half downloaded": ({"condition_occurrence/0.csv": FIRST, "condition_occurrence/1.csv_.gstmp": b""}, "unfinished"),
    "parquet of no bytes": ({"dx.csv": FIRST, "measurement.parquet": b""}, "cut short"),
    "cut parquet": ({"condition_occurrence.csv": FIRST, "labs.parquet": b"PAR1abc"}, "labs.parquet: it is damaged"),
    "unreadable": ({"condition_occurrence.csv": FIRST + "7002,1,soon\n"}, "condition_start_date of .* data row 2"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_doubtful_extract_is_refused_without_its_data(tmp_path, fault):
    files, cause = REFUSALS[fault]
    with pytest.raises(DataError, match=cause) as failure:
        people_with_conditions(write(tmp_path, files))
    assert "700" not in str(failure.value).replace(str(tmp_path), "")


def test_damage_inside_a_parquet_file_names_the_file(tmp_path):
    content = io.BytesIO()
    frame(BOTH).write_parquet(content)
    write(tmp_path, {"condition_occurrence.parquet": b"PAR1" + b"\xff" * 60 + content.getvalue()[64:]})
    with pytest.raises(DataError, match=r"condition_occurrence\.parquet: it is damaged"):
        people_with_conditions(tmp_path)


@on_every_engine
def test_a_column_may_be_in_the_names_of_partitions(tmp_path, engine):
    shards = {
        f"condition_occurrence/condition_concept_id={concept}/0.parquet": frame(FIRST).drop("condition_concept_id")
        for concept in (5, "__HIVE_DEFAULT_PARTITION__")
    }
    with opened(write(tmp_path, {"person.parquet": frame(PERSON), **shards}), engine) as extract:
        assert rows(extract, "condition_occurrence", "condition_concept_id") == [(None,), (5,)]


def test_several_paths_make_one_extract_and_a_repeated_path_counts_once(tmp_path):
    write(tmp_path, {"a/person.csv": PERSON, "condition_occurrence/0.csv": FIRST, "condition_occurrence/1.csv": SECOND})
    paths = [tmp_path / "a" / "person.csv", str(tmp_path / "condition_occurrence"), tmp_path / "a"]
    assert people_with_conditions(paths) == [7001, 7002]


def test_an_extract_may_lie_in_a_folder_with_a_table_s_name(tmp_path):
    for name in ("cohort", "person", "survey"):
        assert people_with_conditions(write(tmp_path / name, {"person.csv": PERSON, "dx.csv": BOTH})) == [7001, 7002]


def test_a_read_only_extract_is_left_as_it_was(tmp_path):
    folder = write(tmp_path / "cdm", {"condition_occurrence.csv": BOTH.replace("\n", "\r\n", 1)})
    folder.chmod(0o555)
    before = folder.stat().st_mtime_ns
    assert people_with_conditions(folder) == [7001, 7002]
    assert folder.stat().st_mtime_ns == before


def test_a_duckdb_file_is_read_from_any_schema_and_not_written(tmp_path):
    path = tmp_path / "it's a [cdm].db"
    with duckdb.connect(path) as database:
        database.execute("CREATE SCHEMA cdm54")
        for name, text in {"PERSON": PERSON, "condition_occurrence": BOTH}.items():
            database.register("given", frame(text))
            database.execute(f"CREATE TABLE cdm54.{name} AS FROM given")
    before = path.read_bytes()
    assert people_with_conditions(path) == [7001, 7002]
    assert path.read_bytes() == before


def test_a_duckdb_file_that_another_program_holds_is_named(tmp_path):
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "cdm.db"], stdin=PIPE, stdout=PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(DataError, match=r"cdm\.db: another program has it open"):
            people_with_conditions(tmp_path / "cdm.db")


def test_polars_and_pandas_frames():
    people = pd.DataFrame({"person_id": [7001, 7002], "year_of_birth": [1960.0, None]}).set_index("person_id")
    codes = pd.DataFrame({"person_id": ["7001", 7002], "condition_source_value": [None, "250.10"], "other": [{}, 1]})
    codes["condition_start_datetime"] = pd.Timestamp("2019-03-01", tz="UTC")
    assert people_with_conditions({"person": people, "my_codes": codes}) == [7001, 7002]
    assert people_with_conditions({"PERSON": frame(PERSON).lazy(), "dx": frame(FIRST), "truth": frame("a\n1")}) == [
        7001
    ]
    with pytest.raises(UsageError, match="polars or pandas"):
        people_with_conditions({"person": [1]})


def test_the_fingerprint_follows_the_tables_and_nothing_else(tmp_path):
    def fingerprint(sources=tmp_path):
        with opened(sources) as extract:
            return extract.fingerprint()

    first = fingerprint(write(tmp_path, {"dx.csv": FIRST}))
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    assert fingerprint() == first
    os.utime(tmp_path / "dx.csv", (1, 1))
    assert fingerprint() != first
    frames = [{"person": frame(PERSON), "dx": codes} for codes in (frame(BOTH), frame(BOTH).reverse(), frame(FIRST))]
    assert fingerprint(frames[0]) == fingerprint(frames[1]) != fingerprint(frames[2])


def test_wrong_paths_and_too_many_files(tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="no folder or file"):
        people_with_conditions(tmp_path / "absent")
    with pytest.raises(UsageError, match="Copy or mount"):
        people_with_conditions("gs://bucket/cdm")
    monkeypatch.setattr(discovery, "MAX_FILES", 1)
    with pytest.raises(UsageError, match="limit of 1 files"):
        people_with_conditions(write(tmp_path, {"dx.csv": FIRST}))
