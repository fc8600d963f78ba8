-- The concepts of each set: those listed, those that the study file adds, their descendants, the ICD concepts of the
-- set's codes, and the drugs in use whose name holds an ingredient's, which finds products without concept_ancestor.
-- Reads: concepts, added_concepts, concept_ancestor, concept, code_set, drug_names, drug_row
-- Makes: table concept_set
WITH listed AS (
    SELECT concept_set, concept_id, descendants FROM concepts
    UNION ALL
    SELECT concept_set, concept_id, concept_set IN (SELECT concept_set FROM concepts WHERE descendants)
    FROM added_concepts
),
named_drug AS (
    SELECT concept_id, lower(concept_name) AS name
    FROM concept
    WHERE concept_id IN (SELECT DISTINCT concept_id FROM drug_row)
        AND NOT regexp_matches(lower(concept_name), 'insulin.like|insulin (pen )?(needle|syringe)')
)
SELECT concept_set, concept_id FROM listed
UNION
SELECT listed.concept_set, concept_ancestor.descendant_concept_id
FROM listed
JOIN concept_ancestor ON concept_ancestor.ancestor_concept_id = listed.concept_id
WHERE listed.descendants
UNION
SELECT code_set.concept_set, concept.concept_id
FROM code_set
JOIN concept ON concept.concept_code = code_set.code
WHERE concept.vocabulary_id IN ('ICD9CM', 'ICD10CM', 'ICD10')
UNION
SELECT drug_names.concept_set, named_drug.concept_id
FROM named_drug
JOIN drug_names ON strpos(named_drug.name, drug_names.word) > 0
