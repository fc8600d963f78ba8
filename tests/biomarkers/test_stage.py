from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from omop_t2d.biomarkers import stage, tables
from omop_t2d.errors import DataError, UnsupportedError
from omop_t2d.settings import Resources
from tests.biomarkers.cohorts import QUICK, TYPICAL, labels, losses, planted, recovered, run_file, run_table, with_value
from tests.stages import context

CHECKED = {"resamples": 10, "null_samples": 19}


@pytest.fixture(scope="module")
def nhanes(test_data, tmp_path_factory):
    path = test_data / "nhanes/biomarkers.csv"
    return run_file(tmp_path_factory.mktemp("nhanes"), path, holdout=0, starts=500, max_clusters=6)


@pytest.fixture(scope="module")
def described(tmp_path_factory):
    table = planted().with_columns(race=pl.when(pl.col("person_id") < 40).then(pl.lit("Asian")))
    return run_table(tmp_path_factory.mktemp("planted"), table, **CHECKED)


def test_nhanes_gets_the_labels_of_rs_kmeans(nhanes, test_data):
    expected, found = pl.read_csv(test_data / "oracles/r_kmeans_subtypes.csv").rows(), labels(nhanes)
    assert np.mean([found[person] == subtype for person, subtype in expected]) >= 0.99


def test_in_nhanes_mod_fails_and_the_silhouette_prefers_fewer_clusters(nhanes):
    criteria = nhanes.tables[tables.BIOMARKER_CRITERION].filter(variable_set="ahlqvist", sex="all")
    assert criteria.filter(verdict="not reproduced")["subtype"].to_list() == ["MOD"]
    boxes = nhanes.tables[tables.BIOMARKER_SUMMARY].filter(variable_set="ahlqvist", sex="all", variable="bmi")
    assert boxes["median"][1:3].to_list() == pytest.approx([38.0, 30.2], abs=0.1)
    assert nhanes.tables[tables.BIOMARKER_ELBOW].filter("is_best")["clusters"].max() < 4


def test_planted_subtypes_are_found_in_every_set_and_pass_every_check(described):
    assert all(recovered(labels(described, name)) > 0.95 for name in tables.VARIABLE_SETS)
    for table, verdict in [
        (tables.BIOMARKER_CRITERION, "reproduced"),
        (tables.BIOMARKER_STABILITY, "stable"),
        (tables.BIOMARKER_STRUCTURE, "tighter than the null"),
    ]:
        assert set(described.tables[table].filter(variable_set="ahlqvist")["verdict"]) == {verdict}
    assert described.tables[tables.BIOMARKER_SUBTYPE]["certainty"].median() == 1


def test_the_aggregates_describe_the_people(described):
    results = described.tables
    people = results[tables.BIOMARKER_BASELINE].join(
        results[tables.BIOMARKER_SUBTYPE].filter(variable_set="ahlqvist"), on="person_id"
    )
    sird_men = people.filter(subtype="SIRD", sex="male")
    box = results[tables.BIOMARKER_SUMMARY].filter(variable_set="ahlqvist", subtype="SIRD", sex="male", variable="bmi")
    assert box.select("p25", "median", "p95").row(0) == pytest.approx(np.percentile(sird_men["bmi"], [25, 50, 95]))
    ellipse = results[tables.BIOMARKER_ELLIPSE].filter(subtype="SIRD", sex="male", x="bmi", y="homa2_ir")
    assert ellipse["log_sd_y"].item() == pytest.approx(sird_men["homa2_ir"].log().std())
    correlation = results[tables.BIOMARKER_CORRELATION].filter(sex="female", x="hba1c_pct", y="glucose_mmol_l")
    expected = people.filter(sex="female").select(pl.corr("hba1c_pct", "glucose_mmol_l")).item()
    assert correlation["correlation"].item() == pytest.approx(expected)
    by_race = results[tables.BIOMARKER_SHARE].filter(variable_set="ahlqvist", grouping="race", subtype="MOD")
    assert by_race.select("level", "people", "share").rows() == [("Asian", 10, 0.25), ("unknown", 50, 0.25)]
    straightness = dict(results[tables.BIOMARKER_QUANTILE].select("variable", "straightness").rows())
    assert straightness["hba1c_pct"] < 0.95, "two humps are not log-normal"


def test_agreement_is_the_diagonal_of_the_flows(nhanes):
    full, reduced = labels(nhanes), labels(nhanes, "age_bmi_hba1c")
    row = nhanes.tables[tables.BIOMARKER_SET].filter(variable_set="age_bmi_hba1c").row(0, named=True)
    assert row["agreement"] == pytest.approx(np.mean([full[person] == reduced[person] for person in full]))
    flow = nhanes.tables[tables.BIOMARKER_FLOW].filter(variable_set="age_bmi_hba1c", full_subtype="SIRD", subtype="MOD")
    assert flow["people"].item() == sum((full[person], reduced[person]) == ("SIRD", "MOD") for person in full)


