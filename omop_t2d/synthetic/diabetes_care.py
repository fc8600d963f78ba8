"""What diabetes leaves in a record: the work-up, the diagnosis, labs, treatment and complications."""

import numpy as np

from omop_t2d.synthetic.chart import Chart, Days
from omop_t2d.synthetic.diabetes import Diabetes
from omop_t2d.synthetic.outcomes import Outcomes
from omop_t2d.synthetic.people import People
from omop_t2d.synthetic.recipe import Recipe
from omop_t2d.synthetic.routine_care import measure_usual, record_infarcts
from omop_t2d.synthetic.sampling import NEVER, Floats

SYMPTOM_DAYS = 28
PREDIABETES_DAYS = 365
# Clear of the diagnostic thresholds even after conversion and rounding; in % and mg/dL.
HIGHEST_NORMAL = {"hba1c": 6.3, "fasting_glucose": 122}
LOWEST_ABNORMAL = {"hba1c": 6.6, "fasting_glucose": 129}
C_PEPTIDE_PER_INSULIN = 0.0075
SECOND_LINE = ("glipizide", "sitagliptin", "pioglitazone")


def record_work_up(rng: np.random.Generator, chart: Chart, people: People, diabetes: Diabetes, visits: Days) -> None:
    """Screening for all; prediabetes, likelier in the year before onset; and symptoms in the last four weeks."""
    count, onset = len(people), people.turning_point
    undiagnosed = visits.before(np.where(diabetes.case, onset, NEVER)).among(~diabetes.type_1)
    for analyte, usual, share in (("hba1c", 5.4, 0.06), ("fasting_glucose", 93, 0.03)):
        days = undiagnosed.sample(rng, share)
        chart.measure(days, analyte, np.minimum(usual * rng.lognormal(0, 0.06, len(days)), HIGHEST_NORMAL[analyte]))

    prediabetic = rng.random(count) < np.where(diabetes.case, 0.4, 0.08)
    watched = undiagnosed.among(prediabetic).since(onset - PREDIABETES_DAYS).before(onset)
    chart.record(watched, "prediabetes")
    chart.measure(watched, "hba1c", rng.uniform(5.7, HIGHEST_NORMAL["hba1c"], len(watched)))
    chart.record(Days.of(prediabetic & ~diabetes.case & (rng.random(count) < 0.1), onset), "metformin")

    seen = Days.of(diabetes.case & (rng.random(count) < 0.7), onset - rng.integers(1, SYMPTOM_DAYS + 1, count))
    symptoms = seen.repeat(1 + rng.poisson(1.5, len(seen)))
    chart.record(symptoms, rng.choice(chart.vocabulary.group("workup"), len(symptoms)))
    chart.record(seen.sample(rng, 0.3), "hyperglycaemia")
    chart.measure(seen, "random_glucose", rng.uniform(140, 260, len(seen)))


def record_diagnosis(rng: np.random.Generator, chart: Chart, diabetes: Diabetes, visits: Days) -> None:
    """A code, mostly with a high HbA1c; or, for those never coded, two abnormal tests on one day."""
    case, coded = diabetes.case, diabetes.case & diabetes.coded
    chart.record(Days.of(coded, diabetes.qualified), "type_2")
    chart.record(Days.of(case & (diabetes.qualified > diabetes.diagnosis), diabetes.diagnosis), "untyped_diabetes")
    tested = {"hba1c": ~diabetes.late & (~coded | (rng.random(case.size) < 0.7)), "fasting_glucose": ~coded}
    for analyte, chosen in tested.items():
        days = Days.of(case & chosen, diabetes.diagnosis)
        chart.measure(days, analyte, np.maximum(diabetes.levels[analyte][days.person], LOWEST_ABNORMAL[analyte]))
    reviews = visits.among(coded).since(diabetes.qualified)
    for code, share in (("type_2", 0.45), ("type_2_uncontrolled", 0.08), ("test_strips", 0.1), ("education", 0.03)):
        chart.record(reviews.sample(rng, share), code)


