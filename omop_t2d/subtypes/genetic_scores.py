"""Genetic scores by subtype: Table 2 of Zhang et al., and the test that it lacks."""

import numpy as np
import polars as pl
from scipy import stats

from omop_t2d.subtypes.tables import SUBTYPE_GENETIC_TEST
from omop_t2d.subtypes.verdict import TOO_FEW_PEOPLE

LEVEL = 0.05


def chosen_scores(scores: pl.DataFrame, *, adjust: bool) -> tuple[pl.DataFrame, bool]:
    """`person_id`, `cluster` and `score` from `genetic_score`, and whether that is the adjusted one. Never a mix."""
    adjusted = adjust and scores["adjusted"].count() > 0
    return scores.select(
        "person_id", "cluster", score="adjusted" if adjusted else "standardized"
    ).drop_nulls(), adjusted


def score_means(assigned: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """The `people`, `mean` and `variance` of each subtype in each cluster, with Student's interval of the mean."""
    score = pl.col("score")
    means = (
        scores.join(assigned.select("person_id", "subtype"), on="person_id", maintain_order="left")
        .group_by("subtype", "cluster")
        .agg(people=pl.len().cast(pl.Int64), mean=score.mean(), variance=score.var())
        .sort("subtype", "cluster")
    )
    people = means["people"].to_numpy()
    margin = pl.Series(stats.t.ppf(1 - LEVEL / 2, people - 1) * np.sqrt(means["variance"].to_numpy() / people))
    return means.with_columns(lower=pl.col("mean") - margin, upper=pl.col("mean") + margin)


def score_tests(means: pl.DataFrame) -> pl.DataFrame:
    """A one-way analysis of variance for each cluster of `score_means`. Valid only if no SNP formed the subtypes."""
    people, mean = pl.col("people"), pl.col("mean")
    sums = (
        means.group_by("cluster")
        .agg(
            people.sum(),
            groups=pl.len().cast(pl.Int64),
            between=(people * (mean - (people * mean).sum() / people.sum()) ** 2).sum(),
            within=((people - 1) * pl.col("variance")).sum(),
        )
        .sort("cluster")
    )
    rows = []
    for cluster, total, groups, between, within in sums.iter_rows():
        rows.append({"cluster": cluster, "people": total})
        if groups > 1 and within > 0:
            ratio = between / (groups - 1) / (within / (total - groups))
            rows[-1]["variance_explained"] = between / (between + within)
            rows[-1]["p_value"] = stats.f.sf(ratio, groups - 1, total - groups)
    corrected = holm(pl.col("p_value"))
    verdict = pl.when(corrected < LEVEL).then(pl.lit("differs")).when(corrected >= LEVEL).then(pl.lit("no evidence"))
    tests = SUBTYPE_GENETIC_TEST.of(rows).sort("p_value", "cluster", nulls_last=True)
    return tests.with_columns(p_holm=corrected, verdict=verdict.otherwise(pl.lit(TOO_FEW_PEOPLE))).sort("cluster")


def holm(ascending: pl.Expr) -> pl.Expr:
    """Holm's step-down correction of sorted p-values, nulls last.

    >>> pl.DataFrame({"p": [0.01, 0.03, 0.04, None]}).select(holm(pl.col("p")))["p"].to_list()
    [0.03, 0.06, 0.06, None]
    """
    return (ascending * (ascending.count().cast(pl.Int64) - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)


def describe_tests(tests: pl.DataFrame) -> str:
    """`subtype_genetic_test` as a finding."""
    tested = tests.drop_nulls("p_value")
    if tested.is_empty():
        return "Too few cases have genetic scores to compare the subtypes on them."
    differing = tested.filter(verdict="differs").height
    kind = "adjusted" if tested["adjusted"][0] else "not adjusted"
    coverage = "Coverage is low" if tested["low_coverage"].any() else "Coverage"
    return (
        f"Subtypes formed from codes alone differ in {differing} of {tested.height} genetic scores, {kind} for "
        f"ancestry, after Holm's correction. {coverage}: {tested['coverage'].to_numpy().min():.0%} of the SNPs in the "
        "least covered score."
    )
