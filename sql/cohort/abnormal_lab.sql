-- Labs in the diabetic range, compared in the reported unit: 11.1 mmol/L would convert to 199.98 mg/dL.
-- '> 14' is abnormal and '< 7' is not. A lab is not counted within pregnancy_days of pregnancy, both ends included.
-- Reads: lab_result, diabetes_record, phenotype_settings
-- Makes: table abnormal_lab
WITH abnormal AS (
    SELECT lab.person_id, lab.event_date, lab.analyte, lab.concept_id, lab.reported_value, lab.unit
    FROM lab_result AS lab
    CROSS JOIN phenotype_settings AS s
    WHERE lab.analyte IN ('hba1c', 'fasting_glucose', 'ogtt')
        AND lab.reported_value >= CASE
            WHEN lab.bound = '<' THEN NULL
            WHEN lab.unit = '%' THEN s.hba1c_percent
            WHEN lab.unit = 'mmol/mol' THEN s.hba1c_mmol_mol
            WHEN lab.analyte = 'fasting_glucose' AND lab.unit = 'mg/dL' THEN s.fasting_glucose_mg_dl
            WHEN lab.analyte = 'fasting_glucose' AND lab.unit = 'mmol/L' THEN s.fasting_glucose_mmol_l
            WHEN lab.analyte = 'ogtt' AND lab.unit = 'mg/dL' THEN s.ogtt_mg_dl
            WHEN lab.analyte = 'ogtt' AND lab.unit = 'mmol/L' THEN s.ogtt_mmol_l
        END
),
near_pregnancy AS (
    SELECT DISTINCT abnormal.person_id, abnormal.event_date
    FROM abnormal
    JOIN diabetes_record AS pregnant ON pregnant.person_id = abnormal.person_id
    CROSS JOIN phenotype_settings AS s
    WHERE s.discount_pregnancy
        AND pregnant.concept_set IN ('pregnancy', 'pregnancy_diabetes')
        AND abs(date_diff('day', pregnant.event_date, abnormal.event_date)) <= s.pregnancy_days
)
SELECT abnormal.*, near_pregnancy.person_id IS NULL AS is_counted
FROM abnormal
LEFT JOIN near_pregnancy
    ON near_pregnancy.person_id = abnormal.person_id AND near_pregnancy.event_date = abnormal.event_date
