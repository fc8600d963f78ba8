-- Every date at which a candidate could enter the study, and how many of the entry tests it passes in turn: all is 5.
-- A case has one date. A pool member has each care day, moved back to the start of a glucose-lowering drug just as a
-- case's date is, or else the reason for that drug would be commoner among cases. History is index minus start.
-- Reads: candidate, care_day, observation_span, phenotype_settings, matching_settings
-- Makes: view candidate_date
WITH own_day AS (
    SELECT candidate.*, coalesce(index_date, last_care_date) AS own_date
    FROM candidate
    CROSS JOIN matching_settings AS s
    WHERE is_case OR NOT s.control_index_date
    UNION ALL
    SELECT candidate.*, care_day.care_date
    FROM care_day
    JOIN candidate ON candidate.person_id = care_day.person_id
    CROSS JOIN matching_settings AS s
    WHERE NOT is_case AND s.control_index_date
),
moved AS (
    SELECT
        own_day.*,
        CASE
            WHEN NOT is_case AND date_diff('day', first_drug_date, own_date) BETWEEN 1 AND s.drug_lookback_days
                THEN first_drug_date
            ELSE own_date
        END AS entry_date
    FROM own_day
    CROSS JOIN phenotype_settings AS s
)
SELECT
    moved.person_id, moved.draw, moved.slots, moved.own_date, moved.entry_date,
    CASE
        WHEN NOT is_genotyped THEN 0
        WHEN is_dropped THEN 1
        -- The slack makes a birthday count however the leap days fall.
        WHEN s.min_age > 0 AND coalesce(date_diff('day', birth_date, entry_date), 0) + 0.75 < s.min_age * 365.25 THEN 2
        WHEN coalesce(date_diff('day', span.start_date, entry_date), 0) < s.min_history_days THEN 3
        WHEN s.incident_only AND first_sign_date < entry_date THEN 4
        ELSE 5
    END AS passed
FROM moved
LEFT JOIN observation_span AS span
    ON span.person_id = moved.person_id AND moved.entry_date BETWEEN span.start_date AND span.end_date
CROSS JOIN matching_settings AS s
