-- Each new infarct or stroke. A person's first record of either kind is new, unless it is coded as history. After any
-- record of that kind, problem lists repeat it: another is new only in a hospital stay that began after the last acute
-- record, more than recurrence_gap_days after that record, and not marked as a secondary diagnosis (status 32908).
-- Reads: diagnosis_in_set, condition_occurrence, followed_case, hospital_stay, outcomes_settings
-- Makes: table vascular_event
WITH coded AS (
    -- The vocabulary files old infarcts under infarcts, so a row that is in both sets is history.
    SELECT
        person_id, event_date, concept_id, concept_set IN ('infarct', 'past_infarct') AS is_infarct,
        bool_or(concept_set IN ('past_infarct', 'past_stroke')) AS is_history
    FROM diagnosis_in_set
    WHERE concept_set IN ('infarct', 'past_infarct', 'stroke', 'past_stroke')
        AND person_id IN (SELECT person_id FROM followed_case)
    GROUP BY person_id, event_date, concept_set IN ('infarct', 'past_infarct'), concept_id, source_concept_id, code
),
by_day AS (
    SELECT
        c.person_id, c.is_infarct, c.event_date, bool_or(NOT c.is_history) AS is_acute, bool_or(c.is_history) AS has_history,
        bool_or(NOT c.is_history AND coalesce(stated.condition_status_concept_id, 0) <> 32908) AS may_be_primary
    FROM coded AS c
    LEFT JOIN condition_occurrence AS stated
        ON stated.person_id = c.person_id AND stated.condition_start_date = c.event_date
        AND stated.condition_concept_id = c.concept_id
    GROUP BY c.person_id, c.is_infarct, c.event_date
),
preceded AS (
    SELECT
        person_id, event_date, is_acute, may_be_primary,
        NOT has_history AND event_date = min(event_date) OVER (PARTITION BY person_id, is_infarct) AS is_first,
        lag(event_date) OVER (PARTITION BY person_id, is_infarct, is_acute ORDER BY event_date) AS previous_date
    FROM by_day
)
SELECT person_id, event_date FROM preceded WHERE is_acute AND is_first
UNION
SELECT p.person_id, p.event_date
FROM preceded AS p
JOIN hospital_stay AS stay ON stay.person_id = p.person_id AND p.event_date BETWEEN stay.start_date AND stay.end_date
CROSS JOIN outcomes_settings AS s
WHERE p.may_be_primary AND (
    p.previous_date IS NULL
    OR (p.previous_date < stay.start_date AND date_diff('day', p.previous_date, p.event_date) > s.recurrence_gap_days)
)
