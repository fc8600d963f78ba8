-- The rows of each domain by standard and source concept. A pair may have several rows here.
-- Reads: diagnosis_code, event
-- Makes: table concept_use
SELECT domain, concept_id, source_concept_id, records FROM diagnosis_code
UNION ALL
SELECT domain, concept_id, source_concept_id, count(*)
FROM event
WHERE domain IN ('drug', 'procedure', 'measurement', 'device')
GROUP BY domain, concept_id, source_concept_id
