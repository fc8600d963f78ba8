"""An approximation of HOMA2 (Levy et al., Diabetes Care 21:2191, 1998).

The Oxford calculator is closed. This is a closed form fitted to its results, and it has a value only where the
calculator has one.
"""

import json
from functools import cache
from importlib import resources
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Hormone = Literal["insulin", "c_peptide"]

GLUCOSE_RANGE = (3.0, 25.0)
HORMONE_RANGE: dict[Hormone, tuple[float, float]] = {"insulin": (20.0, 400.0), "c_peptide": (0.2, 3.5)}
HORMONE_COLUMN: dict[Hormone, str] = {"insulin": "insulin_pmol_l", "c_peptide": "c_peptide_nmol_l"}


class Homa2(NamedTuple):
    """Beta-cell function in per cent, and insulin resistance."""

    b: np.ndarray
    ir: np.ndarray


def homa2(glucose: ArrayLike, level: ArrayLike, *, hormone: Hormone = "insulin", ir_cap: float = np.inf) -> Homa2:
    """HOMA2 from fasting glucose in mmol/L and fasting insulin in pmol/L or C-peptide in nmol/L.

    It assumes a steady fasting state and no insulin therapy. Outside the calculator's range the result is NaN.

    >>> b, ir = homa2([7, 20, 126], [100, 300, 100])
    >>> b.round(4).tolist(), ir.round(4).tolist()
    ([76.0132, 40.46, nan], [2.0008, 12.9867, nan])
    """
    fit = _coefficients()[hormone]
    glucose, level = _within(glucose, *GLUCOSE_RANGE), _within(level, *HORMONE_RANGE[hormone])
    x, y = _powers(np.log(glucose / 8)), _powers(np.log(level / fit["H0"]))
    log_b = sum(weight * x[i] * y[j] for i, j, weight in fit["lnB_terms"])

    s = fit["lnS"]
    log_s = s["a0"] + sum(s[f"a{power}"] * x[power] + s[f"b{power}"] * y[power] for power in (1, 2, 3))
    # Sensitivity falls towards zero as glucose nears the top of the range.
    fall = np.log1p(np.exp((glucose - s["k"]) / s["w"])) / float(np.log1p(np.exp((s["G0"] - s["k"]) / s["w"])))
    sensitivity = np.exp(log_s) * (1 - fall) * (1 + s["c"] * _powers(fall)[4])
    return Homa2(np.exp(log_b), np.minimum(100 / sensitivity, ir_cap))


@cache
def _coefficients() -> dict:
    return json.loads(resources.files(__package__).joinpath("homa2_coefficients.json").read_text("utf-8"))


def _within(values: ArrayLike, lowest: float, highest: float) -> np.ndarray:
    values = np.asarray(values)
    return np.where((values >= lowest) & (values <= highest), values, np.nan)


def _powers(values: np.ndarray) -> list:
    square = values * values
    return [1, values, square, square * values, square * square]
