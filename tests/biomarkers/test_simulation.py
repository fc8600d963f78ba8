import numpy as np
import polars as pl
import pytest

from omop_t2d.biomarkers import simulation, tables
from omop_t2d.biomarkers.virtual import DRAWN, paper_data_sets
from omop_t2d.errors import DataError
from tests.stages import context

OWN = """variable,mean,sd,hba1c_pct,bmi
glucose_mg_dl,150,40,0.6,
insulin_pmol_l,90,50,,0.3
HbA1c_pct,7.5,1.2,1,
age_at_diagnosis,55,10,-0.2,
bmi,31,6,,
"""


def simulate_own(folder, text):
    (folder / "own.csv").write_text(text)
    return simulation.run(context(folder, simulation={"people": 5000, "seeds": 2}), parameters=folder / "own.csv")


def test_set_1_fails_to_reproduce_sidd_and_set_3_reproduces_all_four(tmp_path):
    outcome = simulation.run(context(tmp_path, simulation={"seeds": 7}))
    found = outcome.tables[tables.VIRTUAL_REPRODUCTION].filter(pl.col("data_set").is_in(["1", "3"]))
    assert found.filter(verdict="not reproduced").select("data_set", "subtype").rows() == [("1", "SIDD")]
    assert found["verdict"].to_list() == found["paper"].to_list()
    assert found.filter("is_narrow").select("data_set", "subtype").rows() == [("1", "MARD")]
    assert "MARD mostly passes by under" in outcome.findings[0]
    shown = outcome.tables[tables.VIRTUAL_RUN].filter("is_shown")
    assert (
        outcome.tables[tables.VIRTUAL_SUMMARY].filter(variable="bmi")["people"].to_list() == shown["patients"].to_list()
    )
    ages = outcome.tables[tables.VIRTUAL_SUMMARY].filter(data_set="3", variable="age_at_diagnosis")["median"]
    lead = shown.filter(data_set="3", subtype="MARD")["lead_sd"].item()
    assert lead == pytest.approx((ages[3] - ages[:3].max()) / 9.22, rel=0.02)
    assert 4 not in outcome.tables[tables.VIRTUAL_ELBOW].filter("is_best", data_set="3")["clusters"]
    # The paper reports 0.496, though glucose and insulin are drawn independently.
    first = outcome.tables[tables.VIRTUAL_PATIENT].filter(data_set="1")
    assert first.select(pl.corr("homa2_b", "homa2_ir")).item() == pytest.approx(0.496, abs=0.06)


def test_draws_have_the_moments_and_log_correlations_asked_for():
    model = paper_data_sets()["4"]
    drawn = model.from_normals(np.random.default_rng(0).standard_normal((len(DRAWN), 200_000)))
    assert drawn.mean(axis=0) == pytest.approx([152.22 * 0.05551, 98.90, 7.73, 64.36, 30.60], rel=0.01)
    assert drawn.std(axis=0) == pytest.approx([47.31 * 0.05551, 68.04, 1.32, 9.22, 5.13], rel=0.02)
    assert np.corrcoef(np.log(drawn.T))[[0, 1, 2, 0], [2, 4, 3, 1]] == pytest.approx([0.5, 0.5, -0.25, 0], abs=0.01)


def test_a_users_own_means_and_correlations(tmp_path):
    outcome = simulate_own(tmp_path, OWN)
    patients = outcome.tables[tables.VIRTUAL_PATIENT]
    assert patients["glucose_mmol_l"].mean() == pytest.approx(150 / 18, rel=0.02)
    logs = patients.select(pl.col(*DRAWN).log())
    assert logs.select(pl.corr("glucose_mmol_l", "hba1c_pct")).item() == pytest.approx(0.6, abs=0.04)
    assert logs.select(pl.corr("bmi", "insulin_pmol_l")).item() == pytest.approx(0.3, abs=0.04)
    assert outcome.tables[tables.VIRTUAL_REPRODUCTION].select("data_set", "paper").row(0) == ("custom", None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("glucose_mg_dl", "glucose_mmol_l", "mean of glucose_mmol_l"),
        ("bmi,31,6,,\n", "", "must name each"),
        ("31,6", "31,0", "sd of bmi"),
        ("0.6", "6", "between -1 and 1"),
        ("0.6,\ninsulin_pmol_l,90,50,", "0.9,\ninsulin_pmol_l,90,50,0.9", "positive semi-definite"),
        ("1.2,1,\nage_at_diagnosis,55,10,-0.2,\nbmi,31,6,", "1.2,1,0.1\nage_at_diagnosis,55,10,,\nbmi,31,6,0.2", "two"),
        ("sd,hba1c_pct", "sd,hba1c", "Column hba1c "),
        ("90,50", "30,500", "outside HOMA2's range"),
    ],
)
def test_impossible_parameters_are_refused(tmp_path, old, new, message):
    with pytest.raises(DataError, match=message):
        simulate_own(tmp_path, OWN.replace(old, new))
