-- The cases' results by day. Of several on one day the lowest stands, which for insulin is the fasting one.
-- Reads: biomarker_case, lab_result, biomarkers_settings
-- Makes: table biomarker_lab_day
SELECT
    lab.person_id, lab.event_date,
    min(CASE WHEN lab.analyte = 'hba1c' THEN lab.value END) AS hba1c_pct,
    min(CASE WHEN lab.analyte = 'fasting_glucose' THEN lab.value END) AS glucose_mmol_l,
    min(
        CASE
            WHEN lab.analyte = 'insulin_level' AND lab.unit = 'uU/mL' THEN lab.reported_value * s.insulin_pmol_per_uu
            WHEN lab.analyte = 'insulin_level' THEN lab.value
        END
    ) AS insulin_pmol_l,
    min(CASE WHEN lab.analyte = 'c_peptide' THEN lab.value END) AS c_peptide_nmol_l,
    min(CASE WHEN lab.analyte = 'sbp' THEN lab.value END) AS sbp_mmhg,
    min(CASE WHEN lab.analyte = 'cholesterol' THEN lab.value END) AS cholesterol_mmol_l,
    min(CASE WHEN lab.analyte = 'hdl' THEN lab.value END) AS hdl_mmol_l,
    min(CASE WHEN lab.analyte = 'creatinine' THEN lab.value END) AS creatinine_mg_dl,
    min(CASE WHEN lab.analyte = 'uacr' THEN lab.value END) AS uacr_mg_g
FROM lab_result AS lab
JOIN biomarker_case ON biomarker_case.person_id = lab.person_id
CROSS JOIN biomarkers_settings AS s
WHERE lab.analyte IN (
    'hba1c', 'fasting_glucose', 'insulin_level', 'c_peptide', 'sbp', 'cholesterol', 'hdl', 'creatinine', 'uacr'
)
GROUP BY lab.person_id, lab.event_date
