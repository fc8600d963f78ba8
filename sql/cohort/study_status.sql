-- Everyone's status, with what became of them in the study, and the step at which each arm loses them.
-- Reads: person_status, eligibility, matched
-- Makes: view study_status
WITH placed AS (
    SELECT
        status.*,
        CASE
            WHEN matched.person_id IS NOT NULL THEN 'matched'
            WHEN status.status <> 'excluded' THEN coalesce(eligibility.obstacle, 'not matched')
        END AS study_status
    FROM person_status AS status
    LEFT JOIN eligibility ON eligibility.person_id = status.person_id
    LEFT JOIN matched ON matched.person_id = status.person_id
)
SELECT
    *,
    CASE
        WHEN status = 'case' THEN study_status
        WHEN has_onset AND reason = 'type 1 or secondary diabetes' THEN reason
        ELSE 'does not meet the case definition'
    END AS case_fate,
    CASE status WHEN 'case' THEN 'is a case' WHEN 'control_pool' THEN study_status ELSE reason END AS control_fate
FROM placed
