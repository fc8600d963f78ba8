-- The days on which each person had care, and how many event rows each holds. A visit from the health record counts
-- alone, but not on a day whose rows are all research, as at enrolment.
-- The order is for speed: later steps are twice as quick with each person's days together.
-- Reads: event, visit_occurrence
-- Makes: table care_day
WITH contact AS (
    SELECT person_id, event_date AS care_date, true AS is_event FROM event
    UNION ALL
    SELECT person_id, visit_start_date, NULL FROM visit_occurrence WHERE lower(coalesce(src_id, 'ehr')) LIKE '%ehr%'
),
contact_day AS (
    SELECT person_id, care_date, CAST(count(is_event) AS INTEGER) AS records FROM contact GROUP BY person_id, care_date
),
research_day AS (
    SELECT person_id, event_date, count(*) AS records FROM event WHERE NOT is_care GROUP BY person_id, event_date
)
SELECT contact_day.*
FROM contact_day
ANTI JOIN research_day
    ON research_day.person_id = contact_day.person_id
    AND research_day.event_date = contact_day.care_date
    AND research_day.records = contact_day.records
ORDER BY contact_day.person_id
