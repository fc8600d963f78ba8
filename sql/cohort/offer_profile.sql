-- Each offer's covariates, as seen in its feature window. A day whose rows are all removed, such as a visit for an
-- HbA1c test alone, is no earlier care day. Cases have more of them, and would be matched to controls with more codes.
-- Reads: offer, person_sex, comorbidity, latest_value, care_day, removed_day
-- Makes: view offer_profile
WITH earlier_care AS (
    SELECT offer.person_id, offer.slot, count(*) AS care_days, max(care_day.care_date) AS last_date
    FROM offer
    JOIN care_day ON care_day.person_id = offer.person_id AND care_day.care_date < offer.cutoff_date
    ANTI JOIN removed_day
        ON removed_day.person_id = care_day.person_id
        AND removed_day.event_date = care_day.care_date
        AND removed_day.records = care_day.records
    GROUP BY offer.person_id, offer.slot
)
SELECT
    offer.*, person_sex.sex = 'female' AS female, CAST(offer.age_days AS DOUBLE) / CAST(365.25 AS DOUBLE) AS age,
    latest_value.bmi, latest_value.smoker,
    coalesce(comorbidity.hypertension_date < offer.cutoff_date, false) AS hypertension,
    coalesce(comorbidity.hypercholesterolaemia_date < offer.cutoff_date, false) AS hypercholesterolaemia,
    coalesce(comorbidity.kidney_disease_date < offer.cutoff_date, false) AS kidney_disease,
    year(offer.entry_date) AS index_year,
    coalesce(earlier_care.care_days, 0) AS care_days,
    date_diff('day', earlier_care.last_date, offer.entry_date) AS days_since_last_care
FROM offer
JOIN person_sex ON person_sex.person_id = offer.person_id
LEFT JOIN comorbidity ON comorbidity.person_id = offer.person_id
LEFT JOIN latest_value ON latest_value.person_id = offer.person_id AND latest_value.slot = offer.slot
LEFT JOIN earlier_care ON earlier_care.person_id = offer.person_id AND earlier_care.slot = offer.slot
