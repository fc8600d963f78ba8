"""Ahlqvist's subtypes as Aoki et al. (PLoS One 16:e0259372, 2021) find them: k-means, named after the ANDIS centres."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import permutations

import numpy as np
import polars as pl

from omop_t2d.biomarkers.kmeans import kmeans, nearest
from omop_t2d.biomarkers.tables import SUBTYPES

CRITERIA = {
    "SIDD": {"hba1c_pct": "highest", "homa2_b": "lowest"},
    "SIRD": {"homa2_ir": "highest", "homa2_b": "highest"},
    "MOD": {"bmi": "highest"},
    "MARD": {"age_at_diagnosis": "highest"},
}
"""The medians by which a subtype must stand out from the other three to count as reproduced."""

_ANDIS_COLUMN = {"hba1c_pct": "hba1c", "insulin_pmol_l": "homa2_ir"}
_ORDERS = np.array(list(permutations(range(len(SUBTYPES)))))


@dataclass(frozen=True)
class Centres:
    """The four centres of one sex in standard deviations, in the order of `SUBTYPES`, with their scaling."""

    centres: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    people: int

    def standardise(self, values: np.ndarray) -> np.ndarray:
        """`values` on the scale of the people that the centres were fitted on."""
        return (values - self.mean) / self.sd

    def assign(self, values: np.ndarray) -> np.ndarray:
        """Each row's subtype, as a position in `SUBTYPES`."""
        return nearest(self.standardise(values), self.centres)

    def margin(self, values: np.ndarray) -> np.ndarray:
        """How far each row is from the border with another subtype: 0 on it, 1 at the centre."""
        distances = np.sort(np.linalg.norm(self.standardise(values)[:, None] - self.centres, axis=2), axis=1)
        return 1 - distances[:, 0] / distances[:, 1]


def fit_centres(values: np.ndarray, reference: np.ndarray, *, starts: int, rng: np.random.Generator) -> Centres:
    """Standardise `values` (people by variables), find four clusters, and put them in the order of `reference`.

    The order is the one of the 24 that is closest to `reference` in Frobenius norm.
    """
    points, mean, sd = standardised(values)
    found = kmeans(points, len(SUBTYPES), starts=starts, rng=rng).centres
    order = _ORDERS[np.square(found[_ORDERS] - reference).sum(axis=(1, 2)).argmin()]
    return Centres(found[order], mean, sd, len(values))


def standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`values` with mean 0 and standard deviation 1 in each column, then the means and the standard deviations."""
    values = np.asfortranarray(values)
    mean, sd = values.mean(axis=0), values.std(axis=0, ddof=1)
    sd[sd == 0] = 1
    return (values - mean) / sd, mean, sd


def andis_centres(variables: Sequence[str], sex: str | None = None) -> np.ndarray:
    """The centres of Ahlqvist et al. (Lancet Diabetes Endocrinol 6:361, 2018), subtypes by `variables`.

    With no sex, they are the mean of the women's and the men's. Insulin, which ANDIS lacks, stands in for HOMA2-IR.

    >>> andis_centres(["hba1c_pct"], "male").round(2).ravel().tolist()
    [1.52, -0.39, -0.07, -0.54]
    """
    rows = _andis() if sex is None else _andis().filter(sex=sex)
    columns = [pl.col(_ANDIS_COLUMN.get(variable, variable)).mean() for variable in variables]
    return np.array([rows.filter(subtype=subtype).select(columns).row(0) for subtype in SUBTYPES])


def leads(medians: Mapping[str, np.ndarray]) -> np.ndarray:
    """How far each subtype is ahead of the runner-up, on the weaker part of its criterion. Above 0 it is reproduced.

    `medians` has each variable's four. A lead is NaN where one of them is lacking.

    >>> leads({"bmi": np.array([29, 38, 30, 27]), "age_at_diagnosis": np.array([48, 55, 35, 61])})
    array([nan, nan, -8.,  6.])
    """

    def lead(position: int, variable: str, end: str) -> float:
        values = medians.get(variable, np.full(len(SUBTYPES), np.nan)) * (1 if end == "highest" else -1)
        return values[position] - np.delete(values, position).max()

    criteria = enumerate(CRITERIA[subtype].items() for subtype in SUBTYPES)
    return np.array([np.min([lead(position, *part) for part in criterion]) for position, criterion in criteria])


@cache
def _andis() -> pl.DataFrame:
    return pl.read_csv(resources.files(__package__).joinpath("andis_centres_z.csv").read_bytes())
