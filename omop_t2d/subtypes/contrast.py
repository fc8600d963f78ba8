"""Cases' records, seen against what also varies among controls.

Most of the variation between records is their length and ordinary comorbidity. Controls show both, so their leading
principal components are damped to the level of noise. What is left is what sets cases apart.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

MOST_COMPONENTS = 64
VARIANCE_FLOOR = 0.05
"""Added to a scaled code's variance, which is about 1, so that a code that nobody has weighs nothing."""


def scale_records(codes: csr_array, scale: np.ndarray, typical_size: float) -> csr_array:
    """`codes` with each column times its `scale`, and long records damped so that all are about as noisy."""
    sizes = np.diff(codes.indptr)
    damping = np.sqrt(1.2 * typical_size / (sizes + 0.2 * typical_size))
    values = (scale[codes.indices] * np.repeat(damping, sizes)).astype(np.float32)
    return csr_array((values, codes.indices, codes.indptr), shape=codes.shape)


def leading_components(matrix: csr_array | np.ndarray, most: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The uncentred principal axes that stand out from noise, as columns, and the noise's share of each's variance.

    Noise alone reaches the upper edge of the Marchenko-Pastur law, so the number of axes comes from the data.
    """
    people, columns = matrix.shape
    _, singular, axes = randomized_svd(
        matrix, max(1, min(most, people // 4, columns // 4)), n_iter=3, random_state=seed
    )
    variances = singular**2 / people
    by_column = (matrix * matrix).sum(axis=0) / people
    kept = np.ones(len(variances), bool)
    for _ in range(5):
        left = (by_column - variances[kept] @ axes[kept] ** 2).clip(1e-9)
        # Columns differ in variance, and those that hardly vary add little noise.
        noise = left @ left / left.sum()
        kept = variances > noise * (1 + np.sqrt(left.sum() / noise / people)) ** 2
    return axes[kept].T, noise / variances[kept]


@dataclass(frozen=True)
class Contrast:
    """Scaled records of cases, with the background that their controls show."""

    cases: csr_array
    squares: csr_array
    scale: np.ndarray
    typical_size: float
    axes: np.ndarray
    damping: np.ndarray
    control_mean: np.ndarray
    control_variance: np.ndarray

    @classmethod
    def of(cls, cases: csr_array, controls: csr_array, *, seed: int = 0) -> Self:
        """The contrast between two 0/1 matrices of people by codes."""
        people = cases.shape[0] + controls.shape[0]
        prevalence = (cases.mean(axis=0) + controls.mean(axis=0)) / 2
        scale = 1 / np.sqrt(prevalence * (1 - prevalence).clip(0) + 2 / people + 1e-3)
        typical_size = max((cases.nnz + controls.nnz) / people, 1)
        cases, controls = (scale_records(group, scale, typical_size) for group in (cases, controls))
        axes, noise_share = leading_components(controls, MOST_COMPONENTS, seed)
        damping = 1 - np.sqrt(noise_share)
        damping[:1] = 1  # The first axis is the typical record, so this takes out record length altogether.
        moments = controls.mean(axis=0), controls.power(2).mean(axis=0) / controls.shape[0]
        return cls(cases, cases.power(2), scale, typical_size, axes, damping.astype(np.float32), *moments)

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Vectors over codes with the background damped. The map is symmetric, so it serves means and weights alike."""
        columns = columns.astype(np.float32)
        return columns - self.axes @ (self.damping[:, None] * (self.axes.T @ columns))

    @cached_property
    def variance(self) -> np.ndarray:
        """Each scaled code's mean square among cases."""
        return self.squares.mean(axis=0) + VARIANCE_FLOOR

    @cached_property
    def enrichment(self) -> np.ndarray:
        """Each code's excess in cases over controls, beyond the background, in standard errors."""
        excess = self.whiten((self.cases.mean(axis=0) - self.control_mean)[:, None])[:, 0]
        return excess / np.sqrt(self.variance / self.cases.shape[0] + self.control_variance)

    @cached_property
    def risk_weights(self) -> np.ndarray:
        """Linear discriminant weights of the scaled codes, for cases against controls."""
        return self.whiten((self.enrichment / np.sqrt(self.variance))[:, None])[:, 0]
