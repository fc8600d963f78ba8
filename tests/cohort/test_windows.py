"""Status, index dates, eligibility and feature windows against a plain loop over each person's record."""

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cohort.records import (
    FASTING,
    GLIPIZIDE,
    HBA1C,
    HEADACHE,
    METFORMIN,
    MG_DL,
    ORIGIN,
    PREGNANT,
    TYPE_1,
    TYPE_2,
    UNTYPED,
    cdm,
    lab,
    row,
    steps,
)

LABS, DRUGS, PLAIN = (HBA1C, FASTING), (METFORMIN, GLIPIZIDE), (HEADACHE, 11, 12, PREGNANT)
# Differences of these days fall on and beside every boundary: 30, 270 and 365.
DAYS = (0, 1, 334, 335, 364, 365, 366, 395, 396, 635, 636, 730, 731)


def draw_record(random):
    kinds = [*PLAIN, *random.sample([TYPE_2, TYPE_2, TYPE_1, UNTYPED, *LABS, *LABS, *DRUGS], random.randint(0, 3))]
    return {(random.choice(DAYS), random.choice(kinds)) for _ in range(random.randint(1, 10))}


def as_row(person, day, kind):
    if kind in LABS:
        return lab(person, day, kind, 6.5) if kind == HBA1C else lab(person, day, kind, 126, MG_DL)
    return row("drug" if kind in DRUGS else "condition", person, day, kind)


def days(record, *kinds):
    return sorted(day for day, kind in record if kind in kinds)


def naive_status(record):
    """The status, index day and qualifying day."""
    codes, type_1 = days(record, TYPE_2), days(record, TYPE_1)
    labs = [day for day in days(record, *LABS) if all(abs(day - other) > 270 for other in days(record, PREGNANT))]
    if (codes or len(labs) >= 2) and len(type_1) <= len(codes):
        onset = min(codes + labs + [day for day in days(record, UNTYPED) if day not in type_1])
        starts = [days(record, drug)[0] for drug in DRUGS if days(record, drug)]
        return "case", min([onset] + [day for day in starts if onset - 365 <= day]), min(codes + labs[1:])
    return "excluded" if days(record, TYPE_2, TYPE_1, UNTYPED, *LABS, GLIPIZIDE) else "control_pool", None, None


def naive_entry_days(record):
    status, index, _ = naive_status(record)
    start, drug = min(record)[0], min(days(record, *DRUGS), default=10_000)
    own = {"case": [index], "control_pool": [drug if 0 < day - drug <= 365 else day for day, _ in record]}
    first_sign = min(days(record, TYPE_2, TYPE_1, UNTYPED, *DRUGS), default=10_000)
    return {day for day in own.get(status, []) if start + 365 <= day <= first_sign}


def day_of(date):
    return date and (date - ORIGIN).days


@settings(max_examples=5)
@given(st.randoms(use_true_random=True))
def test_the_rules_equal_a_loop(random):
    records = [draw_record(random) for _ in range(400)]
    source = cdm([as_row(person, *event) for person, record in enumerate(records) for event in record])
    people, offers = steps(source, "person_status", "offer_profile")
    offers = offers.filter("is_eligible")
    window = offers.unique("person_id").select("person_id", "cutoff_date", "index_date")
    features = steps(source, "code_feature", put={"feature_window": window})

    for person, status, index, qualified in people.select("person_id", "status", "index_date", "qualified_date").rows():
        assert (status, day_of(index), day_of(qualified)) == naive_status(records[person])
    assert set(offers["person_id"]) == {person for person, record in enumerate(records) if naive_entry_days(record)}
    for person, index, history, care_days in offers.select(
        "person_id", "index_date", "history_days", "care_days"
    ).rows():
        assert day_of(index) in naive_entry_days(records[person])
        assert history == day_of(index) - min(records[person])[0]
        assert care_days == len({day for day in days(records[person], *PLAIN) if day < day_of(index) - 30})
    assert set(features.rows()) == {
        (person, kind)
        for person, _, index in window.rows()
        for day, kind in records[person]
        if day < day_of(index) - 30 and kind in PLAIN
    }


def test_periods_that_touch_are_one_span_and_a_gap_starts_history_afresh():
    periods = pl.DataFrame(
        [(1, "2015-01-01", "2015-12-31"), (1, "2016-01-01", "2017-01-01"), (1, "2015-03-01", "2015-04-01"),
         (2, "2015-01-01", "2015-06-30"), (2, "2016-01-01", None)],
        schema=["person_id", "observation_period_start_date", "observation_period_end_date"],
        orient="row",
    )  # fmt: skip
    source = cdm([row("condition", person, 400, TYPE_2) for person in (1, 2, 3)], observation_period=periods)
    assert steps(source, "offer").sort("person_id")["history_days"].to_list() == [400, 35, 0]
    all_of_us = source | {"person": source["person"].with_columns(sex_at_birth_concept_id=45878463)}
    assert steps(all_of_us, "offer")["history_days"].to_list() == [0, 0, 0]


def test_adulthood_begins_on_the_birthday():
    births = ["1998-01-01", "1998-01-02", None]
    person = pl.DataFrame({"person_id": [1, 2, 3], "gender_concept_id": 8507, "birth_datetime": births})
    rows = [row("condition", person, *event) for person in (1, 2, 3) for event in [(0, HEADACHE), (365, TYPE_2)]]
    assert steps(cdm(rows, person=person), "offer").sort("person_id")["is_eligible"].to_list() == [True, False, False]
