-- The records behind each status. A diagnosis goes under the most specific set that holds it.
-- Reads: diabetes_record, abnormal_lab, drug_course, self_report
-- Makes: view evidence
WITH diagnosis AS (
    SELECT
        person_id, domain, concept_id, source_concept_id, code,
        CASE
            WHEN bool_or(concept_set = 'type_2_diabetes') THEN 'type 2 code'
            WHEN bool_or(concept_set = 'type_1_diabetes') THEN 'type 1 code'
            WHEN bool_or(concept_set = 'secondary_diabetes') THEN 'secondary diabetes code'
            WHEN bool_or(concept_set = 'pregnancy_diabetes') THEN 'diabetes in pregnancy'
            WHEN bool_or(concept_set = 'any_diabetes') THEN 'diabetes code of no stated type'
            ELSE 'pregnancy'
        END AS kind,
        min(event_date) AS first_date, max(event_date) AS last_date
    FROM diabetes_record
    WHERE concept_set <> 'pregnancy' OR person_id IN (SELECT person_id FROM abnormal_lab WHERE NOT is_counted)
    GROUP BY person_id, domain, concept_id, source_concept_id, code
)
SELECT
    person_id, kind, domain, concept_id, source_concept_id, code, CAST(NULL AS DOUBLE) AS value,
    CAST(NULL AS VARCHAR) AS unit, first_date, last_date
FROM diagnosis
UNION ALL
SELECT
    person_id, concat('abnormal ', replace(analyte, '_', ' '), CASE WHEN is_counted THEN '' ELSE ' near pregnancy' END),
    'measurement', concept_id, NULL, NULL, reported_value, unit, min(event_date), max(event_date)
FROM abnormal_lab
GROUP BY person_id, analyte, is_counted, concept_id, reported_value, unit
UNION ALL
SELECT
    person_id,
    CASE
        WHEN bool_and(has_other_uses) THEN 'glucose-lowering drug with other uses'
        ELSE 'drug used only for diabetes'
    END,
    'drug', concept_id, NULL, NULL, NULL, NULL, min(first_date), max(last_date)
FROM drug_course
GROUP BY person_id, concept_id
UNION ALL
SELECT
    person_id, 'self-reported diabetes', 'observation', concept_id, NULL, NULL, NULL, NULL, min(event_date),
    max(event_date)
FROM self_report
GROUP BY person_id, concept_id
