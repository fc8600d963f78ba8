import numpy as np
import polars as pl
import pytest

from omop_t2d.outcomes import risk_scores
from omop_t2d.outcomes.endpoints import egfr


def score(region="high", measured=True, **changes):
    person = {"sex": "male", "age": 60.0, "smoker": False, "sbp_mmhg": 140.0, "cholesterol_mmol_l": None} | changes
    people = pl.DataFrame([person], schema_overrides={"cholesterol_mmol_l": pl.Float64, "sex": pl.String})
    return people.select(risk_scores.score_risk(region=region, measured_cholesterol=measured)).item()


def test_score_gives_the_worked_examples():
    assert score() == pytest.approx(0.06294, abs=5e-6)
    assert score(sex="female", smoker=True, sbp_mmhg=160.0) == pytest.approx(0.06627, abs=5e-6)


def test_score_uses_measured_cholesterol_only_when_told():
    assert score(cholesterol_mmol_l=8.0) > score(cholesterol_mmol_l=6.0) == score()
    assert score(measured=False, cholesterol_mmol_l=8.0) == score()


def test_score_is_lower_in_low_risk_countries_and_never_above_one():
    assert 0.4 < score("low") / score("high") < 0.7
    assert 0.4 < score("low", sex="female") / score("high", sex="female") < 0.8
    assert score(age=95.0, smoker=True, sbp_mmhg=240.0) == 1


@pytest.mark.parametrize("lack", [{"age": 19.0}, {"sex": None}, {"smoker": None}, {"sbp_mmhg": None}])
def test_score_is_not_guessed(lack):
    assert score(**lack) is None


@pytest.fixture
def vectors(test_data):
    rows = pl.read_csv(test_data / "oracles/score2_vectors.csv").filter(model="score2_diabetes")
    return rows.with_columns(
        cholesterol_mmol_l="total_chol_mmol_l", hba1c_pct=0.09148 * pl.col("hba1c_mmol_mol") + 2.152
    )


def test_score2_diabetes_gives_the_published_examples(vectors):
    assert len(vectors) == 18
    for (region,), rows in vectors.group_by("region"):
        found = rows.select(100 * risk_scores.score2_diabetes_risk(region=region)).to_series()
        np.testing.assert_allclose(found, rows["expected_pct"], atol=0.1)


def test_score2_diabetes_is_for_ages_40_to_69(vectors):
    ages = vectors.head(4).with_columns(age=pl.Series([39.9, 40, 69.9, 70]))
    found = ages.select(risk_scores.score2_diabetes_risk(region="low")).to_series()
    assert found.is_null().to_list() == [True, False, False, True]


def test_egfr_gives_the_worked_examples_and_nothing_for_a_gap():
    people = pl.DataFrame(
        [
            (1, "male", 55.0, 1.2),
            (2, "female", 70.0, 1.5),
            (3, "female", 40.0, 0.5),
            (4, None, 50.0, 1),
            (5, "male", 50.0, None),
        ],
        schema=["person_id", "sex", "age", "creatinine_mg_dl"],
        orient="row",
    )
    below_the_knot = 142 * (0.5 / 0.7) ** -0.241 * 0.9938**40 * 1.012
    assert dict(egfr(people).rows()) == pytest.approx({1: 71.42, 2: 37.26, 3: below_the_knot}, abs=0.005)


def test_kdigo_is_the_published_grid_at_every_limit():
    grid = {
        (120, 60): "green yellow orange",
        (59.9, 45): "yellow orange red",
        (44.9, 30): "orange red red",
        (29.9, 5): "red red red",
    }
    cells = [
        (value, uacr, colour)
        for values, colours in grid.items()
        for uacrs, colour in zip([(0, 29.9), (30, 300), (300.1,)], colours.split(), strict=True)
        for value in values
        for uacr in uacrs
    ]
    people = pl.DataFrame([*cells, (90, None, None)], schema=["egfr", "uacr_mg_g", "colour"], orient="row")
    assert people.select(risk_scores.kdigo()).to_series().to_list() == people["colour"].to_list()


def test_a_risk_on_a_limit_is_in_the_higher_band():
    risks = pl.DataFrame({"risk": [0.049, 0.05, 0.1, 0.15, 0.2, None]})
    bands = risks.select(a=risk_scores.score_band(pl.col("risk")), b=risk_scores.score2_diabetes_band(pl.col("risk")))
    assert bands["a"].to_list() == ["<5%", "5-10%", "10-15%", ">=15%", ">=15%", None]
    assert bands["b"].to_list() == ["<5%", "5-10%", "10-20%", "10-20%", ">=20%", None]


def test_quartiles_take_their_limits_from_the_people_analysed():
    people = pl.DataFrame({"hba1c_pct": [5.0, 6, 7, 8, 9, 14, 15], "included": [True] * 5 + [False] * 2})
    found = people.select(risk_scores.hba1c_quartile(among=pl.col("included"))).to_series()
    assert found.to_list() == ["Q1", "Q1", "Q2", "Q3", "Q4", "Q4", "Q4"]
