-- Days from the start to each endpoint or to censoring, for those who have a day at risk. An event on the start day is
-- history, and one on the last day counts. An extract with no deaths at all says nothing of who lived.
-- Reads: mace, egfr_decline, new_drug_class, time_at_risk, death_ascertainment
-- Makes: table time_to_event
WITH watched AS (
    SELECT 'mace' AS endpoint, person_id, origin, start_date, end_date, event_date FROM mace
    UNION ALL
    SELECT 'egfr_decline', person_id, origin, start_date, end_date, event_date FROM egfr_decline
    UNION ALL
    SELECT 'new_drug_class', person_id, origin, start_date, end_date, event_date FROM new_drug_class
    UNION ALL
    SELECT 'death', person_id, origin, start_date, vital_end_date, death_date
    FROM time_at_risk
    CROSS JOIN death_ascertainment
    WHERE death_ascertainment.has_deaths
)
SELECT
    person_id, endpoint, origin, start_date, date_diff('day', start_date, least(event_date, end_date)) AS days,
    coalesce(event_date <= end_date, false) AS event
FROM watched
WHERE end_date > start_date
