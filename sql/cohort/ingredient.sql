-- The ingredients of each drug in use, where the vocabulary gives them.
-- Reads: concept_use, concept_ancestor, concept, features_settings
-- Makes: table ingredient
SELECT DISTINCT concept_ancestor.descendant_concept_id AS drug_concept_id, concept.concept_id
FROM concept_ancestor
JOIN concept ON concept.concept_id = concept_ancestor.ancestor_concept_id
CROSS JOIN features_settings AS s
WHERE s.roll_up_drugs
    AND concept.concept_class_id = 'Ingredient'
    AND concept_ancestor.descendant_concept_id IN (SELECT concept_id FROM concept_use WHERE domain = 'drug')
