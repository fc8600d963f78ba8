"""Whether four clusters are the right number, whether they are stable, and whether they are more than one cloud."""

from typing import NamedTuple

import numpy as np

from omop_t2d.biomarkers.ahlqvist import Centres, fit_centres, standardised
from omop_t2d.biomarkers.kmeans import kmeans, nearest
from omop_t2d.biomarkers.nulls import Sampler
from omop_t2d.biomarkers.tables import SUBTYPES

_REFIT_STARTS = 20
_SILHOUETTE_PEOPLE = 2000


class Stability(NamedTuple):
    """Each cluster's mean Jaccard index, and each person's share of refits that keep their subtype."""

    jaccard: np.ndarray
    certainty: np.ndarray


class StructureTest(NamedTuple):
    """The share of the sum of squares left within four clusters: in the data, and in each null data set."""

    unexplained: float
    null: np.ndarray

    @property
    def p_value(self) -> float:
        """The chance that data with no groups clusters as tightly."""
        return float((1 + np.sum(self.null <= self.unexplained)) / (1 + len(self.null)))


def bootstrap(
    values: np.ndarray, training: np.ndarray, fitted: Centres, *, resamples: int, rng: np.random.Generator
) -> Stability:
    """Refit on resamples of the rows `training` of `values`, and compare with `fitted`.

    Jaccard is Hennig's (Comput Stat Data Anal 52:258, 2007): on the people drawn, each cluster against the most
    similar one of the refit. Certainty is for every row, with the refit's clusters named after the fitted ones.
    """
    clusters, labels = len(SUBTYPES), fitted.assign(values)
    similarity, kept = np.zeros(clusters), np.zeros(len(values))
    for _ in range(resamples):
        drawn = rng.choice(training, len(training))
        relabelled = fit_centres(values[drawn], fitted.centres, starts=_REFIT_STARTS, rng=rng).assign(values)
        kept += relabelled == labels
        pairs = (labels * clusters + relabelled)[np.bincount(drawn, minlength=len(values)) > 0]
        both = np.bincount(pairs, minlength=clusters**2).reshape(clusters, clusters)
        either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
        similarity += (both / np.maximum(either, 1)).max(axis=1)
    return Stability(similarity / resamples, kept / resamples)


def elbow(values: np.ndarray, *, max_clusters: int, starts: int, rng: np.random.Generator) -> list[dict]:
    """For each number of clusters from 1, the share left unexplained, the mean silhouette width, and if it is best."""
    points = standardised(values)[0]
    sample = points[rng.permutation(len(points))[:_SILHOUETTE_PEOPLE]]
    squares = np.square(sample).sum(axis=1)
    distances = np.sqrt((squares[:, None] + squares - 2 * sample @ sample.T).clip(0))
    curve: list[dict] = [{"clusters": 1, "unexplained": 1.0, "silhouette": None}]
    for clusters in range(2, max_clusters + 1):
        centres, unexplained = kmeans(points, clusters, starts=starts, rng=rng)
        width = silhouette(distances, nearest(sample, centres))
        curve.append({"clusters": clusters, "unexplained": unexplained, "silhouette": width})
    best = max(curve, key=lambda point: point["silhouette"] or -1)
    return [{**point, "is_best": point is best} for point in curve]


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float | None:
    """Rousseeuw's mean silhouette width, from the distances between all points. None for a single cluster."""
    member = labels[:, None] == np.unique(labels)
    if member.shape[1] < 2:
        return None
    totals, sizes = distances @ member, member.sum(axis=0)
    fellows = member @ sizes - 1
    within = totals[member] / np.maximum(fellows, 1)
    between = np.where(member, np.inf, totals / sizes).min(axis=1)
    return float(np.mean((fellows > 0) * (between - within) / np.maximum(within, between)))


def structure_test(values: np.ndarray, null: Sampler, *, samples: int, rng: np.random.Generator) -> StructureTest:
    """Cluster `values` and `samples` draws of `null` in just the same way (after SigClust: Liu et al. 2008)."""

    def unexplained(data: np.ndarray) -> float:
        return kmeans(standardised(data)[0], len(SUBTYPES), starts=_REFIT_STARTS, rng=rng).unexplained

    return StructureTest(unexplained(values), np.array([unexplained(null(rng)) for _ in range(samples)]))
