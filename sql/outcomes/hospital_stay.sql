-- Inpatient and emergency visits, both ends included.
-- Reads: visit_occurrence, concept_set, followed_case
-- Makes: table hospital_stay
SELECT person_id, visit_start_date AS start_date, greatest(visit_start_date, visit_end_date) AS end_date
FROM visit_occurrence
WHERE visit_concept_id IN (SELECT concept_id FROM concept_set WHERE concept_set = 'hospital_visit')
    AND person_id IN (SELECT person_id FROM followed_case)
