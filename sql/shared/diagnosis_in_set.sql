-- Condition and observation rows, once for each set that they belong to. Filter on concept_set with constants.
-- The first join has one key, so that it is made while the files are read. The second tests the few rows left.
-- Reads: event, diagnosis_set
-- Makes: view diagnosis_in_set
SELECT possible.concept_set, event.*
FROM event
JOIN (SELECT DISTINCT concept_set, concept_id FROM diagnosis_set) AS possible
    ON possible.concept_id IS NOT DISTINCT FROM event.concept_id
SEMI JOIN diagnosis_set
    ON diagnosis_set.concept_set = possible.concept_set
    AND diagnosis_set.concept_id IS NOT DISTINCT FROM event.concept_id
    AND diagnosis_set.source_concept_id IS NOT DISTINCT FROM event.source_concept_id
    AND diagnosis_set.code IS NOT DISTINCT FROM event.code
    AND diagnosis_set.domain = event.domain
WHERE event.domain IN ('condition', 'observation') AND NOT event.from_survey
