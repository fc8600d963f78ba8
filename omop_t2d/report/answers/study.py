"""Who is in the study, and how well the model predicts."""

from collections.abc import Iterator

import polars as pl

from omop_t2d.cohort.tables import ATTRITION, BALANCE, BASELINE, CASE_ROUTE, COHORT_SUMMARY
from omop_t2d.evaluation.tables import HYPERGRAPH, MODEL_DIFFERENCE, MODEL_SUMMARY, RECORD_LENGTH
from omop_t2d.genetics.tables import GENETIC_COVERAGE, GENOTYPE_SUMMARY, TOTAL, UNADJUSTED
from omop_t2d.prediction.tables import MODEL_COVERAGE
from omop_t2d.report import names
from omop_t2d.report.answers.answer import Answer
from omop_t2d.report.formats import capital, listed, uncapital
from omop_t2d.report.source import Row, Source, groups, ordered

BALANCED = 0.1
"""The usual limit on a standardised mean difference."""
_CHANCE = 0.5
_TRAINING_EXTRACT = "This is the extract that trained the model, so it gives no external test."
_INPUTS = names.Names({"ehr": "codes alone", "gene": "SNPs alone", "ehr+gene": "codes and SNPs"})


def cohort(source: Source) -> Answer | None:
    steps = source.rows(ATTRITION, "cohort_definition_id")
    matched = [part["number_subjects"][-1] for _, part in groups(steps, "cohort_definition_id")]
    if len(matched) != 2:
        ages = source.rows(BASELINE, "is_case", sample="matched", covariate="age")
        matched = ages.sort("is_case", descending=True)["people"].to_list()
    if len(matched) != 2:
        return None
    details, people = [], source.people
    routes = source.rows(CASE_ROUTE)["people"]
    if len(steps) and len(routes) and not routes.has_nulls():
        everyone = people(steps["number_subjects"][0], "people")
        details.append(f"The extract holds {everyone}, among them {people(int(routes.sum()), 'cases')}.")
    if source.row(COHORT_SUMMARY, partial_export=True):
        details.append("The extract holds only the concept sets that its maker chose, so other codes cannot be seen.")
    if matched[0] == 0:
        return Answer(
            "No case could be matched to a control.", [*details, "The flow diagram shows who was lost where."]
        )
    headline = capital(
        f"{people(matched[0], 'cases')} of type 2 diabetes, matched to {people(matched[1], 'controls')}."
    )
    gaps = source.rows(BALANCE, "covariate", "smd_after").with_columns(gap=pl.col("smd_after").abs())
    if gaps.is_empty():
        return Answer(headline, details)
    worst = gaps.sort("gap", maintain_order=True).row(-1, named=True)
    details.append(
        f"The largest standardised difference left after matching is {worst['gap']:.3f} "
        f"({uncapital(names.CHARACTERISTICS[worst['covariate']])}); the usual limit is {BALANCED}."
    )
    if worst["gap"] >= BALANCED:
        return Answer(headline, details, "not balanced")
    if source.shareable and source.rows(BALANCE)["smd_after"].has_nulls():
        return Answer(headline, [*details, "Some differences are hidden, and may be larger."])
    return Answer(headline, details, "balanced")


def genotypes(source: Source) -> Answer | None:
    total = source.row(GENETIC_COVERAGE, "usable_snps", "panel_snps", cluster=TOTAL)
    if total is None:
        return None
    details = []
    if summary := source.row(GENOTYPE_SUMMARY, "adjustment"):
        how = "not adjusted for ancestry" if summary["adjustment"] == UNADJUSTED else "adjusted for ancestry"
        details.append(f"Calls were read for {source.people(summary['people'], 'people')}. The scores are {how}.")
    thin = [
        names.SCORE_CLUSTERS[name] for name in source.rows(GENETIC_COVERAGE, "cluster", low_coverage=True)["cluster"]
    ]
    if thin:
        details.append(f"These scores rest on too few SNPs to stand for the published ones: {listed(thin)}.")
    headline = f"{total['usable_snps']:,} of the panel's {total['panel_snps']:,} SNPs could be used."
    return Answer(headline, details, "low coverage" if thin else "")


def prediction(source: Source) -> Answer | None:
    aurocs = ordered(source.rows(MODEL_SUMMARY, "model", "modality", metric="auroc"), "modality", names.MODALITIES)
    fits = aurocs.filter(model=HYPERGRAPH).to_dicts()
    is_training = source.row(MODEL_COVERAGE, is_training_extract=True) is not None
    is_external = source.row(MODEL_COVERAGE) is not None and not is_training
    if is_training and not fits:
        return Answer(_TRAINING_EXTRACT, ["The report of the training study has the model's performance."])
    if not fits:
        return Answer("People were scored, but too few cases could be matched to tell.") if is_external else None
    *others, fullest = fits
    whom = "In this extract's matched study" if is_external else "In people it was not trained on"
    headline = f"{whom}, the hypergraph reaches an AUROC of {_result(fullest, aurocs, source)}."
    details = [
        *(f"The hypergraph reaches {_result(row, aurocs, source)}." for row in others),
        *_caveats(aurocs, source),
    ]
    length = source.row(MODEL_SUMMARY, "value", model=RECORD_LENGTH, metric="auroc")
    if length is None:
        return Answer(headline, details)
    details.insert(0, f"Record length alone, with no code, reaches {source.show.estimate(length, 'value', 3)}.")
    if _CHANCE < (fullest["lower"] or 0) <= length["value"]:
        warning = "But record length alone does about as well or better, so this says little about diabetes."
        return Answer(f"{headline} {warning}", details, "may be leakage")
    return Answer(headline, details)


def _caveats(aurocs: pl.DataFrame, source: Source) -> Iterator[str]:
    if coverage := source.row(MODEL_COVERAGE):
        yield f"The saved model knows {source.show.percent(coverage['known_share'])} of the codes in use here."
        is_training = coverage["is_training_extract"]
        yield _TRAINING_EXTRACT if is_training else "The test is external only if none of these people trained it."
    elif aurocs["model"].n_unique() == 1:
        yield "No baseline has been fitted yet: `omop-t2d compare` shows whether a simpler model does as well."
    if source.settings.get("matching", {}).get("control_index_date") is False:
        yield "Controls gave their whole record, and cases only the part before diagnosis."
        yield "A model can learn that difference, so these figures overstate how well it predicts."
    yield "Probabilities rank people; they are not absolute risks."


def _result(row: Row, aurocs: pl.DataFrame, source: Source) -> str:
    """The hypergraph's AUROC on some inputs, and how it stands to the best baseline on them."""
    result = f"{source.show.estimate(row, 'value', 3)} from {_INPUTS[row['modality']]}"
    if row["lower"] is not None and row["lower"] <= _CHANCE:
        result += ", which may be no better than chance"
    rivals = aurocs.filter(~pl.col("model").is_in([HYPERGRAPH, RECORD_LENGTH]), modality=row["modality"])
    for best in rivals.drop_nulls("value").sort("value", maintain_order=True).tail(1).iter_rows(named=True):
        gap = source.row(
            MODEL_DIFFERENCE, "lower", "upper", model=best["model"], modality=row["modality"], metric="auroc"
        )
        standing = "beside"
        if gap:
            standing = (
                "ahead of" if gap["lower"] > 0 else "behind" if gap["upper"] < 0 else "not clearly different from"
            )
        result += f", {standing} the best baseline ({names.BASELINES[best['model']]}, {best['value']:.3f})"
    return result
