"""Clusters of codes or of SNPs, each with a place on a map (Zhang's Figure 1)."""

import numpy as np
import polars as pl
from sklearn.utils.extmath import svd_flip

from omop_t2d.subtypes.describe import by_size
from omop_t2d.subtypes.signatures import Signatures


def marker_clusters(signatures: Signatures, order: np.ndarray) -> pl.DataFrame:
    """Cluster k holds the markers of subtype k, and 0 the rest. `order` lists the subtypes as they are numbered.

    On the map each subtype pulls its own way, as hard as the node is raised in it, so the rest lie in the middle.
    """
    z, marks = signatures.z[:, order], signatures.marks[:, order]
    likeliest = np.where(marks > 0.5, z, -np.inf).argmax(axis=1)
    is_marker = marks.max(axis=1) > 0.5
    angles = 2 * np.pi * np.arange(len(order)) / max(len(order), 3)
    return pl.DataFrame(
        {
            "cluster": np.where(is_marker, likeliest + 1, 0),
            "probability": np.where(is_marker, marks[np.arange(len(z)), likeliest], 1 - marks.max(axis=1)),
            "x": z @ np.sin(angles),
            "y": z @ np.cos(angles),
        }
    )


def embedded_clusters(probabilities: np.ndarray, embeddings: np.ndarray) -> pl.DataFrame:
    """Deep embedded clusters, numbered by size, on the first two principal components of the embeddings."""
    left, singular, right = np.linalg.svd(embeddings - embeddings.mean(axis=0), full_matrices=False)
    x, y = np.pad(svd_flip(left, right)[0] * singular, ((0, 0), (0, 1))).T[:2]
    ordered = probabilities[:, by_size(probabilities)]
    return pl.DataFrame({"cluster": ordered.argmax(axis=1) + 1, "probability": ordered.max(axis=1), "x": x, "y": y})
