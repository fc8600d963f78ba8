"""The matcher's speed, with and without limits on date and history: `python -m benchmarks.matching`."""

from functools import partial

import numpy as np

from benchmarks.measure import median_seconds, print_table
from omop_t2d.cohort.matching import Limit, match
from omop_t2d.cohort.propensity import fit_logits, probability


def rows(cases, pool):
    rng = np.random.default_rng(0)
    is_case = np.arange(cases + pool) < cases
    covariates = rng.normal(size=(cases + pool, 8)) + 0.3 * is_case[:, None]
    logits = fit_logits(covariates, is_case)
    yield cases, pool, "fit the score", median_seconds(partial(fit_logits, covariates, is_case)), ""

    days = rng.integers(6000, size=(2, cases + pool))
    limits = [Limit(values[:cases], values[cases:], np.full(cases, 365)) for values in days]
    for name, scores, options in (
        ("match within 0.001", probability(logits), {"caliper": 0.001}),
        (
            "match within 0.2 SD, a year and a year of history",
            logits,
            {"caliper": 0.2 * logits.std(), "limits": limits},
        ),
    ):
        work = partial(match, scores[:cases], scores[cases:], **options)
        yield cases, pool, name, median_seconds(work), len(work())


if __name__ == "__main__":
    print_table(["Cases", "Pool", "Work", "Seconds", "Pairs"], [*rows(1_700, 25_000), *rows(17_000, 250_000)])
