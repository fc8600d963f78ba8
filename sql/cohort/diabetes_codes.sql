-- Each person's diabetes codes, counted in days since one code can become three rows.
-- A day is untyped if none of its diabetes codes states a type.
-- Reads: diabetes_record
-- Makes: table diabetes_codes
WITH coded_day AS (
    SELECT
        person_id, event_date,
        bool_or(concept_set = 'type_2_diabetes') AS type_2,
        bool_or(concept_set IN ('type_1_diabetes', 'secondary_diabetes')) AS other_type,
        bool_or(concept_set = 'pregnancy_diabetes') AS in_pregnancy
    FROM diabetes_record
    WHERE concept_set <> 'pregnancy'
    GROUP BY person_id, event_date
)
SELECT
    person_id,
    count(CASE WHEN type_2 THEN 1 END) AS type_2_days,
    count(CASE WHEN other_type THEN 1 END) AS other_type_days,
    min(CASE WHEN type_2 THEN event_date END) AS first_type_2_date,
    min(CASE WHEN other_type THEN event_date END) AS first_other_type_date,
    min(CASE WHEN NOT (type_2 OR other_type OR in_pregnancy) THEN event_date END) AS first_untyped_date
FROM coded_day
GROUP BY person_id
