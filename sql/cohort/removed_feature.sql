-- The concepts in someone's window that the model does not see, and why.
-- Reads: window_concept, barred_concept, used_concept
-- Makes: view removed_feature
WITH removed AS (
    SELECT
        seen.person_id, seen.concept_id,
        coalesce(barred.reason, 'source code reveals diabetes or its work-up') AS reason
    FROM window_concept AS seen
    LEFT JOIN barred_concept AS barred ON barred.concept_id = seen.concept_id
    WHERE seen.has_barred_source OR barred.concept_id IS NOT NULL
)
SELECT removed.concept_id, used_concept.concept_name, removed.reason, count(DISTINCT removed.person_id) AS people
FROM removed
JOIN used_concept ON used_concept.concept_id = removed.concept_id
GROUP BY removed.concept_id, used_concept.concept_name, removed.reason
