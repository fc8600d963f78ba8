import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of public data and reference results that is kept outside the repository."""
    folder = os.environ.get("OMOP_T2D_TEST_DATA")
    if not folder:
        pytest.skip("OMOP_T2D_TEST_DATA does not name the folder of reference data")
    return Path(folder).resolve()
