"""Care that everyone gets, whether or not they develop diabetes, and the subtypes' codes among it."""

from datetime import date

import numpy as np

from omop_t2d.synthetic.chart import Chart, Days
from omop_t2d.synthetic.diabetes import Diabetes
from omop_t2d.synthetic.outcomes import Outcomes
from omop_t2d.synthetic.people import SMOKING, People
from omop_t2d.synthetic.recipe import SUBTYPES, Recipe, day_number
from omop_t2d.synthetic.sampling import NEVER, NO_SUBTYPE, YEAR, Floats, Ints, draw_from_groups, zipf_weights

# A visit a year adds this many rows to the average record, and some come regardless. They calibrate `rows_per_person`.
ROWS_PER_YEARLY_VISIT, FIXED_ROWS = 51, 42
SIGNATURE_CODES_A_YEAR = 1.6
SGLT2_FOR_HEART_FAILURE = day_number(date(2020, 5, 1))
TREATMENTS = {
    "hypertension": "lisinopril",
    "hypercholesterolaemia": "atorvastatin",
    "heart_failure": "carvedilol",
    "coronary_disease": "aspirin",
}


def draw_visits(rng: np.random.Generator, people: People, end: Ints, recipe: Recipe) -> tuple[Days, Floats]:
    """A Poisson process at each person's own yearly rate, which is also returned, and three fixed days."""
    rate = (recipe.rows_per_person - FIXED_ROWS) / ROWS_PER_YEARLY_VISIT * rng.gamma(5, 1 / 5, len(people))
    everyone = np.arange(len(people))
    fixed = Days(np.tile(everyone, 3), np.concatenate([people.start, people.turning_point, end]))
    return fixed + _poisson_days(rng, people, rate), rate


def record_everyday_codes(rng: np.random.Generator, chart: Chart, people: People, visits: Days) -> None:
    """A Zipf-like background, two comorbidity topics for each person, and the odd emergency."""
    _record_background(rng, chart, visits.repeat(1 + rng.poisson(0.8, len(visits))))
    topics = chart.vocabulary.topics()
    own_topics = rng.integers(len(topics), size=(len(people), 2))
    days = visits.repeat(rng.poisson(0.8, len(visits)))
    second = (rng.random(len(days)) < 0.3).astype(np.int64)
    chart.record(days, draw_from_groups(rng, topics, own_topics[days.person, second]))
    chart.record(_poisson_days(rng, people, np.full(len(people), 0.05)), "injury")


def record_signatures(
    rng: np.random.Generator, chart: Chart, diabetes: Diabetes, visits: Days, visit_rate: Floats, recipe: Recipe
) -> None:
    """Cases, and `carriers` of the others, get a subtype's codes. The rest get as many background codes instead."""
    count = diabetes.case.size
    carried = np.where(rng.random(count) < recipe.carriers, rng.integers(len(SUBTYPES), size=count), NO_SUBTYPE)
    signature = np.where(diabetes.case, diabetes.subtype, carried)
    per_visit = recipe.signal * SIGNATURE_CODES_A_YEAR / (visit_rate + 0.25)
    days = visits.repeat(rng.poisson(per_visit[visits.person]))
    signed = days.among(signature != NO_SUBTYPE)
    members = np.stack([chart.vocabulary.group(name) for name in SUBTYPES])
    chart.record(signed, draw_from_groups(rng, members, signature[signed.person]))
    _record_background(rng, chart, days.among(signature == NO_SUBTYPE))


def record_chronic_conditions(
    rng: np.random.Generator, chart: Chart, people: People, diabetes: Diabetes, visits: Days
) -> None:
    """Each condition is coded when it begins and at some later visits, with its usual drug."""
    for condition, since in people.chronic_since.items():
        if condition == "infarct":
            continue
        chart.record(Days.of(since < NEVER, since) + visits.since(since).sample(rng, 0.2), condition)
        if condition in TREATMENTS:
            chart.record(visits.since(since).sample(rng, 0.2), TREATMENTS[condition])

    def unless_after_onset(since: Ints) -> Ints:
        """After a case's onset these would be endpoints, which have hazards of their own."""
        return np.where(diabetes.case & (since >= people.turning_point), NEVER, since)

    record_infarcts(rng, chart, unless_after_onset(people.chronic_since["infarct"]), visits)
    eligible = np.maximum(people.chronic_since["heart_failure"], SGLT2_FOR_HEART_FAILURE)
    sglt2 = unless_after_onset(eligible + rng.integers(30, 2500, len(people)))
    chart.record(Days.of(sglt2 < NEVER, sglt2) + visits.since(sglt2).sample(rng, 0.5), "empagliflozin")


def record_infarcts(rng: np.random.Generator, chart: Chart, day: Ints, visits: Days) -> None:
    """An admission, then clinic visits at which the same infarct is coded again, as old or wrongly as acute."""
    chart.record(Days.of(day < NEVER, day), "infarct")
    later = visits.since(day + 1)
    chart.record(later.sample(rng, 0.2), "old_infarct")
    chart.record(later.sample(rng, 0.1), "infarct_again")


def record_check_ups(rng: np.random.Generator, chart: Chart, people: People, outcomes: Outcomes, visits: Days) -> None:
    """Vital signs, smoking and routine labs. Some people's BMI or smoking is never recorded."""
    first = Days.of(np.ones(len(people), dtype=bool), people.start)
    vitals = first + visits.sample(rng, 0.2)
    measure_usual(rng, chart, people, outcomes, vitals, "sbp")
    measure_usual(rng, chart, people, outcomes, vitals.among(rng.random(len(people)) < 0.94), "bmi")
    for analytes in (("cholesterol", "hdl"), ("creatinine",)):
        measure_usual(rng, chart, people, outcomes, visits.sample(rng, 0.08), *analytes)
    asked = (first + visits.sample(rng, 0.04)).among(rng.random(len(people)) < 0.88)
    chart.record(asked, np.array([chart.vocabulary[key] for key in SMOKING])[people.smoking[asked.person]])


def measure_usual(
    rng: np.random.Generator, chart: Chart, people: People, outcomes: Outcomes, days: Days, *analytes: str
) -> None:
    """Results near the person's usual level. Creatinine nearly doubles, for good, on the day that eGFR declines."""
    for analyte in analytes:
        values = people.levels[analyte][days.person] * rng.lognormal(0, 0.02, len(days))
        if analyte == "creatinine":
            values[days.day >= outcomes.day["egfr_decline"][days.person]] *= 1.9
        chart.measure(days, analyte, values)


def _poisson_days(rng: np.random.Generator, people: People, yearly_rate: Floats) -> Days:
    span = people.end - people.start
    person = np.repeat(np.arange(len(people)), rng.poisson(yearly_rate * span / YEAR))
    return Days(person, people.start[person] + (rng.random(person.size) * span[person]).astype(np.int64))


def _record_background(rng: np.random.Generator, chart: Chart, days: Days) -> None:
    """Any code may turn up in anyone: those of the subtypes, the topics and the work-up lie among the commoner ones."""
    vocabulary = chart.vocabulary
    tail = vocabulary.group("tail")
    shared = np.concatenate([*map(vocabulary.group, (*SUBTYPES, "workup")), *vocabulary.topics(), tail[:100]])
    ranked = np.concatenate([vocabulary.group("general"), np.random.default_rng(0).permutation(shared), tail[100:]])
    chart.record(
        days, np.repeat(ranked, rng.multinomial(len(days), zipf_weights(ranked.size)))[rng.permutation(len(days))]
    )
