-- The days on which each person had care. A visit alone counts, unless that day has research rows, as at enrolment.
-- Reads: event, visit_occurrence
-- Makes: table care_day
WITH contact AS (
    SELECT visit.person_id, visit.visit_start_date AS care_date
    FROM visit_occurrence AS visit
    ANTI JOIN (SELECT DISTINCT person_id, event_date FROM event WHERE NOT is_care) AS research
        ON research.person_id = visit.person_id AND research.event_date = visit.visit_start_date
    UNION ALL
    SELECT person_id, event_date FROM event WHERE is_care
)
SELECT DISTINCT person_id, care_date FROM contact
