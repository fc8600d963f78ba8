-- The sets that each coding of a diagnosis belongs to, by standard concept, source concept or ICD code.
-- Reads: diagnosis_code, concept_set, code_set
-- Makes: table diagnosis_set
SELECT concept_set.concept_set, coded.*
FROM diagnosis_code AS coded
JOIN concept_set ON concept_set.concept_id = coded.concept_id
UNION
SELECT concept_set.concept_set, coded.*
FROM diagnosis_code AS coded
JOIN concept_set ON concept_set.concept_id = coded.source_concept_id
UNION
SELECT code_set.concept_set, coded.*
FROM diagnosis_code AS coded
JOIN code_set ON code_set.code = coded.code
-- HCPCS equipment is filed under observation and spelled like undotted ICD-10: E1140 is a wheelchair.
WHERE NOT (
    coded.domain = 'observation' AND coalesce(coded.concept_id, 0) <> 0 AND regexp_matches(coded.code, '^E[0-9]{4}$')
)
