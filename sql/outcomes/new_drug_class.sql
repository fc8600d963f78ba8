-- The first glucose-lowering drug after the start of a class that the person has never had. Insulin in hospital is left
-- out: there it stands in for any treatment, and says nothing of progression.
-- Reads: time_at_risk, glucose_lowering_drug, hospital_stay, followed_case
-- Makes: view new_drug_class
WITH begun AS (
    SELECT drug.person_id, min(drug.event_date) AS event_date
    FROM glucose_lowering_drug AS drug
    LEFT JOIN hospital_stay AS stay
        ON stay.person_id = drug.person_id AND drug.event_date BETWEEN stay.start_date AND stay.end_date
    WHERE drug.person_id IN (SELECT person_id FROM followed_case)
        AND (stay.person_id IS NULL OR drug.concept_set <> 'drug_insulin')
    GROUP BY drug.person_id, drug.concept_set
)
SELECT t.person_id, t.origin, t.start_date, t.care_end_date AS end_date, min(begun.event_date) AS event_date
FROM time_at_risk AS t
LEFT JOIN begun ON begun.person_id = t.person_id AND begun.event_date > t.start_date
GROUP BY t.person_id, t.origin, t.start_date, t.care_end_date
