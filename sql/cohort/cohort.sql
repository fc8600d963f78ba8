-- The cohorts of cohort_definition.csv, in OHDSI's layout.
-- Reads: person_status, observation_span, matched
-- Makes: view cohort
WITH observed AS (
    SELECT person_id, min(start_date) AS start_date, max(end_date) AS end_date FROM observation_span GROUP BY person_id
),
entered AS (
    SELECT CASE WHEN status = 'case' THEN 1 ELSE 2 END AS cohort_definition_id, person_id, index_date
    FROM person_status
    WHERE status <> 'excluded'
    UNION ALL
    SELECT CASE WHEN is_case THEN 3 ELSE 4 END, person_id, index_date FROM matched
)
SELECT
    entered.cohort_definition_id, entered.person_id AS subject_id,
    coalesce(entered.index_date, observed.start_date) AS cohort_start_date,
    greatest(entered.index_date, observed.end_date) AS cohort_end_date
FROM entered
LEFT JOIN observed ON observed.person_id = entered.person_id
