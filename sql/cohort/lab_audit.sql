-- What became of each lab's rows, by concept and unit.
-- Reads: lab_reading
-- Makes: view lab_audit
SELECT analyte, concept_id, coalesce(unit_concept_id, 0) AS unit_concept_id, unit, verdict,
       CAST(sum(records) AS BIGINT) AS records
FROM lab_reading
GROUP BY analyte, concept_id, coalesce(lab_reading.unit_concept_id, 0), unit, verdict
