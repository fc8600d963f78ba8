import polars as pl
import pytest

from tests.cohort.records import FASTING, HBA1C, HEADACHE, TYPE_2, cdm, column, lab, on, row, steps


def sets_by_person(source, **settings):
    return set(steps(source, "diagnosis_in_set", **settings).select("person_id", "concept_set").rows())


def test_icd_codes_are_read_however_they_are_spelled_and_look_alikes_are_not():
    type_2 = ["E11", "e11.9", "E119", " E11.3211 ", "250.00", "25092"]
    other = ["250", "250.0", "250.01", "25064002", "2500000", "25.000", "E11..", "XE11.9", "E1", "E12.9"]
    rows = [row("condition", person, 0, 0, code=code) for person, code in enumerate(type_2 + other)]
    assert {person for person, name in sets_by_person(cdm(rows)) if name == "type_2_diabetes"} == set(range(6))


def test_observations_hold_diagnoses_but_surveys_and_wheelchairs_do_not():
    rows = [
        row("observation", 1, 0, 0, code="E11.9"),
        row("observation", 2, 0, TYPE_2),
        row("observation", 3, 0, 77, code="E1140"),
        row("observation", 4, 0, TYPE_2, observation_type_concept_id=45905771),
    ]
    assert sets_by_person(cdm(rows)) == {(1, "type_2_diabetes"), (2, "type_2_diabetes")}


def test_sets_grow_through_the_vocabulary_and_the_study_file():
    source = cdm(
        [row("condition", 1, 0, 11), row("condition", 2, 0, 0, source=12), row("condition", 3, 0, 14)],
        concept=pl.DataFrame(
            {"concept_id": [12], "concept_name": "A new code", "vocabulary_id": "ICD10CM", "concept_code": "E11.A"}
        ),
        concept_ancestor=pl.DataFrame({"ancestor_concept_id": [443732, 13], "descendant_concept_id": [11, 14]}),
    )
    assert sets_by_person(source) == {(1, "type_2_diabetes"), (2, "type_2_diabetes")}
    assert (3, "type_2_diabetes") in sets_by_person(source, concepts={"type_2_diabetes": [13]})


@pytest.mark.parametrize(("sentinels", "units"), [(1, ["%"] * 8 + ["mmol/mol"]), (2, [])])
def test_a_unit_is_inferred_only_if_nine_in_ten_values_fit(sentinels, units):
    values = [3, 5, 5, 5, 6, 7, 8, 20, 48, *[9999999] * sentinels]
    results = steps(cdm([lab(person, 0, HBA1C, value, 8713) for person, value in enumerate(values)]), "lab_result")
    assert results.sort("person_id")["unit"].to_list() == units


def test_a_value_that_fits_two_units_needs_a_label():
    rows = [lab(1, 0, FASTING, 40, None), lab(2, 0, FASTING, 40, 0, unit_source_value="MG/DL")]
    assert column(steps(cdm(rows), "lab_result"), "value") == {2: pytest.approx(2.22, abs=0.01)}


def test_a_threshold_is_a_setting():
    source = cdm([lab(1, 0, HBA1C, 6.4), lab(2, 0, HBA1C, 6.3)])
    assert steps(source, "abnormal_lab", phenotype={"hba1c_percent": 6.4})["person_id"].to_list() == [1]


def test_research_rows_and_their_visits_are_not_care():
    rows = [
        lab(1, 0, 3038553, 25, 9531, source=903124),
        row("condition", 2, 0, HEADACHE, src_id="PPI/PM"),
        row("condition", 3, 0, HEADACHE, src_id="EHR site 12"),
        lab(3, 0, 3038553, 25, 9531, source=903124),
        *(("visit_occurrence", {"person_id": person, "visit_start_date": on(0)}) for person in (1, 2, 3, 4)),
    ]
    assert sorted(steps(cdm(rows), "care_day")["person_id"]) == [3, 4]


def test_a_research_visit_is_not_care_even_if_it_holds_no_row():
    sites = {1: "PPI/PM", 2: "EHR site 12", 3: None}
    rows = [("visit_occurrence", {"person_id": who, "visit_start_date": on(0), "src_id": sites[who]}) for who in sites]
    status = steps(cdm([*rows, lab(1, 1, 3038553, 25, 9531, source=903124)]), "person_status")
    assert dict(status.select("person_id", "status").rows()) == {1: "excluded", 2: "control_pool", 3: "control_pool"}


def test_sex_at_birth_comes_before_gender():
    person = pl.DataFrame(
        {"person_id": [1, 2, 3], "year_of_birth": 1960, "gender_concept_id": 45878463,
         "sex_at_birth_concept_id": [45880669, 903096, None]}
    )  # fmt: skip
    source = cdm([row("condition", 1, 0, HEADACHE)], person=person)
    assert column(steps(source, "person_sex"), "sex") == {1: "male", 2: None, 3: "female"}
