"""Invented tables of people, and the stage run on them with few refits."""

import numpy as np
import polars as pl

from omop_t2d.biomarkers import stage
from omop_t2d.biomarkers.tables import BIOMARKER_ATTRITION, BIOMARKER_SUBTYPE, SUBTYPES
from tests.stages import context

QUICK = {"resamples": 0, "null_samples": 0, "starts": 30, "max_clusters": 4}
TYPICAL = {
    "age_at_diagnosis": (52, 64, 42, 68),
    "hba1c_pct": (11, 6.8, 7.1, 6.6),
    "bmi": (28, 35, 40, 26),
    "glucose_mmol_l": (14, 7, 8, 7.2),
    "insulin_pmol_l": (50, 230, 90, 55),
}


def planted(people=240, *, seed=0, spread=0.05):
    """Four well-separated subtypes in both sexes. Person i has the subtype SUBTYPES[i % 4]."""
    rng, ids = np.random.default_rng(seed), np.arange(people)
    values = {name: np.take(typical, ids % 4) * rng.lognormal(0, spread, people) for name, typical in TYPICAL.items()}
    sex = np.where(ids // 4 % 2, "male", "female")
    return pl.DataFrame({"person_id": ids, "sex": sex, **values}).with_columns(pl.col(pl.Float64).round(2))


def with_value(table, person_id, /, **values):
    """`table` with some of one person's values changed."""
    own = pl.col("person_id") == person_id
    return table.with_columns(
        pl.when(own).then(pl.lit(value)).otherwise(name if name in table.columns else None).alias(name)
        for name, value in values.items()
    )


def run_file(folder, path, *, protocol="recommended", centres=None, seed=0, **settings):
    given = context(folder, protocol=protocol, seed=seed, biomarkers=QUICK | settings)
    return stage.run(given, table=path, centres=centres)


def run_table(folder, table, **options):
    table.write_csv(folder / "people.csv")
    return run_file(folder, folder / "people.csv", **options)


def labels(outcome, variable_set="ahlqvist"):
    rows = outcome.tables[BIOMARKER_SUBTYPE].filter(variable_set=variable_set)
    return dict(rows.select("person_id", "subtype").rows())


def recovered(found):
    """The share of `found` that have their planted subtype."""
    return np.mean([subtype == SUBTYPES[person % 4] for person, subtype in found.items()])


def losses(outcome, variable_set="ahlqvist"):
    rows = outcome.tables[BIOMARKER_ATTRITION].filter(variable_set=variable_set)
    return dict(rows.select("reason", "excluded").rows()[1:])
