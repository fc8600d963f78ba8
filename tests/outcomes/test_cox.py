import numpy as np
import pandas as pd
import polars as pl
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import proportional_hazard_test

from omop_t2d.outcomes.cox import cox_model
from omop_t2d.outcomes.curves import grid_of_days, kaplan_meier
from omop_t2d.outcomes.groupings import Grouping
from omop_t2d.outcomes.partial_likelihood import PartialLikelihood
from tests.outcomes.survival import censored_times

BAND = Grouping("band", ("low", "middle", "high"))


def plain_lifelines(design, days, event):
    frame = pd.DataFrame(design).add_prefix("x").assign(days=days, event=event)
    return CoxPHFitter().fit(frame, "days", "event", fit_options={"precision": 1e-12, "r_precision": 1e-14}), frame


def banded(seed=0, size=300):
    rng = np.random.default_rng(seed)
    band = rng.integers(0, 3, size)
    days, event = censored_times(rng, 0.5 * band)
    return pl.DataFrame({"band": np.array(BAND.levels)[band], "days": days, "event": event})


def ratios(people, grouping=BAND, reference=None):
    return {row["level"]: row for row in cox_model(people, grouping, reference=reference, min_events=10).ratios}


def statuses(*arguments, **options):
    return [row["status"] for row in ratios(*arguments, **options).values()]


@pytest.mark.parametrize("scale", [2, 30, 1e6])
def test_the_quick_fit_and_the_reported_ratios_equal_plain_lifelines(scale):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(300, 3))
    design /= design.std(axis=0, ddof=1)
    days, event = censored_times(rng, design @ [0.8, -0.4, 0], scale=scale)
    expected, frame = plain_lifelines(design, days, event)

    fit = PartialLikelihood(design, days, event).maximise()
    np.testing.assert_allclose(fit.coefficients, expected.params_, atol=1e-5)
    assert fit.log_likelihood == pytest.approx(expected.log_likelihood_, abs=1e-5)

    rows = ratios(pl.from_pandas(frame), Grouping("inputs", inputs=("x0", "x1", "x2"))).values()
    found = [[row[name] for name in ("hazard_ratio", "lower", "upper", "p_value")] for row in rows]
    columns = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]
    np.testing.assert_allclose(found, expected.summary[columns], rtol=1e-4, atol=1e-9)


def test_the_check_of_proportional_hazards_agrees_with_lifelines_on_a_fading_effect():
    rng = np.random.default_rng(0)
    exposed = rng.integers(0, 2, (600, 1)).astype(float)
    days, event = rng.weibull(1 - 0.25 * exposed[:, 0]), np.ones(600, bool)
    fitter, frame = plain_lifelines(exposed, days, event)
    expected = proportional_hazard_test(fitter, frame, time_transform="rank").test_statistic.item()
    (check,) = cox_model(pl.from_pandas(frame), Grouping("x", inputs=("x0",)), reference=None, min_events=10).checks
    assert check["chi_square"] == pytest.approx(expected, rel=0.1)
    assert check["verdict"] == "doubtful"


def test_the_check_has_its_nominal_distribution_when_hazards_are_proportional():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        design = np.eye(4)[rng.integers(0, 4, 200), 1:]
        likelihood = PartialLikelihood(design, *censored_times(rng, design @ [0.3, 0.6, 1], scale=50))
        found.append(likelihood.time_trend(likelihood.maximise().coefficients))
    assert np.mean(found) == pytest.approx(3, abs=0.35)
    assert 0.02 < np.mean(np.array(found) > 7.815) < 0.08


def test_events_on_one_day_give_ratios_but_no_check():
    model = cox_model(banded().with_columns(days=1.0), BAND, reference=None, min_events=10)
    assert [row["status"] for row in model.ratios] == ["reference", "estimated", "estimated"]
    assert model.checks == []


def test_a_level_without_events_or_people_is_named_and_does_not_move_the_others():
    people, elsewhere = banded(), pl.col("band") != "middle"
    without_events, without_people = people.with_columns(pl.col("event") & elsewhere), people.filter(elsewhere)
    assert statuses(without_events) == ["reference", "no events", "estimated"]
    assert statuses(without_people) == ["reference", "empty level", "estimated"]
    assert ratios(without_events)["high"] == ratios(without_people)["high"]


def test_the_next_level_stands_in_for_a_reference_without_events():
    people = banded().with_columns(pl.col("event") & (pl.col("band") != "low"))
    assert statuses(people, reference="low") == ["no events", "reference", "estimated"]
    assert ratios(people, reference="low")["high"]["reference"] == "middle"


def test_degenerate_data_gives_a_reason_and_no_ratio():
    people = banded().with_columns(twin=pl.int_range(pl.len()), same=pl.int_range(pl.len()), constant=1)
    in_order = people.with_columns(days=pl.col("days") + 1e4 * pl.col("band").replace_strict(BAND.levels, [2, 1, 0]))
    assert statuses(people.head(9)) == ["too few events"] * 3
    assert statuses(people.filter(band="low")) == ["no variation", "empty level", "empty level"]
    assert statuses(in_order, reference="low") == ["reference", "did not converge", "did not converge"]
    assert statuses(people, Grouping("x", inputs=("twin", "same"))) == ["did not converge"] * 2
    assert statuses(people, Grouping("x", inputs=("twin", "constant"))) == ["estimated", "no variation"]
    assert "hazard_ratio" not in ratios(in_order)["high"]


def test_curves_equal_lifelines_and_account_for_everyone():
    days, event = censored_times(np.random.default_rng(0), np.zeros(400))
    days[0], event[0] = days.max() + 1, False
    curve = kaplan_meier(days, event, grid_of_days(2 * days.max()))
    fitter, grid = KaplanMeierFitter().fit(days, event), curve["days"].to_numpy()
    np.testing.assert_allclose(curve["survival"], fitter.predict(grid))
    np.testing.assert_allclose(curve["lower", "upper"][1:], fitter.confidence_interval_.asof(grid[1:].astype(float)))
    assert curve["at_risk"].to_list() == [(days >= day).sum() for day in grid]
    assert curve["events"].sum() == event.sum()
