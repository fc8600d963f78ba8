-- The concept sets that each ICD code belongs to, for the codes as the extract spells them: dotted or not, padded, in
-- any case. Only distinct codes are parsed. The shape of an ICD code is tested whole, since SNOMED 25064002 starts
-- with 250.
-- Reads: diagnosis_code, event, death, concept, icd_codes
-- Makes: table code_set
WITH written AS (
    SELECT code, records FROM diagnosis_code
    UNION ALL
    SELECT code, count(*) FROM event WHERE domain IN ('procedure', 'device') GROUP BY code
    UNION ALL
    SELECT cause_source_value, count(*) FROM death GROUP BY cause_source_value
    UNION ALL
    SELECT concept_code, 0 FROM concept WHERE vocabulary_id IN ('ICD9CM', 'ICD10CM', 'ICD10')
),
icd AS (
    SELECT code, replace(upper(trim(code)), '.', '') AS plain, CAST(sum(records) AS BIGINT) AS records
    FROM written
    WHERE regexp_matches(upper(trim(code)), '^([0-9]{3}([.]?[0-9]{1,2})?|[A-Z][0-9][0-9A-Z]([.]?[0-9A-Z]{1,4})?)$')
    GROUP BY code
)
SELECT DISTINCT listed.concept_set, icd.code, icd.records
FROM icd
JOIN icd_codes AS listed
    ON icd.plain >= listed.first_code
    AND icd.plain < concat(listed.last_code, '~')
    AND icd.plain LIKE listed.shape
