"""How alike cases and controls are. Frames have `is_case` and a numeric column for each covariate."""

from collections.abc import Sequence

import numpy as np
import polars as pl

_BINS = 50


def standardised_differences(before: pl.DataFrame, after: pl.DataFrame, covariates: Sequence[str]) -> pl.DataFrame:
    """Mean of cases minus mean of controls, over the pooled SD before matching (Austin, Stat Med 28:3083, 2009).

    `after` is weighted by its column `weight`. Missing values are left out. A constant covariate has no difference.

    >>> people = pl.DataFrame({"is_case": [True, True, False, False], "age": [50, 70, 40, 60], "weight": 1.0})
    >>> standardised_differences(people, people[[0, 3]], ["age"]).row(0)
    ('age', 1.0, -1.0)
    """
    rows = []
    for name in covariates:
        (case_mean, case_variance), (pool_mean, pool_variance) = _moments(before.with_columns(weight=1.0), name)
        (matched_case_mean, _), (control_mean, _) = _moments(after, name)
        spread = np.sqrt((case_variance + pool_variance) / 2) if before[name].drop_nulls().n_unique() > 1 else np.nan
        with np.errstate(divide="ignore", invalid="ignore"):
            rows.append((name, *np.divide([case_mean - pool_mean, matched_case_mean - control_mean], spread).tolist()))
    schema = {"covariate": pl.String, "smd_before": pl.Float64, "smd_after": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row").fill_nan(None)


def _moments(people: pl.DataFrame, name: str) -> list[tuple[float, float]]:
    """The weighted mean and variance among cases, then among controls."""
    values, weights = people[name].cast(pl.Float64).to_numpy(), people["weight"].to_numpy()
    is_case = people["is_case"].to_numpy()
    moments = []
    for arm in (is_case & ~np.isnan(values), ~is_case & ~np.isnan(values)):
        mean = np.average(values[arm], weights=weights[arm]) if arm.any() else np.nan
        moments.append((mean, np.average((values[arm] - mean) ** 2, weights=weights[arm]) if arm.any() else np.nan))
    return moments


def describe(people: pl.DataFrame, covariates: Sequence[str], sample: str) -> list[dict]:
    """The rows of the baseline table for one sample."""
    rows = []
    for name in covariates:
        is_binary = people.schema[name] == pl.Boolean
        for is_case in (True, False):
            column = people[name].filter(people["is_case"] == is_case)
            values = column.drop_nulls().cast(pl.Float64).to_numpy()
            rows.append(
                {
                    "covariate": name,
                    "sample": sample,
                    "is_case": is_case,
                    "is_binary": is_binary,
                    "people": len(values),
                    "missing": column.null_count(),
                    "positive": int(values.sum()) if is_binary else None,
                    "mean": values.mean() if len(values) else None,
                    "sd": values.std(ddof=1) if len(values) > 1 else None,
                }
            )
    return rows


def histogram(people: pl.DataFrame, sample: str) -> list[dict]:
    """The rows of the propensity histogram for one sample."""
    edges = np.arange(_BINS + 1) / _BINS
    return [
        {"sample": sample, "is_case": is_case, "lower": lower, "upper": upper, "people": int(count)}
        for is_case in (True, False)
        for count, lower, upper in zip(
            np.histogram(people["propensity"].filter(people["is_case"] == is_case).drop_nulls().to_numpy(), edges)[0],
            edges[:-1],
            edges[1:],
            strict=True,
        )
    ]
