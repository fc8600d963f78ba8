-- The diagnoses that the phenotype reads, once for each set that holds them.
-- Reads: diagnosis_in_set
-- Makes: table diabetes_record
SELECT person_id, event_date, concept_set, domain, concept_id, source_concept_id, code
FROM diagnosis_in_set
WHERE concept_set IN (
    'type_2_diabetes', 'type_1_diabetes', 'secondary_diabetes', 'pregnancy_diabetes', 'any_diabetes', 'pregnancy'
)
