import numpy as np
import pandas as pd
import polars as pl
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index

from omop_t2d.outcomes.discrimination import Sample, added, alone, head_to_head
from omop_t2d.outcomes.groupings import Grouping
from tests.outcomes.survival import censored_times

SUBTYPE = Grouping("subtype", tuple("abcd"))
AGE = Grouping("age", inputs=("age",))


def sample(seed, *, effect=0.0, by_age=False, size=600):
    """Age always matters. The subtype has an `effect` of its own, or is only a blurred band of age."""
    rng = np.random.default_rng(seed)
    age = rng.normal(size=size)
    subtype = np.digitize(by_age * 2 * age + rng.normal(size=size), [-1, 0, 1])
    days, event = censored_times(rng, 0.6 * age + effect * subtype - 1)
    people = {"person_id": range(size), "age": age, "subtype": np.array(SUBTYPE.levels)[subtype]}
    return Sample(pl.DataFrame({**people, "days": days, "event": event}), folds=5, min_events=20, seed=seed)


def test_a_subtype_that_only_restates_age_loses_to_it_and_adds_nothing():
    restated = sample(0, by_age=True, size=3000)
    assert alone(restated, SUBTYPE, cross_validated=True)["lower"] > 0.58
    assert head_to_head(restated, SUBTYPE, AGE, cross_validated=True)["verdict"] == "worse"
    assert added(restated, SUBTYPE, (AGE,))["verdict"] == "no clear gain"


def test_a_subtype_with_a_large_effect_of_its_own_wins_and_adds():
    strong = sample(0, effect=1)
    assert head_to_head(strong, SUBTYPE, AGE, cross_validated=True)["verdict"] == "better"
    assert added(strong, SUBTYPE, (AGE,))["verdict"] == "adds"


def test_noise_scores_a_half_when_cross_validated_and_more_in_sample():
    rows = pl.DataFrame([alone(sample(seed), SUBTYPE, cross_validated=True) for seed in range(100)])
    assert rows["value"].mean() == pytest.approx(0.5, abs=0.008)
    assert rows["in_sample"].mean() > 0.52


def test_noise_is_seldom_said_to_add():
    rows = pl.DataFrame([added(sample(seed), SUBTYPE, (AGE,)) for seed in range(100)])
    assert (rows["verdict"] == "adds").mean() <= 0.03
    assert rows["p_value"].mean() == pytest.approx(0.5, abs=0.08)


def test_the_interval_of_noise_covers_a_half():
    """An interval that leaves out the variance of the fits covers it about 83 times in 100."""
    rows = pl.DataFrame([alone(sample(seed, size=300), SUBTYPE, cross_validated=True) for seed in range(300)])
    assert 0.91 <= ((rows["lower"] < 0.5) & (rows["upper"] > 0.5)).mean() <= 0.98


def test_cross_validation_equals_a_loop_over_lifelines():
    model = sample(0, effect=0.3).model(AGE, SUBTYPE)
    frame = pd.DataFrame(model.design).add_prefix("x").assign(days=model.days, event=model.event)
    found = []
    for fold in range(5):
        held_out = frame[model.folds == fold]
        risk = CoxPHFitter().fit(frame[model.folds != fold], "days", "event").predict_partial_hazard(held_out)
        days, event = held_out["days"].to_numpy(), held_out["event"].to_numpy()
        pairs = ((days[event, None] < days) | ((days[event, None] == days) & ~event)).sum()
        found.append((concordance_index(days, -risk, event), pairs))
    values, pairs = zip(*found, strict=True)
    assert model.concordance(cross_validated=True).value == pytest.approx(np.average(values, weights=pairs), abs=1e-4)
