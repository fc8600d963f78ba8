-- Condition and observation rows, once for each set that they belong to. Filter on concept_set with constants.
-- Reads: event, diagnosis_set
-- Makes: view diagnosis_in_set
SELECT diagnosis_set.concept_set, event.*
FROM event
JOIN diagnosis_set
    ON diagnosis_set.concept_id IS NOT DISTINCT FROM event.concept_id
    AND diagnosis_set.source_concept_id IS NOT DISTINCT FROM event.source_concept_id
    AND diagnosis_set.code IS NOT DISTINCT FROM event.code
    AND diagnosis_set.domain = event.domain
WHERE event.domain IN ('condition', 'observation') AND NOT event.from_survey
