-- Body mass index by day: as recorded, or else from that day's weight and the latest height up to that day.
-- Reads: lab_result, units
-- Makes: table bmi_day
WITH measured AS (
    -- min, unlike a floating-point mean, does not depend on the order of the rows.
    SELECT
        person_id, event_date,
        min(CASE WHEN analyte = 'bmi' THEN value END) AS bmi,
        min(CASE WHEN analyte = 'weight' THEN value END) AS weight,
        min(CASE WHEN analyte = 'height' THEN value END) AS height
    FROM lab_result
    WHERE analyte IN ('bmi', 'weight', 'height')
    GROUP BY person_id, event_date
),
derived AS (
    SELECT
        weighed.person_id, weighed.event_date,
        weighed.weight / power(arg_max(earlier.height, earlier.event_date) / 100, 2) AS bmi
    FROM measured AS weighed
    JOIN measured AS earlier ON earlier.person_id = weighed.person_id AND earlier.event_date <= weighed.event_date
    WHERE weighed.bmi IS NULL AND weighed.weight IS NOT NULL AND earlier.height IS NOT NULL
    GROUP BY weighed.person_id, weighed.event_date, weighed.weight
)
SELECT person_id, event_date, bmi FROM measured WHERE bmi IS NOT NULL
UNION ALL
SELECT derived.person_id, derived.event_date, derived.bmi
FROM derived
JOIN units ON units.analyte = 'bmi' AND derived.bmi BETWEEN units.low AND units.high
