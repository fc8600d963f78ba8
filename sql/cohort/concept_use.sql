-- The rows of each domain by standard and source concept.
-- Reads: event
-- Makes: table concept_use
SELECT
    domain, coalesce(concept_id, 0) AS concept_id, coalesce(source_concept_id, 0) AS source_concept_id,
    count(*) AS records
FROM event
GROUP BY domain, concept_id, source_concept_id
