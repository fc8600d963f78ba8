"""Genotypes with population structure and subtype-specific effects."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import special

from omop_t2d.synthetic.sampling import NO_SUBTYPE, Floats, Ints

POPULATIONS = {"eur": 0.55, "afr": 0.22, "amr": 0.15, "eas": 0.08}
SUBTYPE_CLUSTERS = ("Obesity", "Beta cell +PI", "Metabolic syndrome", "Lipodystrophy", "Beta cell -PI")
CASE_EFFECT, SUBTYPE_EFFECT = 0.5, 2.0
MISSING = -1


def draw_populations(people: int, *, seed: int = 0) -> Ints:
    """Each person's population, as a position in `POPULATIONS`."""
    return np.random.default_rng([seed, 1]).choice(len(POPULATIONS), people, p=list(POPULATIONS.values()))


def population_frequencies(rng: np.random.Generator, frequency: Floats, fst: float) -> Floats:
    """Allele frequencies, populations by SNPs, drifted from `frequency` as in Balding and Nichols (1995)."""
    ancestral = np.broadcast_to(np.clip(frequency, 0.005, 0.995), (len(POPULATIONS), frequency.size))
    if fst == 0:
        return ancestral
    return rng.beta(ancestral * (1 - fst) / fst, (1 - ancestral) * (1 - fst) / fst)


def panel_counts(
    panel: pl.DataFrame,
    labels: Ints,
    subtypes: Ints,
    populations: Ints,
    *,
    fst: float = 0.1,
    case_effect: float = CASE_EFFECT,
    subtype_effect: float = SUBTYPE_EFFECT,
    missing: float = 0.002,
    seed: int = 0,
) -> NDArray[np.int8]:
    """Risk-allele counts, people by the panel's SNPs, with -1 for a missing call.

    A case's log odds of a risk allele rise by `case_effect` times its beta. In subtype k they rise by `subtype_effect`
    times beta more at the SNPs of `SUBTYPE_CLUSTERS[k]`. SNPs are independent within a population, and `fst` sets how
    far the populations lie apart (continents are near 0.1).
    """
    rng = np.random.default_rng([seed, 2])
    frequency, group = panel_frequencies(
        rng, panel, labels, subtypes, populations, fst=fst, case_effect=case_effect, subtype_effect=subtype_effect
    )
    return np.ascontiguousarray(draw_counts(rng, frequency, group, missing=missing).T)


def panel_frequencies(
    rng: np.random.Generator,
    panel: pl.DataFrame,
    labels: Ints,
    subtypes: Ints,
    populations: Ints,
    *,
    fst: float,
    case_effect: float,
    subtype_effect: float,
) -> tuple[Floats, Ints]:
    """Risk-allele frequencies, SNPs by groups of like people, and each person's group."""
    kinds, group = np.unique(np.stack([populations, labels, subtypes]), axis=1, return_inverse=True)
    population, label, subtype = kinds
    own_cluster = np.array(SUBTYPE_CLUSTERS)[subtype % len(SUBTYPE_CLUSTERS)] == panel["cluster"].to_numpy()[:, None]
    effect = case_effect * label + subtype_effect * (own_cluster & (subtype != NO_SUBTYPE))
    drifted = population_frequencies(rng, panel["risk_allele_frequency"].to_numpy(), fst)
    return special.expit(special.logit(drifted[population].T) + effect * panel["beta"].to_numpy()[:, None]), group


def draw_counts(rng: np.random.Generator, frequency: Floats, group: Ints, *, missing: float) -> NDArray[np.int8]:
    """Allele counts in Hardy-Weinberg proportions, SNPs by people, from frequencies that are SNPs by groups."""
    counts = np.empty((len(frequency), group.size), dtype=np.int8)
    for row, by_group in zip(counts, frequency.astype(np.float32), strict=True):
        uniform = rng.random(group.size, dtype=np.float32)
        row[:] = uniform < (by_group**2)[group]
        row += uniform < (1 - (1 - by_group) ** 2)[group]
        row[rng.integers(group.size, size=rng.binomial(group.size, missing))] = MISSING
    return counts
