-- Where observation spans come from: 'table' or 'events'. All of Us's observation periods are unreliable, and the
-- column sex_at_birth_concept_id marks its extracts.
-- Reads: observation_period, extract_traits, phenotype_settings
-- Makes: table period_source
SELECT
    CASE
        WHEN s.observation_period <> 'auto' THEN s.observation_period
        WHEN extract_traits.has_sex_at_birth OR periods.row_count = 0 THEN 'events'
        ELSE 'table'
    END AS source
FROM phenotype_settings AS s
CROSS JOIN extract_traits
CROSS JOIN (SELECT count(*) AS row_count FROM observation_period) AS periods
