"""The tables that the cohort stage makes."""

from omop_t2d.store import Table

_PERSON = {"person_id": ("BIGINT", "The person's id in the CDM.")}
_DEFINITION = {"cohort_definition_id": ("INTEGER", "The cohort, as named in cohort_definition.")}

PERSON_STATUS = Table(
    "person_status",
    "Everyone in the CDM's person table, with their status and the reason for it.",
    {
        **_PERSON,
        "status": ("VARCHAR", "case, control_pool or excluded."),
        "index_date": ("DATE", "A case's date of diagnosis."),
        "qualified_date": ("DATE", "The day on which a case first met the definition."),
        "reason": ("VARCHAR", "Why the person has this status."),
        "study_status": ("VARCHAR", "For a case or pool member: matched, not matched, or why they are not eligible."),
    },
)
STUDY_MEMBER = Table(
    "study_member",
    "The matched study.",
    {
        **_PERSON,
        "is_case": ("BOOLEAN", "A case, or else a control."),
        "index_date": ("DATE", "The index date. NULL for a control whose whole record is used."),
        "match_set": ("INTEGER", "One case and their controls share a number."),
        "propensity": ("DOUBLE", "The propensity score."),
        "split": ("VARCHAR", "train, validation or test."),
        "weight": ("DOUBLE", "1 for a case. The controls of a set share a weight of 1."),
    },
)
PERSON_PROFILE = Table(
    "person_profile",
    "Every case and study member as seen in their feature window.",
    {
        **_PERSON,
        "sex": ("VARCHAR", "female, male or NULL."),
        "age": ("DOUBLE", "Years at the index date, or without one at the last care day."),
        "race": ("VARCHAR", "The name of the race concept."),
        "region": ("VARCHAR", "The region of residence."),
        "bmi": ("DOUBLE", "The latest body mass index, in kg/m2."),
        "hypertension": ("BOOLEAN", "Has a record of hypertension."),
        "hypercholesterolaemia": ("BOOLEAN", "Has a record of hypercholesterolaemia."),
        "smoker": ("BOOLEAN", "Smokes, by the latest record. NULL if there is none."),
        "kidney_disease": ("BOOLEAN", "Has a record of kidney disease."),
        "index_year": ("INTEGER", "Calendar year of the index date, or without one of the last care day."),
        "history_days": ("INTEGER", "Days of unbroken observation before that date."),
        "care_days": ("INTEGER", "Care days in the feature window, but for those that hold only removed codes."),
        "days_since_last_care": ("INTEGER", "Days from the window's last care day to that date. NULL if it has none."),
    },
)
CODE_FEATURE = Table(
    "code_feature",
    "Exactly what the model sees: the codes of each study member and of each eligible case left unmatched.",
    {**_PERSON, "concept_id": ("BIGINT", "A concept recorded in the person's feature window.")},
)
CONCEPT_NAME = Table(
    "concept_name",
    "The concepts that are features.",
    {
        "concept_id": ("BIGINT", "The concept."),
        "concept_name": ("VARCHAR", "Its name. NULL if the extract does not give it."),
        "domain": ("VARCHAR", "condition, drug, procedure, measurement, observation or device."),
    },
)
COHORT = Table(
    "cohort",
    "The cohorts in OHDSI's layout.",
    {
        **_DEFINITION,
        "subject_id": _PERSON["person_id"],
        "cohort_start_date": ("DATE", "The index date, or without one the start of observation."),
        "cohort_end_date": ("DATE", "The end of observation."),
    },
)
COHORT_DEFINITION = Table(
    "cohort_definition",
    "The cohorts' names.",
    {
        **_DEFINITION,
        "cohort_definition_name": ("VARCHAR", "The name."),
        "cohort_definition_description": ("VARCHAR", "Who is in it."),
    },
)
ATTRITION = Table(
    "attrition",
    "How the matched cases (cohort 3) and the matched controls (cohort 4) come from everyone in the CDM.",
    {
        **_DEFINITION,
        "reason_id": ("INTEGER", "The order of the step."),
        "reason": ("VARCHAR", "What the people who remain have in common."),
        "number_subjects": ("BIGINT", "People left after the step."),
        "excluded_subjects": ("BIGINT", "People removed by the step."),
    },
)
BALANCE = Table(
    "balance",
    "Standardised mean differences, cases minus controls, of what was matched on. NULL for a constant covariate.",
    {
        "covariate": ("VARCHAR", "The covariate, or the indicator that it is missing."),
        "smd_before": ("DOUBLE", "Among eligible cases and the eligible pool."),
        "smd_after": ("DOUBLE", "In the matched study, weighted by set, on the same scale."),
    },
)
BASELINE = Table(
    "baseline",
    "The two arms before and after matching.",
    {
        "covariate": ("VARCHAR", "The characteristic."),
        "sample": ("VARCHAR", "eligible or matched."),
        "is_case": ("BOOLEAN", "Cases, or else controls."),
        "is_binary": ("BOOLEAN", "The mean is a proportion."),
        "people": ("BIGINT", "People with a value."),
        "missing": ("BIGINT", "People without one."),
        "positive": ("BIGINT", "People who have a binary characteristic."),
        "mean": ("DOUBLE", "The unweighted mean. A pool member counts once, at the first date drawn for them."),
        "sd": ("DOUBLE", "The standard deviation."),
    },
)
PROPENSITY_HISTOGRAM = Table(
    "propensity_histogram",
    "The propensity scores before and after matching.",
    {
        "sample": ("VARCHAR", "eligible or matched."),
        "is_case": ("BOOLEAN", "Cases, or else controls."),
        "lower": ("DOUBLE", "The bin's lower edge, included."),
        "upper": ("DOUBLE", "The bin's upper edge."),
        "people": ("BIGINT", "People in the bin."),
    },
)
COHORT_SUMMARY = Table(
    "cohort_summary",
    "One row on how the cohort was made.",
    {
        "case_definition": ("VARCHAR", "phenotype, or cohort table."),
        "observation_source": ("VARCHAR", "Where observation time came from: table or events."),
        "caliper": ("DOUBLE", "The caliper as applied: on the logit, or on the score."),
        "partial_export": ("BOOLEAN", "The extract holds only the concept sets that its maker chose."),
    },
)
EVIDENCE = Table(
    "evidence",
    "The records that made someone a case or kept them out. Records that differ only in their date share a row.",
    {
        **_PERSON,
        "kind": ("VARCHAR", "What the record shows."),
        "domain": ("VARCHAR", "The kind of CDM table that holds it."),
        "concept_id": ("BIGINT", "Its concept."),
        "source_concept_id": ("BIGINT", "A diagnosis's source concept."),
        "code": ("VARCHAR", "A diagnosis's source code, as written."),
        "value": ("DOUBLE", "A lab's value, as reported."),
        "unit": ("VARCHAR", "The unit of that value."),
        "first_date": ("DATE", "The first such record."),
        "last_date": ("DATE", "The last."),
    },
)
CASE_ROUTE = Table(
    "case_route",
    "Cases by the part of the definition that they meet.",
    {"route": ("VARCHAR", "code, lab, both or cohort table."), "people": ("BIGINT", "Cases.")},
)
RESOLVED_CONCEPT = Table(
    "resolved_concept",
    "The concepts and codes of each set that occur in the extract.",
    {
        "concept_set": ("VARCHAR", "The set. One that matched nothing has a single row with no concept."),
        "route": ("VARCHAR", "standard concept, source concept, source code, answer or source answer."),
        "concept_id": ("BIGINT", "The concept that matched."),
        "code": ("VARCHAR", "The source code that matched."),
        "concept_name": ("VARCHAR", "The concept's name."),
        "records": ("BIGINT", "Rows that have it. 0 for a set that matched nothing."),
    },
)
REMOVED_FEATURE = Table(
    "removed_feature",
    "Concepts in someone's feature window that the model was not shown.",
    {
        "concept_id": ("BIGINT", "The concept."),
        "concept_name": ("VARCHAR", "Its name."),
        "reason": ("VARCHAR", "Why it was removed."),
        "people": ("BIGINT", "People from whose window it was removed."),
    },
)
LAB_AUDIT = Table(
    "lab_audit",
    "Each lab by concept and unit, with what became of its rows.",
    {
        "analyte": ("VARCHAR", "The lab."),
        "concept_id": ("BIGINT", "Its concept."),
        "unit_concept_id": ("BIGINT", "The unit concept in the rows."),
        "unit": ("VARCHAR", "The unit that the rows were read in."),
        "verdict": ("VARCHAR", "accepted or inferred (both used); implausible, unknown unit or no value (not used)."),
        "records": ("BIGINT", "Rows."),
    },
)
EXTRACT_TABLE = Table(
    "extract_table",
    "The CDM tables that were found.",
    {
        "table": ("VARCHAR", "The CDM table."),
        "shape": ("VARCHAR", "The kind of export that it came in."),
        "files": ("BIGINT", "Files read."),
        "rows": ("BIGINT", "Rows read."),
        "missing_columns": ("VARCHAR", "Columns that the rules can use and the table lacks."),
    },
)
SET_ASIDE = Table(
    "set_aside",
    "Rows of the extract that could not be used.",
    {"table": ("VARCHAR", "The CDM table."), "reason": ("VARCHAR", "Why."), "rows": ("BIGINT", "Rows.")},
)
