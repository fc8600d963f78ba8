"""Aggregate descriptions of subtyped people: the numbers behind the figures of Aoki et al."""

from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np
import polars as pl

from omop_t2d.biomarkers.ahlqvist import CRITERIA, leads
from omop_t2d.biomarkers.lognormal import logarithm
from omop_t2d.biomarkers.tables import FULL_SET, SUBTYPES

_BOX = {"p05": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
_QQ_PROBABILITIES = np.arange(1, 100) / 100
_FEWEST_TO_CORRELATE = 3


def with_both_sexes(people: pl.DataFrame) -> pl.DataFrame:
    """`people`, and all of them once more with the sex `all`."""
    return pl.concat([people.with_columns(sex=pl.lit("all")), people])


def box_statistics(people: pl.DataFrame, variables: Sequence[str], *, by: Sequence[str]) -> pl.DataFrame:
    """Count, mean, standard deviation and percentiles of each variable in each group that has any value of it."""
    value = pl.col("value")
    percentiles = {name: value.quantile(share, "linear") for name, share in _BOX.items()}
    long = people.unpivot(variables, index=by).drop_nulls("value").cast({"variable": pl.Enum(variables)})
    groups = long.group_by(*by, "variable")
    return groups.agg(people=pl.len(), mean=value.mean(), sd=value.std(), **percentiles).sort(*by, "variable")


def criteria(people: pl.DataFrame) -> list[dict]:
    """Aoki's criteria in each variable set and sex, judged on the variables that most of those people have."""
    variables = sorted({variable for criterion in CRITERIA.values() for variable in criterion})
    keys, rows = ["variable_set", "sex"], []
    for (variable_set, sex), group in people.sort(keys).group_by(keys, maintain_order=True):
        known = [variable for variable in variables if group[variable].count() > len(group) / 2]
        members = [group.filter(subtype=subtype) for subtype in SUBTYPES]
        ahead = leads({name: np.array([part[name].median() for part in members], dtype=float) for name in known})
        for subtype, part, lead in zip(SUBTYPES, members, ahead, strict=True):
            verdict = "not assessable" if np.isnan(lead) else "reproduced" if lead > 0 else "not reproduced"
            wording = " and ".join(f"{end} median {variable}" for variable, end in CRITERIA[subtype].items())
            where = {"variable_set": variable_set, "sex": sex, "subtype": subtype}
            rows.append({**where, "criterion": wording, "verdict": verdict, "people": len(part)})
    return rows


def pair_statistics(people: pl.DataFrame, variables: Sequence[str], *, by: Sequence[str]) -> list[dict]:
    """Correlations, and moments of the logarithms, of each pair of variables among the people who have both."""
    rows = []
    for key, group in people.sort(by, maintain_order=True).group_by(by, maintain_order=True):
        columns = dict(zip(variables, group.select(variables).to_numpy().T, strict=True))
        for x, y in combinations(variables, 2):
            pair = np.stack([columns[x], columns[y]])
            pair = pair.compress(np.isfinite(pair).all(axis=0), axis=1)
            if pair.shape[1] >= _FEWEST_TO_CORRELATE:
                rows.append({**dict(zip(by, key, strict=True)), "x": x, "y": y, **_pair_moments(pair)})
    return rows


def _pair_moments(pair: np.ndarray) -> dict[str, float]:
    logs = logarithm(pair)
    mean, sd = logs.mean(axis=1), logs.std(axis=1, ddof=1)
    varies = np.ptp(logs, axis=1).all()
    return {
        "people": pair.shape[1],
        "correlation": np.corrcoef(pair)[0, 1] if varies else np.nan,
        "log_correlation": np.corrcoef(logs)[0, 1] if varies else np.nan,
        **dict(zip(("log_mean_x", "log_mean_y", "log_sd_x", "log_sd_y"), (*mean, *sd), strict=True)),
    }


def lognormal_quantiles(people: pl.DataFrame, variables: Sequence[str]) -> list[dict]:
    """Percentiles of each variable's logarithm beside those of the normal with its mean and standard deviation."""
    scores = np.array([NormalDist().inv_cdf(probability) for probability in _QQ_PROBABILITIES])
    rows = []
    for variable in variables:
        logs = logarithm(people[variable].drop_nulls().to_numpy())
        observed = np.quantile(logs, _QQ_PROBABILITIES) if len(logs) >= _FEWEST_TO_CORRELATE else np.zeros(1)
        if np.ptp(observed) > 0:
            about = {"variable": variable, "straightness": np.corrcoef(observed, scores)[0, 1], "people": len(logs)}
            points = zip(_QQ_PROBABILITIES, observed, logs.mean() + logs.std(ddof=1) * scores, strict=True)
            rows += [{**about, "probability": p, "observed": seen, "expected": due} for p, seen, due in points]
    return rows


def shares(people: pl.DataFrame) -> pl.DataFrame:
    """The four subtypes' counts and shares, overall and within each half, sex, race and region that is recorded."""
    recorded = [name for name in ("half", "sex", "race", "region") if people[name].count()]
    keys = ["variable_set", "grouping", "level"]
    levels = (
        people.with_columns(all=pl.lit("all"))
        .unpivot(["all", *recorded], index=["variable_set", "subtype"], variable_name="grouping", value_name="level")
        .with_columns(pl.col("level").fill_null("unknown"))
    )
    return _count_subtypes(levels, keys).with_columns(share=pl.col("people") / pl.col("people").sum().over(keys))


def flows(people: pl.DataFrame) -> pl.DataFrame:
    """For each reduced set, how many people of each full subtype get each subtype."""
    full = people.filter(variable_set=FULL_SET).select("person_id", full_subtype="subtype")
    paired = people.filter(pl.col("variable_set") != FULL_SET).join(full, on="person_id")
    return _count_subtypes(paired, ["variable_set", "full_subtype"])


def _count_subtypes(people: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """People of each subtype in each group, with a row for a subtype that has none."""
    counts = people.group_by(keys).agg((pl.col("subtype") == name).sum().alias(name) for name in SUBTYPES)
    long = counts.unpivot(SUBTYPES, index=keys, variable_name="subtype", value_name="people")
    return long.sort(keys, maintain_order=True)
