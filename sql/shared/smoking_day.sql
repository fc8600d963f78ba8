-- Whether a person smoked, for each day on which the record says. A skipped question says nothing.
-- Reads: observation, condition_occurrence, concept_set
-- Makes: table smoking_day
WITH statement AS (
    SELECT person_id, observation_date AS event_date, value_source_concept_id AS concept_id FROM observation
    UNION ALL
    SELECT person_id, observation_date, coalesce(nullif(value_as_concept_id, 0), observation_concept_id)
    FROM observation
    UNION ALL
    SELECT person_id, condition_start_date, condition_concept_id FROM condition_occurrence
)
SELECT person_id, event_date, bool_or(concept_set.concept_set = 'current_smoker') AS smoker
FROM statement
JOIN concept_set ON concept_set.concept_id = statement.concept_id
WHERE concept_set.concept_set IN ('current_smoker', 'non_smoker')
GROUP BY person_id, event_date
