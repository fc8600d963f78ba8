-- The day on which a person joined the research cohort, where the record shows one. Everyone lived to that day, whatever
-- their record holds from before it. It is the first survey or enrolment measurement; and for someone whose earlier
-- diagnoses are their own recollection (type 32865, patient self-report), the first visit.
-- Reads: followed_case, event, observation, visit_occurrence, condition_occurrence
-- Makes: table enrolment
WITH first_visit AS (
    SELECT person_id, min(visit_start_date) AS visit_date
    FROM visit_occurrence
    WHERE person_id IN (SELECT person_id FROM followed_case)
    GROUP BY person_id
),
joined AS (
    SELECT person_id, observation_date AS event_date FROM observation WHERE from_survey
    UNION ALL
    -- All of Us's enrolment measurements, and its consent and first surveys: The Basics, Overall Health and Lifestyle.
    -- A clinic's own questionnaire is not enrolment.
    SELECT person_id, event_date
    FROM event
    WHERE NOT is_care AND domain IN ('measurement', 'observation') AND (
        source_concept_id BETWEEN 903100 AND 903199
        OR coalesce(nullif(source_concept_id, 0), concept_id) BETWEEN 1585000 AND 1586999
    )
    UNION ALL
    SELECT first_visit.person_id, first_visit.visit_date
    FROM first_visit
    JOIN condition_occurrence AS recalled
        ON recalled.person_id = first_visit.person_id AND recalled.condition_start_date < first_visit.visit_date
    WHERE recalled.condition_type_concept_id = 32865
)
SELECT person_id, min(event_date) AS enrolment_date FROM joined GROUP BY person_id
