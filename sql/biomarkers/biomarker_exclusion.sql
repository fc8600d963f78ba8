-- Each rule that keeps a person out of the clustering, whatever the variable set. The lowest step is their reason.
-- HOMA2 assumes that all insulin is the body's own.
-- Reads: biomarker_value, biomarkers_settings
-- Makes: view biomarker_exclusion
SELECT person_id, 1 AS step, 'GAD-positive (SAID)' AS reason FROM biomarker_value WHERE gad_positive
UNION ALL
SELECT person_id, 2 AS step, 'no baseline HbA1c' AS reason FROM biomarker_value WHERE hba1c_pct IS NULL
UNION ALL
SELECT person_id, 3 AS step, 'no established cardiovascular disease' AS reason
FROM biomarker_value
CROSS JOIN biomarkers_settings AS s
WHERE s.established_cvd_only AND NOT coalesce(established_cvd, false)
UNION ALL
SELECT person_id, 4 AS step, 'treated with insulin' AS reason FROM biomarker_value WHERE on_insulin
UNION ALL
SELECT person_id, 5 AS step, 'sex neither female nor male' AS reason FROM biomarker_value WHERE sex IS NULL
