-- What became of each lab's rows, by concept and unit.
-- Reads: lab_reading
-- Makes: view lab_audit
SELECT analyte, concept_id, unit_concept_id, unit, verdict, CAST(sum(records) AS BIGINT) AS records
FROM lab_reading
GROUP BY analyte, concept_id, unit_concept_id, unit, verdict
