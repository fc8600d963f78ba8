"""k-means for the thousands of small fits that the bootstrap, the null and the virtual patients need.

It finds what scikit-learn's `KMeans` finds, several times sooner in so few dimensions: the starts advance together in
one matrix product, and momentum shortens the long drift that Lloyd's algorithm has in data without real clusters.
"""

from typing import NamedTuple

import numpy as np

_TOLERANCE = 3e-4
_ROUGH_TOLERANCE = 3e-3
_MAX_ITERATIONS = 300
_MOMENTUM = 0.7
_CACHE_CELLS = 200_000
_SCREENED_POINTS = 10_000


class Clustering(NamedTuple):
    """The centres, a row each, and the sum of squares within clusters as a share of the total."""

    centres: np.ndarray
    unexplained: float


def kmeans(points: np.ndarray, clusters: int, *, starts: int, rng: np.random.Generator) -> Clustering:
    """The tightest clustering of standardised `points` from `starts` random choices of rows, as R's `kmeans` starts.

    With very many points the starts run on a sample, and the one that then suits all points best is fitted to all.

    >>> points = np.array([[-1.0], [-0.8], [0.8], [1.0]])
    >>> centres, unexplained = kmeans(points, 2, starts=5, rng=np.random.default_rng(0))
    >>> np.sort(centres.ravel()).round(3).tolist(), round(unexplained, 3)
    ([-0.9, 0.9], 0.012)
    """
    columns = np.ones((points.shape[1] + 1, len(points)), dtype=np.float32)
    columns[:-1] = points.T
    chosen = points[rng.integers(len(points), size=(starts, clusters))]
    # The jitter parts two centres that start on equal rows.
    centres = (chosen + rng.normal(scale=1e-2, size=chosen.shape)).astype(np.float32)
    if len(points) > 2 * _SCREENED_POINTS:
        sample = columns.take(rng.choice(len(points), _SCREENED_POINTS, replace=False), axis=1)
        rough, _ = _fit(sample, centres, tolerance=_ROUGH_TOLERANCE)
        stepped, explained = _fit(columns, rough, tolerance=np.inf)
        centres = stepped[[explained.argmax()]]
    centres, explained = _fit(columns, centres, tolerance=_TOLERANCE)
    total = np.square(columns[:-1]).sum(dtype=np.float64)
    spread = total - np.square(columns[:-1].sum(axis=1, dtype=np.float64)).sum() / len(points)
    return Clustering(centres[explained.argmax()].astype(np.float64), float((total - explained.max()) / spread))


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The row of `centres` that is closest to each point."""
    centres = centres.astype(points.dtype)
    closeness = centres @ points.T - np.square(centres).sum(axis=1, keepdims=True) / 2
    # The same as argmax, which is slow along so short an axis.
    return ((closeness == closeness.max(axis=0)) * np.arange(len(centres), dtype=np.int8)[:, None]).max(axis=0)


def _fit(columns: np.ndarray, starts: np.ndarray, *, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Each start's centres and the sum of squares that they explain, as many at a time as stay in the cache."""
    together = max(1, _CACHE_CELLS // (starts.shape[1] * columns.shape[1]))
    runs = [_lloyd(columns, starts[first : first + together], tolerance) for first in range(0, len(starts), together)]
    centres, sizes = (np.concatenate(parts) for parts in zip(*runs, strict=True))
    explained = np.einsum("sk,skd->s", sizes, np.square(centres, dtype=np.float64))
    # A point exactly as near to two centres is counted twice, which must not make its start look better.
    explained *= columns.shape[1] / sizes.sum(axis=1)
    return centres, explained


def _lloyd(columns: np.ndarray, centres: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Converged centres (start, cluster, variable) and cluster sizes. `columns` holds the points over a row of ones."""
    final, sizes = centres.copy(), np.zeros(centres.shape[:2])
    running, previous = np.arange(len(centres)), centres
    for iteration in range(_MAX_ITERATIONS):
        totals = _cluster_totals(columns, centres)
        means = np.divide(totals[..., :-1], totals[..., -1:], out=centres.copy(), where=totals[..., -1:] > 0)
        final[running], sizes[running] = means, totals[..., -1]
        step, drift = means - centres, means - previous
        moving = np.abs(step).max(axis=(1, 2)) > tolerance
        if not moving.any():
            break
        keeps_course = np.einsum("skd,skd->s", step, drift) > 0
        drift *= keeps_course[:, None, None] * np.float32(_MOMENTUM if iteration > 2 else 0)
        running, centres, previous = running[moving], (means + drift)[moving], means[moving]
    return final, sizes


def _cluster_totals(columns: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each start and cluster, the sum of the points nearest to it, and last their number."""
    starts, clusters, _ = centres.shape
    planes = np.concatenate([centres, np.square(centres).sum(axis=2, keepdims=True) / -2], axis=2)
    closeness = (planes.reshape(starts * clusters, -1) @ columns).reshape(starts, clusters, -1)
    member = np.equal(closeness, closeness.max(axis=1, keepdims=True), out=closeness)
    return (member.reshape(starts * clusters, -1) @ columns.T).reshape(starts, clusters, -1)
