-- Three-point MACE: a new infarct or stroke, or cardiovascular death. People die after their last care day, so a death
-- of any cause within death_after_care_days of it is where their follow-up ends.
-- Reads: time_at_risk, vascular_event, death, concept_set, code_set, outcomes_settings
-- Makes: view mace
WITH happened AS (
    SELECT person_id, event_date FROM vascular_event
    UNION ALL
    SELECT death.person_id, death.death_date
    FROM death
    JOIN concept_set ON concept_set.concept_id = death.cause_concept_id
    WHERE concept_set.concept_set IN ('cardiovascular_cause', 'infarct', 'stroke')
    UNION ALL
    SELECT death.person_id, death.death_date
    FROM death
    JOIN code_set ON code_set.code = death.cause_source_value
    WHERE code_set.concept_set = 'cardiovascular_cause'
),
watched AS (
    SELECT
        t.person_id, t.origin, t.start_date,
        CASE
            WHEN t.death_date = t.vital_end_date
                AND date_diff('day', t.care_end_date, t.death_date) <= s.death_after_care_days THEN t.death_date
            ELSE t.care_end_date
        END AS end_date
    FROM time_at_risk AS t
    CROSS JOIN outcomes_settings AS s
)
SELECT w.person_id, w.origin, w.start_date, w.end_date, min(happened.event_date) AS event_date
FROM watched AS w
LEFT JOIN happened ON happened.person_id = w.person_id AND happened.event_date > w.start_date
GROUP BY w.person_id, w.origin, w.start_date, w.end_date
