-- Each domain's rows: their dates, and how many have no standard concept or are not from care.
-- Reads: event
-- Makes: view domain_summary
SELECT
    domain, count(*) AS records, min(event_date) AS first_date, max(event_date) AS last_date,
    count(CASE WHEN coalesce(concept_id, 0) = 0 THEN 1 END) / count(*) AS unmapped_share,
    count(CASE WHEN NOT is_care THEN 1 END) AS research_records
FROM event
GROUP BY domain
