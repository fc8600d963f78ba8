-- Every case with their baseline values, which are NULL where there is no baseline. A plain table stands in for this.
-- Reads: biomarker_case, person, person_sex, biomarker_window, biomarker_lab_day, bmi_day, biomarker_risk_factor,
--     biomarker_history, gad_status
-- Makes: table biomarker_value
SELECT
    biomarker_case.person_id, baseline.baseline_date, person_sex.sex,
    date_diff('day', person.birth_date, baseline.baseline_date) / CAST(365.25 AS DOUBLE) AS age,
    date_diff('day', person.birth_date, biomarker_case.index_date) / CAST(365.25 AS DOUBLE) AS age_at_diagnosis,
    hba1c.hba1c_pct, bmi_day.bmi, glucose.glucose_mmol_l, pair.insulin_pmol_l, pair.c_peptide_nmol_l,
    risk.sbp_mmhg, risk.cholesterol_mmol_l, risk.hdl_mmol_l, risk.creatinine_mg_dl, risk.uacr_mg_g,
    history.smoker, history.established_cvd, history.on_insulin, gad_status.gad_positive
FROM biomarker_case
JOIN person ON person.person_id = biomarker_case.person_id
JOIN person_sex ON person_sex.person_id = biomarker_case.person_id
LEFT JOIN biomarker_window AS baseline ON baseline.person_id = biomarker_case.person_id
LEFT JOIN biomarker_lab_day AS hba1c ON hba1c.person_id = baseline.person_id AND hba1c.event_date = baseline.hba1c_date
LEFT JOIN bmi_day ON bmi_day.person_id = baseline.person_id AND bmi_day.event_date = baseline.bmi_date
LEFT JOIN biomarker_lab_day AS glucose
    ON glucose.person_id = baseline.person_id AND glucose.event_date = baseline.glucose_date
LEFT JOIN biomarker_lab_day AS pair ON pair.person_id = baseline.person_id AND pair.event_date = baseline.pair_date
LEFT JOIN biomarker_risk_factor AS risk ON risk.person_id = biomarker_case.person_id
LEFT JOIN biomarker_history AS history ON history.person_id = biomarker_case.person_id
LEFT JOIN gad_status ON gad_status.person_id = biomarker_case.person_id
