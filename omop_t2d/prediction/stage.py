"""The predict stage: risks and subtypes for another extract and, where it has cases, a test of the model."""

from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.cdm.extract import Extract
from omop_t2d.cohort import stage as cohort
from omop_t2d.cohort.scoring import features_for_scoring
from omop_t2d.cohort.tables import CODE_FEATURE, PERSON_STATUS, STUDY_MEMBER
from omop_t2d.errors import DataError, UsageError
from omop_t2d.evaluation.scoring import NOT_ABSOLUTE_RISKS, Scoreboard, describe_auroc
from omop_t2d.evaluation.tables import HYPERGRAPH, MODEL_SUMMARY, PREDICTION
from omop_t2d.genetics import frozen
from omop_t2d.genetics.files import Spec
from omop_t2d.genetics.stored import Calls
from omop_t2d.genetics.tables import GENETIC_SCORE
from omop_t2d.incidence import MISSING_CALL
from omop_t2d.prediction.batch import Batch
from omop_t2d.prediction.tables import MATCHED_PREDICTION, MODEL_COVERAGE, SCORED_PERSON
from omop_t2d.stage import Context, Outcome
from omop_t2d.store import Table
from omop_t2d.study_digest import StudyDigest
from omop_t2d.subtypes.describe import assignments
from omop_t2d.subtypes.tables import SUBTYPE
from omop_t2d.training.saved import GENETICS, SavedModel

FEWEST_MATCHED_CASES = 20
"""Below this an AUROC's interval spans most of its range, and the bootstrap behind it cannot be trusted."""


def run(
    context: Context,
    model: SavedModel,
    folder: Path,
    extract: Extract,
    *,
    genotypes: Spec | None,
    ancestry: Path | None,
) -> Outcome:
    """Score everyone who has a health record with `model`, which was loaded from `folder`."""
    if genotypes is not None and model.rsids.is_empty():
        raise UsageError(f"The model in {folder} was trained without genotypes. Leave out --genotypes.")
    people, features = features_for_scoring(extract, context.settings)
    if people.is_empty():
        raise DataError("Nobody in the extract has a health record, so there is nobody to score. `check` shows why.")
    calls, tables = None, {}
    if genotypes is not None:
        calls, tables[GENETIC_SCORE] = frozen.apply(
            folder / GENETICS, genotypes, people["person_id"], settings=context.settings, ancestry=ancestry
        )
    counted = people.join(features.group_by("person_id").len("codes"), "person_id", how="left", maintain_order="left")
    everyone = Batch.of(model, counted.with_columns(pl.col("codes").fill_null(0)), features, calls)
    if not everyone.codes.nnz:
        raise DataError(
            "The model knows none of the codes in these people's feature windows. "
            "Check that the extract has standard concept ids, and the same event tables as the training extract."
        )
    tables |= {
        PREDICTION: everyone.risks(model),
        SCORED_PERSON: everyone.people.with_columns(known_codes=np.diff(everyone.codes.indptr)),
    }
    scored = Outcome(tables, [f"Scored {people.height:,} people. {NOT_ABSOLUTE_RISKS}"])
    if not (people["status"] == "case").any():
        untested = Outcome(
            {SUBTYPE: SUBTYPE.of([])}, ["The extract has no case, so it cannot test the model or its subtypes."]
        )
        return Outcome.joined([scored, _coverage(model, everyone, features, calls, is_training=False), untested])

    study = cohort.run(context, extract, genotyped=pl.Series(calls.person_ids) if calls else None)
    members = Batch.of(model, study.tables[STUDY_MEMBER], study.tables[CODE_FEATURE], calls)
    digest = StudyDigest.of(study.tables[PERSON_STATUS], members.people)
    is_training = digest.cases == model.trained_on.cases
    return Outcome.joined(
        [
            scored,
            _coverage(model, everyone, features, calls, is_training=is_training),
            study,
            _internal_test(context, model, members, digest) if is_training else _external_test(context, model, members),
            _subtypes(model, everyone, members.people["person_id"]),
        ]
    )


