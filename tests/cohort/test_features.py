"""What the model is shown, and the covariates."""

import polars as pl
import pytest

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort.scoring import features_for_scoring
from omop_t2d.settings import Settings
from tests.cohort.records import HBA1C, HEADACHE, METFORMIN, TINY, TYPE_2, cdm, column, lab, on, row, steps

WHOLE_RECORD = {"feature_window": pl.DataFrame({"person_id": [1], "cutoff_date": [on(9999)]})}
CONCEPT = pl.DataFrame(
    [
        (21, "metformin 500 MG Oral Tablet", "Clinical Drug"),
        (22, "amlodipine / valsartan Oral Tablet", "Clinical Drug"),
        (23, "amlodipine", "Ingredient"),
        (24, "valsartan", "Ingredient"),
        (25, "Brand of something", "Branded Drug"),
        (31, "Blood glucose test strips", "Device"),
        (32, "Diabetic foot examination", "Procedure"),
        (33, "Diabetes insipidus", "Disorder"),
        (34, "Glucose [Presence] in Urine by Test strip", "Lab Test"),
        (35, "Hemoglobin A1c by a local method", "Lab Test"),
    ],
    schema=["concept_id", "concept_name", "concept_class_id"],
    orient="row",
)
ANCESTOR = pl.DataFrame({"ancestor_concept_id": [23, 24, METFORMIN], "descendant_concept_id": [22, 22, 25]})
ROWS = [
    row("condition", 1, 0, HEADACHE),
    row("condition", 1, 0, 0, source=41),
    row("condition", 1, 0, 0, code="local"),
    row("condition", 1, 0, 46271022, code="e1122 "),
    row("condition", 1, 0, 42, source=35206882),
    row("condition", 1, 0, 33),
    row("condition", 1, 0, 37018196),
    row("drug", 1, 0, 0, source=21),
    row("drug", 1, 0, 22),
    row("drug", 1, 0, 23),
    row("drug", 1, 0, 25),
    row("device", 1, 0, 31),
    row("device", 1, 0, 43, code="A4253"),
    row("procedure", 1, 0, 32),
    row("procedure", 1, 0, 44, code="25000"),
    row("observation", 1, 0, 45, value_source_concept_id=43529932),
    *(lab(1, 0, concept, 5) for concept in (HBA1C, 34, 35)),
]
KEPT = {HEADACHE, 41, 33, 23, 24, 44, 34}


@pytest.mark.parametrize(("protocol", "work_up"), [("recommended", set()), ("paper", {37018196, HBA1C, 35})])
def test_nothing_that_reveals_diabetes_is_a_feature(protocol, work_up):
    source = cdm(ROWS, concept=CONCEPT, concept_ancestor=ANCESTOR)
    features, removed = steps(source, "code_feature", "removed_feature", protocol=protocol, put=WHOLE_RECORD)
    assert sorted(features["concept_id"]) == sorted(KEPT | work_up)
    reasons = dict(removed.select("concept_id", "reason").rows())
    assert set(reasons) == {46271022, 42, 21, 25, 31, 43, 32, 45, 37018196, HBA1C, 35} - work_up
    assert (reasons[21], reasons[31]) == ("glucose-lowering drug", "diabetes supplies or education")


def test_a_study_file_can_remove_more_and_keep_products():
    source = cdm(ROWS, concept=CONCEPT, concept_ancestor=ANCESTOR)
    chosen = {"concepts": {"not_a_feature": [HEADACHE]}, "features": {"roll_up_drugs": False}}
    assert set(steps(source, "code_feature", put=WHOLE_RECORD, **chosen)["concept_id"]) == KEPT - {HEADACHE, 24} | {22}


@pytest.mark.parametrize(
    ("protocol", "bmi", "smoker"),
    [("recommended", [25, 20, None], [False, None, None]), ("paper", [40, 20, 31], [False, None, True])],
)
def test_covariates_come_from_the_window_unless_later_values_are_allowed(protocol, bmi, smoker):
    def answer(person, day, concept):
        return row("observation", person, day, 0, source=1585860, value_source_concept_id=concept)

    rows = [
        *(row("condition", person, 400, TYPE_2) for person in (1, 2, 3)),
        *(lab(1, day, 3038553, value, 9531) for day, value in [(0, 30), (369, 25), (370, 40), (400, 50)]),
        *(answer(1, day, concept) for day, concept in [(0, 1585861), (10, 1585863), (20, 903096)]),
        lab(2, 0, 3036277, 2, 9546),
        lab(2, 9, 3025315, 80 / 0.45359237, 8739),
        *(lab(3, day, 0, value, 9531, source=903124) for day, value in [(500, 31), (600, 32)]),
        answer(3, 500, 1585862),
    ]
    profile = steps(cdm(rows), "offer_profile", protocol=protocol).sort("person_id")
    assert profile["bmi"].round(6).to_list() == bmi
    assert profile["smoker"].to_list() == smoker


def test_scoring_is_as_of_the_index_date_or_the_last_care_day():
    with Extract(TINY) as extract:
        people, features = features_for_scoring(extract, Settings.of())
    as_of = {person: str(day) for person, day in column(people, "as_of_date").items()}
    assert (as_of[3], as_of[5], 9 in as_of) == ("2018-01-01", "2018-04-01", False)
    assert features.rows() == [(1, 320128), (2, HEADACHE), (3, 320128), (5, 320128), (6, HEADACHE), (7, 320128)]
