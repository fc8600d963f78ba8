-- The days in a feature window that hold a removed concept, and how many of their rows give no feature.
-- Reads: event, offer, barred_concept, barred_set, diagnosis_code, diagnosis_set
-- Makes: table removed_day
WITH window_end AS (
    SELECT person_id, max(cutoff_date) AS cutoff_date FROM offer GROUP BY person_id
),
barred_coding AS (
    SELECT DISTINCT domain, concept_id, source_concept_id, code, records
    FROM diagnosis_set
    WHERE concept_set IN (SELECT concept_set FROM barred_set)
),
removed AS (
    SELECT concept_id FROM barred_concept
    UNION
    -- Concepts that occur only with a barred source.
    SELECT barred.concept_id
    FROM (SELECT concept_id, sum(records) AS records FROM barred_coding GROUP BY concept_id) AS barred
    JOIN (SELECT concept_id, sum(records) AS records FROM diagnosis_code GROUP BY concept_id) AS coded
        ON coded.concept_id = barred.concept_id AND coded.records = barred.records
    WHERE barred.concept_id <> 0
)
SELECT event.person_id, event.event_date, CAST(count(*) AS INTEGER) AS records
FROM event
JOIN (SELECT concept_id FROM removed UNION SELECT 0) AS no_feature ON no_feature.concept_id = event.feature_concept_id
JOIN window_end ON window_end.person_id = event.person_id AND event.event_date < window_end.cutoff_date
GROUP BY event.person_id, event.event_date
HAVING bool_or(event.feature_concept_id <> 0)
