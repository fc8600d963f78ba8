import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from omop_t2d.settings import Settings
from omop_t2d.subtypes import describe, genetic_scores
from omop_t2d.subtypes.discovery import Refits
from omop_t2d.subtypes.separation import Separation
from omop_t2d.subtypes.verdict import judge


def test_enriched_codes_are_counted_against_other_cases_and_controls():
    cases = sparse.csr_array([[1, 1, 0], [1, 1, 0], [1, 0, 0], [0, 1, 1], [1, 1, 1]])
    controls = sparse.csr_array([[1, 0, 0], [0, 0, 0]])
    concepts = pl.DataFrame({"concept_id": [10, 20, 30]})

    found = describe.enriched_codes(cases, np.array([1, 1, 1, 2, 2]), controls, concepts, listed=5)

    columns = "subtype", "rank", "concept_id", "people_with_code", "other_cases_with_code", "controls_with_code"
    assert found.select(columns).rows() == [(1, 1, 10, 3, 1, 1), (2, 1, 30, 2, 0, 0), (2, 2, 20, 2, 2, 0)]
    assert found["odds_ratio"][0] == pytest.approx((3.5 / 0.5) / (1.5 / 1.5))
    assert found["standardized_difference"][0] == pytest.approx(0.5 / np.sqrt(0.25 / 2))


def test_the_profile_keeps_people_with_no_value():
    assigned = pl.DataFrame({"person_id": [1, 2, 3], "subtype": [1, 1, 2]})
    people = pl.DataFrame({"person_id": [3, 2, 1, 9], "smoker": [True, None, False, True], "age": [70, 50, 40, 1]})
    assert describe.profile(assigned, people).select("subtype", "level", "people", "share", "mean").rows() == [
        (1, "false", 1, 0.5, None),
        (1, "unknown", 1, 0.5, None),
        (2, "true", 1, 1.0, None),
        (1, None, 2, None, 45.0),
        (2, None, 1, None, 70.0),
    ]


@pytest.mark.parametrize(("labels", "expected"), [("aabb", 1), ("abab", 0), ("aaaa", None)])
def test_association_with_ancestry(labels, expected):
    assigned = pl.DataFrame({"person_id": range(5), "subtype": [1, 1, 2, 2, 2]})
    make_up = describe.ancestry_make_up(assigned, pl.DataFrame({"person_id": range(4), "ancestry": list(labels)}))
    assert describe.ancestry_association(make_up) == expected


@given(st.lists(st.integers(2, 30), min_size=2, max_size=5), st.integers(0, 99))
def test_table_2_and_its_test_equal_scipy(sizes, seed):
    subtype = np.repeat(np.arange(len(sizes)) + 1, sizes)
    values = np.random.default_rng(seed).normal(size=(2, len(subtype))) + [[0], [0.5]] * subtype
    assigned = pl.DataFrame({"person_id": range(len(subtype)), "subtype": subtype})
    scores = pl.concat(
        assigned.select("person_id", cluster=pl.lit(name), score=x) for name, x in zip("ab", values, strict=True)
    )

    means = genetic_scores.score_means(assigned, scores)
    tests = genetic_scores.score_tests(means)

    interval = stats.ttest_1samp(values[0, subtype == 1], 0).confidence_interval()
    assert means.select("lower", "upper").row(0) == pytest.approx(tuple(interval))
    expected = np.array([stats.f_oneway(*np.split(x, np.cumsum(sizes)[:-1])).pvalue for x in values])
    np.testing.assert_allclose(tests["p_value"], expected)
    np.testing.assert_allclose(tests["p_holm"], np.maximum(expected, min(1, 2 * expected.min())))


def test_one_person_a_subtype_gives_no_test():
    assigned = pl.DataFrame({"person_id": [1, 2], "subtype": [1, 2]})
    means = genetic_scores.score_means(
        assigned, pl.DataFrame({"person_id": [1, 2], "cluster": "a", "score": [0.0, 1.0]})
    )
    assert genetic_scores.score_tests(means).select("p_value", "verdict").rows() == [(None, "too few people")]


THIRDS = np.arange(300) % 3
APART = Separation(9, 9, 9)


@pytest.mark.parametrize(
    ("labels", "refit", "separation", "verdict"),
    [
        (THIRDS, 2 - THIRDS, APART, "stable"),
        (THIRDS, THIRDS.clip(0, 1), APART, "unstable"),
        (THIRDS, THIRDS, Separation(1, 9, 9), "no better than null"),
        (THIRDS, THIRDS, Separation(9, 0, 9), "not all distinct"),
        (THIRDS, THIRDS, Separation(9, 9, -9), "not all distinct"),
        (THIRDS * (np.arange(300) < 60), THIRDS, APART, "collapsed"),
        (THIRDS.clip(0, 1), THIRDS, APART, "collapsed"),
    ],
)
def test_verdicts(labels, refit, separation, verdict):
    shares = np.bincount(labels, minlength=3) / len(labels)
    columns, stability = judge(labels, shares, Refits([labels], [refit], separation), Settings.of().subtypes)
    assert columns["verdict"] == verdict
    assert stability["people"].sum() == 2 * len(labels)
