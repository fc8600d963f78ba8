-- Every row of the six event tables in one shape. `code` is the source code as it was written. As a feature,
-- a row with no standard concept falls back on its source concept.
-- Surveys and All of Us's enrolment measurements (source concepts 9031xx) are research, not care. A survey row is
-- also known by its type concept, or by an answer in value_source_concept_id.
-- Reads: condition_occurrence, drug_exposure, procedure_occurrence, measurement, observation, device_exposure
-- Makes: view event
WITH stacked AS (
    SELECT 'condition' AS domain, person_id, condition_start_date AS event_date, condition_concept_id AS concept_id,
           condition_source_concept_id AS source_concept_id, condition_source_value AS source_value, source_code,
           src_id, from_survey
    FROM condition_occurrence
    UNION ALL
    SELECT 'drug', person_id, drug_exposure_start_date, drug_concept_id,
           drug_source_concept_id, drug_source_value, source_code, src_id, from_survey
    FROM drug_exposure
    UNION ALL
    SELECT 'procedure', person_id, procedure_date, procedure_concept_id,
           procedure_source_concept_id, procedure_source_value, source_code, src_id, from_survey
    FROM procedure_occurrence
    UNION ALL
    SELECT 'measurement', person_id, measurement_date, measurement_concept_id,
           measurement_source_concept_id, measurement_source_value, source_code, src_id, from_survey
    FROM measurement
    UNION ALL
    SELECT 'observation', person_id, observation_date, observation_concept_id,
           observation_source_concept_id, observation_source_value, source_code, src_id,
           from_survey
               OR coalesce(value_source_concept_id <> 0 OR observation_type_concept_id IN (45905771, 32862), false)
    FROM observation
    UNION ALL
    SELECT 'device', person_id, device_exposure_start_date, device_concept_id,
           device_source_concept_id, device_source_value, source_code, src_id, from_survey
    FROM device_exposure
)
SELECT
    domain, person_id, event_date, concept_id, source_concept_id,
    CASE WHEN concept_id <> 0 THEN concept_id ELSE coalesce(source_concept_id, 0) END AS feature_concept_id,
    CASE WHEN source_code <> 'No matching concept' THEN source_code ELSE source_value END AS code,
    from_survey,
    NOT (
        from_survey
        OR (domain IN ('measurement', 'observation') AND coalesce(source_concept_id, 0) BETWEEN 903100 AND 903199)
        OR lower(coalesce(src_id, 'ehr')) NOT LIKE '%ehr%'
    ) AS is_care
FROM stacked
