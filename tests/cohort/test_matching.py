import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from omop_t2d.cohort.balance import standardised_differences
from omop_t2d.cohort.matching import Limit, match
from omop_t2d.cohort.propensity import fit_logits, probability

SEEDS = st.integers(0, 2**32 - 1)


def naive_match(cases, offers, caliper, controls, owners, limit):
    used, pairs = set(), []
    for _ in range(controls):
        for case in np.argsort(-cases):
            near = np.abs(limit.offers - limit.cases[case]) <= limit.tolerance[case]
            gaps = np.where(near & ~np.isin(owners, list(used)), np.abs(offers - cases[case]), np.inf)
            if len(gaps) and gaps.min() <= caliper:
                pairs.append([case, gaps.argmin()])
                used.add(owners[gaps.argmin()])
    return pairs


@given(SEEDS, st.integers(0, 80), st.integers(0, 1500), st.sampled_from([0.002, 0.1, 9]), st.integers(1, 3))
def test_matching_equals_a_search_of_the_whole_pool(seed, case_count, offer_count, caliper, controls):
    rng = np.random.default_rng(seed)
    cases, offers = rng.normal(1, size=case_count), rng.normal(size=offer_count)
    owners = rng.integers(-200, 200, offer_count)
    limit = Limit(
        rng.integers(300, size=case_count), rng.integers(300, size=offer_count), rng.integers(9, size=case_count)
    )
    found = match(cases, offers, caliper=caliper, controls=controls, owners=owners, limits=[limit])
    assert found.tolist() == naive_match(cases, offers, caliper, controls, owners, limit)


def test_equal_scores_all_match_and_first_controls_come_first():
    pairs = match(np.zeros(200), np.zeros(300), caliper=0)
    assert len(set(pairs[:, 1])) == 300
    assert sorted(np.bincount(pairs[:, 0])) == [1] * 100 + [2] * 100


@given(SEEDS)
def test_the_fit_solves_the_score_equations_whatever_is_redundant(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(300, 2)) * [1, 1e6]
    is_case = rng.random(300) < probability(x[:, 0])
    logits = fit_logits(np.column_stack([x, 2 * x[:, 0], np.full(300, 7)]), is_case)
    np.testing.assert_allclose(
        (is_case - probability(logits)) @ np.column_stack([x / [1, 1e6], np.ones(300)]), 0, atol=1e-6
    )


def test_a_separating_covariate_leaves_the_other_scores_right():
    scores = probability(fit_logits(np.array([[0.0], [0], [0], [0], [1], [1]]), np.array([1, 0, 0, 0, 1, 1])))
    np.testing.assert_allclose(scores, [0.25] * 4 + [1, 1], atol=1e-6)


def test_balance_weights_controls_by_their_set_and_skips_a_constant():
    people = pl.DataFrame(
        {"is_case": [True, False, True, False, False], "age": [40, 40, 60, 50, 70], "weight": [1.0, 1, 1, 0.5, 0.5]}
    ).with_columns(female=True)
    age, female = standardised_differences(people, people, ["age", "female"]).rows()
    assert age[1:] == pytest.approx(((50 - 160 / 3) / np.sqrt((100 + 1400 / 9) / 2), 0))
    assert female == ("female", None, None)
