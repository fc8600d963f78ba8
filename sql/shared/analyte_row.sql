-- The measurements of each analyte, which is a concept set that has rows in units.csv. The join has one key, so that
-- it is made while the files are read, and other columns are decoded only for the rows that pass.
-- Reads: lab_row, concept_set, units
-- Makes: view analyte_row
SELECT analyte.concept_set AS analyte, lab.*
FROM lab_row AS lab
JOIN (SELECT * FROM concept_set WHERE concept_set IN (SELECT analyte FROM units)) AS analyte
    ON analyte.concept_id = lab.concept_id
