-- The cases. The index date is the onset, or the start of a class of glucose-lowering drug from 1 to
-- drug_lookback_days days before it. A user's cohort table stands in for this step.
-- Reads: type_2_onset, drug_course, phenotype_settings
-- Makes: table diabetes_case
WITH class_start AS (
    SELECT person_id, min(first_date) AS start_date FROM drug_course GROUP BY person_id, concept_set
),
treated_first AS (
    SELECT onset.person_id, min(class_start.start_date) AS start_date
    FROM type_2_onset AS onset
    JOIN class_start ON class_start.person_id = onset.person_id
    CROSS JOIN phenotype_settings AS s
    WHERE date_diff('day', class_start.start_date, onset.onset_date) BETWEEN 1 AND s.drug_lookback_days
    GROUP BY onset.person_id
)
SELECT
    onset.person_id, coalesce(treated_first.start_date, onset.onset_date) AS index_date, onset.qualified_date,
    onset.route
FROM type_2_onset AS onset
LEFT JOIN treated_first ON treated_first.person_id = onset.person_id
WHERE NOT onset.is_other_type
