import os
import signal
import threading
from contextlib import closing
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.engines import choice
from omop_t2d.engines.choice import start_engine
from omop_t2d.engines.engine import ReadError
from omop_t2d.errors import DataError, UsageError
from omop_t2d.settings import Resources
from tests.engines.every import on_every_engine, resources

FRAME = pl.DataFrame(
    {"id": [2**53 + 1, -5], "x": [0.1, None], "day": [date(2020, 2, 29), None], "text": ["a'\\b", None], "on": True}
)


@on_every_engine
def test_frames_come_back_as_they_went_in(engine):
    with closing(start_engine(resources(engine))) as sql:
        for frame in (FRAME, FRAME.clear()):
            sql.put("t", frame)
            assert_frame_equal(sql.fetch("SELECT * FROM t"), frame, check_row_order=False)


@on_every_engine
def test_a_view_follows_what_it_reads_and_a_table_does_not(engine):
    with closing(start_engine(resources(engine))) as sql:
        sql.create("t", "SELECT 1 AS n")
        sql.create("copied", "SELECT n FROM t")
        sql.create("viewed", "SELECT n FROM t", materialise=False)
        sql.create("t", "SELECT 2 AS n", materialise=False)
        assert sql.fetch("SELECT c.n AS old, v.n AS new FROM copied AS c CROSS JOIN viewed AS v").row(0) == (1, 2)


MEANINGS = {
    "7 / 2": 3.5,
    "1.0 / 3": 1 / 3,
    "-7 % 3": -1,
    "7 // 2": 3,
    "greatest(1, NULL)": 1,
    "concat('a', NULL)": "a",
    "strpos('abc', 'c')": 3,
    r"regexp_matches('x250.1', '\d{3}\.')": True,
    "date_diff('day', DATE '2020-02-28', DATE '2020-03-01')": 2,
    "CAST(DATE '2020-02-29' + INTERVAL 1 YEAR AS DATE)": date(2021, 2, 28),
    "CAST(CAST('2019-03-01 00:00:00+00:00' AS TIMESTAMPTZ) AS DATE)": date(2019, 3, 1),
    "md5('7')": "8f14e45fceea167a5a36dedd4bea2543",
}


@on_every_engine
def test_expressions_mean_the_same_on_every_engine(engine):
    with closing(start_engine(resources(engine))) as sql:
        row = sql.fetch("SELECT " + ", ".join(f"{text} AS c{i}" for i, text in enumerate(MEANINGS))).row(0)
    assert dict(zip(MEANINGS, row, strict=True)) == MEANINGS


@on_every_engine
def test_a_failure_does_not_quote_the_data(engine):
    with closing(start_engine(resources(engine))) as sql:
        sql.put("t", pl.DataFrame({"text": ["Jane Doe"]}))
        with pytest.raises(ReadError) as failure:
            sql.fetch("SELECT CAST(text AS BIGINT) AS n FROM t")
    assert "Jane" not in str(failure.value)
    assert failure.value.__suppress_context__


def test_duckdb_spills_to_a_temporary_folder_and_removes_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with closing(start_engine(Resources(threads=1, memory_limit="30MB"))) as sql:
        sql.create("t", "SELECT hash(range) AS n FROM range(6000000)")
        assert any(path.is_file() for path in tmp_path.rglob("*"))
        assert sql.fetch("SELECT count(n) FROM t").item() == 6_000_000
    assert not list(tmp_path.iterdir())


def test_duckdb_downloads_no_extension():
    with closing(start_engine(resources())) as sql:
        settings = sql.fetch("SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'")
    assert settings["value"].to_list() == ["false", "false"]


def test_too_little_memory_is_explained():
    engine = start_engine(Resources(threads=1, memory_limit="1MB"))
    with closing(engine), pytest.raises(DataError, match="Raise --memory-limit"):
        engine.fetch("SELECT list(range) FROM range(3000000)")


def test_a_memory_limit_must_be_a_size():
    with pytest.raises(UsageError, match="such as 8GB"):
        start_engine(Resources(memory_limit="plenty"))


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(choice, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match="pip install 'pyspark"):
        start_engine(Resources(engine="spark"))


def test_ctrl_c_in_a_query_is_an_ordinary_interrupt():
    with closing(start_engine(resources())) as sql:
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            sql.create("t", "SELECT max(hash(range)) FROM range(100000000000)")


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_duckdb_starts_no_more_threads_than_it_is_given(threads):
    with closing(start_engine(Resources(threads=threads))) as engine:
        started = engine.fetch("SELECT current_setting('threads') - current_setting('external_threads')").item()
    assert started == threads - 1