def _coverage(
    model: SavedModel, batch: Batch, features: pl.DataFrame, calls: Calls | None, *, is_training: bool
) -> Outcome:
    row = {
        "model_codes": len(model.concept_ids),
        "extract_codes": features["concept_id"].n_unique(),
        "known_codes": len(np.unique(batch.codes.indices)),
        "known_share": batch.codes.nnz / features.height,
        "model_snps": len(model.rsids),
        "known_snps": int((calls.counts != MISSING_CALL).any(axis=0).sum()) if calls else 0,
        "is_training_extract": is_training,
    }
    finding = (
        "The model knows {known_codes:,} of the extract's {extract_codes:,} codes, {known_share:.1%} of their uses."
    )
    if row["model_snps"]:
        finding += " Of its {model_snps:,} SNPs, {known_snps:,} were read."
    return Outcome({MODEL_COVERAGE: MODEL_COVERAGE.of([row])}, [finding.format(**row)])


def _subtypes(model: SavedModel, everyone: Batch, matched: pl.Series) -> Outcome:
    cases = everyone.where((pl.col("status") == "case") & (pl.col("codes") > 0))
    if cases.people.is_empty():
        return Outcome({SUBTYPE: SUBTYPE.of([])}, [])
    placed = assignments(cases.people["person_id"], model.subtype_probabilities(cases.codes, cases.genotypes))
    findings = [f"Gave {placed.height:,} cases a subtype. The verdict on them in training: {model.subtypes.verdict}."]
    if "gene" in model.subtypes.basis and not cases.people["genotyped"].all():
        findings.append("SNPs helped to form the subtypes, so cases without genotypes are placed less surely.")
    return Outcome({SUBTYPE: placed.with_columns(matched=pl.col("person_id").is_in(matched.implode()))}, findings)


def _external_test(context: Context, model: SavedModel, members: Batch) -> Outcome:
    """Test on the extract's own matched study. Controls scored at their last care day would differ in record length."""
    if members.people["is_case"].sum() < FEWEST_MATCHED_CASES:
        return Outcome({}, [f"External performance needs {FEWEST_MATCHED_CASES} matched cases, and there are fewer."])
    tables, aurocs = _performance(context, model, members, tested=members.people)
    finding = f"AUROC in this extract's matched study: {aurocs}. It is external only if none of them trained the model."
    cases, controls = members.where("is_case"), members.where(~pl.col("is_case"))
    return Outcome.joined([Outcome(tables, [finding]), model.replication(cases.codes, controls.codes, cases.genotypes)])


def _internal_test(context: Context, model: SavedModel, members: Batch, digest: StudyDigest) -> Outcome:
    """In the extract that trained the model, only the original test split gives a fair figure."""
    known = "This is the extract that trained the model, so it gives no external test and no replication."
    if digest != model.trained_on:
        return Outcome({}, [known, "Its people were matched otherwise in training: see `train` for the performance."])
    tables, aurocs = _performance(context, model, members, tested=members.people.filter(split="test"))
    return Outcome(tables, [known, f"AUROC on the test split alone, as in training: {aurocs}."])


def _performance(
    context: Context, model: SavedModel, members: Batch, *, tested: pl.DataFrame
) -> tuple[dict[Table, pl.DataFrame], str]:
    """Every member's risks with the metrics among those `tested`, and the AUROCs in words."""
    predictions = members.risks(model)
    tables = Scoreboard(predictions, tested, seed=context.settings.seed).tables()
    aurocs = "; ".join(
        f"{modality} {describe_auroc(tables[MODEL_SUMMARY], HYPERGRAPH, modality)}"
        for modality in predictions["modality"].unique(maintain_order=True)
    )
    return {MATCHED_PREDICTION: predictions, **tables}, aurocs
