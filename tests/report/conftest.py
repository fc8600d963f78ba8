import pytest


@pytest.fixture(scope="session")
def tables(finished_study):
    return {name: finished_study.table(name) for name in finished_study.tables()}
