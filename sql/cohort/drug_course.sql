-- The first and last exposure of each person to each glucose-lowering product.
-- Reads: glucose_lowering_drug
-- Makes: table drug_course
SELECT person_id, concept_set, has_other_uses, concept_id, min(event_date) AS first_date, max(event_date) AS last_date
FROM glucose_lowering_drug
GROUP BY person_id, concept_set, has_other_uses, concept_id
