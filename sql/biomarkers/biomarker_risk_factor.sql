-- The risk scores' measurements: the latest of each from lookback_days before baseline to baseline, both included.
-- Reads: biomarker_window, biomarker_lab_day, biomarkers_settings
-- Makes: view biomarker_risk_factor
SELECT
    lab.person_id,
    arg_max(lab.sbp_mmhg, CASE WHEN lab.sbp_mmhg IS NOT NULL THEN lab.event_date END) AS sbp_mmhg,
    arg_max(lab.cholesterol_mmol_l, CASE WHEN lab.cholesterol_mmol_l IS NOT NULL THEN lab.event_date END)
        AS cholesterol_mmol_l,
    arg_max(lab.hdl_mmol_l, CASE WHEN lab.hdl_mmol_l IS NOT NULL THEN lab.event_date END) AS hdl_mmol_l,
    arg_max(lab.creatinine_mg_dl, CASE WHEN lab.creatinine_mg_dl IS NOT NULL THEN lab.event_date END)
        AS creatinine_mg_dl,
    arg_max(lab.uacr_mg_g, CASE WHEN lab.uacr_mg_g IS NOT NULL THEN lab.event_date END) AS uacr_mg_g
FROM biomarker_lab_day AS lab
JOIN biomarker_window AS baseline ON baseline.person_id = lab.person_id
CROSS JOIN biomarkers_settings AS s
WHERE date_diff('day', lab.event_date, baseline.baseline_date) BETWEEN 0 AND s.lookback_days
GROUP BY lab.person_id
