-- What is known by the baseline day, that day included: cardiovascular disease at any time, the latest word on smoking,
-- and insulin therapy that reaches into the last lookback_days.
-- Reads: biomarker_window, diagnosis_in_set, glucose_lowering_drug, smoking_day, biomarkers_settings
-- Makes: table biomarker_history
WITH fact AS (
    SELECT person_id, event_date, event_date AS end_date, concept_set AS kind
    FROM diagnosis_in_set
    WHERE concept_set IN ('established_cvd', 'long_term_insulin')
    UNION ALL
    SELECT person_id, event_date, greatest(event_date, coalesce(end_date, event_date)) AS end_date, concept_set AS kind
    FROM glucose_lowering_drug
    WHERE concept_set = 'drug_insulin'
    UNION ALL
    SELECT person_id, event_date, event_date AS end_date, CASE WHEN smoker THEN 'smoker' ELSE 'non_smoker' END AS kind
    FROM smoking_day
)
SELECT
    baseline.person_id,
    coalesce(bool_or(fact.kind = 'established_cvd'), false) AS established_cvd,
    coalesce(
        bool_or(
            fact.kind IN ('drug_insulin', 'long_term_insulin')
            AND date_diff('day', fact.end_date, baseline.baseline_date) <= s.lookback_days
        ),
        false
    ) AS on_insulin,
    arg_max(fact.kind = 'smoker', CASE WHEN fact.kind IN ('smoker', 'non_smoker') THEN fact.event_date END) AS smoker
FROM biomarker_window AS baseline
LEFT JOIN fact ON fact.person_id = baseline.person_id AND fact.event_date <= baseline.baseline_date
CROSS JOIN biomarkers_settings AS s
GROUP BY baseline.person_id
