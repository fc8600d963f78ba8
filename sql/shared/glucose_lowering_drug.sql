-- Exposures to glucose-lowering drugs, once for each class in the product.
-- Reads: drug_row, concept_set, drug_classes
-- Makes: view glucose_lowering_drug
SELECT
    drug.person_id, drug.drug_exposure_start_date AS event_date, drug.drug_exposure_end_date AS end_date,
    drug.concept_id, drug_classes.concept_set, drug_classes.has_other_uses
FROM drug_row AS drug
JOIN concept_set ON concept_set.concept_id = drug.concept_id
JOIN drug_classes ON drug_classes.concept_set = concept_set.concept_set
