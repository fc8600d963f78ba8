-- Drug exposures under their standard concept or, where that is missing, their source concept. As in lab_row.
-- Reads: drug_exposure
-- Makes: view drug_row
SELECT drug_concept_id AS concept_id, * FROM drug_exposure
UNION ALL
SELECT drug_source_concept_id, * FROM drug_exposure WHERE drug_concept_id = 0 OR drug_concept_id IS NULL
