"""Against answers from outside the code: the traps, independent case counts, and R."""

import numpy as np
import polars as pl
import pytest

from omop_t2d.cohort.matching import match
from omop_t2d.cohort.propensity import fit_logits, probability
from omop_t2d.cohort.tables import BALANCE, PERSON_STATUS, STUDY_MEMBER
from omop_t2d.errors import DataError
from tests.cohort.records import FIXTURES, run, steps

PROTOCOLS = pytest.mark.parametrize("protocol", ["recommended", "paper"])


@PROTOCOLS
@pytest.mark.parametrize("shape", ["bigquery_export", "data_explorer", "dataset_builder", "notebook_saved"])
def test_traps(shape, protocol):
    expected = pl.read_csv(FIXTURES / "traps" / "expected.csv", try_parse_dates=True)
    found = steps(FIXTURES / "traps" / shape, "person_status", protocol=protocol)
    assert sorted(found.select("person_id", "status", "index_date").rows()) == sorted(
        expected.select("person_id", f"{protocol}_status", f"{protocol}_index_date").rows()
    )


@pytest.mark.parametrize(
    ("name", "protocol", "cases"),
    [
        ("mimic_iv_demo", "paper", 35),
        ("synthea_1k", "paper", 69),
        ("synthea_1k", "recommended", 69),
        ("aou_nyc_five_person", "paper", 4),
    ],
)
def test_case_counts(test_data, name, protocol, cases):
    assert len(steps(test_data / "omop" / name, "diabetes_case", protocol=protocol)) == cases


@pytest.mark.parametrize(("protocol", "cases"), [("paper", 8612), ("recommended", 6841)])
def test_nhanes_gives_its_cases_and_a_balanced_study(test_data, protocol, cases):
    tables = run(test_data / "omop" / "nhanes", protocol).tables
    assert len(tables[PERSON_STATUS].filter(status="case")) == cases
    assert tables[STUDY_MEMBER]["is_case"].sum() > 5000
    assert tables[BALANCE]["smd_before"].abs().max() > 0.5
    assert tables[BALANCE]["smd_after"].abs().max() < 0.1


@pytest.mark.parametrize("name", ["gibleed", "aou_rdr"])
def test_no_case_says_what_was_searched_for(test_data, name):
    with pytest.raises(DataError, match=r"No case .* measurement.*E11.*HbA1c of at least 6.5%"):
        run(test_data / "omop" / name)


@pytest.fixture(scope="module")
def matchit(test_data):
    return pl.read_csv(test_data / "oracles" / "matchit_nhanes.csv", infer_schema_length=None)


def test_scores_equal_r_s(matchit):
    covariates = matchit.drop("person_id", "is_case", "propensity", "matched_case").with_columns(
        age_squared=pl.col("age") ** 2
    )
    scores = probability(fit_logits(covariates.to_numpy(), matchit["is_case"].to_numpy()))
    np.testing.assert_allclose(scores, matchit["propensity"], rtol=0, atol=1e-6)


def test_pairs_equal_matchit_s(matchit):
    cases, pool = matchit.filter(is_case=1), matchit.filter(is_case=0)
    pairs = match(cases["propensity"].to_numpy(), pool["propensity"].to_numpy(), caliper=0.001)
    found = zip(cases["person_id"][pairs[:, 0]], pool["person_id"][pairs[:, 1]], strict=True)
    assert len(pairs) == 4115
    assert set(found) == set(pool.drop_nulls("matched_case").select("matched_case", "person_id").rows())
