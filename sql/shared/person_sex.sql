-- Sex: 'female', 'male' or NULL. In All of Us gender_concept_id is gender identity, so sex at birth comes first.
-- Reads: person
-- Makes: view person_sex
SELECT
    person_id,
    CASE
        WHEN coalesce(nullif(sex_at_birth_concept_id, 0), gender_concept_id) IN (8532, 45878463, 1585847) THEN 'female'
        WHEN coalesce(nullif(sex_at_birth_concept_id, 0), gender_concept_id) IN (8507, 45880669, 1585846) THEN 'male'
    END AS sex
FROM person
