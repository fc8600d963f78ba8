import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines.utils import concordance_index

from omop_t2d.outcomes.concordance import concordance
from tests.outcomes.survival import censored_times

PERSON = st.tuples(st.integers(0, 9), st.integers(0, 5), st.booleans(), st.integers(0, 1))


def pair_by_pair(people, weights):
    agreeing = pairs = 0
    for (risk, day, event, fold), weight in zip(people, weights, strict=True):
        for (other_risk, other_day, other_event, other_fold), other_weight in zip(people, weights, strict=True):
            if event and fold == other_fold and (day < other_day or (day == other_day and not other_event)):
                pairs += weight * other_weight
                agreeing += weight * other_weight * ((risk > other_risk) + (risk == other_risk) / 2)
    return agreeing / pairs if pairs else None


@given(st.lists(PERSON, min_size=1, max_size=25))
def test_value_and_influence_equal_a_count_of_every_pair(people):
    risk, days, event, folds = map(np.array, zip(*people, strict=True))
    found, ones = concordance(risk, days, event, folds=folds), np.ones(len(people))
    expected = pair_by_pair(people, ones)
    if expected is None:
        assert found is None
        return
    slopes = [(pair_by_pair(people, ones + nudge) - expected) / 1e-7 for nudge in 1e-7 * np.eye(len(people))]
    assert found.value == pytest.approx(expected)
    np.testing.assert_allclose(found.influence, slopes, atol=1e-6)


def test_value_equals_lifelines():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=2000).round(2)
    days, event = censored_times(rng, risk, scale=30)
    assert concordance(risk, days, event).value == pytest.approx(concordance_index(days, -risk, event), abs=1e-12)


def test_standard_errors_of_a_value_and_a_difference_agree_with_the_bootstrap():
    rng = np.random.default_rng(1)
    risk = rng.normal(size=500)
    bands = np.digitize(risk + rng.normal(size=500), [-1, 0, 1])
    days, event = censored_times(rng, 0.7 * risk)

    def estimates(rows):
        first, second = (concordance(values[rows], days[rows], event[rows]) for values in (risk, bands))
        return first, first - second

    resampled = [[found.value for found in estimates(rng.integers(0, 500, 500))] for _ in range(600)]
    errors = [np.linalg.norm(found.influence) for found in estimates(np.arange(500))]
    np.testing.assert_allclose(errors, np.std(resampled, axis=0), rtol=0.08)
