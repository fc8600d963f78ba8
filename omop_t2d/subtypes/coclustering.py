"""Subtypes of cases, learned together with the codes and SNPs that mark them.

The start is spectral: k-means on the directions in which cases leave the controls. Directions, not distances, so that
cases are divided by the kind of their illness and not by its degree. Then markers and members are updated in turn
(classification EM; Celeux and Govaert 1992).
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from omop_t2d.subtypes.contrast import Contrast
from omop_t2d.subtypes.model import SubtypeModel
from omop_t2d.subtypes.signatures import Alleles, Signatures, code_signatures, snp_signatures

SPARE = 2
"""k-means would sooner split a large subtype than find a small one, so it starts with more, which are then merged."""
MOST_ROUNDS = 15
SETTLED = 0.002
"""The updates stop when a smaller share of the cases than this changes subtype."""


@dataclass(frozen=True)
class Coclustering:
    """The frozen model, with the markers that it was made from."""

    model: SubtypeModel
    labels: np.ndarray
    codes: Signatures
    snps: Signatures | None


def departures(contrast: Contrast, count: int, *, seed: int = 0) -> np.ndarray:
    """Cases' coordinates on the `count` main axes of their departure from controls, by subspace iteration.

    A subtype's codes are more common in cases as a whole, so such codes are given more weight.
    """
    weights = np.sqrt(contrast.enrichment.clip(0.1, 6) / contrast.variance).astype(np.float32)[:, None]
    axes = np.random.default_rng(seed).normal(size=(len(weights), count + 8))
    for _ in range(6):
        coordinates = contrast.cases @ contrast.whiten(weights * axes)
        axes = linalg.qr(weights * contrast.whiten(contrast.cases.T @ coordinates), mode="economic")[0]
    left, singular, _ = np.linalg.svd(contrast.cases @ contrast.whiten(weights * axes), full_matrices=False)
    return (left * singular)[:, :count]


def k_means(points: np.ndarray, count: int, *, seed: int) -> KMeans:
    """A fitted k-means. Too few distinct points leave a cluster empty, which the verdict calls a collapse."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, n_init=5, random_state=seed).fit(points)


def cocluster(
    contrast: Contrast,
    count: int,
    *,
    alleles: Alleles | None = None,
    start: np.ndarray | None = None,
    seed: int = 0,
) -> Coclustering:
    """Divide the cases of `contrast` into `count` subtypes. `start` may hold their `departures`, `count` or more."""
    start = departures(contrast, count, seed=seed) if start is None else start
    labels = k_means(normalize(start[:, :count]), count + SPARE, seed=seed).labels_
    for present in range(count + SPARE, count, -1):
        labels = _merge_closest(characterise(contrast, labels, present))
    for _ in range(MOST_ROUNDS):
        previous, labels = labels, characterise(contrast, labels, count, alleles=alleles).labels
        if np.mean(labels != previous) < SETTLED:
            break
    return characterise(contrast, labels, count, alleles=alleles)


def characterise(contrast: Contrast, labels: np.ndarray, count: int, *, alleles: Alleles | None = None) -> Coclustering:
    """The markers of the subtypes in `labels`, and the subtypes that those markers give in turn."""
    members = np.eye(count, dtype=np.float32)[labels]
    shares = (np.bincount(labels, minlength=count) + 1e-6) / len(labels)
    codes = code_signatures(contrast, members)
    fields = [
        shares,
        contrast.scale,
        np.array([contrast.typical_size]),
        codes.weights,
        codes.offsets,
        contrast.risk_weights,
    ]
    log_odds = np.log(shares) + codes.evidence
    snps = None
    if alleles is not None:
        snps = snp_signatures(alleles, members)
        fields += [alleles.mean, snps.weights, snps.offsets]
        log_odds += snps.evidence
    return Coclustering(SubtypeModel(*fields), log_odds.argmax(axis=1), codes, snps)


def _merge_closest(fit: Coclustering) -> np.ndarray:
    """The labels with one subtype fewer: an empty one goes, or else the two whose codes go together most are joined."""
    evidence = normalize(fit.codes.evidence - fit.codes.evidence.mean(axis=0), axis=0)
    likeness = evidence.T @ evidence + 2 * (np.bincount(fit.labels, minlength=evidence.shape[1]) == 0)[:, None]
    np.fill_diagonal(likeness, -np.inf)
    gone, kept = np.unravel_index(likeness.argmax(), likeness.shape)
    labels = np.where(fit.labels == gone, kept, fit.labels)
    return labels - (labels > gone)
