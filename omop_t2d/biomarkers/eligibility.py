"""From baseline values to the people of each variable set: HOMA2, exclusions, the two halves, and the attrition."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import polars as pl

from omop_t2d.biomarkers.homa2 import GLUCOSE_RANGE, HORMONE_COLUMN, HORMONE_RANGE, Hormone, homa2
from omop_t2d.biomarkers.tables import VARIABLE_SETS

_OUT_OF_RANGE = "outside HOMA2's range"
_RANGES = {"glucose_mmol_l": GLUCOSE_RANGE} | {HORMONE_COLUMN[name]: limits for name, limits in HORMONE_RANGE.items()}
_OUTSIDE = {name: ~pl.col(name).is_between(*limits).fill_null(True) for name, limits in _RANGES.items()}
_OUTSIDE_HOMA2 = _OUTSIDE | {name: _OUTSIDE[name] & (pl.col("hormone") == own) for own, name in HORMONE_COLUMN.items()}
_LACKS = {
    "hba1c_pct": "no baseline HbA1c",
    "age_at_diagnosis": "no age at diagnosis",
    "bmi": "no BMI",
    "insulin_pmol_l": "no fasting insulin",
    **dict.fromkeys(("homa2_b", "homa2_ir"), "no fasting glucose with insulin or C-peptide"),
}

Rule = tuple[str, pl.Expr]
"""A reason to leave people out, and whom it applies to."""


def by_use(people: pl.DataFrame, hormones: Collection[Hormone]) -> list[Hormone]:
    """`hormones`, starting with the one that gives more of `people` a HOMA2, or comes with a supplied one."""
    paired = people.filter(pl.col("glucose_mmol_l").is_not_null() | pl.col("homa2_ir").is_not_null())
    return sorted(hormones, key=lambda hormone: -paired[HORMONE_COLUMN[hormone]].count())


def with_homa2(people: pl.DataFrame, hormones: Sequence[Hormone], *, ir_cap: float) -> pl.DataFrame:
    """`people` with the first of `hormones` that each has, and HOMA2 as supplied or else approximated from it.

    There is no HOMA2 where its inputs are out of range.
    """
    measured = [(hormone, pl.col(HORMONE_COLUMN[hormone]).is_not_null()) for hormone in hormones]
    people = people.with_columns(hormone=first_reason(measured).fill_null(hormones[0]))
    approximated = np.full((2, len(people)), np.nan)
    for hormone in hormones:
        glucose, level = people.select("glucose_mmol_l", HORMONE_COLUMN[hormone]).to_numpy().T
        np.copyto(approximated, homa2(glucose, level, hormone=hormone), where=(people["hormone"] == hormone).to_numpy())
    b, ir = (pl.Series(values, nan_to_null=True) for values in approximated)
    usable = ~pl.any_horizontal(_OUTSIDE_HOMA2.values())
    source = pl.when(pl.col("homa2_ir").is_not_null()).then(pl.lit("supplied")).when(ir.is_not_null()).then("hormone")
    return people.with_columns(
        homa2_b=pl.when(usable).then(pl.coalesce("homa2_b", b)),
        homa2_ir=pl.when(usable).then(pl.coalesce("homa2_ir", ir).clip(upper_bound=ir_cap)),
        homa2_source=pl.when(usable).then(source),
    )


def out_of_range_counts(people: pl.DataFrame) -> list[dict]:
    """Rows of `biomarker_rejected` for the values that HOMA2 cannot take."""
    counts = people.select(**_OUTSIDE_HOMA2).sum().row(0, named=True)
    return [
        {
            "variable": variable,
            "reason": "{} of {:g} to {:g}".format(_OUT_OF_RANGE, *_RANGES[variable]),
            "people": count,
        }
        for variable, count in counts.items()
        if count
    ]


def value_rules(variable_set: str) -> list[Rule]:
    """Why a person who is otherwise eligible cannot be clustered on `variable_set`, in the order of the attrition."""
    variables = VARIABLE_SETS[variable_set]
    rules = []
    for variable in variables:
        if variable.startswith("homa2"):
            rules.append((_OUT_OF_RANGE, pl.any_horizontal(_OUTSIDE_HOMA2.values())))
        if variable in _OUTSIDE:
            rules.append((_OUT_OF_RANGE, _OUTSIDE["glucose_mmol_l"] | _OUTSIDE[variable]))
        rules.append((_LACKS[variable], pl.col(variable).is_null()))
    return rules


def first_reason(rules: Sequence[Rule]) -> pl.Expr:
    """The reason of the first rule that applies, or null."""
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in rules)


def halves(people: pl.DataFrame, rules: Mapping[str, Sequence[Rule]], *, holdout: float, seed: int) -> pl.Series:
    """Hold out a random share of each sex. People who enter the same variable sets are split among themselves."""
    strata = ["sex", "hormone", *(first_reason(set_rules).is_null().alias(name) for name, set_rules in rules.items())]
    lottery = people.select(strata).with_columns(lot=np.random.default_rng(seed).permutation(len(people)))
    held = (pl.col("lot").rank("ordinal") <= pl.len() * holdout).over("sex", "hormone", *rules)
    return lottery.select(half=pl.when(held).then(pl.lit("validation")).otherwise(pl.lit("training"))).to_series()


def attrition(people: pl.DataFrame, rules: Sequence[Rule]) -> list[dict]:
    """Everyone, and then a row for each rule that is the first to exclude somebody."""
    counts = dict(people.group_by(reason=first_reason(rules)).len().rows())
    rows: list[dict] = [{"step": 0, "reason": "considered", "people": len(people), "excluded": 0}]
    for reason in dict.fromkeys(reason for reason, _ in rules if reason in counts):
        left = rows[-1]["people"] - counts[reason]
        rows.append({"step": len(rows), "reason": reason, "people": left, "excluded": counts[reason]})
    return rows
