-- The concept sets that each ICD code belongs to, for the codes as the extract spells them: dotted or not, padded, in
-- any case. Only distinct codes are parsed. The shape of an ICD code is tested whole, since SNOMED 25064002 starts with 250.
-- Reads: event, concept, icd_codes
-- Makes: table code_set
WITH written AS (
    SELECT DISTINCT code FROM event WHERE domain = 'condition'
    UNION
    SELECT DISTINCT code FROM event WHERE domain = 'observation'
    UNION
    SELECT DISTINCT code FROM event WHERE domain = 'procedure'
    UNION
    SELECT concept_code FROM concept WHERE vocabulary_id IN ('ICD9CM', 'ICD10CM', 'ICD10')
),
icd AS (
    SELECT code, replace(upper(trim(code)), '.', '') AS plain
    FROM written
    WHERE regexp_matches(upper(trim(code)), '^([0-9]{3}([.]?[0-9]{1,2})?|[A-Z][0-9][0-9A-Z]([.]?[0-9A-Z]{1,4})?)$')
)
SELECT DISTINCT listed.concept_set, icd.code
FROM icd
JOIN icd_codes AS listed
    ON icd.plain >= listed.first_code
    AND icd.plain < concat(listed.last_code, '~')
    AND icd.plain LIKE listed.shape
