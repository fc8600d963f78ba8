-- Everyone with enough type 2 codes or abnormal labs: their first sign of diabetes, and the day they had enough.
-- Reads: diabetes_codes, abnormal_lab, phenotype_settings
-- Makes: table type_2_onset
WITH numbered_lab AS (
    SELECT person_id, event_date, dense_rank() OVER (PARTITION BY person_id ORDER BY event_date, analyte) AS nth
    FROM abnormal_lab
    WHERE is_counted
),
labs AS (
    SELECT
        person_id, min(event_date) AS first_date,
        min(CASE WHEN nth = s.abnormal_labs THEN event_date END) AS met_date
    FROM numbered_lab
    CROSS JOIN phenotype_settings AS s
    GROUP BY person_id
)
SELECT
    coalesce(codes.person_id, labs.person_id) AS person_id,
    least(
        codes.first_type_2_date, labs.first_date, CASE WHEN s.index_on_untyped_code THEN codes.first_untyped_date END
    ) AS onset_date,
    least(codes.first_type_2_date, labs.met_date) AS qualified_date,
    CASE WHEN labs.met_date IS NULL THEN 'code' WHEN codes.type_2_days > 0 THEN 'both' ELSE 'lab' END AS route,
    s.exclude_other_types AND coalesce(codes.other_type_days > codes.type_2_days, false) AS is_other_type
FROM diabetes_codes AS codes
FULL JOIN labs ON labs.person_id = codes.person_id
CROSS JOIN phenotype_settings AS s
WHERE codes.type_2_days > 0 OR labs.met_date IS NOT NULL
