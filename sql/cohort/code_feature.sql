-- What the model sees. Drugs become their ingredients where those are known.
-- Reads: window_concept, barred_concept, ingredient
-- Makes: table code_feature
SELECT DISTINCT seen.person_id, coalesce(ingredient.concept_id, seen.concept_id) AS concept_id
FROM window_concept AS seen
LEFT JOIN ingredient ON ingredient.drug_concept_id = seen.concept_id
WHERE NOT seen.has_barred_source
    AND seen.concept_id NOT IN (SELECT concept_id FROM barred_concept)
    AND coalesce(ingredient.concept_id, seen.concept_id) NOT IN (SELECT concept_id FROM barred_concept)
