"""Curves of one classifier, coarse enough to store and to draw."""

import numpy as np
import polars as pl
from sklearn.metrics import precision_recall_curve, roc_curve

GRID = np.linspace(0, 1, 101)
CALIBRATION_BINS = 10


def curves(is_case: np.ndarray, probability: np.ndarray) -> pl.DataFrame:
    """The ROC curve, and the precision at the first threshold that reaches each recall."""
    false_positive_rate, true_positive_rate, _ = roc_curve(is_case, probability)
    precision, recall, _ = precision_recall_curve(is_case, probability)
    # scikit-learn lists recall downwards, and ends on a point that no threshold gives.
    precision, recall = precision[-2::-1], recall[-2::-1]
    heights = {
        "roc": np.interp(GRID, false_positive_rate, true_positive_rate),
        "precision_recall": precision[np.searchsorted(recall, GRID)],
    }
    return pl.concat(pl.DataFrame({"curve": name, "x": GRID, "y": y}) for name, y in heights.items())


def calibration(is_case: np.ndarray, probability: np.ndarray) -> pl.DataFrame:
    """Mean probability and share of cases by tenth of the probability. Equal probabilities share a bin."""
    edges = np.quantile(probability, np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1])
    _, bins = np.unique(np.searchsorted(edges, probability), return_inverse=True)
    people, cases = np.bincount(bins), np.bincount(bins, is_case)
    return pl.DataFrame(
        {
            "bin": np.arange(1, len(people) + 1),
            "predicted": np.bincount(bins, probability) / people,
            "observed": cases / people,
            "people": people,
            "cases": cases,
        }
    )
