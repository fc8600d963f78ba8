"""Subtypes of cases, learned together with the codes and SNPs that mark them.

The start is spectral: k-means on the directions in which cases leave the controls. Directions, not distances, so that
cases are divided by the kind of their illness and not by its degree. Spare clusters are dropped one by one. Then
markers and members are updated in turn (classification EM).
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

NOISE_AXIS = 8
"""The axis this many past the number of subtypes is taken to be noise."""
STANDS_OUT = 1.5
"""An axis stands out if it has this many times the variance of that one."""
MOST_FURTHER_AXES = 4
SPARE_CLUSTERS = 2
UNREMARKABLE = 0.15
"""The share of cases, nearest to the controls, who start in a cluster of their own."""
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
    """Cases' coordinates on the main axes of their departure from controls: enough for `count` subtypes.

    A subtype's codes are more common in cases as a whole, so such codes are given more weight.
    """
    weights = np.sqrt(contrast.enrichment.clip(0.1, 6) / contrast.variance).astype(np.float32)[:, None]
    axes = np.random.default_rng(seed).normal(size=(len(weights), count + NOISE_AXIS + 4))
    for _ in range(6):
        coordinates = contrast.cases @ contrast.whiten(weights * axes)
        axes = linalg.qr(weights * contrast.whiten(contrast.cases.T @ coordinates), mode="economic")[0]
    left, singular, _ = np.linalg.svd(contrast.cases @ contrast.whiten(weights * axes), full_matrices=False)
    return (left * singular)[:, : count + NOISE_AXIS]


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
    """Divide the cases of `contrast` into `count` subtypes. `start` may hold `departures` for as many or more."""
    start = departures(contrast, count, seed=seed) if start is None else start
    labels, clusters = _first_labels(start, count, seed)
    for present in range(clusters, count, -1):
        labels = _drop_one(characterise(contrast, labels, present))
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


def _first_labels(start: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, int]:
    """More clusters than `count`, and how many: k-means would sooner halve a large subtype than find a small one."""
    variances = (start[:, : count + NOISE_AXIS] ** 2).sum(axis=0)
    # Gradients of severity can take the first axes, so further ones are kept while they stand out.
    axes = int(np.clip((variances > STANDS_OUT * variances[-1]).sum(), count, count + MOST_FURTHER_AXES))
    labels = k_means(normalize(start[:, :axes]), axes + SPARE_CLUSTERS, seed=seed).labels_
    # Cases who hardly depart have no direction, and may be a subtype without codes of its own.
    distance = np.linalg.norm(start[:, :axes], axis=1)
    return np.where(
        distance < np.quantile(distance, UNREMARKABLE), axes + SPARE_CLUSTERS, labels
    ), axes + SPARE_CLUSTERS + 1


def _drop_one(fit: Coclustering) -> np.ndarray:
    """The labels without an empty cluster, or else without the less exclusive of the two that are most alike."""
    evidence, shares = fit.codes.evidence, fit.model.shares
    centred = normalize(evidence - evidence.mean(axis=0), axis=0)
    likeness = centred.T @ centred
    pair = np.array(np.unravel_index((likeness - 3 * np.eye(len(shares))).argmax(), likeness.shape))
    sizes = np.bincount(fit.labels, minlength=len(shares))
    dropped = pair[likeness[pair].clip(max=0).sum(axis=1).argmax()] if sizes.all() else sizes.argmin()
    return np.delete(evidence + np.log(shares), dropped, axis=1).argmax(axis=1)
