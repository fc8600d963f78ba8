"""Subtype the people of one stratum, and test the clusters."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from omop_t2d.biomarkers import validity
from omop_t2d.biomarkers.ahlqvist import Centres, andis_centres, fit_centres
from omop_t2d.biomarkers.homa2 import HORMONE_COLUMN, Hormone, homa2
from omop_t2d.biomarkers.nulls import Sampler, copula_null, lognormal_null
from omop_t2d.biomarkers.tables import SEXES, SUBTYPES, VARIABLE_SETS
from omop_t2d.settings.biomarkers import BiomarkerSettings

_STABLE, _DISSOLVED = 0.75, 0.5
_SIGNIFICANCE = 0.05
_ELBOW_STARTS = 30


class Stratum(NamedTuple):
    """People who are standardised and clustered together. HOMA2 from C-peptide runs far above that from insulin."""

    variable_set: str
    sex: str
    hormone: Hormone | None
    """None for a variable set without HOMA2."""

    @property
    def members(self) -> pl.Expr:
        """Which of the variable set's people belong."""
        return (pl.col("sex") == self.sex) & (pl.col("hormone") == self.hormone if self.hormone else True)

    @property
    def name(self) -> str:
        """The people, for a sentence.

        >>> Stratum("ahlqvist", "male", "c_peptide").name
        'males with HOMA2 from c_peptide'
        """
        return f"{self.sex}s with HOMA2 from {self.hormone}" if self.hormone else f"{self.sex}s"


def strata(variable_set: str) -> list[Stratum]:
    """Every stratum that a variable set can have."""
    hormones = list(HORMONE_COLUMN) if "homa2_ir" in VARIABLE_SETS[variable_set] else [None]
    return [Stratum(variable_set, sex, hormone) for hormone in hormones for sex in SEXES]


@dataclass(frozen=True)
class Group:
    """A stratum with its people."""

    stratum: Stratum
    people: pl.DataFrame
    settings: BiomarkerSettings
    seed: int

    @property
    def variables(self) -> tuple[str, ...]:
        """The columns that are clustered."""
        return VARIABLE_SETS[self.stratum.variable_set]

    @property
    def values(self) -> np.ndarray:
        """People by variables."""
        return self.people.select(self.variables).to_numpy()

    @property
    def training(self) -> np.ndarray:
        """The rows that centres are fitted on."""
        return np.flatnonzero(self.people["half"] == "training")

    def obstacle(self, values: np.ndarray) -> str | None:
        """Why `values` cannot be clustered, if they cannot."""
        if len(values) < self.settings.min_people:
            return f"too few {self.stratum.name}"
        if not np.ptp(values, axis=0).all():
            return f"{self.variables[np.ptp(values, axis=0).argmin()]} does not vary among {self.stratum.name}"
        if self.people.n_unique(self.variables) < self.settings.min_people / 2:
            return f"too few distinct values among {self.stratum.name}"
        return None

    def rng(self, purpose: int) -> np.random.Generator:
        """A stream of its own, so that no result depends on which other groups or tests there are."""
        name = self.stratum.variable_set
        position = list(VARIABLE_SETS).index(name), strata(name).index(self.stratum)
        return np.random.default_rng([self.seed, *position, purpose])


@dataclass(frozen=True)
class Subtyped:
    """A group's centres, its people with their subtypes, and rows of `biomarker_stability`."""

    centres: Centres
    people: pl.DataFrame
    stability: list[dict]


def subtype(group: Group, saved: Centres | None = None) -> Subtyped:
    """Fit centres on the training half, or take the `saved` ones, and give everyone the nearest."""
    values, training, settings = group.values, group.training, group.settings
    reference = andis_centres(group.variables, group.stratum.sex)
    centres = saved or fit_centres(values[training], reference, starts=settings.starts, rng=group.rng(0))
    labels, certainty, stability = centres.assign(values), np.full(len(values), np.nan), []
    if settings.resamples and not saved:
        jaccard, certainty = validity.bootstrap(
            values, training, centres, resamples=settings.resamples, rng=group.rng(1)
        )
        sizes = np.bincount(labels[training], minlength=len(SUBTYPES))
        for name, index, size in zip(SUBTYPES, jaccard, sizes, strict=True):
            verdict = "stable" if index >= _STABLE else "dissolved" if index <= _DISSOLVED else "uncertain"
            stability.append(
                {**group.stratum._asdict(), "subtype": name, "jaccard": index, "verdict": verdict, "people": size}
            )
    people = group.people.with_columns(
        variable_set=pl.lit(group.stratum.variable_set, pl.Enum(list(VARIABLE_SETS))),
        subtype=pl.Series(SUBTYPES, dtype=pl.Enum(SUBTYPES)).gather(labels),
        margin=centres.margin(values),
        certainty=certainty,
    )
    return Subtyped(centres, people, stability)


def elbow_rows(group: Group) -> list[dict]:
    """Rows of `biomarker_elbow`."""
    most = group.settings.max_clusters
    curve = validity.elbow(group.values, max_clusters=most, starts=_ELBOW_STARTS, rng=group.rng(2))
    return [{**group.stratum._asdict(), **point, "people": len(group.people)} for point in curve]


def structure_rows(group: Group) -> list[dict]:
    """Rows of `biomarker_structure`."""
    if not group.settings.null_samples:
        return []
    rows, rng = [], group.rng(3)
    for name, null in {"log-normal": _lognormal_null(group, rng), "copula": copula_null(group.values)}.items():
        test = validity.structure_test(group.values, null, samples=group.settings.null_samples, rng=rng)
        lower, upper = np.quantile(test.null, [0.025, 0.975])
        verdict = "tighter than the null" if test.p_value <= _SIGNIFICANCE else "like the null"
        if 1 / (1 + len(test.null)) > _SIGNIFICANCE:
            verdict = "not tested enough"
        found = {"unexplained": test.unexplained, "p_value": test.p_value, "verdict": verdict}
        expected = {"null_model": name, "null_mean": test.null.mean(), "null_lower": lower, "null_upper": upper}
        rows.append({**group.stratum._asdict(), **found, **expected, "people": len(group.people)})
    return rows


def _lognormal_null(group: Group, rng: np.random.Generator) -> Sampler:
    """As in the paper, it is glucose and the hormone that are log-normal, where they are known, and HOMA2 follows."""
    if hormone := group.stratum.hormone:
        direct = [variable for variable in group.variables if not variable.startswith("homa2")]
        measured = group.people.select("glucose_mmol_l", HORMONE_COLUMN[hormone], *direct).to_numpy()
        if (np.ptp(measured, axis=0) > 0).all():
            return lognormal_null(
                measured, partial(_add_homa2, hormone, group.settings.homa2_ir_cap, group.variables), rng=rng
            )
    return lognormal_null(group.values, lambda drawn: drawn, rng=rng)


def _add_homa2(hormone: Hormone, ir_cap: float, variables: tuple[str, ...], drawn: np.ndarray) -> np.ndarray:
    glucose, level, *direct = drawn.T
    b, ir = homa2(glucose, level, hormone=hormone, ir_cap=ir_cap)
    return np.stack([*direct, b, ir] if "homa2_b" in variables else [*direct, ir]).T
