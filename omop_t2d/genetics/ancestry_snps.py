"""Ancestry components from common SNPs outside the panel. The panel's own would take the score away with them."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import polars as pl

from omop_t2d.genetics.components import fit_loadings, project
from omop_t2d.genetics.extraction import Located, read_counts
from omop_t2d.genetics.matching import MATCHED, SiteIndex
from omop_t2d.genetics.readers.fileset import Fileset, Target, shuffled
from omop_t2d.genetics.samples import Samples
from omop_t2d.genetics.scores import call_statistics
from omop_t2d.genetics.stored import as_lists
from omop_t2d.genetics.tables import ANCESTRY_SNP
from omop_t2d.settings import Settings

CANDIDATES_PER_SNP = 10
"""Sites to list for each SNP wanted, since most sites of a sequenced genome are rare."""
FEWEST_SNPS = 50
_APART = 500_000
_LEAST_FREQUENCY, _LEAST_CALL_RATE = 0.05, 0.9
_LEAST_FOUND = 0.9
_ROUND_CELLS = 500_000_000
_NOT_AUTOSOMES = {"X", "Y", "XY", "MT", "PAR1", "PAR2"}


def estimate_components(
    filesets: Sequence[Fileset], located: Located, samples: Samples, in_fit: np.ndarray, settings: Settings
) -> tuple[pl.DataFrame, np.ndarray] | None:
    """The `ancestry_snp` table and everyone's components, fitted on the people `in_fit`. None with too few SNPs."""
    candidates = _candidates(located, settings.genetics.ancestry_snps * CANDIDATES_PER_SNP)
    if len(candidates) < FEWEST_SNPS:
        return None
    common = _read_common(filesets, located.index, candidates, samples, in_fit, settings.genetics.ancestry_snps)
    if len(common) < FEWEST_SNPS:
        return None
    targets = sorted(common)
    frequency = np.array([common[target][0] for target in targets])
    counts = np.stack([common.pop(target)[1] for target in targets])
    table = pl.DataFrame(targets, schema=Target._fields, orient="row").with_columns(frequency=frequency)
    places = (table["chrom"].rle_id().cast(pl.Int64) * 10**10 + table["position"]).to_numpy()
    used, loadings = fit_loadings(
        counts.compress(in_fit, axis=1), frequency, places, most=settings.genetics.max_components, seed=settings.seed
    )
    table = ANCESTRY_SNP.conform(table.filter(used).with_columns(loadings=as_lists(loadings)))
    return table, project(counts[used], frequency[used], loadings)


def saved_targets(ancestry_snp: pl.DataFrame) -> list[Target]:
    """The SNPs of an earlier estimate."""
    return [Target(*row) for row in ancestry_snp.select(Target._fields).rows()]


def project_batch(
    filesets: Sequence[Fileset], index: SiteIndex, samples: Samples, ancestry_snp: pl.DataFrame
) -> np.ndarray | None:
    """A later batch's components under an earlier estimate. None if its files lack too many of the SNPs."""
    matches = [index.match(target) for target in saved_targets(ancestry_snp)]
    found = float(np.mean([match.fate == MATCHED for match in matches]))
    if found < _LEAST_FOUND:
        return None
    counts, _ = read_counts(filesets, samples, matches)
    loadings = np.array(ancestry_snp["loadings"].to_list())
    return project(counts, ancestry_snp["frequency"].to_numpy(), loadings) / found  # Absent SNPs pull towards 0.


def _candidates(located: Located, most: int) -> list[Target]:
    """Autosomal SNPs far from every matched panel SNP, in an order that is spread over the genome."""
    found = zip(located.targets, located.matches, strict=True)
    panel = sorted(target[:2] for target, match in found if target and match.sources)

    def is_apart(target: Target) -> bool:
        following = bisect_left(panel, (target.chrom, target.position - _APART))
        return following == len(panel) or panel[following] > (target.chrom, target.position + _APART)

    drawn = sorted(located.index.substitutions(), key=lambda target: (shuffled(target.position), target.chrom))[:most]
    return [target for target in drawn if target.chrom not in _NOT_AUTOSOMES and is_apart(target)]


def _read_common(
    filesets: Sequence[Fileset],
    index: SiteIndex,
    candidates: list[Target],
    samples: Samples,
    in_fit: np.ndarray,
    wanted: int,
) -> dict[Target, tuple[float, np.ndarray]]:
    """Frequency and calls of the first `wanted` candidates that are common and well called, read in a few rounds."""
    common: dict[Target, tuple[float, np.ndarray]] = {}
    tried = 0
    while len(common) < wanted and tried < len(candidates):
        expected = 1.2 * (wanted - len(common)) * (tried + 1) / (len(common) + 1)
        batch = candidates[tried : tried + 50 + min(int(expected), _ROUND_CELLS // len(in_fit))]
        counts, disagreed = read_counts(filesets, samples, [index.match(target) for target in batch], in_fit)
        called, frequency = call_statistics(counts.compress(in_fit, axis=1))
        is_common = np.minimum(frequency, 1 - frequency) > _LEAST_FREQUENCY - 1e-12
        good = np.flatnonzero(is_common & (called >= _LEAST_CALL_RATE * in_fit.sum()) & ~disagreed)
        common |= {batch[row]: (frequency[row], counts[row].copy()) for row in good[: wanted - len(common)]}
        tried += len(batch)
    return common
