"""Each rule of sql/outcomes on one person. Days count from 1 January 2010."""

from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from omop_t2d.cdm.extract import Extract
from omop_t2d.outcomes.endpoints import from_extract
from omop_t2d.rules.runner import Rules
from omop_t2d.settings import Settings
from tests.engines.every import on_every_engine, resources

METFORMIN, GLIPIZIDE, GLIMEPIRIDE, INSULIN = 1503297, 1560171, 1597756, 1502905


def on(day):
    return None if day is None else date(2010, 1, 1) + timedelta(day)


def visit(start, end=None, kind=9202):
    return "visit_occurrence", {"visit_start_date": on(start), "visit_end_date": on(end), "visit_concept_id": kind}


def stay(start, end):
    return visit(start, end, 9201)


def condition(day, code="", concept=0, kind=32817, status=0):
    row = {"condition_source_value": code, "condition_concept_id": concept, "condition_type_concept_id": kind}
    return "condition_occurrence", {"condition_start_date": on(day), "condition_status_concept_id": status, **row}


def drug(day, concept):
    return "drug_exposure", {"drug_exposure_start_date": on(day), "drug_concept_id": concept}


def creatinine(day, value, concept=3016723, unit=8840):
    row = {"measurement_concept_id": concept, "value_as_number": float(value), "unit_concept_id": unit}
    return "measurement", {"measurement_date": on(day), **row}


def survey(day, question=1585857):
    row = {"observation_concept_id": question, "observation_type_concept_id": 32862}
    return "observation", {"observation_date": on(day), **row}


def died(day, code=None, concept=0):
    return "death", {"death_date": on(day), "cause_source_value": code, "cause_concept_id": concept}


def period(start, end):
    return "observation_period", {"observation_period_start_date": on(start), "observation_period_end_date": on(end)}


SEEN = [period(-1000, 2000), visit(-1000), visit(1000)]
"""Observed until day 2000, and last seen on day 1000."""

