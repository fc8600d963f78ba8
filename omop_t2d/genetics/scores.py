"""Genetic risk scores as in Zhang et al. (2025), and their scale."""

import numpy as np
import polars as pl

from omop_t2d.genetics.tables import GENETIC_SCORE_SCALE, TOTAL

_BLOCK_CELLS = 2**17
_NO_VARIATION = 1e-9
"""An SD below this is rounding error."""


def call_statistics(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each SNP's number of calls and the frequency of its allele (NaN with no call), from SNPs by people.

    >>> call_statistics(np.array([[0, 1, -1], [2, 2, 2]], dtype=np.int8))
    (array([2, 3]), array([0.25, 1.  ]))
    """
    called = np.array([np.count_nonzero(row >= 0) for row in counts], dtype=np.int64)
    copies = np.array([np.count_nonzero(row > 0) + np.count_nonzero(row > 1) for row in counts])
    return called, copies / np.where(called, 2 * called, np.nan)


def weighted_sums(counts: np.ndarray, weights: np.ndarray, imputed: np.ndarray) -> np.ndarray:
    """People by scores, from `counts` (SNPs by people), `weights` (SNPs by scores) and what a missing call counts as.

    >>> weighted_sums(np.array([[2, -1], [1, 1]], dtype=np.int8), np.array([[1.0], [10.0]]), np.array([0.5, 0.0]))
    array([[12. ],
           [10.5]])
    """
    sums = np.zeros((weights.shape[1], counts.shape[1]))
    width = max(_BLOCK_CELLS // max(len(counts), 1), 64)  # Blocks of people that stay in cache as floats.
    for start in range(0, counts.shape[1], width):
        calls = np.ascontiguousarray(counts[:, start : start + width])
        block = calls.astype(np.float64)
        missing = np.flatnonzero(calls < 0)
        block.ravel()[missing] = imputed[missing // calls.shape[1]]
        sums[:, start : start + width] = weights.T @ block
    return sums.T


def cluster_weights(snps: pl.DataFrame) -> tuple[list[str], np.ndarray]:
    """The clusters of `snps` with the total last, and each SNP's weight in each."""
    clusters = snps["cluster"].drop_nulls().unique().sort().to_list()
    members = [snps["cluster"].eq_missing(cluster).to_numpy() for cluster in clusters]
    return [*clusters, TOTAL], np.column_stack([*members, np.ones(snps.height)]) * snps["beta"].to_numpy()[:, None]


def fit_scale(clusters: list[str], raw: np.ndarray, components: np.ndarray | None) -> pl.DataFrame:
    """`genetic_score_scale` from the people of the fit: means and SDs, and a least-squares fit on `components`.

    People whose components are NaN count only towards the mean and SD.
    """
    sd = raw.std(axis=0)
    scale = {"cluster": clusters, "people": len(raw), "mean": raw.mean(axis=0), "sd": sd}
    if components is None:
        return GENETIC_SCORE_SCALE.of(pl.DataFrame(scale).to_dicts())
    known = ~np.isnan(components).any(axis=1)
    scores, centre = raw[known], components[known].mean(axis=0)
    slopes = np.linalg.lstsq(components[known] - centre, scores - scores.mean(axis=0))[0]
    residual_sd = (scores - components[known] @ slopes).std(axis=0)
    scale |= {
        "intercept": scores.mean(axis=0) - centre @ slopes,
        "slopes": pl.Series(slopes.T.tolist(), dtype=pl.List(pl.Float64)),
        "residual_sd": residual_sd,
        "ancestry_r2": 1 - _per_sd(residual_sd, scores.std(axis=0)) ** 2,
    }
    return GENETIC_SCORE_SCALE.conform(pl.DataFrame(scale))


def on_scale(raw: np.ndarray, scale: pl.DataFrame, components: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Standardised and adjusted scores, people by clusters. NaN where there is none."""
    standardized = _per_sd(raw - scale["mean"].to_numpy(), scale["sd"].to_numpy())
    if components is None:
        return standardized, np.full_like(raw, np.nan)
    expected = scale["intercept"].to_numpy() + components @ np.array(scale["slopes"].to_list()).T
    return standardized, _per_sd(raw - expected, scale["residual_sd"].to_numpy())


def _per_sd(values: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return values / np.where(sd > _NO_VARIATION, sd, np.nan)
