-- The concept sets that are removed from the features, and why.
-- Reads: removals, drug_classes, features_settings
-- Makes: view barred_set
SELECT concept_set, reason
FROM removals
CROSS JOIN features_settings AS s
WHERE s.remove_work_up OR NOT is_work_up
UNION ALL
SELECT concept_set, 'glucose-lowering drug' FROM drug_classes
