-- The days on which each person had care. A visit counts unless all that it holds is research, as at enrolment.
-- Reads: event, visit_occurrence
-- Makes: table care_day
WITH contact AS (
    SELECT person_id, event_date, CASE WHEN is_care THEN 2 ELSE 1 END AS kind FROM event
    UNION ALL
    SELECT person_id, visit_start_date, 0 FROM visit_occurrence
)
SELECT person_id, event_date AS care_date
FROM contact
GROUP BY person_id, event_date
HAVING max(kind) <> 1
