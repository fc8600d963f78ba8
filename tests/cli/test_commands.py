import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from omop_t2d import Study
from omop_t2d.cli import main
from tests.stages import QUICK


def omop_t2d(*words):
    return CliRunner().invoke(main, [str(word) for word in words])


@pytest.fixture
def quick(tmp_path):
    """The options of a quick run."""
    lines = [f"{section}.{key} = {json.dumps(value)}" for section, keys in QUICK.items() for key, value in keys.items()]
    (tmp_path / "study.toml").write_text("\n".join(lines))
    return "--config", tmp_path / "study.toml", "--out", tmp_path / "results"


def test_run_on_nhanes_gives_subtypes_that_query_reads(test_data, quick):
    result = omop_t2d("run", "--cdm", test_data / "omop/nhanes", *quick)
    assert result.exit_code == 0, result.output
    sizes = omop_t2d("query", "SELECT subtype, count(*) AS n FROM subtype GROUP BY ALL", "--format", "json", *quick[2:])
    assert sum(row["n"] for row in json.loads(sizes.stdout)) > 200


@pytest.mark.parametrize("cdm", ["synthea_1k", "mimic_iv_demo"])
def test_run_on_a_small_extract_writes_the_cohort_and_skips_training(test_data, quick, cdm):
    result = omop_t2d("run", "--cdm", test_data / "omop" / cdm, *quick)
    assert result.exit_code == 0, result.output
    assert "too few matched cases to train" in result.stdout
    assert "person_status" in Study(quick[3]).tables()
    assert omop_t2d("train", *quick).exit_code == 1


def test_run_without_a_case_says_what_it_searched_for_and_writes_nothing(test_data, quick):
    result = omop_t2d("run", "--cdm", test_data / "omop/gibleed", *quick)
    assert result.exit_code == 1
    assert all(sought in result.stderr for sought in ("E11", "HbA1c"))
    assert not quick[3].exists()


@pytest.mark.parametrize(
    ("damage", "status", "named"),
    [
        (shutil.rmtree, 2, "no folder or file"),
        (lambda cdm: (cdm / "person.csv").unlink(), 1, "no person table"),
        (lambda cdm: (cdm / "person.csv").write_text("id,year_of_birth\n1,1960\n"), 1, "person_id"),
    ],
)
def test_a_broken_extract_gives_one_message_and_keeps_earlier_results(copied_study, tmp_path, damage, status, named):
    cdm = tmp_path / "cdm"
    cdm.mkdir()
    (cdm / "person.csv").write_text("person_id,year_of_birth\n1,1960\n")
    (cdm / "condition_occurrence.csv").write_text(
        "person_id,condition_concept_id,condition_start_date\n1,201826,20190301\n"
    )
    damage(cdm)
    before = {path: path.read_bytes() for path in copied_study.out.rglob("*") if path.is_file()}
    result = omop_t2d("run", "--cdm", cdm, "--out", copied_study.out)
    assert (result.exit_code, result.stderr.count("\n")) == (status, 1)
    assert named in result.stderr
    assert {path: path.read_bytes() for path in copied_study.out.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    "command", ["train", "compare", "biomarkers", "outcomes", "report", "export", "explain 1", "query x"]
)
def test_a_command_without_results_says_what_to_run_first(tmp_path, command):
    result = omop_t2d(*command.split(), "--out", tmp_path / "none")
    assert result.exit_code == 2
    assert "`omop-t2d " in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("error", "status"), [(ValueError("person 1234567"), 1), (KeyboardInterrupt("1234567"), 130)])
def test_an_unforeseen_error_shows_no_traceback_and_no_data(monkeypatch, tmp_path, error, status):
    def fail(*_, **__):
        raise error

    monkeypatch.delenv("OMOP_T2D_TRACEBACK", raising=False)
    monkeypatch.setattr(Study, "train", fail)
    result = omop_t2d("train", "--out", tmp_path)
    assert (result.exit_code, result.stderr.count("\n")) == (status, 1)
    assert "1234567" not in result.output


def test_query_prints_each_form_and_keeps_formulas_as_text(finished_study):
    def printed(form):
        return omop_t2d(
            "query", "SELECT '=1+1' AS name, 9007199254740993 AS id", "--format", form, "--out", finished_study.out
        ).stdout

    assert printed("csv") == "name,id\n'=1+1,9007199254740993\n"
    assert json.loads(printed("json")) == [{"name": "=1+1", "id": 9007199254740993}]
    assert "| =1+1 | 9007199254740993 |" in printed("table")


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"torch", "polars", "duckdb", "numpy"}),
        (["cohort", "--cdm", "{cdm}"], {"torch", "xgboost", "matplotlib"}),
    ],
)
def test_light_commands_import_no_heavy_library(finished_study, tmp_path, words, unwanted):
    words = [word.format(cdm=finished_study.out / "synthetic/cdm") for word in words]
    command = [sys.executable, "-X", "importtime", "-m", "omop_t2d", *words]
    log = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & unwanted
