-- Condition and observation rows with each set that they belong to, by standard concept, source concept or ICD code.
-- A row comes once for each route that finds it: count days, not rows. Filter on concept_set with constants.
-- Reads: event, concept_set, code_set
-- Makes: view diagnosis_in_set
SELECT concept_set.concept_set, event.*
FROM event
JOIN concept_set ON concept_set.concept_id = event.concept_id
WHERE event.domain IN ('condition', 'observation') AND NOT event.from_survey
UNION ALL
SELECT concept_set.concept_set, event.*
FROM event
JOIN concept_set ON concept_set.concept_id = event.source_concept_id
WHERE event.domain IN ('condition', 'observation') AND NOT event.from_survey
UNION ALL
SELECT code_set.concept_set, event.*
FROM event
JOIN code_set ON code_set.code = event.code
WHERE event.domain IN ('condition', 'observation') AND NOT event.from_survey
    -- HCPCS equipment is filed under observation and spelled like undotted ICD-10: E1140 is a wheelchair.
    AND NOT (
        event.domain = 'observation' AND coalesce(event.concept_id, 0) <> 0
        AND regexp_matches(code_set.code, '^E[0-9]{4}$')
    )
