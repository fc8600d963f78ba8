-- Whom a saved model scores, and as of when: a case at their index date, anyone else at their last care day.
-- Reads: person_status, care_span, features_settings
-- Makes: view scoring_window
WITH dated AS (
    SELECT status.person_id, status.status, coalesce(status.index_date, care_span.last_care_date) AS as_of_date
    FROM person_status AS status
    LEFT JOIN care_span ON care_span.person_id = status.person_id
)
SELECT dated.*, as_of_date - CAST(s.gap_days AS INTEGER) AS cutoff_date
FROM dated
CROSS JOIN features_settings AS s
WHERE as_of_date IS NOT NULL
