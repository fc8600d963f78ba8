-- eGFR in mL/min/1.73 m2 by CKD-EPI 2021 (Inker et al., N Engl J Med 385:1737), which is for adults.
-- The risk scores run this statement on the baseline too.
-- Reads: creatinine_day
-- Makes: table egfr
SELECT
    person_id, event_date,
    142 * power(0.9938, age) * CASE sex
        WHEN 'female' THEN 1.012 * power(creatinine_mg_dl / 0.7, CASE WHEN creatinine_mg_dl < 0.7 THEN -0.241 ELSE -1.2 END)
        WHEN 'male' THEN power(creatinine_mg_dl / 0.9, CASE WHEN creatinine_mg_dl < 0.9 THEN -0.302 ELSE -1.2 END)
    END AS egfr
FROM creatinine_day
WHERE sex IS NOT NULL AND age >= 18 AND creatinine_mg_dl > 0
