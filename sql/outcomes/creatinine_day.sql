-- Serum creatinine by day, with what eGFR needs. Of several on one day the lowest is taken.
-- Reads: lab_result, time_at_risk
-- Makes: view creatinine_day
SELECT
    lab.person_id, lab.event_date, people.sex, date_diff('day', people.birth_date, lab.event_date) / CAST(365.25 AS DOUBLE) AS age,
    min(lab.value) AS creatinine_mg_dl
FROM lab_result AS lab
JOIN (SELECT DISTINCT person_id, sex, birth_date FROM time_at_risk) AS people ON people.person_id = lab.person_id
WHERE lab.analyte = 'creatinine'
GROUP BY lab.person_id, lab.event_date, people.sex, people.birth_date
