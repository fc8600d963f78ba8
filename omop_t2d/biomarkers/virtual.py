"""Aoki's virtual patients: do the four subtypes appear in one log-normal cloud, given only a few correlations?"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from omop_t2d.biomarkers.ahlqvist import andis_centres, fit_centres, leads
from omop_t2d.biomarkers.homa2 import homa2
from omop_t2d.biomarkers.lognormal import LogNormal
from omop_t2d.biomarkers.tables import FULL_SET, SUBTYPES, VARIABLE_SETS

DRAWN = ("glucose_mmol_l", "insulin_pmol_l", "hba1c_pct", "age_at_diagnosis", "bmi")
"""The variables that are drawn, in the order of a `LogNormal`'s."""

PAPER_FAILURES = {"1": "SIDD", "2": "MOD", "3": None, "4": "MOD"}
"""The subtype that Aoki et al. could not reproduce in each of their data sets."""

# SAVOR-TIMI 53 (Aoki et al., S1 Table), with glucose turned from mg/dL into mmol/L.
_SAVOR_MEAN = np.array([8.4497, 98.90, 7.73, 64.36, 30.60])
_SAVOR_SD = np.array([2.6262, 68.04, 1.32, 9.22, 5.13])
_CORRELATED = (("hba1c_pct", "glucose_mmol_l"), ("bmi", "insulin_pmol_l"), ("age_at_diagnosis", "hba1c_pct"))
_CORRELATIONS = {"1": (0, 0, 0), "2": (0.5, 0, 0), "3": (0.5, 0.25, -0.25), "4": (0.5, 0.5, -0.25)}
_LOWEST_GLUCOSE = 3.5

Patients = Mapping[str, np.ndarray]


class Clustered(NamedTuple):
    """Each patient's subtype as a position in `SUBTYPES`, and each subtype's lead in standard deviations."""

    labels: np.ndarray
    leads: np.ndarray

    @property
    def reproduced(self) -> tuple[bool, ...]:
        """Whether each subtype meets its criterion."""
        return tuple((self.leads > 0).tolist())


def paper_data_sets() -> dict[str, LogNormal]:
    """The four log-normals of Aoki et al., which add correlations step by step."""
    models = {}
    for name, strengths in _CORRELATIONS.items():
        correlation = np.eye(len(DRAWN))
        for pair, strength in zip(_CORRELATED, strengths, strict=True):
            first, second = map(DRAWN.index, pair)
            correlation[first, second] = correlation[second, first] = strength
        models[name] = LogNormal(_SAVOR_MEAN, _SAVOR_SD, correlation)
    return models


def virtual_patients(model: LogNormal, people: int, *, rng: np.random.Generator, ir_cap: float = 20) -> Patients:
    """Draw `people`, add their HOMA2, and keep those within its range as the paper states it.

    >>> patients = virtual_patients(paper_data_sets()["3"], 1000, rng=np.random.default_rng(0))
    >>> 950 < len(patients["homa2_ir"]) < 1000
    True
    """
    drawn = model.from_normals(rng.standard_normal((len(DRAWN), people), dtype=np.float32))
    patients = dict(zip(DRAWN, drawn.T, strict=True))
    glucose = patients["glucose_mmol_l"]
    patients["homa2_b"], patients["homa2_ir"] = homa2(glucose, patients["insulin_pmol_l"], ir_cap=ir_cap)
    kept = np.flatnonzero((glucose > _LOWEST_GLUCOSE) & np.isfinite(patients["homa2_b"]))
    return {name: values[kept] for name, values in patients.items()}


def cluster_patients(patients: Patients, *, starts: int, rng: np.random.Generator) -> Clustered:
    """Subtype the patients as real ones are. They have no sex, so the names come from the mean of both sexes."""
    variables = VARIABLE_SETS[FULL_SET]
    columns = np.stack([patients[variable] for variable in variables])
    centres = fit_centres(columns.T, andis_centres(variables), starts=starts, rng=rng)
    labels = centres.assign(columns.T)
    medians = np.array([_medians(columns.compress(labels == label, axis=1)) for label in range(len(SUBTYPES))])
    return Clustered(labels, leads(dict(zip(variables, centres.standardise(medians).T, strict=True))))


def _medians(columns: np.ndarray) -> np.ndarray:
    """The middle value of each row. One partition is several times quicker than `np.median`'s three."""
    if not columns.size:
        return np.full(len(columns), np.nan)
    middle = columns.shape[1] // 2
    columns.partition(middle, axis=1)
    return columns[:, middle]
