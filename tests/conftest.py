import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from omop_t2d import Study
from tests.stages import QUICK

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of public data and reference results that is kept outside the repository."""
    folder = os.environ.get("OMOP_T2D_TEST_DATA")
    if not folder:
        pytest.skip("OMOP_T2D_TEST_DATA does not name the folder of reference data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    """A small demo with every stage run, made once for all workers. Copy its folder before changing it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "finished"
    study = Study(folder, config=QUICK, echo=None, threads=1, device="cpu")
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "report.html").exists():
            study.demo(people=3000)
    return study


@pytest.fixture
def copied_study(finished_study, tmp_path):
    """A copy of `finished_study` that a test may change. Its extract stays where it was."""
    folder = shutil.copytree(finished_study.out, tmp_path / "copy", ignore=shutil.ignore_patterns("synthetic"))
    return Study(folder, config=QUICK, echo=None, threads=1, device="cpu")
