-- Each case's baseline: the earliest window with the fullest set of measurements. A window lies on or after the day of
-- diagnosis, holds an HbA1c, and spans at most lab_window_days, both ends included. It ends on baseline_date.
-- Few records say that an insulin or a C-peptide was fasting, so one counts only on the day of a fasting glucose.
-- Reads: biomarker_case, biomarker_lab_day, bmi_day, biomarkers_settings
-- Makes: table biomarker_window
WITH measured AS (
    SELECT person_id, event_date, 'hba1c' AS kind FROM biomarker_lab_day WHERE hba1c_pct IS NOT NULL
    UNION ALL
    SELECT person_id, event_date, 'bmi' AS kind FROM bmi_day
    UNION ALL
    SELECT person_id, event_date, 'glucose' AS kind FROM biomarker_lab_day WHERE glucose_mmol_l IS NOT NULL
    UNION ALL
    SELECT lab.person_id, lab.event_date, 'pair' AS kind
    FROM biomarker_lab_day AS lab
    CROSS JOIN biomarkers_settings AS s
    WHERE lab.glucose_mmol_l IS NOT NULL
        AND (
            (lab.insulin_pmol_l IS NOT NULL AND s.hormone <> 'c_peptide')
            OR (lab.c_peptide_nmol_l IS NOT NULL AND s.hormone <> 'insulin')
        )
),
latest AS (
    SELECT
        measured.person_id, measured.event_date,
        max(CASE WHEN measured.kind = 'hba1c' THEN measured.event_date END) OVER so_far AS hba1c_date,
        max(CASE WHEN measured.kind = 'bmi' THEN measured.event_date END) OVER so_far AS bmi_date,
        max(CASE WHEN measured.kind = 'glucose' THEN measured.event_date END) OVER so_far AS glucose_date,
        max(CASE WHEN measured.kind = 'pair' THEN measured.event_date END) OVER so_far AS pair_date
    FROM measured
    JOIN biomarker_case
        ON biomarker_case.person_id = measured.person_id AND measured.event_date >= biomarker_case.index_date
    WINDOW so_far AS (
        PARTITION BY measured.person_id ORDER BY measured.event_date NULLS FIRST
        RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
    )
),
candidate AS (
    SELECT
        person_id, event_date AS baseline_date, hba1c_date,
        CASE WHEN date_diff('day', bmi_date, event_date) <= s.lab_window_days THEN bmi_date END AS bmi_date,
        CASE WHEN date_diff('day', glucose_date, event_date) <= s.lab_window_days THEN glucose_date END AS glucose_date,
        CASE WHEN date_diff('day', pair_date, event_date) <= s.lab_window_days THEN pair_date END AS pair_date
    FROM latest
    CROSS JOIN biomarkers_settings AS s
    WHERE date_diff('day', hba1c_date, event_date) <= s.lab_window_days
),
ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY person_id
            ORDER BY
                CASE WHEN pair_date IS NULL THEN 1 ELSE 0 END, CASE WHEN bmi_date IS NULL THEN 1 ELSE 0 END, baseline_date
        ) AS preference
    FROM candidate
)
SELECT person_id, baseline_date, hba1c_date, bmi_date, pair_date, coalesce(pair_date, glucose_date) AS glucose_date
FROM ranked
WHERE preference = 1
