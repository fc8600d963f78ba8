-- The distinct ways in which diagnoses are coded. Rules are applied to these few rows, not to the events.
-- Reads: event
-- Makes: table diagnosis_code
SELECT domain, concept_id, source_concept_id, code, count(*) AS records
FROM event
WHERE domain IN ('condition', 'observation')
GROUP BY domain, concept_id, source_concept_id, code
