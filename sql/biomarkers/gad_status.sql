-- Whether a person ever had GAD antibodies. The laboratory's own word comes first, then its upper limit, then the
-- usual one: 0.02 nmol/L, or else 5 IU/mL. "Less than" a limit is negative, and "more than" it positive.
-- Reads: measurement, concept_set
-- Makes: table gad_status
WITH test AS (
    SELECT
        measurement.*,
        coalesce(measurement.range_high, CASE WHEN measurement.unit_concept_id = 8736 THEN 0.02 ELSE 5 END) AS upper_limit
    FROM measurement
    JOIN concept_set
        ON concept_set.concept_id
            = coalesce(nullif(measurement.measurement_concept_id, 0), measurement.measurement_source_concept_id)
    WHERE concept_set.concept_set = 'gad_antibody'
)
SELECT
    test.person_id,
    bool_or(
        CASE
            WHEN answer.concept_set IS NOT NULL THEN answer.concept_set = 'positive_result'
            WHEN test.operator_concept_id IN (4171756, 4171754) THEN false
            WHEN test.operator_concept_id = 4172704 THEN test.value_as_number >= test.upper_limit
            ELSE test.value_as_number > test.upper_limit
        END
    ) AS gad_positive
FROM test
LEFT JOIN concept_set AS answer
    ON answer.concept_id = test.value_as_concept_id AND answer.concept_set IN ('positive_result', 'negative_result')
GROUP BY test.person_id
