-- The concepts that are never features: those of the barred sets, the questions that people answered with their own
-- diabetes and, since no list is complete, those whose name gives diabetes away.
-- Reads: barred_set, concept_set, self_report, used_concept, features_settings
-- Makes: table barred_concept
WITH named AS (
    SELECT concept_id, domain, lower(concept_name) AS name FROM used_concept
),
by_name AS (
    SELECT
        concept_id,
        CASE
            WHEN regexp_matches(name, 'diabetes insipidus|insulin.like') THEN NULL
            WHEN regexp_matches(
                name, 'pre.?diabet|hyperglyca?emi|impaired (fasting|glucose)|abnormal glucose|insulin resist'
            ) THEN CASE WHEN s.remove_work_up THEN 'prediabetes or hyperglycaemia' END
            WHEN name LIKE '%diabet%' THEN 'named after diabetes'
            WHEN regexp_matches(name, '(^|[ (]|hb)a1c|glyc(osyl)?ated h|glycoha?emoglobin|fructosamine')
                OR regexp_matches(name, 'fasting.*glucose|glucose.*(fasting|toleran| post )')
                OR (domain = 'measurement' AND regexp_matches(name, 'insulin|(^| )c.peptide'))
                THEN CASE WHEN s.remove_work_up THEN 'test for diabetes' END
            WHEN domain <> 'measurement' AND regexp_matches(
                name, 'insulin|hypoglyca?emic (drug|agent|med)|lancet|glucometer|glucose.*(strip|monitor|meter|sensor)'
            ) THEN 'diabetes supplies or education'
        END AS reason
    FROM named
    CROSS JOIN features_settings AS s
),
barred AS (
    SELECT concept_set.concept_id, barred_set.reason, 1 AS precedence
    FROM barred_set
    JOIN concept_set ON concept_set.concept_set = barred_set.concept_set
    UNION ALL
    SELECT DISTINCT question_concept_id, 'diabetes survey answer', 2 FROM self_report
    UNION ALL
    SELECT concept_id, reason, 3 FROM by_name WHERE reason IS NOT NULL
)
SELECT concept_id, coalesce(min(CASE WHEN precedence = 1 THEN reason END), min(reason)) AS reason
FROM barred
WHERE concept_id IN (SELECT concept_id FROM used_concept)
GROUP BY concept_id
