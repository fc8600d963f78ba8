"""The tables that are declared aggregate. No other leaves in an export."""

import polars as pl

from omop_t2d.biomarkers import tables as biomarkers
from omop_t2d.cohort import tables as cohort
from omop_t2d.evaluation import tables as evaluation
from omop_t2d.export import curves, rework
from omop_t2d.export.aggregate import Aggregate, impersonal, with_and_without
from omop_t2d.genetics import tables as genetics
from omop_t2d.outcomes import tables as outcomes
from omop_t2d.prediction import tables as prediction
from omop_t2d.store.manifest import MANIFEST
from omop_t2d.subtypes import tables as subtypes
from omop_t2d.training import tables as training

_CASES = with_and_without("cases")
_EVENTS = with_and_without("events")
_SHARE = {"share": "people"}

# The width of a hazard ratio's interval tells the events on each side of the contrast.
_REFERENCE_EVENTS = pl.col("events").filter(pl.col("status") == "reference").first().over("endpoint", "grouping")
_EVENTS_IMPLIED_BY_INTERVAL = pl.when(_REFERENCE_EVENTS.is_null()).then(
    (3.92 / (pl.col("upper") / pl.col("lower")).log()) ** 2
)

_COHORT = (
    impersonal(cohort.COHORT_DEFINITION),
    Aggregate(cohort.COHORT_SUMMARY),
    Aggregate(cohort.ATTRITION, plain="cohort_definition_id reason_id"),
    Aggregate(cohort.CASE_ROUTE),
    Aggregate(cohort.BASELINE, rework=rework.baseline),
    Aggregate(cohort.BALANCE, rework=rework.balance),
    Aggregate(cohort.PROPENSITY_HISTOGRAM, plain="lower upper"),
    Aggregate(cohort.REMOVED_FEATURE, plain="concept_id", names_rare_things=True),
    Aggregate(cohort.LAB_AUDIT, plain="concept_id unit_concept_id"),
    Aggregate(cohort.EXTRACT_TABLE, omit="files"),
    Aggregate(cohort.SET_ASIDE),
)
_GENETICS = (
    Aggregate(
        genetics.PANEL_SNP,
        plain="pos_grch37 pos_grch38 position beta panel_frequency",
        omit="snp_index frequency imputed call_rate people",
    ),
    impersonal(genetics.GENETIC_COVERAGE),
    impersonal(genetics.CHROMOSOME_COVERAGE),
    Aggregate(genetics.GENOTYPE_SUMMARY, plain="files matches_grch37 matches_grch38 components ancestry_snps"),
    Aggregate(genetics.ANCESTRY_SCORE, names_rare_things=True),
)
_RISK = (
    Aggregate(training.TRAINING_RUN, plain="repeat codes snps epochs"),
    Aggregate(training.DRIVER, plain="rank concept_id", names_rare_things=True),
    Aggregate(evaluation.MODEL_METRIC, plain="repeat", rework=rework.metrics),
    Aggregate(evaluation.MODEL_SUMMARY, plain="repeats", rework=rework.metrics),
    Aggregate(evaluation.MODEL_DIFFERENCE, rework=rework.differences),
    Aggregate(evaluation.MODEL_CURVE, rework=curves.classifier_curves),
    Aggregate(evaluation.MODEL_CALIBRATION, plain="bin", rests_on=_CASES, rework=curves.calibration),
    Aggregate(evaluation.MODEL_SUBGROUP, rests_on=_CASES, names_rare_things=True),
    Aggregate(prediction.MODEL_COVERAGE, plain="model_codes extract_codes known_codes model_snps known_snps"),
)
_SUBTYPES = (
    Aggregate(subtypes.SUBTYPE_SUMMARY, plain="subtype", shares=_SHARE),
    Aggregate(subtypes.SUBTYPE_VERDICT, plain="subtypes supported_subtypes", omit="largest_share smallest_share"),
    Aggregate(subtypes.SUBTYPE_STABILITY, plain="subtype runs", omit="lowest_jaccard"),
    Aggregate(subtypes.SUBTYPE_CHOICE, plain="subtypes"),
    Aggregate(
        subtypes.SUBTYPE_CODE,
        plain="subtype rank concept_id",
        shares={
            "prevalence": "people_with_code",
            "other_prevalence": "other_cases_with_code",
            "control_prevalence": "controls_with_code",
        },
        rework=rework.enriched_codes,
    ),
    Aggregate(subtypes.SUBTYPE_PROFILE, plain="subtype", shares=_SHARE, names_rare_things=True),
    Aggregate(subtypes.SUBTYPE_ANCESTRY, plain="subtype", shares=_SHARE, names_rare_things=True),
    Aggregate(subtypes.CODE_CLUSTER, plain="concept_id cluster", names_rare_things=True),
    Aggregate(subtypes.SNP_CLUSTER, plain="cluster"),
    Aggregate(subtypes.SUBTYPE_GENETIC_SCORE, plain="subtype coverage"),
    Aggregate(subtypes.SUBTYPE_GENETIC_TEST, plain="coverage"),
    Aggregate(subtypes.SUBTYPE_REPLICATION, plain="subtype", shares=_SHARE, omit="saved_share jaccard"),
    Aggregate(subtypes.SUBTYPE_REPLICATION_VERDICT, plain="subtypes"),
)
# The centres stay behind: they average to zero under the clusters' sizes, which can therefore be solved for.
_BIOMARKERS = (
    Aggregate(biomarkers.BIOMARKER_SET, shares={"agreement": "agreeing"}),
    Aggregate(biomarkers.BIOMARKER_ATTRITION, plain="step"),
    Aggregate(biomarkers.BIOMARKER_REJECTED),
    Aggregate(biomarkers.BIOMARKER_FLOW),
    Aggregate(biomarkers.BIOMARKER_SUMMARY, rework=rework.box_statistics),
    Aggregate(biomarkers.BIOMARKER_ELLIPSE),
    Aggregate(biomarkers.BIOMARKER_CRITERION),
    Aggregate(biomarkers.BIOMARKER_SHARE, shares=_SHARE, names_rare_things=True),
    Aggregate(biomarkers.BIOMARKER_CORRELATION),
    Aggregate(biomarkers.BIOMARKER_QUANTILE, plain="probability", rework=curves.quantiles),
    Aggregate(biomarkers.BIOMARKER_ELBOW, plain="clusters"),
    Aggregate(biomarkers.BIOMARKER_STABILITY),
    Aggregate(biomarkers.BIOMARKER_STRUCTURE),
    impersonal(biomarkers.VIRTUAL_PARAMETER),
    impersonal(biomarkers.VIRTUAL_RUN),
    impersonal(biomarkers.VIRTUAL_REPRODUCTION),
    impersonal(biomarkers.VIRTUAL_SUMMARY),
    impersonal(biomarkers.VIRTUAL_ELBOW),
)
_OUTCOMES = (
    Aggregate(outcomes.ENDPOINT_SUMMARY),
    Aggregate(
        outcomes.HAZARD_RATIO, plain="position", rests_on=(*_EVENTS, _REFERENCE_EVENTS, _EVENTS_IMPLIED_BY_INTERVAL)
    ),
    Aggregate(outcomes.PROPORTIONAL_HAZARDS, plain="degrees_of_freedom", rests_on=_EVENTS),
    Aggregate(outcomes.SURVIVAL_CURVE, plain="position days", rests_on=[pl.col("events")], rework=curves.survival),
    Aggregate(outcomes.CONCORDANCE, rests_on=_EVENTS),
    Aggregate(outcomes.CONCORDANCE_DIFFERENCE, rests_on=_EVENTS),
    Aggregate(outcomes.SUBTYPE_OVERLAP, plain="hypergraph_subtype", shares=_SHARE, omit="enrichment"),
    Aggregate(outcomes.SUBTYPE_OVERLAP_SUMMARY),
)
# Findings quote exact counts, and inputs name paths.
_PROVENANCE = Aggregate(
    MANIFEST,
    plain="seed format_version",
    omit="findings choices inputs fingerprint depends_on tables files run_id finished_at seconds",
)

AGGREGATES = (*_COHORT, *_GENETICS, *_RISK, *_SUBTYPES, *_BIOMARKERS, *_OUTCOMES, _PROVENANCE)
