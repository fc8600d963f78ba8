"""Principal components of ancestry (Patterson, Price and Reich 2006), and coarse groups in their space."""

from string import ascii_uppercase

import numpy as np

from omop_t2d.genetics.scores import weighted_sums

PEOPLE_PER_COMPONENT = 5
"""With fewer, a regression on the components would remove chance differences between people as well."""
_MOST_PEOPLE = 10_000
_NEIGHBOURS, _NEAR, _MOST_R2 = 100, 2_000_000, 0.2
_NOISE_MARGIN = 1.15
_MOST_GROUPS, _GROUPING_COMPONENTS, _SMALLEST_GROUP = 6, 5, 0.02


def fit_loadings(
    counts: np.ndarray, frequency: np.ndarray, places: np.ndarray, *, most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which SNPs to use, and their loadings on the components that stand out from noise.

    `counts` is SNPs by people, who are taken to be unrelated, and `places` ascends along the genome in bases. A SNP
    that is correlated with a near neighbour is left out, so that no component is one stretch of a chromosome. A
    component is kept if its eigenvalue clears the largest that one population would give: the Marchenko-Pastur edge,
    for the effective number of SNPs.
    """
    rng = np.random.default_rng(seed)
    matrix = _standardise(counts.take(_some(counts.shape[1], _MOST_PEOPLE, rng), axis=1), frequency)
    used, ld_score = _unlinked(matrix, places)
    matrix = matrix[used]
    snps, people = matrix.shape
    vectors, eigenvalues = _leading_vectors(matrix, min(most, people // (2 * PEOPLE_PER_COMPONENT)), rng)
    unexplained = np.einsum("ij,ij->i", matrix, matrix).sum(dtype=np.float64) - np.cumsum(eigenvalues) + eigenvalues
    edge = unexplained / (snps * people) * (np.sqrt(snps) + np.sqrt(people * ld_score)) ** 2
    kept = int(np.cumprod(eigenvalues > _NOISE_MARGIN * edge).sum())
    return used, vectors[:, :kept] / np.sqrt(snps)


def project(counts: np.ndarray, frequency: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """People by components, from SNPs by people. A missing call counts as the mean."""
    weights = loadings / _binomial_sd(frequency)[:, None]
    return weighted_sums(counts, weights, 2 * frequency) - 2 * frequency @ weights


def coarse_groups(components: np.ndarray, in_fit: np.ndarray, *, seed: int) -> list[str]:
    """Name each person's k-means group in the leading components, the largest `PC group A`.

    Ancestry is continuous, so the groups only describe. Their number is the largest whose silhouette is near the best.
    """
    from scipy.cluster.vq import kmeans, vq

    rng = np.random.default_rng(seed)
    points = components[:, :_GROUPING_COMPONENTS]
    points = points / (points[in_fit].std() or 1)
    fit = points[in_fit][_some(int(in_fit.sum()), 2_000, rng)]
    most = min(_MOST_GROUPS, points.shape[1] + 1, len(np.unique(fit, axis=0)))
    tried = [kmeans(fit, groups, iter=10, rng=rng)[0] for groups in range(2, most + 1)]
    scored = [(_silhouette(fit, centres), centres) for centres in tried]
    best = max((score for score, _ in scored), default=0)
    centres = [fit[:1], *(centres for score, centres in scored if score > 0.9 * best)][-1]
    sizes = np.bincount(vq(fit, centres)[0], minlength=len(centres))
    names = np.array([f"PC group {letter}" for letter in ascii_uppercase])
    return names[vq(points, centres[np.argsort(-sizes, kind="stable")])[0]].tolist()


def _silhouette(points: np.ndarray, centres: np.ndarray) -> float:
    """The mean silhouette by distance to centres, or 0 if a group is only a few outliers."""
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    if len(centres) < 2 or np.bincount(distances.argmin(axis=1)).min() < _SMALLEST_GROUP * len(points):
        return 0.0
    nearest, second = np.sort(distances, axis=1)[:, :2].T
    return float(np.mean(1 - nearest / second))


def _some(count: int, most: int, rng: np.random.Generator) -> np.ndarray:
    return np.sort(rng.choice(count, most, replace=False)) if count > most else np.arange(count)


def _binomial_sd(frequency: np.ndarray) -> np.ndarray:
    return np.sqrt(2 * frequency * (1 - frequency))


def _standardise(counts: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    matrix = counts.astype(np.float32, order="C")
    matrix -= (2 * frequency[:, None]).astype(np.float32)
    matrix /= _binomial_sd(frequency)[:, None].astype(np.float32)
    matrix[counts < 0] = 0
    return matrix


def _unlinked(matrix: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, float]:
    """Whether each SNP is nearly independent of the kept SNPs just before it, and the kept SNPs' mean LD score."""
    kept = np.ones(len(matrix), dtype=bool)
    squares = np.einsum("ij,ij->i", matrix, matrix) + 1e-9
    linkage = 0.0
    for start in range(0, len(matrix), _NEIGHBOURS):
        before, end = max(start - _NEIGHBOURS, 0), start + _NEIGHBOURS
        r2 = (matrix[start:end] @ matrix[before:end].T) ** 2 / np.outer(squares[start:end], squares[before:end])
        for snp, row in enumerate(r2 - 1 / matrix.shape[1], start):
            near = row[: snp - before][kept[before:snp] & (places[snp] - places[before:snp] < _NEAR)]
            kept[snp] = not (near > _MOST_R2).any()
            linkage += 2 * near.sum() * kept[snp]
    return kept, 1 + max(linkage, 0) / kept.sum()


def _leading_vectors(matrix: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Left singular vectors and squared singular values, by subspace iteration (Halko et al. 2011).

    It starts from, and takes its signs from, the people's side, so that counting the other allele changes nothing.
    """
    people = rng.standard_normal((matrix.shape[1], count + 8), dtype=np.float32)
    for _ in range(6):
        snps = np.linalg.qr(matrix @ people)[0]
        people = matrix.T @ snps
    scores, values, rotation = np.linalg.svd(people.astype(np.float64), full_matrices=False)
    vectors = snps @ rotation.T * np.where((scores**3).sum(axis=0) < 0, -1, 1)
    return vectors[:, :count], values[:count] ** 2
