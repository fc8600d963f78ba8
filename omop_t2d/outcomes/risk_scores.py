"""The ordinary risk scores, as expressions over the columns of `biomarker_baseline` and `egfr`.

A score is NULL where one of its inputs is, and outside the ages for which it is defined.
"""

from collections.abc import Sequence
from math import log

import polars as pl

LEVELS = {
    "score": ("<5%", "5-10%", "10-15%", ">=15%"),
    "score2_diabetes": ("<5%", "5-10%", "10-20%", ">=20%"),
    "kdigo": ("green", "yellow", "orange", "red"),
    "hba1c_quartile": ("Q1", "Q2", "Q3", "Q4"),
}
"""Each score's bands, lowest risk first."""

# For coronary and for other cardiovascular death: the weights of smoking, cholesterol and systolic pressure.
_SCORE_WEIGHTS = ((0.71, 0.24, 0.018), (0.63, 0.02, 0.022))
# For the same two causes: alpha and p of the Weibull baseline, each for men and for women.
_SCORE_BASELINES = {
    "low": (((-22.1, -29.8), (4.71, 6.36)), ((-26.7, -31.0), (5.64, 6.62))),
    "high": (((-21.0, -28.7), (4.62, 6.23)), ((-25.7, -30.0), (5.47, 6.42))),
}
# The two recalibration scales, each for men and for women.
_SCORE2_SCALES = {
    "low": ((-0.5699, -0.7380), (0.7476, 0.7019)),
    "moderate": ((-0.1565, -0.3143), (0.8009, 0.7701)),
    "high": ((0.3207, 0.5710), (0.9360, 0.9369)),
    "very_high": ((0.5836, 0.9412), (0.8294, 0.8329)),
}


def score_risk(*, region: str, measured_cholesterol: bool) -> pl.Expr:
    """SCORE (Conroy et al., Eur Heart J 24:987, 2003): ten-year risk of fatal cardiovascular disease, from age 20.

    Cholesterol is taken as 6 mmol/L where it is not measured, as Aoki et al. did for everyone.

    >>> man = pl.DataFrame({"sex": "male", "age": 60.0, "smoker": False, "sbp_mmhg": 140.0})
    >>> round(man.select(score_risk(region="high", measured_cholesterol=False)).item(), 5)
    0.06294
    """
    age = pl.col("age")
    cholesterol = pl.col("cholesterol_mmol_l").fill_null(6) if measured_cholesterol else pl.lit(6.0)
    factors = (pl.col("smoker").cast(pl.Float64), cholesterol - 6, pl.col("sbp_mmhg") - 120)
    risk = pl.lit(0.0)
    for weights, (alpha, power) in zip(_SCORE_WEIGHTS, _SCORE_BASELINES[region], strict=True):
        linear = sum((weight * factor for weight, factor in zip(weights, factors, strict=True)), _by_sex(*alpha))
        risk += 1 - (-linear.exp() * ((age - 10) ** _by_sex(*power) - (age - 20) ** _by_sex(*power))).exp()
    return pl.when(age >= 20).then(risk.clip(upper_bound=1))


def score2_diabetes_risk(*, region: str) -> pl.Expr:
    """SCORE2-Diabetes (Eur Heart J 44:2544, 2023): ten-year cardiovascular risk with diabetes, for ages 40 to 69."""
    age = (pl.col("age") - 60) / 5
    hba1c_mmol_mol = (pl.col("hba1c_pct") - 2.152) / 0.09148
    egfr = (pl.col("egfr").log() - 4.5) / 0.15
    # Each factor, with its weight and the weight of its product with age, for men and for women.
    terms = [
        (pl.lit(1.0), (0.6457, 0.8096), (0.5368 - 0.0983, 0.6624 - 0.1272)),  # diabetes, which all have, and age
        (pl.col("smoker").cast(pl.Float64), (0.4774, 0.6139), (-0.0672, -0.1122)),
        ((pl.col("sbp_mmhg") - 120) / 20, (0.1322, 0.1421), (-0.0268, -0.0167)),
        (pl.col("cholesterol_mmol_l") - 6, (0.1102, 0.1127), (-0.0181, -0.0200)),
        ((pl.col("hdl_mmol_l") - 1.3) / 0.5, (-0.1087, -0.1568), (0.0095, 0.0186)),
        ((pl.col("age_at_diagnosis") - 50) / 5, (-0.0998, -0.1180), (0.0, 0.0)),
        ((hba1c_mmol_mol - 31) / 9.34, (0.0955, 0.1173), (-0.0134, -0.0196)),
        (egfr, (-0.0591, -0.0640), (0.0115, 0.0169)),
        (egfr**2, (0.0058, 0.0062), (0.0, 0.0)),
    ]
    linear = sum(factor * (_by_sex(*weight) + age * _by_sex(*with_age)) for factor, weight, with_age in terms)
    baseline = _by_sex(log(-log(0.9605)), log(-log(0.9776)))
    shift, slope = _SCORE2_SCALES[region]
    risk = 1 - (-(_by_sex(*shift) + _by_sex(*slope) * (baseline + linear)).exp()).exp()
    return pl.when(pl.col("age").is_between(40, 70, closed="left")).then(risk)


def score_band(risk: pl.Expr) -> pl.Expr:
    """Aoki's bands of SCORE."""
    return _level([risk >= limit for limit in (0.05, 0.10, 0.15)], "score")


def score2_diabetes_band(risk: pl.Expr) -> pl.Expr:
    """The guideline's bands of SCORE2-Diabetes."""
    return _level([risk >= limit for limit in (0.05, 0.10, 0.20)], "score2_diabetes")


def kdigo() -> pl.Expr:
    """KDIGO's colour: one worse for each limit of eGFR or albuminuria that is passed, up to red."""
    egfr, uacr = pl.col("egfr"), pl.col("uacr_mg_g")
    return _level([egfr < 60, egfr < 45, egfr < 30, uacr >= 30, uacr > 300], "kdigo")


def hba1c_quartile(*, among: pl.Expr) -> pl.Expr:
    """The quartile of HbA1c, with the limits found `among` some rows. A value on a limit goes below it."""
    hba1c = pl.col("hba1c_pct")
    limits = [hba1c.filter(among).quantile(share, "linear") for share in (0.25, 0.5, 0.75)]
    return _level([hba1c > limit for limit in limits], "hba1c_quartile")


def _level(limits_passed: Sequence[pl.Expr], score: str) -> pl.Expr:
    passed = pl.sum_horizontal(limits_passed, ignore_nulls=False).clip(upper_bound=len(LEVELS[score]) - 1)
    return passed.replace_strict(dict(enumerate(LEVELS[score])), default=None, return_dtype=pl.String)


def _by_sex(men: float, women: float) -> pl.Expr:
    return pl.when(pl.col("sex") == "male").then(men).when(pl.col("sex") == "female").then(women)
