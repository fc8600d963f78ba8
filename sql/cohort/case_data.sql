-- How many cases have, on or after their index date, what the later analyses need.
-- Reads: diabetes_case, lab_result, bmi_day, care_span, death
-- Makes: view case_data
WITH measured AS (
    SELECT person_id, event_date, analyte
    FROM lab_result
    WHERE analyte IN ('hba1c', 'fasting_glucose', 'insulin_level', 'c_peptide', 'creatinine')
    UNION ALL
    SELECT person_id, event_date, 'bmi' FROM bmi_day
),
held AS (
    SELECT
        cases.person_id,
        bool_or(analyte = 'hba1c') AND bool_or(analyte = 'bmi') AS has_basics,
        bool_or(analyte = 'fasting_glucose') AND bool_or(analyte IN ('insulin_level', 'c_peptide')) AS has_homa,
        min(CASE WHEN analyte = 'creatinine' THEN event_date END) AS first_creatinine_date,
        max(CASE WHEN analyte = 'creatinine' THEN event_date END) AS last_creatinine_date,
        min(CASE WHEN analyte = 'hba1c' THEN event_date END) AS first_hba1c_date
    FROM diabetes_case AS cases
    JOIN measured ON measured.person_id = cases.person_id AND measured.event_date >= cases.index_date
    GROUP BY cases.person_id
)
SELECT
    count(CASE WHEN has_basics THEN 1 END) AS with_hba1c_and_bmi,
    count(CASE WHEN has_basics AND has_homa THEN 1 END) AS with_all_five,
    count(CASE WHEN last_creatinine_date > first_creatinine_date THEN 1 END) AS with_two_creatinines,
    count(CASE WHEN care_span.last_care_date > coalesce(first_hba1c_date, cases.index_date) THEN 1 END)
        AS with_later_care,
    count(death.person_id) AS deaths
FROM diabetes_case AS cases
LEFT JOIN held ON held.person_id = cases.person_id
LEFT JOIN care_span ON care_span.person_id = cases.person_id
LEFT JOIN death ON death.person_id = cases.person_id
