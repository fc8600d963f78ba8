-- The first record of each condition that is a covariate.
-- Reads: diagnosis_in_set
-- Makes: table comorbidity
SELECT
    person_id,
    min(CASE WHEN concept_set = 'hypertension' THEN event_date END) AS hypertension_date,
    min(CASE WHEN concept_set = 'hypercholesterolaemia' THEN event_date END) AS hypercholesterolaemia_date,
    min(CASE WHEN concept_set = 'kidney_disease' THEN event_date END) AS kidney_disease_date
FROM diagnosis_in_set
WHERE concept_set IN ('hypertension', 'hypercholesterolaemia', 'kidney_disease')
GROUP BY person_id
