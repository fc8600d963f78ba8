"""The stage's options, its degenerate inputs, `check` and `explain`, on fixtures/tiny_cdm."""

import subprocess
import sys
from datetime import date

import polars as pl
import pytest

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import tables
from omop_t2d.cohort.check import ANALYSIS_SUPPORT, DOMAIN_SUMMARY, check
from omop_t2d.cohort.explain import explain
from omop_t2d.errors import DataError, UsageError
from omop_t2d.settings import Settings
from tests.cohort.records import HEADACHE, TINY, TYPE_1, TYPE_2, cdm, column, row, run
from tests.stages import MemoryResults


@pytest.fixture(scope="module")
def tiny():
    return run(TINY)


def test_everyone_has_a_status_and_a_reason(tiny):
    assert tiny.tables[tables.PERSON_STATUS].drop("study_status").rows() == [
        (1, "case", date(2018, 3, 1), date(2018, 3, 1), "type 2 code"),
        (2, "case", date(2018, 3, 1), date(2018, 6, 1), "abnormal labs"),
        (3, "case", date(2018, 1, 1), date(2018, 3, 1), "type 2 code"),
        (4, "case", date(2016, 6, 1), date(2016, 6, 1), "type 2 code"),
        (5, "control_pool", None, None, "health record without diabetes"),
        (6, "control_pool", None, None, "health record without diabetes"),
        (7, "control_pool", None, None, "health record without diabetes"),
        (8, "excluded", None, None, "type 1 or secondary diabetes"),
        (9, "excluded", None, None, "no health record"),
    ]
    assert column(tiny.tables[tables.PERSON_STATUS], "study_status")[4] == "too little history"
    assert tiny.tables[tables.CASE_ROUTE].rows() == [("code", 3), ("lab", 1)]
    assert tiny.tables[tables.CODE_FEATURE].rows()[:3] == [(1, 320128), (2, HEADACHE), (3, 320128)]


def test_concept_sets_and_labs_are_audited(tiny):
    resolved = tiny.tables[tables.RESOLVED_CONCEPT]
    assert resolved.filter(concept_set="type_2_diabetes").select("concept_id", "code", "records").rows() == [
        (None, "E11.22", 2),
        (None, "E11.9", 2),
        (TYPE_2, None, 3),
    ]
    assert resolved.filter(concept_set="ogtt")["records"].to_list() == [0]
    assert tiny.tables[tables.LAB_AUDIT].select("verdict", "records").rows() == [("accepted", 4), ("implausible", 1)]


def test_explain_shows_the_deciding_records(tiny):
    results = MemoryResults(tiny.tables)
    outcome = explain(results, 3)
    assert "is a case: type 2 code" in outcome.findings[0]
    assert outcome.tables[tables.EVIDENCE].select("kind", "code", "first_date").rows() == [
        ("glucose-lowering drug with other uses", None, date(2018, 1, 1)),
        ("type 2 code", "E11.9", date(2018, 3, 1)),
    ]
    assert explain(results, 2).tables[tables.EVIDENCE]["value"].to_list() == [6.9, 7.2]
    assert explain(results, 9).findings[0] == "This person is excluded: no health record."
    with pytest.raises(DataError, match="not in these results"):
        explain(results, 10)


def test_check_says_what_the_extract_supports():
    with Extract(TINY) as extract:
        outcome = check(extract, Settings.of())
    assert "9 people, of whom 1 have no health record" in outcome.findings[0]
    assert any(line.startswith("Concept sets that matched nothing") and "ogtt" in line for line in outcome.findings)
    assert outcome.tables[DOMAIN_SUMMARY]["records"].to_list() == [16, 1, 5]
    assert outcome.tables[ANALYSIS_SUPPORT].select("possible", "found").rows()[:2] == [(True, 4), (False, 3)]


def test_check_works_with_no_case():
    with Extract(cdm([row("condition", 1, 0, HEADACHE)])) as extract:
        assert not check(extract, Settings.of()).tables[ANALYSIS_SUPPORT]["possible"].any()


def test_only_genotyped_people_who_are_not_dropped_are_matched():
    options = {"genotyped": pl.Series([1, 2, 5, 6, 99]), "dropped": pl.Series([2])}
    found = run(TINY, options=options).tables
    placed = column(found[tables.PERSON_STATUS], "study_status")
    assert (placed[2], placed[3], placed[7]) == ("dropped sample", "not genotyped", "not genotyped")
    assert set(found[tables.CODE_FEATURE]["person_id"]) <= {1, 5, 6}
    with pytest.raises(DataError, match="No sample id"):
        run(TINY, options={"genotyped": pl.Series([99])})


def test_a_cohort_table_stands_in_for_the_case_definition(tmp_path):
    path = tmp_path / "atlas.csv"
    path.write_text(
        "COHORT_DEFINITION_ID,SUBJECT_ID,COHORT_START_DATE\n7,5,2019-01-01\n7,5,2018-04-01\n7,99,2018-04-01\n8,1,2018-03-01"
    )
    with pytest.raises(UsageError, match="holds the cohorts 7, 8"):
        run(TINY, options={"cohort_table": path})
    outcome = run(TINY, options={"cohort_table": path}, phenotype={"cohort_definition_id": 7})
    people = outcome.tables[tables.PERSON_STATUS]
    assert people.filter(status="case").select("person_id", "index_date").rows() == [(5, date(2018, 4, 1))]
    assert people.filter(status="control_pool")["person_id"].to_list() == [6, 7]
    assert any("left out: 1" in line for line in outcome.findings)


def people_with(*last_concepts):
    return [row("condition", i, *event) for i, last in enumerate(last_concepts) for event in [(0, 11), (400, last)]]


@pytest.mark.parametrize("protocol", ["recommended", "paper"])
def test_no_controls_is_said_and_not_an_error(protocol):
    outcome = run(cdm(people_with(TYPE_2, TYPE_2)), protocol)
    assert outcome.tables[tables.STUDY_MEMBER].is_empty()
    assert "nobody in the extract may be a control" in outcome.findings[1]
    assert outcome.tables[tables.CODE_FEATURE].rows() == [(0, 11), (1, 11)]


def test_one_sex_and_constant_covariates_still_match():
    outcome = run(cdm(people_with(TYPE_2, HEADACHE, HEADACHE)))
    assert len(outcome.tables[tables.STUDY_MEMBER]) == 3
    assert outcome.tables[tables.BALANCE]["smd_after"].is_null().all()
    assert "bmi 100%" in outcome.findings[2]


def test_all_covariates_missing():
    person = pl.DataFrame({"person_id": [0, 1], "year_of_birth": pl.Series([None, None], dtype=pl.Int64)})
    source = cdm(people_with(TYPE_2, HEADACHE), person=person)
    assert "too young or of unknown age" in run(source).findings[1]
    assert len(run(source, "paper").tables[tables.STUDY_MEMBER]) == 2


def test_cases_lost_to_type_1_are_not_reported_as_absent():
    rows = [row("condition", 1, day, concept) for day, concept in enumerate([TYPE_1, TYPE_1, TYPE_2])]
    with pytest.raises(DataError, match="more days of type 1"):
        run(cdm(rows))


def test_the_stage_imports_nothing_heavy():
    script = (
        "import sys; from tests.cohort.records import TINY, run; run(TINY);"
        "print(*{'torch', 'sklearn', 'sqlglot', 'scipy', 'xgboost'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=TINY.parents[1]
    )
    assert done.stdout.strip() == ""
