"""From baseline values to the people of each variable set: HOMA2, exclusions, the two halves, and the attrition."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from omop_t2d.biomarkers.homa2 import GLUCOSE_RANGE, HORMONE_COLUMN, HORMONE_RANGE, Hormone, homa2
from omop_t2d.biomarkers.tables import VARIABLE_SETS

OUT_OF_RANGE = "outside HOMA2's range"

_RANGES = {"glucose_mmol_l": GLUCOSE_RANGE} | {HORMONE_COLUMN[name]: limits for name, limits in HORMONE_RANGE.items()}
_LACKS = {
    "hba1c_pct": "no baseline HbA1c",
    "age_at_diagnosis": "no age at diagnosis",
    "bmi": "no BMI",
    "insulin_pmol_l": "no fasting insulin",
    **dict.fromkeys(("homa2_b", "homa2_ir"), "no fasting glucose with {hormone}"),
}

Rule = tuple[str, pl.Expr]
"""A reason to leave people out, and whom it applies to."""


def commonest_hormone(people: pl.DataFrame) -> Hormone:
    """The hormone that gives more people a HOMA2. The two are never mixed: C-peptide's runs far above insulin's."""
    paired = people.filter(pl.col("glucose_mmol_l").is_not_null())
    return max(HORMONE_COLUMN, key=lambda hormone: paired[HORMONE_COLUMN[hormone]].count())


def with_homa2(people: pl.DataFrame, hormone: Hormone, *, ir_cap: float) -> pl.DataFrame:
    """`people` with HOMA2 as supplied or else approximated, and none where its inputs are out of range."""
    glucose, level = people.select("glucose_mmol_l", HORMONE_COLUMN[hormone]).to_numpy().T
    b, ir = (pl.Series(values, nan_to_null=True) for values in homa2(glucose, level, hormone=hormone))
    usable = ~_out_of_range(HORMONE_COLUMN[hormone])
    source = pl.when(pl.col("homa2_ir").is_not_null()).then(pl.lit("supplied")).when(ir.is_not_null())
    return people.with_columns(
        homa2_b=pl.when(usable).then(pl.coalesce("homa2_b", b)),
        homa2_ir=pl.when(usable).then(pl.coalesce("homa2_ir", ir).clip(upper_bound=ir_cap)),
        homa2_source=pl.when(usable).then(source.then(pl.lit(hormone))),
    )


def out_of_range_counts(people: pl.DataFrame, hormone: Hormone) -> list[dict]:
    """Rows of `biomarker_rejected` for the values that HOMA2 cannot take."""
    counts = people.select(_outside(variable).sum() for variable in ("glucose_mmol_l", HORMONE_COLUMN[hormone]))
    return [
        {"variable": variable, "reason": "{} of {:g} to {:g}".format(OUT_OF_RANGE, *_RANGES[variable]), "people": count}
        for variable, count in counts.row(0, named=True).items()
        if count
    ]


def value_rules(variable_set: str, hormone: Hormone) -> list[Rule]:
    """Why a person who is otherwise eligible cannot be clustered on `variable_set`, in the order of the attrition."""
    variables = VARIABLE_SETS[variable_set]
    name = "insulin" if hormone == "insulin" else "C-peptide"
    lacking: dict[str, list[str]] = {}
    for variable in variables:
        lacking.setdefault(_LACKS[variable].format(hormone=name), []).append(variable)
    rules = [(reason, pl.any_horizontal(pl.col(columns).is_null())) for reason, columns in lacking.items()]
    if "homa2_ir" in variables:
        rules.insert(-1, (OUT_OF_RANGE, _out_of_range(HORMONE_COLUMN[hormone])))
    if "insulin_pmol_l" in variables:
        rules.insert(-1, (OUT_OF_RANGE, _out_of_range("insulin_pmol_l")))
    return rules


def first_reason(rules: Sequence[Rule]) -> pl.Expr:
    """The reason of the first rule that applies, or null."""
    return pl.coalesce(pl.when(applies).then(pl.lit(reason)) for reason, applies in rules)


def halves(people: pl.DataFrame, rules: Mapping[str, Sequence[Rule]], *, holdout: float, seed: int) -> pl.Series:
    """Hold out a random share of each sex. People who enter the same variable sets are split among themselves."""
    strata = ["sex", *(first_reason(set_rules).is_null().alias(name) for name, set_rules in rules.items())]
    lottery = people.select(strata).with_columns(lot=np.random.default_rng(seed).permutation(len(people)))
    held = (pl.col("lot").rank("ordinal") <= pl.len() * holdout).over("sex", *rules)
    return lottery.select(half=pl.when(held).then(pl.lit("validation")).otherwise(pl.lit("training"))).to_series()


def attrition(people: pl.DataFrame, rules: Sequence[Rule]) -> list[dict]:
    """Everyone, and then a row for each rule that is the first to exclude somebody."""
    counts = dict(people.group_by(reason=first_reason(rules)).len().rows())
    rows: list[dict] = [{"step": 0, "reason": "considered", "people": len(people), "excluded": 0}]
    for reason in dict.fromkeys(reason for reason, _ in rules if reason in counts):
        left = rows[-1]["people"] - counts[reason]
        rows.append({"step": len(rows), "reason": reason, "people": left, "excluded": counts[reason]})
    return rows


def _out_of_range(hormone_column: str) -> pl.Expr:
    return _outside("glucose_mmol_l") | _outside(hormone_column)


def _outside(variable: str) -> pl.Expr:
    return ~pl.col(variable).is_between(*_RANGES[variable]).fill_null(True)
