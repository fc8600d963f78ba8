-- Why each case or pool member cannot enter the study at any date. NULL if they can.
-- Reads: drawn_date
-- Makes: view eligibility
SELECT
    person_id,
    CASE max(passed)
        WHEN 0 THEN 'not genotyped'
        WHEN 1 THEN 'dropped sample'
        WHEN 2 THEN 'too young or of unknown age'
        WHEN 3 THEN 'too little history'
        WHEN 4 THEN 'diabetes or its treatment before the index date'
    END AS obstacle
FROM drawn_date
GROUP BY person_id
