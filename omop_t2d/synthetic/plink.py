"""Genotypes for a synthetic CDM, as a PLINK 2 fileset on GRCh38."""

from pathlib import Path

import numpy as np
import pgenlib
import polars as pl

from omop_t2d.genetics.panel import packaged_panel
from omop_t2d.progress import track
from omop_t2d.synthetic import genotypes
from omop_t2d.synthetic.recipe import SUBTYPES, Recipe
from omop_t2d.synthetic.sampling import NO_SUBTYPE, Ints

CALLS_PER_BATCH = 20_000_000
CLEARANCE = 600_000  # Bases between a background SNP and the panel, so that ancestry can be estimated apart from it.
PGEN_MISSING = -9


def write_genotypes(prefix: Path, truth: pl.DataFrame, recipe: Recipe) -> None:
    """Write .pgen, .pvar and .psam: the panel's SNPs, and common ones that carry nothing but ancestry."""
    rng = np.random.default_rng([recipe.seed, 3])
    panel = packaged_panel().with_columns(pl.col("chrom").cast(pl.Int64))
    snps = pl.concat([panel, _background_snps(rng, panel, recipe.background_snps)], how="diagonal_relaxed")
    snps = snps.sort("chrom", "pos_grch38", "rsid")
    frequency, group = genotypes.panel_frequencies(
        rng,
        snps,
        truth["is_case"].cast(pl.Int64).to_numpy(),
        _positions(truth["subtype"], SUBTYPES),
        _positions(truth["ancestry"], tuple(genotypes.POPULATIONS)),
        fst=recipe.fst,
        case_effect=genotypes.CASE_EFFECT * recipe.signal,
        subtype_effect=genotypes.SUBTYPE_EFFECT * recipe.signal,
    )
    # As in real files, the reference allele is mostly the commoner one, whichever carries the risk.
    risk_is_ref = snps["risk_allele_frequency"] > 0.5
    alt_frequency = np.where(risk_is_ref.to_numpy()[:, None], 1 - frequency, frequency)
    batch = max(1, CALLS_PER_BATCH // truth.height)
    with pgenlib.PgenWriter(bytes(prefix.with_suffix(".pgen")), truth.height, snps.height, nonref_flags=False) as pgen:
        for first in track(range(0, snps.height, batch), "Writing genotypes"):
            counts = genotypes.draw_counts(rng, alt_frequency[first : first + batch], group, missing=0.002)
            counts[counts == genotypes.MISSING] = PGEN_MISSING
            pgen.append_biallelic_batch(counts)
    snps.select(
        pl.col("chrom").alias("#CHROM"),
        POS="pos_grch38",
        ID="rsid",
        REF=pl.when(risk_is_ref).then("risk_allele").otherwise("other_allele"),
        ALT=pl.when(risk_is_ref).then("other_allele").otherwise("risk_allele"),
    ).write_csv(prefix.with_suffix(".pvar"), separator="\t")
    samples = truth.select(pl.col("person_id").alias("#IID"), SEX=2 - pl.col("male").cast(pl.Int8))
    samples.write_csv(prefix.with_suffix(".psam"), separator="\t")


def _background_snps(rng: np.random.Generator, panel: pl.DataFrame, count: int) -> pl.DataFrame:
    """SNPs of no effect, on a grid that stays within each chromosome and clear of the panel."""
    sites = []
    for (chrom,), known in panel.group_by("chrom", maintain_order=True):
        positions = np.sort(known["pos_grch38"].to_numpy())
        grid = np.arange(positions[0] + 1, positions[-1], 1000)
        after = np.searchsorted(positions, grid)
        clear = np.minimum(grid - positions[after - 1], positions[after] - grid) > CLEARANCE
        sites.append(pl.DataFrame({"chrom": chrom, "pos_grch38": grid[clear]}))
    free = pl.concat(sites)
    return free[rng.choice(free.height, count, replace=False)].with_columns(
        rsid=pl.format("syn{}", pl.int_range(pl.len()) + 1),
        risk_allele=pl.lit("A"),
        other_allele=pl.lit("G"),
        risk_allele_frequency=rng.uniform(0.1, 0.9, count),
        beta=0.0,
        cluster=pl.lit(""),
    )


def _positions(names: pl.Series, order: tuple[str, ...]) -> Ints:
    return names.cast(pl.Enum(order)).to_physical().cast(pl.Int64).fill_null(NO_SUBTYPE).to_numpy()
