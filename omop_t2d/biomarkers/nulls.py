"""Data like a cohort's but with no groups in it, for the test of structure."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from omop_t2d.biomarkers.lognormal import LogNormal, matrix_root

_CALIBRATION_DRAWS = 20_000
_CALIBRATION_ROUNDS = 5

Sampler = Callable[[np.random.Generator], np.ndarray]
"""Draws one data set, people by variables."""


def lognormal_null(
    measured: np.ndarray, derive: Callable[[np.ndarray], np.ndarray], *, rng: np.random.Generator
) -> Sampler:
    """Aoki's virtual patients, drawn from one log-normal with the moments and correlations of `measured`.

    `derive` turns measured values into clustered ones, with NaN for a row outside HOMA2's range. The cohort has
    already lost such rows, so the log-normal is widened until what is left of it matches the cohort.
    """
    model = target = LogNormal.like(measured)
    normals = rng.standard_normal((measured.shape[1], _CALIBRATION_DRAWS))
    for _ in range(_CALIBRATION_ROUNDS):
        drawn = model.from_normals(normals)
        left = LogNormal.like(drawn[np.isfinite(derive(drawn)).all(axis=1)])
        model = LogNormal(model.mean * target.mean / left.mean, model.sd * target.sd / left.sd, target.correlation)

    def draw(rng: np.random.Generator) -> np.ndarray:
        batches: list[np.ndarray] = []
        while sum(map(len, batches)) < len(measured):
            batch = derive(model.from_normals(rng.standard_normal(measured.T.shape)))
            batches.append(batch[np.isfinite(batch).all(axis=1)])
        return np.concatenate(batches)[: len(measured)]

    return draw


def copula_null(values: np.ndarray) -> Sampler:
    """Each variable's own values, paired afresh as in one normal cloud with the same rank correlations.

    Skew alone makes k-means clusters tight, so a variable that is not log-normal can beat the log-normal null.
    """
    ordered = np.sort(values, axis=0).T
    ranks = [
        (np.searchsorted(known, column, "left") + np.searchsorted(known, column, "right")) / 2
        for known, column in zip(ordered, values.T, strict=True)
    ]
    root = matrix_root(np.corrcoef(ndtri(np.array(ranks) / len(values))))

    def draw(rng: np.random.Generator) -> np.ndarray:
        paired = np.empty_like(ordered)
        np.put_along_axis(paired, (root @ rng.standard_normal(ordered.shape)).argsort(axis=1), ordered, axis=1)
        return paired.T

    return draw
