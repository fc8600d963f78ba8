-- A seeded sample of each candidate's dates, without a sort: a date falls into one of the person's slots by lot, and
-- each slot keeps its most eligible date, the highest lot breaking ties.
-- Reads: candidate_date
-- Makes: table drawn_date
WITH numbered AS (
    SELECT *, CAST(date_diff('day', DATE '1600-01-01', own_date) AS BIGINT) AS day_number FROM candidate_date
),
mixed AS (
    SELECT *, (draw + day_number * 742938285) % 2147483647 AS x FROM numbered
),
lots AS (
    SELECT *, (x * x + draw) % 2147483647 AS lot FROM mixed
)
SELECT
    person_id, lot % slots AS slot, max(passed) AS passed,
    arg_max(entry_date, (passed * CAST(2147483648 AS BIGINT) + lot) * 4194304 + day_number) AS entry_date
FROM lots
GROUP BY person_id, lot % slots
