-- Each endpoint for each origin of follow-up, with what the extract lacks for it.
-- Reads: time_at_risk, death, death_ascertainment, egfr, glucose_lowering_drug, hospital_stay
-- Makes: table endpoint_note
WITH seen AS (
    SELECT
        t.origin, bool_or(t.care_end_date IS NOT NULL) AS has_care,
        count(death.person_id) AS deaths,
        count(CASE WHEN death.cause_concept_id <> 0 OR trim(death.cause_source_value) NOT IN ('', '0') THEN 1 END) AS causes,
        count(CASE WHEN t.death_date > t.vital_end_date THEN 1 END) AS unobserved_deaths
    FROM time_at_risk AS t
    LEFT JOIN death ON death.person_id = t.person_id
    GROUP BY t.origin
),
endpoints AS (
    SELECT * FROM (VALUES (1, 'mace'), (2, 'egfr_decline'), (3, 'new_drug_class'), (4, 'death')) AS v (position, endpoint)
)
SELECT
    position, endpoint, origin,
    CASE
        WHEN endpoint <> 'death' AND NOT has_care THEN 'there is no care, or hardly any, after the start of follow-up'
        WHEN endpoint = 'mace' THEN nullif(concat_ws(
            '; and ',
            CASE
                WHEN NOT has_deaths OR (deaths > 0 AND causes = 0)
                    THEN 'no cause of death is recorded, so only infarcts and strokes count'
                WHEN causes < deaths THEN 'some deaths have no recorded cause, and are censored'
            END,
            CASE WHEN stays.row_count = 0 THEN 'no hospital stay is recorded, so no recurrence can count' END
        ), '')
        WHEN endpoint = 'egfr_decline' AND kidney.row_count = 0 THEN 'there is no usable serum creatinine'
        WHEN endpoint = 'new_drug_class' AND drugs.row_count = 0 THEN 'no glucose-lowering drug is recorded'
        WHEN endpoint = 'death' AND NOT has_deaths THEN 'the extract records no deaths'
        WHEN endpoint = 'death' AND unobserved_deaths > 0 THEN 'some deaths lie after the end of observation, and do not count'
    END AS note
FROM seen
CROSS JOIN endpoints
CROSS JOIN death_ascertainment
CROSS JOIN (SELECT count(*) AS row_count FROM hospital_stay) AS stays
CROSS JOIN (SELECT count(*) AS row_count FROM egfr) AS kidney
CROSS JOIN (SELECT count(*) AS row_count FROM (SELECT 1 FROM glucose_lowering_drug LIMIT 1) AS one) AS drugs
