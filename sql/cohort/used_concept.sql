-- The name and domain of every concept in use. The packaged name serves where the extract has none.
-- Reads: concept_use, ingredient, concept, concepts
-- Makes: table used_concept
WITH used AS (
    SELECT concept_id, domain FROM concept_use
    UNION
    SELECT source_concept_id, domain FROM concept_use
    UNION
    SELECT concept_id, 'drug' FROM ingredient
)
SELECT
    used.concept_id, min(used.domain) AS domain,
    coalesce(min(concept.concept_name), min(concepts.concept_name)) AS concept_name
FROM used
LEFT JOIN concept ON concept.concept_id = used.concept_id
LEFT JOIN concepts ON concepts.concept_id = used.concept_id
WHERE used.concept_id <> 0
GROUP BY used.concept_id