def test_the_held_out_half_has_no_say_in_the_centres(described, tmp_path):
    baseline = described.tables[tables.BIOMARKER_BASELINE]
    assert baseline.group_by("sex", "half").len()["len"].to_list() == [60] * 4
    changed = planted().with_columns(bmi=pl.col("bmi") + 9 * (baseline["half"] == "validation").cast(int))
    assert_frame_equal(
        run_table(tmp_path, changed).tables[tables.BIOMARKER_CENTRE], described.tables[tables.BIOMARKER_CENTRE]
    )


def test_row_order_and_threads_change_nothing(tmp_path):
    table = planted(spread=0.15)
    first = run_table(tmp_path, table, **CHECKED)
    table.sample(fraction=1, shuffle=True, seed=1).write_parquet(tmp_path / "shuffled.parquet")
    threaded = replace(context(tmp_path, biomarkers=QUICK | CHECKED), resources=Resources(threads=3))
    second = stage.run(threaded, table=tmp_path / "shuffled.parquet")
    assert first.findings == second.findings
    for declared, rows in first.tables.items():
        assert_frame_equal(rows, second.tables[declared], check_exact=True)


def test_saved_centres_give_even_three_people_their_subtypes(tmp_path):
    table = planted(spread=0.2)
    fitted = run_table(tmp_path, table)
    (tmp_path / "again").mkdir()
    for people in (table, table.tail(3)):
        reused = run_table(tmp_path / "again", people, centres=tmp_path, seed=5)
        assert labels(reused) == {
            person: name for person, name in labels(fitted).items() if person in people["person_id"]
        }
        assert set(reused.tables[tables.BIOMARKER_BASELINE]["half"]) == {"validation"}
        assert "saved centres" in reused.findings[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda rows: rows.slice(1),
        lambda rows: rows.with_columns(sd=0.0),
        lambda rows: rows.with_columns(variable_set=pl.lit("mine")),
        lambda rows: rows.with_columns(hormone=None),
        lambda rows: rows.clear(),
    ],
)
def test_damaged_centres_are_refused(described, tmp_path, damage):
    damage(described.tables[tables.BIOMARKER_CENTRE]).write_csv(tmp_path / "saved.csv")
    with pytest.raises(DataError, match="whole sets of centres"):
        run_table(tmp_path, planted(), centres=tmp_path / "saved.csv")


def test_exclusions_are_counted_once_each(tmp_path):
    table = with_value(planted(), 0, gad_positive=True, on_insulin=True)
    table = with_value(with_value(with_value(table, 1, on_insulin=True), 2, sex="unknown"), 3, hba1c_pct=None)
    outcome = run_table(tmp_path, table)
    reasons = ["GAD-positive (SAID)", "treated with insulin", "sex neither female nor male", "no baseline HbA1c"]
    assert losses(outcome) == dict.fromkeys(reasons, 1)
    assert outcome.tables[tables.BIOMARKER_BASELINE].filter(included=False)["reason"].to_list() == reasons
    assert outcome.tables[tables.BIOMARKER_SUBTYPE]["person_id"].min() == 4


def test_the_paper_keeps_only_established_cardiovascular_disease(tmp_path):
    outcome = run_table(tmp_path, planted().with_columns(established_cvd=pl.col("person_id") >= 40), protocol="paper")
    assert sorted(labels(outcome)) == list(range(40, 240))
    with pytest.raises(UnsupportedError, match=r"no established cardiovascular disease \(240\)"):
        run_table(tmp_path, planted(), protocol="paper")


@pytest.mark.parametrize("value", [{"glucose_mmol_l": 25.5}, {"insulin_pmol_l": 12}, {"insulin_pmol_l": 900}])
@pytest.mark.parametrize("supplied", [{}, {"homa2_b": 80, "homa2_ir": 2}])
def test_a_value_outside_homa2s_range_is_counted_and_never_clustered(tmp_path, value, supplied):
    outcome = run_table(tmp_path, with_value(planted(), 7, **value, **supplied))
    subtypes = outcome.tables[tables.BIOMARKER_SUBTYPE].filter(person_id=7)
    assert subtypes.select("variable_set", "homa2_b", "homa2_ir").rows() == [("age_bmi_hba1c", None, None)]
    assert losses(outcome) == {"outside HOMA2's range": 1}
    assert outcome.tables[tables.BIOMARKER_REJECTED].select("variable", "people").rows() == [(*value, 1)]


def test_supplied_homa2_is_used_as_it_is_but_for_the_cap(described, tmp_path):
    homa2 = described.tables[tables.BIOMARKER_BASELINE].select("homa2_b", "homa2_ir")
    table = with_value(planted().drop("glucose_mmol_l", "insulin_pmol_l").hstack(homa2), 1, homa2_ir=35)
    outcome = run_table(tmp_path, table, homa2_ir_cap=6, **CHECKED)
    baseline = outcome.tables[tables.BIOMARKER_BASELINE]
    assert baseline["homa2_b"].to_list() == homa2["homa2_b"].to_list()
    assert baseline.select("homa2_ir", "homa2_source").row(1) == (6, "supplied")
    assert recovered(labels(outcome)) > 0.95


