"""One correlated log-normal: the source of Aoki's virtual patients, and the null of the test of structure."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class LogNormal:
    """Means and standard deviations on the natural scale, and the correlations of the logarithms."""

    mean: np.ndarray
    sd: np.ndarray
    correlation: np.ndarray

    @classmethod
    def like(cls, values: np.ndarray) -> Self:
        """The log-normal with the means, standard deviations and log correlations of `values` (rows by variables)."""
        return cls(values.mean(axis=0), values.std(axis=0, ddof=1), np.corrcoef(logarithm(values), rowvar=False))

    def from_normals(self, normals: np.ndarray) -> np.ndarray:
        """Turn independent standard normals (variables by draws) into draws, a row each."""
        variance = np.log1p(np.square(self.sd / self.mean))
        logs = (np.sqrt(variance)[:, None] * matrix_root(self.correlation)).astype(normals.dtype) @ normals
        logs += (np.log(self.mean) - variance / 2)[:, None].astype(normals.dtype)
        return np.exp(logs, out=logs).T


def logarithm(values: np.ndarray) -> np.ndarray:
    """The natural logarithm, with 0 (diagnosed in the first year of life) taken as 1."""
    return np.log(np.where(values > 0, values, 1))


def matrix_root(correlation: np.ndarray) -> np.ndarray:
    """The symmetric square root, which unlike Cholesky's exists when one variable follows from the others."""
    sizes, axes = np.linalg.eigh(correlation)
    return axes * np.sqrt(sizes.clip(0)) @ axes.T
