-- Every case at their index date, and each eligible date drawn for a pool member. The feature window is every day
-- before cutoff_date, which is not included. A control without an index date has a window with no end.
-- Reads: drawn_date, candidate, observation_span, matching_settings, features_settings
-- Makes: table offer
SELECT
    drawn.person_id, drawn.slot, candidate.draw, candidate.is_case, drawn.passed = 5 AS is_eligible, drawn.entry_date,
    CASE WHEN candidate.is_case OR s.control_index_date THEN drawn.entry_date END AS index_date,
    CASE
        WHEN candidate.is_case OR s.control_index_date THEN drawn.entry_date - CAST(f.gap_days AS INTEGER)
        ELSE DATE '9999-12-31'
    END AS cutoff_date,
    date_diff('day', candidate.birth_date, drawn.entry_date) AS age_days,
    coalesce(date_diff('day', span.start_date, drawn.entry_date), 0) AS history_days
FROM drawn_date AS drawn
JOIN candidate ON candidate.person_id = drawn.person_id
LEFT JOIN observation_span AS span
    ON span.person_id = drawn.person_id AND drawn.entry_date BETWEEN span.start_date AND span.end_date
CROSS JOIN matching_settings AS s
CROSS JOIN features_settings AS f
WHERE candidate.is_case OR drawn.passed = 5
