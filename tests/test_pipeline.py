"""The pipeline and the store, on three toy stages: cohort, then train, then compare."""

import polars as pl
import pytest

from omop_t2d import DataError, Study, UnsupportedError, UsageError
from omop_t2d.pipeline import Pipeline, Stage
from omop_t2d.settings import Resources
from omop_t2d.stage import Outcome
from omop_t2d.store import Table
from omop_t2d.store.writer import open_for_writing

PEOPLE = Table("people", "It's a toy.", {"value": ("BIGINT", "A person's value.")})
SCORES = Table("scores", "Shared.", {"value": ("BIGINT", "A score.")}, shared=True)
COHORT = Stage("cohort", ("biomarkers",))
TRAIN = Stage("train", ("model",), reads=("cohort",), needs=("cohort",))
COMPARE = Stage("compare", ("compare",), reads=("train",))


def writes(table, value, file=None):
    def work(context):
        if file:
            (context.folder / file).parent.mkdir(exist_ok=True)
            (context.folder / file).write_text(str(value))
        return Outcome({table: pl.DataFrame({"value": [value]})}, [f"wrote {value}"])

    return work


def raises(error):
    def work(context):
        (context.folder / "half.txt").touch()
        raise error

    return work


def run(folder, *steps, whole=False, **choices):
    lines = []
    with open_for_writing(folder) as store:
        pipeline = Pipeline(store, choices, Resources(), lines.append, whole=whole)
        for step in steps:
            pipeline.run(*step)
    return lines


ALL = ((COHORT, writes(PEOPLE, 1)), (TRAIN, writes(SCORES, 2, "model/weights")), (COMPARE, writes(SCORES, 3)))


def snapshot(folder):
    study = Study(folder)
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
    return {name: study.table(name).rows() for name in study.tables()}, files


def test_rerunning_a_stage_removes_what_rested_on_it_and_nothing_of_the_users(tmp_path):
    run(tmp_path, *ALL)
    run(tmp_path, (COMPARE, writes(SCORES, 4)))
    assert Study(tmp_path).table("scores").rows() == [(2, "train"), (4, "compare")]

    (tmp_path / "model" / "notes.txt").touch()
    run(tmp_path, (COHORT, writes(PEOPLE, 5)))
    tables, files = snapshot(tmp_path)
    assert set(tables) == {"manifest", "people"}
    assert files == {"results.duckdb", "model", "model/notes.txt"}


def test_run_keeps_a_stage_until_its_settings_inputs_or_files_change(tmp_path):
    def kept(*steps, **choices):
        return [line.split(":")[0] for line in run(tmp_path, *steps, whole=True, **choices) if "unchanged" in line]

    assert kept(*ALL) == []
    assert kept(*ALL) == ["cohort", "train", "compare"]
    (tmp_path / "model" / "weights").unlink()
    assert kept(*ALL) == ["cohort"]
    assert kept(*ALL, compare={"age_bands": [50]}) == ["cohort", "train"]
    assert kept(*ALL, model={"repeats": 2}) == ["cohort"]
    assert kept((*ALL[0], {"cdm": "another"}), *ALL[1:], model={"repeats": 2}) == []


@pytest.mark.parametrize(
    ("work", "error"),
    [
        (raises(DataError("bad")), DataError),
        (raises(KeyboardInterrupt()), KeyboardInterrupt),
        (writes(PEOPLE, "not a number", "other/file"), pl.exceptions.InvalidOperationError),
    ],
)
def test_a_failed_stage_changes_nothing(tmp_path, work, error):
    with pytest.raises(error):
        run(tmp_path / "new" / "folder", (COHORT, work))
    assert list(tmp_path.iterdir()) == []

    run(tmp_path, *ALL)
    before = snapshot(tmp_path)
    with pytest.raises(error):
        run(tmp_path, (COHORT, work))
    assert snapshot(tmp_path) == before


def test_run_records_why_it_skipped_a_stage_which_alone_is_an_error(tmp_path):
    too_few = (TRAIN, raises(UnsupportedError("Too few.")))
    assert "  Skipped. Too few." in run(tmp_path, ALL[0], too_few, whole=True)
    assert Study(tmp_path).table("manifest")["status"].to_list() == ["done", "skipped"]
    with pytest.raises(UnsupportedError):
        run(tmp_path, too_few)


def test_a_later_stage_takes_up_the_settings_and_may_not_contradict_them(tmp_path):
    seen = []

    def spy(context):
        seen.append(context.settings)
        return Outcome({}, [])

    run(tmp_path, ALL[0], protocol="paper", seed=7, biomarkers={"holdout": 0.1}, model={"repeats": 2})
    run(tmp_path, (TRAIN, spy))
    run(tmp_path, (TRAIN, spy), protocol="recommended")
    assert [(each.seed, each.model.repeats, each.model.graph) for each in seen] == [(7, 2, "all"), (7, 2, "training")]
    assert seen[1].biomarkers == seen[0].biomarkers
    with pytest.raises(UsageError, match=r"another value of biomarkers\.holdout"):
        run(tmp_path, (TRAIN, spy), biomarkers={"holdout": 0.2})


def test_a_stage_names_the_one_that_must_come_first(tmp_path):
    with pytest.raises(UsageError, match="Run `omop-t2d cohort` first"):
        run(tmp_path, ALL[1])


def test_comments_reach_the_database(tmp_path):
    run(tmp_path, *ALL)
    study = Study(tmp_path)
    assert study.query("SELECT comment FROM duckdb_tables() WHERE table_name = 'people'").item() == "It's a toy."
    assert study.query("SELECT count(*) FROM duckdb_columns() WHERE NOT internal AND comment IS NULL").item() == 0


def test_a_stage_goes_stale_when_one_that_it_would_have_read_runs_later(tmp_path):
    run(tmp_path, ALL[0], ALL[2])
    lines = run(tmp_path, ALL[1])
    assert Study(tmp_path).table("scores").rows() == [(2, "train")]
    assert lines[-1].endswith("the earlier results of compare.")
