-- When each person is at risk: after start_date, up to and including an end. Nobody is at risk before they are known to
-- be in the analysis, so the start is the latest of qualifying, the baseline, enrolment and coming under observation.
-- Death is watched for until vital_end_date: the end of that span of observation or, where spans were rebuilt from
-- care, of death ascertainment. Anything else is seen only in care, until care_end_date. That is NULL for everyone if
-- hardly anyone has care after their start, as in a survey with one examination.
-- Reads: followed_case, enrolment, observation_span, observation_period, period_source, care_span, death,
--   death_ascertainment, person, person_sex, outcomes_settings
-- Makes: table time_at_risk
WITH known AS (
    SELECT
        c.person_id, c.origin,
        greatest(c.qualified_date, c.baseline_date, e.enrolment_date) AS known_date,
        period_source.source = 'table' AND stated.person_id IS NOT NULL AS has_period
    FROM followed_case AS c
    LEFT JOIN enrolment AS e ON e.person_id = c.person_id
    LEFT JOIN (SELECT DISTINCT person_id FROM observation_period) AS stated ON stated.person_id = c.person_id
    CROSS JOIN period_source
),
observed AS (
    SELECT
        known.person_id, known.origin, known.has_period,
        greatest(known.known_date, min(span.start_date)) AS start_date,
        coalesce(min(span.end_date), known.known_date) AS span_end_date
    FROM known
    LEFT JOIN observation_span AS span ON span.person_id = known.person_id AND span.end_date > known.known_date
    GROUP BY known.person_id, known.origin, known.has_period, known.known_date
),
ended AS (
    SELECT
        o.person_id, o.origin, o.start_date, death.death_date,
        least(death.death_date, CASE WHEN o.has_period THEN o.span_end_date ELSE a.end_date END) AS vital_end_date,
        least(death.death_date, o.span_end_date, coalesce(care_span.last_care_date, o.start_date)) AS care_end_date
    FROM observed AS o
    LEFT JOIN care_span ON care_span.person_id = o.person_id
    LEFT JOIN death ON death.person_id = o.person_id
    CROSS JOIN death_ascertainment AS a
),
followed AS (
    SELECT origin, avg(CASE WHEN care_end_date > start_date THEN 1 ELSE 0 END) AS share FROM ended GROUP BY origin
)
SELECT
    ended.person_id, ended.origin, ended.start_date, ended.death_date, ended.vital_end_date,
    CASE WHEN followed.share > 0 AND followed.share >= s.min_followed_share THEN ended.care_end_date END AS care_end_date,
    person_sex.sex, person.birth_date, date_diff('day', person.birth_date, ended.start_date) / CAST(365.25 AS DOUBLE) AS age
FROM ended
JOIN followed ON followed.origin = ended.origin
JOIN person ON person.person_id = ended.person_id
JOIN person_sex ON person_sex.person_id = ended.person_id
CROSS JOIN outcomes_settings AS s
