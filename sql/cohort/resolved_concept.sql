-- The concepts and codes of each set that occur in the extract. A set that matched nothing has one row with no records.
-- Reads: concept_set, code_set, concept_use, used_concept, observation, concepts, icd_codes
-- Makes: view resolved_concept
WITH used AS (
    SELECT 'standard concept' AS route, concept_id, records FROM concept_use
    UNION ALL
    SELECT 'source concept', source_concept_id, records
    FROM concept_use
    WHERE source_concept_id IS DISTINCT FROM concept_id
    UNION ALL
    SELECT 'answer', value_as_concept_id, count(*) FROM observation GROUP BY value_as_concept_id
    UNION ALL
    SELECT 'source answer', value_source_concept_id, count(*) FROM observation GROUP BY value_source_concept_id
),
found AS (
    SELECT
        concept_set.concept_set, used.route, used.concept_id, CAST(NULL AS VARCHAR) AS code,
        min(used_concept.concept_name) AS concept_name, CAST(sum(used.records) AS BIGINT) AS records
    FROM used
    JOIN concept_set ON concept_set.concept_id = used.concept_id
    LEFT JOIN used_concept ON used_concept.concept_id = used.concept_id
    GROUP BY concept_set.concept_set, used.route, used.concept_id
    UNION ALL
    SELECT concept_set, 'source code', NULL, code, NULL, records FROM code_set WHERE records > 0
)
SELECT sets.concept_set, route, concept_id, code, concept_name, coalesce(records, 0) AS records
FROM (SELECT concept_set FROM concepts UNION SELECT concept_set FROM icd_codes) AS sets
LEFT JOIN found ON found.concept_set = sets.concept_set
