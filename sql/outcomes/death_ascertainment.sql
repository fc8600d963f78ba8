-- The last day for which deaths are known, for people who have no observation period to say so. Unless the study file
-- gives it, it is the latest death in the extract, but no later than its latest care day, in case a date is mistyped.
-- Reads: stated_ascertainment, death, care_span
-- Makes: table death_ascertainment
SELECT coalesce(stated.end_date, least(deaths.latest, care.latest)) AS end_date, deaths.latest IS NOT NULL AS has_deaths
FROM stated_ascertainment AS stated
CROSS JOIN (SELECT max(death_date) AS latest FROM death) AS deaths
CROSS JOIN (SELECT max(last_care_date) AS latest FROM care_span) AS care
