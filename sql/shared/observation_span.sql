-- Unbroken spans of observation, both ends included. Periods that touch or overlap are joined, and none starts before
-- birth. Someone who has no period is observed from their first care day to their last.
-- Reads: observation_period, period_source, care_span, person
-- Makes: table observation_span
WITH stated AS (
    SELECT
        p.person_id, greatest(p.observation_period_start_date, person.birth_date) AS start_date,
        coalesce(p.observation_period_end_date, care_span.last_care_date) AS end_date
    FROM observation_period AS p
    JOIN person ON person.person_id = p.person_id
    LEFT JOIN care_span ON care_span.person_id = p.person_id
    CROSS JOIN period_source
    WHERE period_source.source = 'table'
        AND coalesce(p.observation_period_end_date, care_span.last_care_date) >= p.observation_period_start_date
),
preceded AS (
    SELECT *, max(end_date) OVER (
        PARTITION BY person_id ORDER BY start_date NULLS FIRST, end_date NULLS FIRST
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS earlier_end
    FROM stated
),
numbered AS (
    SELECT *, sum(CASE WHEN date_diff('day', earlier_end, start_date) <= 1 THEN 0 ELSE 1 END) OVER (
        PARTITION BY person_id ORDER BY start_date NULLS FIRST
    ) AS span
    FROM preceded
)
SELECT person_id, min(start_date) AS start_date, max(end_date) AS end_date
FROM numbered
GROUP BY person_id, span
UNION ALL
SELECT person_id, first_care_date, last_care_date
FROM care_span
ANTI JOIN stated ON stated.person_id = care_span.person_id
