-- What the model sees. Drugs become their ingredients where those are known, and only they can then repeat.
-- Reads: window_concept, barred_concept, ingredient
-- Makes: view code_feature
WITH kept AS (
    SELECT person_id, concept_id
    FROM window_concept
    WHERE NOT has_barred_source AND concept_id NOT IN (SELECT concept_id FROM barred_concept)
),
rolled_up AS (
    SELECT drug_concept_id, concept_id FROM ingredient
    UNION
    SELECT concept_id, concept_id FROM ingredient
)
SELECT person_id, concept_id FROM kept WHERE concept_id NOT IN (SELECT drug_concept_id FROM rolled_up)
UNION ALL
SELECT DISTINCT kept.person_id, rolled_up.concept_id
FROM kept
JOIN rolled_up ON rolled_up.drug_concept_id = kept.concept_id
WHERE rolled_up.concept_id NOT IN (SELECT concept_id FROM barred_concept)
