"""The genotypes stage: calls at the panel's SNPs, genetic scores, and ancestry."""

from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.cohort.tables import PERSON_STATUS, STUDY_MEMBER
from omop_t2d.errors import DataError
from omop_t2d.genetics import tables, tabulate
from omop_t2d.genetics.ancestry import Ancestry, complete_ancestry, given_ancestry
from omop_t2d.genetics.ancestry_snps import CANDIDATES_PER_SNP
from omop_t2d.genetics.extraction import locate, read_counts
from omop_t2d.genetics.files import Spec, open_filesets
from omop_t2d.genetics.findings import describe
from omop_t2d.genetics.panel import load_panel
from omop_t2d.genetics.sample_tables import dropped_keys
from omop_t2d.genetics.samples import Samples
from omop_t2d.genetics.scores import cluster_weights, fit_scale, weighted_sums
from omop_t2d.genetics.stored import as_lists, by_person, usable_snps
from omop_t2d.settings.genetics import GeneticsSettings
from omop_t2d.stage import Context, Outcome
from omop_t2d.store import Table


def run(
    context: Context,
    genotypes: Spec,
    *,
    panel: Path | None = None,
    ancestry: Path | None = None,
    drop_samples: Path | None = None,
) -> Outcome:
    """Read and score the cases and study members, or every sample if there is no cohort."""
    settings, genetics = context.settings, context.settings.genetics
    snps = load_panel(panel, settings.files)
    filesets = open_filesets(genotypes, settings)
    samples, headcount = _choose_people(context, Samples.of(filesets), drop_samples)
    given = given_ancestry(ancestry, samples, settings) if ancestry else Ancestry()
    spread = genetics.ancestry_snps * CANDIDATES_PER_SNP if given.components is None else 0
    located = locate(filesets, snps, build=genetics.build, multiallelic=genetics.multiallelic, spread=spread)
    in_fit = _people_of_fit(context, samples.people)
    counts, disagreed = read_counts(filesets, samples, located.matches, in_fit)

    fates = [match.fate for match in located.matches]
    in_fit_counts = counts if in_fit.all() else counts.compress(in_fit, axis=1)
    panel_snp = tabulate.snp_fates(snps, fates, in_fit_counts, disagreed, genetics)
    counts = _usable_rows(counts, panel_snp)
    people = samples.people.with_columns(call_rate=tabulate.call_rates(counts))
    is_scored = people["call_rate"].to_numpy() >= genetics.min_person_call_rate
    if not (in_fit := in_fit & is_scored).any():
        raise DataError("Nobody has enough calls for a score. Lower `min_person_call_rate` under [genetics].")
    known = complete_ancestry(given, filesets, located, samples, in_fit, settings)

    summary = {
        "format": ", ".join(sorted({fileset.format for fileset in filesets})),
        "files": len(filesets),
        "build": located.build,
        **{f"matches_{build.lower()}": count for build, count in located.matches_by_build.items() if build},
        **headcount,
        "people_in_fit": int(in_fit.sum()),
        "people_poorly_called": int((~is_scored).sum()),
        **_ancestry_summary(known),
    }
    made = {
        tables.GENOTYPE: tables.GENOTYPE.conform(people.with_columns(risk_alleles=as_lists(by_person(counts)))),
        tables.PANEL_SNP: panel_snp,
        tables.CHROMOSOME_COVERAGE: tabulate.chromosome_coverage(panel_snp),
        tables.GENOTYPE_SUMMARY: tables.GENOTYPE_SUMMARY.of([summary]),
        **_score_tables(people, panel_snp, counts, known, in_fit, is_scored, genetics),
    }
    return Outcome(made, describe(made))


def _choose_people(context: Context, everyone: Samples, drop_samples: Path | None) -> tuple[Samples, dict[str, int]]:
    """The samples to read, and a count of those left out."""
    headcount = {"samples": everyone.people.height}
    samples = everyone
    if context.results.has(PERSON_STATUS):
        cases = context.results.read(PERSON_STATUS, "person_id", "status").filter(status="case")["person_id"]
        cohort = pl.concat([cases, _members(context)["person_id"]]).unique()
        samples = everyone.among(cohort, "anyone in the cohort")
        headcount["people_not_genotyped"] = len(cohort) - samples.people.height
    if drop_samples:
        kept = samples.where(~pl.col("key").is_in(dropped_keys(drop_samples, context.settings).implode()))
        if kept.people.is_empty():
            raise DataError(f"{drop_samples} lists every genotyped person. It should list only the samples to drop.")
        headcount["people_dropped"] = samples.people.height - kept.people.height
        samples = kept
    return samples, {**headcount, "people": samples.people.height}


def _members(context: Context) -> pl.DataFrame:
    return context.results.read(STUDY_MEMBER) if context.results.has(STUDY_MEMBER) else STUDY_MEMBER.of([])


def _people_of_fit(context: Context, people: pl.DataFrame) -> np.ndarray:
    """Who may set frequencies, scales and the adjustment, and decide which SNPs are usable."""
    if context.settings.genetics.fit_on == "all":
        return np.ones(people.height, dtype=bool)
    held_out = _members(context).filter(pl.col("split") != "train")["person_id"]
    in_fit = (~people["person_id"].is_in(held_out.implode())).to_numpy()
    if not in_fit.any():
        raise DataError(
            "Every genotyped person is in the validation or test split, so nobody can set the scale of the scores. "
            "Run `cohort` again with --genotypes, so that the study is drawn from genotyped people."
        )
    return in_fit


def _usable_rows(counts: np.ndarray, panel_snp: pl.DataFrame) -> np.ndarray:
    is_usable = panel_snp["snp_index"].is_not_null().to_numpy()
    if not is_usable.any():
        fates = ", ".join(f"{count} {fate}" for fate, count in panel_snp["fate"].value_counts().sort("fate").rows())
        raise DataError(f"No SNP of the panel is usable ({fates}). Check the files, and the settings under [genetics].")
    return counts if is_usable.all() else counts[is_usable]


def _ancestry_summary(known: Ancestry) -> dict[str, object]:
    components = np.empty((0, 0)) if known.components is None else known.components
    return {
        "adjustment": known.adjustment,
        "adjustment_note": known.note,
        "components": components.shape[1],
        "people_without_components": int(np.isnan(components).any(axis=1).sum()),
        "ancestry_snps": known.snps.height,
        "ancestry_labels": known.labels_from,
    }


def _score_tables(
    people: pl.DataFrame,
    panel_snp: pl.DataFrame,
    counts: np.ndarray,
    known: Ancestry,
    in_fit: np.ndarray,
    is_scored: np.ndarray,
    settings: GeneticsSettings,
) -> dict[Table, pl.DataFrame]:
    snps = usable_snps(panel_snp)
    clusters, weights = cluster_weights(snps)
    raw = weighted_sums(counts, weights, snps["imputed"].to_numpy())
    scale = fit_scale(clusters, raw[in_fit], known.components_of(in_fit))
    coverage = tabulate.cluster_coverage(panel_snp, settings)
    scores = tabulate.person_scores(
        people.filter(is_scored), raw[is_scored], scale, known.components_of(is_scored), coverage
    )
    person_ancestry = known.table(people)
    return {
        tables.GENETIC_COVERAGE: coverage,
        tables.GENETIC_SCORE: scores,
        tables.GENETIC_SCORE_SCALE: scale,
        tables.PERSON_ANCESTRY: person_ancestry,
        tables.ANCESTRY_SCORE: tabulate.ancestry_scores(scores, person_ancestry),
        tables.ANCESTRY_SNP: known.snps,
    }
