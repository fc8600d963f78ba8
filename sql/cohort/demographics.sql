-- Sex, race and region. The five standard races have their names even without a vocabulary.
-- Reads: person, person_sex, concept
-- Makes: view demographics
SELECT
    person.person_id, person_sex.sex, person.region,
    CASE person.race_concept_id
        WHEN 8527 THEN 'White'
        WHEN 8516 THEN 'Black or African American'
        WHEN 8515 THEN 'Asian'
        WHEN 8657 THEN 'American Indian or Alaska Native'
        WHEN 8557 THEN 'Native Hawaiian or Other Pacific Islander'
        ELSE race.name
    END AS race
FROM person
JOIN person_sex ON person_sex.person_id = person.person_id
LEFT JOIN (
    SELECT concept_id, min(concept_name) AS name
    FROM concept
    WHERE concept_id <> 0 AND concept_id IN (SELECT race_concept_id FROM person)
    GROUP BY concept_id
) AS race ON race.concept_id = person.race_concept_id
