-- The name and domain of each feature.
-- Reads: used_concept, code_feature
-- Makes: view feature_name
SELECT concept_id, concept_name, domain
FROM used_concept
WHERE concept_id IN (SELECT DISTINCT concept_id FROM code_feature)
