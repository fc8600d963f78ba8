-- The cases and the pool, with what limits their index date. `genotyped` is empty if the study has no genotypes.
-- Reads: person_status, person, person_draw, care_span, drug_course, self_report, diabetes_codes, genotyped, dropped,
--        matching_settings
-- Makes: table candidate
WITH first_drug AS (
    SELECT person_id, min(first_date) AS first_date FROM drug_course GROUP BY person_id
),
first_report AS (
    SELECT person_id, min(event_date) AS first_date FROM self_report GROUP BY person_id
),
sized AS (
    SELECT
        status.person_id, status.status = 'case' AS is_case, status.index_date,
        genotyped.person_id IS NOT NULL OR samples.people = 0 AS is_genotyped
    FROM person_status AS status
    LEFT JOIN genotyped ON genotyped.person_id = status.person_id
    CROSS JOIN (SELECT count(*) AS people FROM genotyped) AS samples
    WHERE status.status <> 'excluded'
),
demand AS (
    SELECT count(CASE WHEN is_case THEN 1 END) / greatest(count(CASE WHEN NOT is_case THEN 1 END), 1)
        AS cases_per_control
    FROM sized
    WHERE is_genotyped
)
SELECT
    sized.*, dropped.person_id IS NOT NULL AS is_dropped, person_draw.draw, person.birth_date, care_span.last_care_date,
    first_drug.first_date AS first_drug_date,
    least(
        first_drug.first_date, first_report.first_date, codes.first_type_2_date, codes.first_other_type_date,
        codes.first_untyped_date
    ) AS first_sign_date,
    CAST(greatest(1, least(12, ceil(s.dates_per_case * demand.cases_per_control))) AS INTEGER) AS slots
FROM sized
JOIN person ON person.person_id = sized.person_id
JOIN person_draw ON person_draw.person_id = sized.person_id
LEFT JOIN care_span ON care_span.person_id = sized.person_id
LEFT JOIN first_drug ON first_drug.person_id = sized.person_id
LEFT JOIN first_report ON first_report.person_id = sized.person_id
LEFT JOIN diabetes_codes AS codes ON codes.person_id = sized.person_id
LEFT JOIN dropped ON dropped.person_id = sized.person_id
CROSS JOIN demand
CROSS JOIN matching_settings AS s