def record_labs(
    rng: np.random.Generator, chart: Chart, people: People, diabetes: Diabetes, outcomes: Outcomes, visits: Days
) -> None:
    """One full panel at baseline, with insulin or C-peptide for most, then monitoring from entry."""
    panel = Days.of(diabetes.case, diabetes.baseline)
    measure_usual(rng, chart, people, outcomes, panel, "bmi", "sbp", "cholesterol", "hdl", "creatinine", "uacr")

    def level(analyte: str, days: Days) -> Floats:
        return diabetes.levels[analyte][days.person]

    unqualified = panel.day < diabetes.qualified[panel.person]
    for analyte, highest in HIGHEST_NORMAL.items():
        chart.measure(panel, analyte, np.minimum(level(analyte, panel), np.where(unqualified, highest, np.inf)))
    assay = rng.random(len(panel))
    insulin, c_peptide = panel[assay < 0.7], panel[assay > 0.82]
    chart.measure(insulin, "insulin", level("insulin", insulin))
    chart.measure(c_peptide, "c_peptide", level("insulin", c_peptide) * C_PEPTIDE_PER_INSULIN)
    gad = panel[diabetes.gad_positive[panel.person] | (rng.random(len(panel)) < 0.3)]
    chart.measure(gad, "gad", np.where(diabetes.gad_positive[gad.person], 120, 2) * rng.uniform(0.5, 2, len(gad)))

    monitoring = visits.among(diabetes.case).since(diabetes.entry + 1).sample(rng, 0.4)
    treated = 6.2 + 0.6 * (level("hba1c", monitoring) - 6.2)
    chart.measure(monitoring, "hba1c", treated * rng.lognormal(0, 0.06, len(monitoring)))
    measure_usual(rng, chart, people, outcomes, monitoring, "creatinine")


def record_treatment(
    rng: np.random.Generator, chart: Chart, people: People, diabetes: Diabetes, outcomes: Outcomes, visits: Days
) -> None:
    """Metformin from the index date, insulin from the diagnosis for some, and a second class as an endpoint."""
    count = len(people)
    early = diabetes.diagnosis > people.turning_point
    second_line = rng.integers(len(SECOND_LINE), size=count)
    courses = [
        ("metformin", diabetes.case & (early | (rng.random(count) < 0.8)), people.turning_point),
        ("insulin_glargine", diabetes.insulin_user, diabetes.diagnosis),
        ("insulin_glargine", diabetes.type_1, people.start),
        *((drug, second_line == position, outcomes.day["new_drug_class"]) for position, drug in enumerate(SECOND_LINE)),
    ]
    for drug, treated, first in courses:
        chart.record(Days.of(treated, first) + visits.among(treated).since(first).sample(rng, 0.5), drug)


def record_endpoints(
    rng: np.random.Generator,
    chart: Chart,
    people: People,
    diabetes: Diabetes,
    outcomes: Outcomes,
    visits: Days,
    recipe: Recipe,
) -> None:
    """Infarcts and strokes, the creatinine that shows a decline and one that confirms it, and last admissions."""
    stroke = rng.random(len(people)) < 0.4
    chart.record(Days.of(stroke, outcomes.non_fatal_mace), "stroke")
    record_infarcts(rng, chart, np.where(stroke, NEVER, outcomes.non_fatal_mace), visits)
    decline = outcomes.day["egfr_decline"]
    tests = Days.of(diabetes.case, decline) + Days.of(diabetes.case, decline + 95)
    measure_usual(rng, chart, people, outcomes, tests, "creatinine")
    nephropathy = visits.among(diabetes.coded).since(decline).sample(rng, 0.2)
    chart.record(nephropathy, "type_2_kidney")
    chart.record(nephropathy, "type_2_kidney_twin")
    chart.record(Days.of(outcomes.died, outcomes.end), "last_admission")
    if recipe.late_subtype and recipe.late_by == "enrolment":
        # All of Us weighs each participant when they join.
        chart.measure(Days.of(diabetes.case, diabetes.entry), "enrolment_bmi", people.levels["bmi"][diabetes.case])


def record_other_types(
    rng: np.random.Generator, chart: Chart, people: People, diabetes: Diabetes, visits: Days
) -> None:
    """Type 1 diabetes, miscoded once as type 2 for some, and gestational diabetes with abnormal tests."""
    first = Days.of(diabetes.type_1, people.start)
    reviews = first + Days.of(diabetes.type_1, people.start + 90) + visits.among(diabetes.type_1).sample(rng, 0.6)
    chart.record(reviews, "type_1")
    chart.measure(reviews, "hba1c", rng.uniform(6.8, 9.5, len(reviews)))
    chart.record(Days.of(diabetes.type_1, people.turning_point).sample(rng, 0.3), "type_2")

    pregnant = Days.of(diabetes.gestational, people.turning_point)
    chart.record(pregnant, "pregnancy")
    chart.record(pregnant, "gestational")
    chart.measure(pregnant, "fasting_glucose", rng.uniform(95, 140, len(pregnant)))
    chart.measure(pregnant, "ogtt", rng.uniform(160, 240, len(pregnant)))