# Everyone qualifies on day 0. A case is: the endpoint, the records, and (start day, days at risk, event) or None.
CASES = {
    "death is censored at the end of observation": ("death", SEEN, (0, 2000, False)),
    "a death after the last care day counts": ("death", [*SEEN, died(1900)], (0, 1900, True)),
    "a death after observation does not": ("death", [*SEEN, died(2001)], (0, 2000, False)),
    "a death before the start leaves no time": ("death", [*SEEN, died(-5)], None),
    "a gap in observation censors": ("death", [period(-9, 300), period(400, 900), died(800)], (0, 300, False)),
    "follow-up waits for observation": ("death", [period(-9, -1), period(400, 900), died(800)], (400, 400, True)),
    "without a period, death runs to ascertainment": ("death", [visit(-9), visit(50)], (0, 2001, False)),
    "follow-up waits for enrolment": ("death", [*SEEN, survey(700), survey(900)], (700, 1300, False)),
    "an earlier enrolment changes nothing": ("death", [*SEEN, survey(-700)], (0, 2000, False)),
    "a clinic's questionnaire is no enrolment": ("death", [*SEEN, survey(700, 3042932)], (0, 2000, False)),
    "a recalled diagnosis is known from the first visit": (
        "death",
        [period(-1000, 2000), condition(0, "E11.9", kind=32865), visit(600)],
        (600, 1400, False),
    ),
    "mace is censored at the last care day": ("mace", SEEN, (0, 1000, False)),
    "no care after the start is no follow-up": ("mace", [period(-1000, 2000), visit(0)], None),
    "a first infarct": ("mace", [*SEEN, condition(200, "I21.4"), condition(300, "I21.4")], (0, 200, True)),
    "a first stroke, by concept": ("mace", [*SEEN, condition(200, concept=443454)], (0, 200, True)),
    "a haemorrhage, by concept": ("mace", [*SEEN, condition(200, concept=376713)], (0, 200, True)),
    "a stroke coded after its late effects, by concept": (
        "mace",
        [*SEEN, condition(-90, concept=434056), condition(200, concept=443454)],
        (0, 1000, False),
    ),
    "an undotted ICD-9 stroke": ("mace", [*SEEN, condition(200, "43491")], (0, 200, True)),
    "an occlusion without infarction": ("mace", [*SEEN, condition(200, "433.10")], (0, 1000, False)),
    "an infarct on the start day is history": ("mace", [*SEEN, condition(0, "I21.4")], (0, 1000, False)),
    "an old infarct coded again": (
        "mace",
        [*SEEN, condition(-500, "I21.4"), condition(200, "I21.4")],
        (0, 1000, False),
    ),
    "an acute code after a history code": (
        "mace",
        [*SEEN, condition(100, "I25.2"), condition(200, "I21.4")],
        (0, 1000, False),
    ),
    "a history code, even in hospital": (
        "mace",
        [*SEEN, stay(199, 203), condition(200, "I25.2", 4329847), condition(201, "410.72")],
        (0, 1000, False),
    ),
    "a second infarct, in hospital": (
        "mace",
        [*SEEN, condition(-500, "I21.4"), stay(199, 203), condition(200, "I21.4"), condition(200, "I25.2")],
        (0, 200, True),
    ),
    "an old infarct listed at another admission": (
        "mace",
        [*SEEN, condition(-500, "I21.4"), stay(199, 203), condition(200, "I21.4", 312327, status=32908)],
        (0, 1000, False),
    ),
    "a readmission within 28 days": (
        "mace",
        [*SEEN, condition(-8, "I21.4"), stay(20, 22), condition(20, "I21.4")],
        (0, 1000, False),
    ),
    "one long stay": (
        "mace",
        [*SEEN, stay(-10, 60), condition(-10, "I63.9"), condition(60, "I63.9")],
        (0, 1000, False),
    ),
    "a stroke after an infarct": ("mace", [*SEEN, condition(-8, "I21.4"), condition(9, "I63.9")], (0, 9, True)),
    "cardiovascular death by code": ("mace", [*SEEN, died(1100, "I50.9")], (0, 1100, True)),
    "cardiovascular death by concept": ("mace", [*SEEN, died(1100, "heart", 321588)], (0, 1100, True)),
    "cardiovascular death before any more care": ("mace", [period(-9, 900), visit(0), died(9, "I21.9")], (0, 9, True)),
    "another death censors": ("mace", [*SEEN, died(1100, "C34.9")], (0, 1100, False)),
    "a death long after care": ("mace", [*SEEN, died(1366, "I50.9")], (0, 1000, False)),
    "a record after death": ("mace", [*SEEN, died(500), condition(600, "I21.4")], (0, 500, False)),
    # Without ageing, 1.0 to 1.3 mg/dL is a fall of 27% and 1.0 to 1.4 one of 33%.
    "eGFR falls from the latest value before the start": (
        "egfr_decline",
        [*SEEN, creatinine(-300, 0.7), creatinine(-5, 1), creatinine(100, 1.3), creatinine(200, 1.4)],
        (0, 200, True),
    ),
    "eGFR in another unit": (
        "egfr_decline",
        [*SEEN, creatinine(0, 1), creatinine(100, 115, 3020564, 8749), creatinine(200, 124, 3020564, 8749)],
        (0, 200, True),
    ),
    "eGFR waits for a baseline": (
        "egfr_decline",
        [*SEEN, creatinine(-366, 0.7), creatinine(90, 1.3), creatinine(200, 1.4)],
        (90, 910, False),
    ),
    "a fall before enrolment is history": (
        "egfr_decline",
        [*SEEN, creatinine(0, 1), creatinine(100, 1.4), survey(700), creatinine(750, 1.4), creatinine(900, 2)],
        (700, 200, True),
    ),
    "a first test long after the start is no baseline": (
        "egfr_decline",
        [*SEEN, creatinine(91, 1), creatinine(200, 1.4)],
        None,
    ),
    "an impossible creatinine": ("egfr_decline", [*SEEN, creatinine(0, 1), creatinine(9, 9999999)], (0, 1000, False)),
    "no creatinine is no follow-up": ("egfr_decline", SEEN, None),
    "a second class": (
        "new_drug_class",
        [*SEEN, drug(0, METFORMIN), drug(9, METFORMIN), drug(90, GLIPIZIDE)],
        (0, 90, True),
    ),
    "a switch within a class": (
        "new_drug_class",
        [*SEEN, drug(-900, GLIPIZIDE), drug(90, GLIMEPIRIDE)],
        (0, 1000, False),
    ),
    "insulin counts once out of hospital": (
        "new_drug_class",
        [*SEEN, stay(50, 55), drug(51, INSULIN), drug(400, INSULIN)],
        (0, 400, True),
    ),
}


