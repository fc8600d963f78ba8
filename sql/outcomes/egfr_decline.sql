-- The first eGFR that is down on the baseline by more than egfr_decline. The baseline is the latest value up to the
-- start, from at most egfr_baseline_days before the baseline labs or, without them, the diagnosis. Failing that it is the
-- first in the egfr_wait_days after the start, and follow-up waits for it. A later one will not do: the first test
-- after a long gap is often prompted by the decline itself.
-- Reads: time_at_risk, followed_case, egfr, outcomes_settings
-- Makes: view egfr_decline
WITH dated AS (
    SELECT
        t.person_id, t.origin, t.start_date, t.care_end_date AS end_date,
        coalesce(max(CASE WHEN egfr.event_date <= t.start_date THEN egfr.event_date END), min(egfr.event_date)) AS baseline_date
    FROM time_at_risk AS t
    JOIN followed_case AS c ON c.person_id = t.person_id AND c.origin = t.origin
    JOIN egfr ON egfr.person_id = t.person_id
    CROSS JOIN outcomes_settings AS s
    WHERE date_diff('day', egfr.event_date, coalesce(c.baseline_date, c.index_date)) <= s.egfr_baseline_days
        AND date_diff('day', t.start_date, egfr.event_date) <= s.egfr_wait_days
    GROUP BY t.person_id, t.origin, t.start_date, t.care_end_date
),
watched AS (
    SELECT
        d.person_id, d.origin, greatest(d.start_date, d.baseline_date) AS start_date, d.end_date,
        egfr.egfr * (1 - s.egfr_decline) AS threshold
    FROM dated AS d
    JOIN egfr ON egfr.person_id = d.person_id AND egfr.event_date = d.baseline_date
    CROSS JOIN outcomes_settings AS s
)
SELECT w.person_id, w.origin, w.start_date, w.end_date, min(egfr.event_date) AS event_date
FROM watched AS w
LEFT JOIN egfr ON egfr.person_id = w.person_id AND egfr.event_date > w.start_date AND egfr.egfr < w.threshold
GROUP BY w.person_id, w.origin, w.start_date, w.end_date