def test_supplied_homa2_belongs_to_the_hormone_that_the_table_has(described, tmp_path):
    homa2 = described.tables[tables.BIOMARKER_BASELINE].select("homa2_b", "homa2_ir")
    c_peptide = pl.when(pl.col("person_id") >= 8).then(pl.col("insulin_pmol_l") * 0.008)
    table = planted().with_columns(c_peptide_nmol_l=c_peptide).drop("glucose_mmol_l", "insulin_pmol_l").hstack(homa2)
    assert losses(run_table(tmp_path, table)) == {}


def test_c_peptide_is_clustered_apart_from_insulin(tmp_path):
    by_c_peptide = pl.col("person_id") >= 240
    table = planted(440).with_columns(
        c_peptide_nmol_l=pl.when(by_c_peptide).then(pl.col("insulin_pmol_l") * 0.012),
        insulin_pmol_l=pl.when(~by_c_peptide).then("insulin_pmol_l"),
    )
    outcome = run_table(tmp_path, table)
    assert len(labels(outcome)) == 440
    assert recovered(labels(outcome)) > 0.98
    means = outcome.tables[tables.BIOMARKER_CENTRE].filter(variable="homa2_ir").group_by("hormone").agg(pl.mean("mean"))
    assert dict(means.rows())["c_peptide"] > 1.3 * dict(means.rows())["insulin"]
    assert len(labels(run_table(tmp_path, table, hormone="c_peptide"))) == 200


def test_without_insulin_the_reduced_set_is_used_and_labelled(tmp_path):
    outcome = run_table(tmp_path, planted().drop("insulin_pmol_l"), **CHECKED)
    assert set(outcome.tables[tables.BIOMARKER_SUBTYPE]["variable_set"]) == {"age_bmi_hba1c"}
    assert outcome.tables[tables.BIOMARKER_SET].filter("is_main")["variable_set"].item() == "age_bmi_hba1c"
    assert "only approximates" in " ".join(outcome.findings)
    verdicts = outcome.tables[tables.BIOMARKER_CRITERION].filter(sex="all")["verdict"]
    assert verdicts.to_list() == ["not assessable", "not assessable", "reproduced", "reproduced"]


@pytest.mark.parametrize("men", [0, 8])
def test_one_sex_is_enough(tmp_path, men):
    table = planted().filter((pl.col("sex") == "female") | (pl.col("person_id") < 2 * men))
    outcome = run_table(tmp_path, table, **CHECKED)
    assert len(labels(outcome)) == 120
    assert recovered(labels(outcome)) == 1
    assert losses(outcome, "age_bmi_hba1c") == ({"too few males": men} if men else {})


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (planted(1), "too few females"),
        (planted(60), "too few males"),
        (planted().with_columns(hba1c_pct=7.0), "hba1c_pct does not vary"),
        (planted().with_columns(hba1c_pct=None), "no baseline HbA1c"),
        (planted().drop("bmi", "insulin_pmol_l"), "no BMI"),
        (planted(spread=0), "too few distinct"),
    ],
)
def test_a_table_that_cannot_be_clustered_says_why(tmp_path, table, reason):
    with pytest.raises(UnsupportedError, match=reason):
        run_table(tmp_path, table)


@given(
    people=st.integers(1, 120),
    seed=st.integers(0, 999),
    gaps=st.dictionaries(st.sampled_from([*TYPICAL, "sex"]), st.sampled_from([0.1, 0.6, 0.97, 1]), max_size=3),
    coarse=st.sets(st.sampled_from(list(TYPICAL))),
    holdout=st.sampled_from([0, 0.3]),
)
def test_any_small_gappy_table_gives_a_reason_or_accounts_for_everyone(
    tmp_path_factory, people, seed, gaps, coarse, holdout
):
    rng = np.random.default_rng(seed)
    table = planted(people, seed=seed, spread=0.3).with_columns(pl.col(*coarse, "^$").round_sig_figs(1))
    table = table.with_columns(
        pl.when(pl.Series(rng.random(people) > share)).then(name) for name, share in gaps.items()
    )
    try:
        outcome = run_table(
            tmp_path_factory.mktemp("odd"), table, holdout=holdout, min_people=12, resamples=3, null_samples=2
        )
    except DataError:
        return
    for name in tables.VARIABLE_SETS:
        assert len(labels(outcome, name)) + sum(losses(outcome, name).values()) == people
    included = outcome.tables[tables.BIOMARKER_BASELINE].filter("included")["person_id"]
    assert set(included) == set(outcome.tables[tables.BIOMARKER_SUBTYPE]["person_id"])


def test_a_constant_that_is_not_clustered_and_an_age_of_zero_are_harmless(tmp_path):
    table = with_value(planted(), 0, age_at_diagnosis=0).with_columns(glucose_mmol_l=8.0)
    outcome = run_table(tmp_path, table, **CHECKED)
    assert outcome.tables[tables.BIOMARKER_STRUCTURE]["null_mean"].is_finite().sum() == 4
    assert outcome.tables[tables.BIOMARKER_CORRELATION].filter(y="glucose_mmol_l")["correlation"].count() == 0