def follow(records, *, baseline=None, engine="duckdb", **settings):
    """The endpoints of people given as lists of records, numbered from 0."""
    tables = {
        "person": [{"person_id": n, "gender_concept_id": 8507, "year_of_birth": 1950} for n in range(len(records))]
    }
    for person_id, rows in enumerate(records):
        for table, row in rows:
            tables.setdefault(table, []).append({"person_id": person_id, **row})
    cases = pl.DataFrame({"person_id": range(len(records))}).with_columns(
        origin=pl.lit("baseline"), index_date=on(0), qualified_date=on(0), baseline_date=pl.lit(on(baseline), pl.Date)
    )
    frames = {name: pl.DataFrame(rows, infer_schema_length=None) for name, rows in tables.items()}
    with Extract(frames, resources=resources(engine)) as extract:
        study = Settings.of(outcomes=settings)
        return from_extract(Rules(extract, study), cases, study.outcomes)[0]


def notes(endpoints):
    return dict(endpoints.sought.select("endpoint", "note").rows())


EVERYONE = [*(records for _, records, _ in CASES.values()), [visit(3000)]]


@pytest.fixture(scope="module")
def everyone():
    return follow(EVERYONE)


@pytest.mark.parametrize("name", CASES)
def test_rule(everyone, name):
    endpoint, _, expected = CASES[name]
    rows = everyone.times.filter(person_id=list(CASES).index(name), endpoint=endpoint)
    found = rows.select((pl.col("start_date") - on(0)).dt.total_days(), "days", "event").rows()
    assert found == ([expected] if expected else [])


@on_every_engine
def test_every_engine_agrees_whatever_the_row_order(everyone, engine):
    found = follow([records[::-1] for records in EVERYONE], engine=engine)
    assert_frame_equal(found.times, everyone.times)
    assert_frame_equal(found.sought, everyone.sought)


def test_people_without_follow_up_are_counted(everyone):
    summary = everyone.summary(min_events=5).rows_by_key("endpoint", named=True, unique=True)
    assert (summary["egfr_decline"]["people"], summary["egfr_decline"]["not_followed"]) == (5, len(EVERYONE) - 5)
    assert (summary["egfr_decline"]["status"], summary["mace"]["status"]) == ("too few events", "analysed")
    assert "some deaths have no recorded cause" in summary["mace"]["note"]
    assert "after the end of observation" in summary["death"]["note"]


def test_follow_up_waits_for_the_baseline_and_says_what_is_lacking():
    found = follow([[*SEEN, condition(200, "I21.4"), died(1500)]], baseline=300)
    assert found.times.select("endpoint", "days", "event").rows() == [
        ("death", 1200, True),
        ("mace", 700, False),
        ("new_drug_class", 700, False),
    ]
    assert "no cause of death is recorded" in notes(found)["mace"]
    assert "creatinine" in notes(found)["egfr_decline"]


def test_an_extract_without_deaths_does_not_make_everyone_a_survivor():
    found = follow([[*SEEN, condition(-9, "E11.9")]])
    assert "death" not in found.times["endpoint"]
    assert notes(found)["death"] == "the extract records no deaths"


def test_without_later_care_the_dead_alone_are_not_followed_for_mace():
    examined = [visit(0), condition(0, "E11.9")]
    found = follow([examined, [*examined, died(100, "I21.9")]], deaths_known_until=on(800))
    assert found.times.select("endpoint", "days", "event").rows() == [("death", 800, False), ("death", 100, True)]
