"""Properties of the matched study on synthetic CDMs."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from benchmarks.leakage import cohort_tables, held_out_aurocs
from omop_t2d.cohort.tables import (
    ATTRITION,
    BALANCE,
    CODE_FEATURE,
    COHORT,
    COHORT_SUMMARY,
    PERSON_PROFILE,
    PERSON_STATUS,
    STUDY_MEMBER,
)
from omop_t2d.synthetic.cdm import generate
from tests.cohort.records import HBA1C, TYPE_2, run, steps


def synthetic(people, **options):
    frames = generate(people, seed=21, rows_per_person=60, **options)
    return frames, frames.pop("truth")


@pytest.fixture(scope="module")
def confounded():
    return synthetic(6000)


@pytest.fixture(scope="module", params=["recommended", "paper"])
def study(request, confounded):
    return request.param, run(confounded[0], request.param).tables


def test_sets_hold_one_case_and_unused_controls_within_the_caliper(study):
    protocol, tables = study
    members, propensity = tables[STUDY_MEMBER], pl.col("propensity")
    score = propensity if protocol == "paper" else (propensity / (1 - propensity)).log()
    sets = members.group_by("match_set").agg(
        cases=pl.col("is_case").sum(),
        people=pl.len(),
        splits=pl.col("split").n_unique(),
        weight=pl.col("weight").sum(),
        gap=(score - score.filter("is_case").first()).abs().max(),
    )
    assert members["person_id"].is_unique().all()
    assert set(sets.select("cases", "people", "splits", "weight").rows()) == {(1, 2, 1, 2), (1, 3, 1, 2)}
    assert sets["gap"].max() <= tables[COHORT_SUMMARY]["caliper"].item() + 1e-12
    shares = dict(members.filter("is_case")["split"].value_counts(normalize=True).rows())
    assert shares == pytest.approx({"train": 0.7, "validation": 0.1, "test": 0.2}, abs=0.002)
    statuses = members.join(tables[PERSON_STATUS], on="person_id").select("is_case", "status")
    assert set(statuses.rows()) == {(True, "case"), (False, "control_pool")}


def test_confounded_covariates_are_balanced(study):
    balance = study[1][BALANCE]
    assert balance["smd_before"].abs().max() > 0.2
    assert balance["smd_after"].abs().max() < 0.1


def test_attrition_and_cohorts_add_up(study):
    tables = study[1]
    for cohort, is_case in ((3, True), (4, False)):
        steps = tables[ATTRITION].filter(cohort_definition_id=cohort)
        matched = set(tables[STUDY_MEMBER].filter(is_case=is_case)["person_id"])
        assert steps["number_subjects"].to_list() == (6000 - steps["excluded_subjects"].cum_sum()).to_list()
        assert steps["number_subjects"][-1] == len(matched)
        assert set(tables[COHORT].filter(cohort_definition_id=cohort)["subject_id"]) == matched
    assert (tables[COHORT]["cohort_start_date"] <= tables[COHORT]["cohort_end_date"]).all(ignore_nulls=False)


def test_no_condition_is_a_feature_unless_it_precedes_the_cut_off(study, confounded):
    protocol, tables = study
    first = confounded[0]["condition_occurrence"].group_by("person_id", concept_id="condition_concept_id")
    seen = tables[CODE_FEATURE].join(first.agg(pl.min("condition_start_date")), on=["person_id", "concept_id"])
    seen = seen.join(tables[STUDY_MEMBER], on="person_id")
    assert (seen["index_date"] - seen["condition_start_date"]).min().days == (1 if protocol == "paper" else 31)


def test_the_default_finds_the_planted_cases_and_gives_controls_like_dates(confounded):
    frames, truth = confounded
    tables = run(frames).tables
    found = tables[PERSON_STATUS].filter(status="case").select("person_id", "index_date")
    planted = truth.filter("is_case").select("person_id", "index_date")
    assert set(found["person_id"]) == set(planted["person_id"])
    # The index date also moves back to a drug begun for heart failure.
    sglt2 = steps(frames, "drug_course").filter(concept_set="drug_sglt2").select("person_id", "first_date")
    assert set(found.rows()) - set(planted.rows()) <= set(sglt2.rows())

    people = tables[STUDY_MEMBER].join(tables[PERSON_PROFILE], on="person_id")
    pairs = people.filter(is_case=False).join(people.filter("is_case"), on="match_set", suffix="_case")
    assert (pairs["index_date"] - pairs["index_date_case"]).abs().max().days <= 365
    slack = np.maximum(365, 0.2 * pairs["history_days_case"])
    assert ((pairs["history_days"] - pairs["history_days_case"]).abs() <= slack).all()
    assert people["history_days"].min() >= 365
    assert set(pairs.select("person_id", "index_date").rows()) <= set(steps(frames, "care_day").drop("records").rows())


def test_results_depend_on_the_seed_but_not_on_row_order_shards_format_or_threads(tmp_path):
    frames, _ = synthetic(600)
    for name, frame in frames.items():
        (tmp_path / name).mkdir()
        for shard, part in enumerate(frame.sample(fraction=1, shuffle=True, seed=1).iter_slices(len(frame) // 3 + 1)):
            part.write_csv(tmp_path / name / f"{shard}.csv")
    expected, found = run(frames).tables, run(tmp_path, threads=3).tables
    for table in (table for table in expected if table.name != "extract_table"):
        assert_frame_equal(found[table], expected[table], check_exact=True)
    assert not run(frames, seed=1).tables[STUDY_MEMBER].equals(expected[STUDY_MEMBER])


def test_draws_are_even_and_unrelated_between_neighbours_and_seeds():
    source = {
        "person": pl.DataFrame({"person_id": range(-5000, 5000), "year_of_birth": 1960}),
        "condition_occurrence": pl.DataFrame(
            {"person_id": 1, "condition_concept_id": 1, "condition_start_date": 20200101}
        ),
    }
    first, second = (steps(source, "person_draw", seed=seed).sort("person_id")["draw"] / 2**31 for seed in (0, 1))
    assert np.histogram(first, 10, (0, 1))[0] == pytest.approx(1000, abs=150)
    assert abs(np.corrcoef([first, second, np.roll(first, 1)])[0, 1:]).max() < 0.05


def test_without_signal_only_the_paper_s_design_tells_cases_from_controls():
    frames, _ = synthetic(12_000, signal=False)
    # The standard error of a null AUROC is 0.017 at this size.
    assert held_out_aurocs(cohort_tables(frames), ["lr"]) == pytest.approx([0.5, 0.5], abs=0.05)
    assert min(held_out_aurocs(cohort_tables(frames, protocol="paper"), ["lr"])) > 0.65


def test_visits_for_the_work_up_alone_do_not_leak_through_the_count_of_care_days():
    """Short records, a diagnosis at any visit, and for cases three more visits that hold only an HbA1c."""
    rng, people = np.random.default_rng(0), 8000
    person = np.repeat(np.arange(people), 3 + rng.poisson(rng.gamma(2, 3, people)))
    visits = pl.DataFrame({"person_id": person, "day": rng.integers(15_000, 18_000, len(person))})
    onsets = visits.unique("person_id", keep="first", maintain_order=True).head(people // 5)
    codes = pl.concat([visits] * 3).with_columns(concept=1000 + rng.zipf(1.2, 3 * len(visits)) % 500)
    tests = pl.concat([onsets] * 3).with_columns(pl.col("day") - rng.integers(31, 360, 3 * len(onsets)))
    day = pl.col("day").cast(pl.Date)
    source = {
        "person": pl.DataFrame({"person_id": range(people), "year_of_birth": rng.integers(1940, 1980, people)}),
        "condition_occurrence": pl.concat([codes, onsets.with_columns(concept=pl.lit(TYPE_2, pl.Int64))]).select(
            "person_id", condition_start_date=day, condition_concept_id="concept"
        ),
        "measurement": tests.select("person_id", measurement_date=day, measurement_concept_id=HBA1C, value_as_number=6),
    }
    assert held_out_aurocs(cohort_tables(source), ["lr"]) == pytest.approx([0.5, 0.5], abs=0.06)
