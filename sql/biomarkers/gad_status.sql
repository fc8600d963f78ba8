-- Whether a person ever had GAD antibodies. The laboratory's own word comes first, then its upper limit, then the
-- usual one: 0.02 nmol/L (unit 8736), or else 5 IU/mL. "Less than" a limit (operators 4171756 and 4171754) is negative,
-- and "more than" it (4172704) positive. A limit of 0 and a value of 9999999 are ways of writing that there is none.
-- Reads: measurement, concept_set
-- Makes: table gad_status
WITH test AS (
    SELECT
        m.person_id, m.operator_concept_id, m.value_as_concept_id,
        CASE WHEN m.value_as_number < 9999999 THEN m.value_as_number END AS titre,
        CASE
            WHEN m.range_high > 0 THEN m.range_high
            WHEN m.unit_concept_id = 8736 OR lower(m.unit_source_value) = 'nmol/l' THEN 0.02
            ELSE 5
        END AS upper_limit
    FROM measurement AS m
    JOIN concept_set
        ON concept_set.concept_id = coalesce(nullif(m.measurement_concept_id, 0), m.measurement_source_concept_id)
    WHERE concept_set.concept_set = 'gad_antibody'
)
SELECT
    test.person_id,
    bool_or(
        CASE
            WHEN answer.concept_set IS NOT NULL THEN answer.concept_set = 'positive_result'
            WHEN test.operator_concept_id IN (4171756, 4171754) THEN false
            WHEN test.operator_concept_id = 4172704 THEN test.titre >= test.upper_limit
            ELSE test.titre > test.upper_limit
        END
    ) AS gad_positive
FROM test
LEFT JOIN concept_set AS answer
    ON answer.concept_id = test.value_as_concept_id AND answer.concept_set IN ('positive_result', 'negative_result')
GROUP BY test.person_id
