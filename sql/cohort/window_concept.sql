-- The distinct concepts of each person before their cutoff_date, which is not included. 0 is never a feature.
-- A row whose source is barred is marked, since E11.22 also maps to plain kidney disease.
-- Reads: event, feature_window, barred_concept, barred_set, code_set
-- Makes: table window_concept
WITH barred_code AS (
    -- Outside diagnoses, a code of digits alone may be CPT or a local code.
    SELECT DISTINCT code, regexp_matches(code, '[A-Za-z.]') AS is_unmistakable
    FROM code_set
    WHERE concept_set IN (SELECT concept_set FROM barred_set)
)
SELECT DISTINCT
    event.person_id, event.feature_concept_id AS concept_id,
    by_concept.concept_id IS NOT NULL
        OR (by_code.code IS NOT NULL AND (by_code.is_unmistakable OR event.domain IN ('condition', 'observation')))
        AS has_barred_source
FROM event
JOIN feature_window ON feature_window.person_id = event.person_id AND event.event_date < feature_window.cutoff_date
LEFT JOIN barred_concept AS by_concept ON by_concept.concept_id = event.source_concept_id
LEFT JOIN barred_code AS by_code ON by_code.code = event.code
WHERE event.feature_concept_id <> 0
