-- Everyone's status. The first reason that applies is given.
-- Reads: person, diabetes_case, type_2_onset, diabetes_codes, care_span, abnormal_lab, self_report, drug_course,
--        phenotype_settings
-- Makes: table person_status
WITH judged AS (
    SELECT
        person.person_id, cases.index_date, cases.qualified_date, cases.route,
        CASE
            WHEN cases.route = 'code' THEN 'type 2 code'
            WHEN cases.route = 'lab' THEN 'abnormal labs'
            WHEN cases.route = 'both' THEN 'type 2 code and abnormal labs'
            WHEN cases.route IS NOT NULL THEN 'in the cohort table'
            WHEN codes.other_type_days > codes.type_2_days THEN 'type 1 or secondary diabetes'
            WHEN codes.person_id IS NOT NULL THEN 'diabetes code without meeting the case definition'
            WHEN care_span.person_id IS NULL THEN 'no health record'
            WHEN onset.person_id IS NOT NULL OR (s.strict_controls AND labs.person_id IS NOT NULL)
                THEN 'abnormal lab without meeting the case definition'
            WHEN s.strict_controls AND reports.person_id IS NOT NULL THEN 'self-reported diabetes'
            WHEN s.strict_controls AND drugs.person_id IS NOT NULL THEN 'drug used only for diabetes'
        END AS reason,
        onset.person_id IS NOT NULL AS has_onset
    FROM person
    LEFT JOIN diabetes_case AS cases ON cases.person_id = person.person_id
    LEFT JOIN type_2_onset AS onset ON onset.person_id = person.person_id
    LEFT JOIN diabetes_codes AS codes ON codes.person_id = person.person_id
    LEFT JOIN care_span ON care_span.person_id = person.person_id
    LEFT JOIN (SELECT DISTINCT person_id FROM abnormal_lab) AS labs ON labs.person_id = person.person_id
    LEFT JOIN (SELECT DISTINCT person_id FROM self_report) AS reports ON reports.person_id = person.person_id
    LEFT JOIN (SELECT DISTINCT person_id FROM drug_course WHERE NOT has_other_uses) AS drugs
        ON drugs.person_id = person.person_id
    CROSS JOIN phenotype_settings AS s
)
SELECT
    person_id,
    CASE WHEN route IS NOT NULL THEN 'case' WHEN reason IS NULL THEN 'control_pool' ELSE 'excluded' END AS status,
    index_date, qualified_date, route, has_onset,
    coalesce(reason, 'health record without diabetes') AS reason
FROM judged
