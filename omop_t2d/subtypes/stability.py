"""Agreement between two divisions of the same people (Hennig 2007, Comput Stat Data Anal 52:258)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score


@dataclass(frozen=True)
class Agreement:
    """How refits agree with the reported subtypes."""

    ari: float
    """Mean adjusted Rand index."""
    jaccard: np.ndarray
    """Refits by subtypes: each subtype's overlap with its match."""


def match(labels: np.ndarray, other: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each subtype of `labels`, its one match in `other` and their Jaccard overlap.

    >>> match(np.array([0, 0, 1, 1]), np.array([1, 0, 0, 0]), 2)
    (array([1, 0]), array([0.5       , 0.66666667]))
    """
    both = np.bincount(labels * count + other, minlength=count**2).reshape(count, count)
    overlap = both / (both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both).clip(1)
    rows, matches = linear_sum_assignment(overlap, maximize=True)
    return matches, overlap[rows, matches]


def agreement(labels: np.ndarray, refits: Sequence[np.ndarray], count: int) -> Agreement:
    """Compare `labels`, numbered from 0, with those of each refit."""
    ari = np.mean([adjusted_rand_score(labels, other) for other in refits])
    return Agreement(float(ari), np.array([match(labels, other, count)[1] for other in refits]))
