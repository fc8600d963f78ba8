"""Given who is in which subtype, the codes and SNPs that mark each one.

Each code or SNP either marks a subtype or does not (a spike-and-slab prior, whose share of markers is estimated). That
is the clustering of codes and SNPs, and it keeps the thousands that mark nothing from drowning the rest.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from omop_t2d.incidence import MISSING_CALL
from omop_t2d.subtypes.contrast import VARIANCE_FLOOR, Contrast, leading_components
from omop_t2d.subtypes.model import centred_calls

SLAB_VARIANCE = 6.0
"""Prior variance of a marker's effect, in squared standard errors."""
MOST_ANCESTRY_AXES = 10
TINY = 1e-9
THRESHOLD = 1 / 3
"""Where a score favours a subtype, on the way from the others' mean to its own. Counts spread as they rise, so this is
short of half way."""


@dataclass(frozen=True)
class Signatures:
    """Codes or SNPs by subtypes, and the evidence that they give on each case."""

    weights: np.ndarray
    offsets: np.ndarray
    z: np.ndarray
    """The excess in the subtype, in standard errors."""
    marks: np.ndarray
    """Probability of marking the subtype."""
    evidence: np.ndarray
    """Cases by subtypes: log likelihood ratios."""


@dataclass(frozen=True)
class Alleles:
    """Cases' standardised genotypes, with the axes of ancestry that no subtype may use."""

    counts: np.ndarray
    standardized: np.ndarray
    called: np.ndarray
    """Each case's share of SNPs with a call."""
    mean: np.ndarray
    sd: np.ndarray
    ancestry: np.ndarray
    """SNPs by axes."""
    scores: np.ndarray
    """SNPs by the panel's clusters: the direction of each cluster's genetic score, free of ancestry, of length 1."""

    @classmethod
    def of(cls, cases: np.ndarray, controls: np.ndarray, score_weights: np.ndarray, *, seed: int = 0) -> Self:
        """From risk-allele counts. SNPs are taken to be independent but for ancestry, as a panel's index SNPs are."""
        counts = np.concatenate([cases, controls])
        called = counts != MISSING_CALL
        calls = called.sum(axis=0).clip(1)
        mean = counts.sum(axis=0, where=called) / calls
        standardized = centred_calls(counts, mean)
        sd = np.sqrt(np.einsum("ij,ij->j", standardized, standardized) / calls + 0.01).astype(np.float32)
        standardized /= sd
        ancestry, _ = leading_components(standardized[called.any(axis=1)], MOST_ANCESTRY_AXES, seed)
        scores = _without(score_weights * sd[:, None], ancestry)
        scores /= np.linalg.norm(scores, axis=0) + TINY
        return cls(
            cases, standardized[: len(cases)].copy(), called[: len(cases)].mean(axis=1), mean, sd, ancestry, scores
        )

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, counts=self.counts[rows], standardized=self.standardized[rows], called=self.called[rows])


def code_signatures(contrast: Contrast, members: np.ndarray) -> Signatures:
    """The codes raised in each subtype over both controls and the typical subtype. `members` is cases by subtypes."""
    people, count = members.shape
    sizes = members.sum(axis=0) + TINY
    means = contrast.whiten(contrast.cases.T @ members / sizes)
    # What all subtypes share is diabetes itself, and says nothing of its kind.
    shared = np.sort(means, axis=1)[:, [(count - 1) // 2]].clip(0)
    excess = means - shared
    squares = contrast.squares.T @ members
    total = squares.sum(axis=1, keepdims=True)
    z = excess * np.sqrt(sizes / (total / people + VARIANCE_FLOOR))
    marks = _raised(z)
    # A code's variance grows with its prevalence. Averaging it in and out of the subtype gives about the log ratio.
    variance = (squares / sizes + (total - squares) / (people - sizes).clip(1)) / 2 + VARIANCE_FLOOR
    weights = contrast.whiten(excess * marks / variance)
    scores = contrast.cases @ weights
    slope, thresholds = _calibration(scores, members, sizes)
    return Signatures(slope * weights, slope * thresholds, z, marks, slope * (scores - thresholds))


def snp_signatures(alleles: Alleles, members: np.ndarray) -> Signatures:
    """The SNPs that differ by subtype beyond ancestry, alone or, as most effects are tiny, along a cluster's score."""
    sizes = alleles.called @ members + TINY
    means = alleles.standardized.T @ members / sizes
    excess = _without(means - (means @ sizes / sizes.sum())[:, None], alleles.ancestry)
    by_score = alleles.scores.T @ excess
    shared = alleles.scores @ (by_score * marker_probability(by_score * np.sqrt(sizes)))
    own_marks = marker_probability((excess - shared) * np.sqrt(sizes))
    effects = _without(shared + (excess - shared) * own_marks, alleles.ancestry).astype(np.float32)
    offsets = (effects**2).sum(axis=0) / 2 + (means @ sizes / sizes.sum()) @ effects
    evidence = alleles.standardized @ effects - alleles.called[:, None] * offsets
    in_score = np.eye(by_score.shape[0])[np.abs(alleles.scores).argmax(axis=1)]
    marks = np.maximum(own_marks * (excess > 0), in_score @ _raised(by_score * np.sqrt(sizes)))
    return Signatures(effects / alleles.sd[:, None], offsets, excess * np.sqrt(sizes), marks, evidence)


def marker_probability(z: np.ndarray) -> np.ndarray:
    """The probability that each z-score is more than noise, by empirical Bayes.

    >>> marker_probability(np.array([0.0] * 98 + [2.0, 6.0]))[-3:].round(1)
    array([0., 0., 1.])
    """
    log_bayes_factor = (z**2 * SLAB_VARIANCE / (1 + SLAB_VARIANCE) - np.log1p(SLAB_VARIANCE)) / 2
    share = 0.02
    for _ in range(8):
        probability = expit(log_bayes_factor + np.log(share / (1 - share)))
        share = (probability.sum() + 0.1) / (z.size + 5)
    return probability


def _raised(z: np.ndarray) -> np.ndarray:
    return marker_probability(z.clip(0)) * (z > 0)


def _calibration(scores: np.ndarray, members: np.ndarray, sizes: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and thresholds that turn scores into log likelihood ratios.

    The mean of a log likelihood ratio is about half its variance, which fixes the slope.
    """
    shares, means = sizes / sizes.sum(), members.T @ scores / sizes[:, None]
    own = means.diagonal()
    lead = own[:, None] - means
    spread = members.T @ ((scores * members).sum(axis=1, keepdims=True) - scores) ** 2 / sizes[:, None] - lead**2
    slope = 2 * (shares @ lead @ shares) / max(shares @ spread @ shares, 1e-3)
    others = (shares @ means - shares * own) / (1 - shares).clip(TINY)
    return max(float(slope), 0), others + THRESHOLD * (own - others)


def _without(columns: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return columns - axes @ (axes.T @ columns)
