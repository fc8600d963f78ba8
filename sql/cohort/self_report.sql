-- Survey answers that report the person's own diabetes. Answers about relatives share the question.
-- Reads: observation, concept_set
-- Makes: table self_report
SELECT
    observation.person_id, observation.observation_date AS event_date,
    observation.observation_concept_id AS question_concept_id, concept_set.concept_id
FROM observation
JOIN concept_set ON concept_set.concept_id = observation.value_source_concept_id
WHERE concept_set.concept_set = 'self_reported_diabetes'
