-- Each offer's BMI and smoking: the latest in the feature window or, if later_values allows, the first after it.
-- Reads: offer, bmi_day, smoking_day, matching_settings
-- Makes: table latest_value
WITH recorded AS (
    SELECT person_id, event_date, bmi, CAST(NULL AS BOOLEAN) AS smoker FROM bmi_day
    UNION ALL
    SELECT person_id, event_date, NULL, smoker FROM smoking_day
),
ranked AS (
    SELECT
        offer.person_id, offer.slot, recorded.bmi, recorded.smoker,
        CASE
            WHEN recorded.event_date < offer.cutoff_date THEN date_diff('day', recorded.event_date, offer.cutoff_date)
            ELSE 10000000 + date_diff('day', offer.cutoff_date, recorded.event_date)
        END AS distance
    FROM offer
    JOIN recorded ON recorded.person_id = offer.person_id
    CROSS JOIN matching_settings AS s
    WHERE recorded.event_date < offer.cutoff_date OR s.later_values
)
SELECT
    person_id, slot,
    arg_min(bmi, CASE WHEN bmi IS NOT NULL THEN distance END) AS bmi,
    arg_min(smoker, CASE WHEN smoker IS NOT NULL THEN distance END) AS smoker
FROM ranked
GROUP BY person_id, slot
