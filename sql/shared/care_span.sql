-- The first and last care day of everyone who has a health record.
-- Reads: care_day
-- Makes: table care_span
SELECT person_id, min(care_date) AS first_care_date, max(care_date) AS last_care_date, count(*) AS care_days
FROM care_day
GROUP BY person_id
