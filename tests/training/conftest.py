import pytest

from omop_t2d.synthetic.matrices import subtype_world
from tests.training.studies import Trained, study_tables


@pytest.fixture(scope="session")
def world():
    """Three subtypes. Two cases have no code, and one of them no genotypes either."""
    made = subtype_world(2000, 600, shares=(0.2, 0.5, 0.3), comorbidity="strong", signature_draws=8)
    cases = made.labels.nonzero()[0]
    for row in cases[cases % 7 == 0][0], cases[cases % 70 == 1][0]:
        made.codes.data[made.codes.indptr[row] : made.codes.indptr[row + 1]] = 0
    made.codes.eliminate_zeros()
    return made


@pytest.fixture(scope="session")
def recommended(world, tmp_path_factory):
    return Trained(tmp_path_factory.mktemp("recommended"), study_tables(world, snps=120), count="auto", most=4)


@pytest.fixture(scope="session")
def paper(world, tmp_path_factory):
    tables = study_tables(world, snps=30)
    return Trained(tmp_path_factory.mktemp("paper"), tables, "paper", count=3, most=2, model={"repeats": 2})
