"""What can befall the results folder: a kill, a full disk, a second process, a meddling query."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import duckdb
import pytest

from omop_t2d import DataError, Study, UsageError
from tests.test_pipeline import ALL, SCORES, TRAIN, run, snapshot, writes

RETRAIN = """
import os, resource, signal, sys
from pathlib import Path
import numpy as np, polars as pl
from omop_t2d import DataError
from omop_t2d.stage import Outcome
from omop_t2d.store import files, writer
from tests.test_pipeline import SCORES, TRAIN, run

def work(context):
    (context.folder / "model").mkdir()
    (context.folder / "model/weights").write_text("9")
    {in_work}
    return Outcome({{SCORES: pl.DataFrame({{"value": np.random.default_rng(0).integers(2**62, size=400_000)}})}}, [])

def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)

try:
    run(Path(sys.argv[1]), (TRAIN, work))
except DataError as error:
    sys.exit(str(error))
"""


def retrain(folder, in_work):
    script = RETRAIN.format(in_work=in_work)
    root = Path(__file__).parents[2]
    return subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, cwd=root)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "it's [a] résultat*"
    run(folder, *ALL)
    return folder


@pytest.mark.parametrize("moment", ["die()", "writer.Writer._write_manifest = die"])
def test_a_kill_before_the_commit_leaves_the_earlier_results(folder, moment):
    before = snapshot(folder)
    assert retrain(folder, moment).returncode == -9
    assert snapshot(folder)[0] == before[0]
    assert (folder / "model/weights").read_text() == "2"
    assert run(folder, *ALL, whole=True).count("train: unchanged") == 1
    assert snapshot(folder) == before


def test_after_a_kill_past_the_commit_the_next_run_moves_the_files_in(folder):
    assert retrain(folder, "files.settle = die").returncode == -9
    assert Study(folder).table("scores").height == 400_000
    run(folder)
    assert (folder / "model/weights").read_text() == "9"


def test_a_full_disk_gives_a_message_and_the_next_run_carries_on(folder):
    before = snapshot(folder)
    failed = retrain(folder, "resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))")
    assert "free some space" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert snapshot(folder)[0] == before[0]
    run(folder, (TRAIN, writes(SCORES, 5)))
    assert Study(folder).table("scores").rows() == [(5, "train")]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_database_held_by_another_process_is_named_as_the_cause(folder, read_only):
    before = snapshot(folder)
    with duckdb.connect(folder / "results.duckdb", read_only=read_only):
        assert "is in use by another" in retrain(folder, "pass").stderr
    assert snapshot(folder) == before


def test_a_second_run_in_the_same_process_is_refused(folder):
    def starts_another(context):
        run(folder, *ALL)

    with pytest.raises(DataError, match="is in use by another"):
        run(folder, (TRAIN, starts_another))


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM people",
        "SELECT 1; DROP TABLE people",
        "COPY people TO '{folder}/results.duckdb'",
        "EXPLAIN ANALYZE COPY people TO '{folder}/copy.csv'",
        "ATTACH '{folder}/other.duckdb'",
        "SELECT * FROM read_text('{folder}/model/weights')",
        "SELECT * FROM no_such_table",
        "",
    ],
)
def test_a_query_cannot_change_or_reach_anything(folder, sql):
    before = snapshot(folder)
    with pytest.raises(UsageError):
        Study(folder).query(sql.format(folder=str(folder).replace("'", "''")))
    assert snapshot(folder) == before


def test_a_failed_query_does_not_quote_a_value(folder):
    with pytest.raises(UsageError) as error:
        Study(folder).query("SELECT (value + 123455)::TINYINT FROM people")
    assert "123456" not in str(error.value)


def test_a_newer_format_is_refused(folder):
    with duckdb.connect(folder / "results.duckdb") as connection:
        connection.execute("UPDATE manifest SET format_version = 99")
    for attempt in (Study(folder).tables, lambda: Study(folder).query("SELECT 1"), lambda: run(folder, *ALL)):
        with pytest.raises(DataError, match=r"format version 99.*Upgrade"):
            attempt()


def test_someone_elses_database_is_left_alone(tmp_path):
    with duckdb.connect(tmp_path / "results.duckdb") as connection:
        connection.execute("CREATE TABLE people AS SELECT 42")
    with pytest.raises(UsageError, match="not written by omop-t2d"):
        run(tmp_path, *ALL)


def test_a_path_that_duckdb_cannot_write_in_is_refused_at_once(tmp_path):
    with pytest.raises(UsageError, match="question mark"):
        run(tmp_path / "which?", *ALL)


def test_a_table_that_lacks_a_column_is_named(tmp_path):
    run(tmp_path, *ALL)
    with duckdb.connect(tmp_path / "results.duckdb") as connection:
        connection.execute("ALTER TABLE scores RENAME value TO other")
    with pytest.raises(DataError, match=r"scores .* has no column value"):
        run(tmp_path, (TRAIN, lambda context: context.results.read(SCORES)))


def test_a_read_only_folder_can_be_queried_and_is_not_called_damaged(tmp_path, monkeypatch):
    run(tmp_path, *ALL)
    monkeypatch.setattr("os.access", lambda path, mode: False)  # Permissions do not bind the root user.
    assert Study(tmp_path).query("FROM people").height == 1
    with pytest.raises(UsageError, match="is read-only"):
        Study(tmp_path).report()


def test_ctrl_c_during_a_query_is_an_interruption(tmp_path):
    run(tmp_path, *ALL)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.5, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            Study(tmp_path).query("SELECT sum(hash(i)) FROM range(10_000_000_000) AS numbers(i)")
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
