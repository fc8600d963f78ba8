"""Kaplan-Meier curves."""

import warnings
from math import ceil

import numpy as np
import polars as pl
from scipy.stats import CensoredData, ecdf

POINTS = 100


def grid_of_days(longest: float) -> np.ndarray:
    """Evenly spaced whole days from 0 to just reach `longest`.

    >>> grid_of_days(250)[[0, 1, -1]]
    array([  0,   3, 252])
    """
    step = max(ceil(longest / POINTS), 1)
    return np.arange(0, longest + step, step).astype(int)


def kaplan_meier(days: np.ndarray, event: np.ndarray, grid: np.ndarray) -> pl.DataFrame:
    """The curve on the days of `grid`, until follow-up has ended, with Greenwood's interval on the log-log scale."""
    grid = grid[: np.searchsorted(grid, days.max()) + 1]
    curve = ecdf(CensoredData.right_censored(days, ~event)).sf
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # The interval is undefined where survival is 0 or 1.
        interval = curve.confidence_interval(method="log-log")
    return pl.DataFrame(
        {
            "days": grid,
            "survival": curve.evaluate(grid),
            "lower": interval.low.evaluate(grid),
            "upper": interval.high.evaluate(grid),
            "at_risk": len(days) - np.searchsorted(np.sort(days), grid),
            "events": np.diff(np.searchsorted(np.sort(days[event]), grid, side="right"), prepend=0),
        }
    )
