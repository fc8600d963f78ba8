"""The tables of fates, coverage and scores, from calls."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from omop_t2d.genetics.matching import ABSENT, DUPLICATE, MATCHED, POORLY_CALLED
from omop_t2d.genetics.scores import call_statistics, on_scale
from omop_t2d.genetics.tables import (
    ANCESTRY_SCORE,
    CHROMOSOME_COVERAGE,
    GENETIC_COVERAGE,
    GENETIC_SCORE,
    PANEL_SNP,
    TOTAL,
)
from omop_t2d.settings.genetics import GeneticsSettings

_IS_USABLE = pl.col("fate") == MATCHED


def snp_fates(
    panel: pl.DataFrame, fates: Sequence[str], counts: np.ndarray, disagreed: np.ndarray, settings: GeneticsSettings
) -> pl.DataFrame:
    """`panel_snp`, from each SNP's fate in matching and its calls (SNPs by people) among the people of the fit."""
    called, frequency = call_statistics(counts)
    rate = called / counts.shape[1]
    is_poor = (called == 0) | ((rate < settings.min_call_rate) & (counts.shape[1] - called > 1))
    is_repeat = ~pl.col("rsid").is_first_distinct()
    was_read = pl.Series(fates) == MATCHED
    fate = pl.when(~was_read).then(pl.Series(fates)).when(is_repeat | pl.Series(disagreed)).then(pl.lit(DUPLICATE))
    measured = {"frequency": frequency, "call_rate": rate, "people": called}
    snps = panel.with_columns(
        fate=fate.when(pl.Series(is_poor)).then(pl.lit(POORLY_CALLED)).otherwise(pl.lit(MATCHED)),
        palindromic=(pl.col("risk_allele") + pl.col("other_allele")).is_in(["AT", "TA", "CG", "GC"]),
        **{name: pl.when(was_read).then(pl.Series(values)) for name, values in measured.items()},
    ).with_columns(
        snp_index=pl.when(_IS_USABLE).then(_IS_USABLE.cum_sum()),
        imputed=pl.when(_IS_USABLE).then(2 * pl.col("frequency") if settings.missing == "frequency" else 0.0),
    )
    return PANEL_SNP.conform(snps)


def cluster_coverage(panel_snp: pl.DataFrame, settings: GeneticsSettings) -> pl.DataFrame:
    """`genetic_coverage`: the clusters by name, then the total."""
    snps = panel_snp.unique("rsid", keep="first", maintain_order=True)
    weight = pl.col("beta") ** 2
    coverage = (
        pl.concat([snps.drop_nulls("cluster").sort("cluster"), snps.with_columns(cluster=pl.lit(TOTAL))])
        .group_by("cluster", maintain_order=True)
        .agg(
            panel_snps=pl.len(),
            usable_snps=_IS_USABLE.sum(),
            coverage=_IS_USABLE.mean(),
            weight_coverage=weight.filter(_IS_USABLE).sum() / weight.sum(),
        )
    )
    return GENETIC_COVERAGE.conform(coverage.with_columns(low_coverage=pl.col("coverage") < settings.low_coverage))


def chromosome_coverage(panel_snp: pl.DataFrame) -> pl.DataFrame:
    """`chromosome_coverage`."""
    chromosomes = panel_snp.drop_nulls("chrom").group_by("chrom")
    counted = chromosomes.agg(
        panel_snps=pl.len(), usable_snps=_IS_USABLE.sum(), absent=(pl.col("fate") == ABSENT).all()
    )
    return CHROMOSOME_COVERAGE.conform(
        counted.sort(pl.col("chrom").cast(pl.Int64, strict=False), "chrom", nulls_last=True)
    )


def call_rates(counts: np.ndarray) -> np.ndarray:
    """Each person's share of SNPs with a call, from SNPs by people."""
    called = np.zeros(counts.shape[1], dtype=np.int64)
    for start in range(0, len(counts), 64):  # Few enough SNPs to be summed in bytes, which is several times quicker.
        called += (counts[start : start + 64] >= 0).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return called / len(counts)


def person_scores(
    people: pl.DataFrame, raw: np.ndarray, scale: pl.DataFrame, components: np.ndarray | None, coverage: pl.DataFrame
) -> pl.DataFrame:
    """`genetic_score`, from people by the clusters of `scale`. A cluster with no usable SNP is left out."""
    standardized, adjusted = on_scale(raw, scale, components)
    clusters = scale.select("cluster").join(coverage, on="cluster", maintain_order="left")
    scores = people.select("person_id", "sample_id").join(
        clusters.select("cluster", "usable_snps", "low_coverage"), how="cross", maintain_order="left_right"
    )
    scores = scores.with_columns(raw=raw.ravel(), standardized=standardized.ravel(), adjusted=adjusted.ravel())
    return GENETIC_SCORE.conform(scores.filter(pl.col("usable_snps") > 0))


def ancestry_scores(scores: pl.DataFrame, person_ancestry: pl.DataFrame) -> pl.DataFrame:
    """`ancestry_score`."""
    labels = person_ancestry.select("person_id", "ancestry").drop_nulls()
    means = (
        scores.join(labels, on="person_id", maintain_order="left")
        .group_by("ancestry", "cluster", maintain_order=True)
        .agg(
            pl.first("low_coverage"),
            people=pl.len(),
            mean_standardized=pl.mean("standardized"),
            mean_adjusted=pl.mean("adjusted"),
            sd_adjusted=pl.std("adjusted"),
        )
    )
    return ANCESTRY_SCORE.conform(means.sort("ancestry", maintain_order=True))
