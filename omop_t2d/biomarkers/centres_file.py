"""Cluster centres as rows, to save them and to subtype other people by them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from omop_t2d.biomarkers.ahlqvist import Centres, andis_centres
from omop_t2d.biomarkers.subtyping import Stratum, strata
from omop_t2d.biomarkers.tables import BIOMARKER_CENTRE, SUBTYPES, VARIABLE_SETS
from omop_t2d.errors import DataError
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.read import read_table

FILE_NAME = "biomarker_centres.csv"

_NEEDED = ("variable_set", "sex", "hormone", "subtype", "variable", "centre", "mean", "sd")


def centre_rows(centres: Mapping[Stratum, Centres]) -> pl.DataFrame:
    """The table `biomarker_centre`, which is also the saved file."""
    rows = []
    for stratum, fitted in centres.items():
        variables = VARIABLE_SETS[stratum.variable_set]
        andis = andis_centres(variables, stratum.sex)
        for (row, column), centre in np.ndenumerate(fitted.centres):
            where = {**stratum._asdict(), "subtype": SUBTYPES[row], "variable": variables[column]}
            scale = {"mean": fitted.mean[column], "sd": fitted.sd[column], "people": fitted.people}
            rows.append({**where, **scale, "centre": centre, "andis": andis[row, column]})
    return BIOMARKER_CENTRE.of(rows)


def read_centres(path: Path, settings: FileSettings) -> dict[Stratum, Centres]:
    """Read a saved file, or the one in the results folder `path`."""
    path = path / FILE_NAME if path.is_dir() else path
    table = read_table(path, BIOMARKER_CENTRE.schema, required=_NEEDED, settings=settings).drop_nulls("variable_set")
    centres = {Stratum(*key): _centres(rows, Stratum(*key)) for key, rows in table.group_by(*Stratum._fields)}
    complete = {stratum: found for stratum, found in centres.items() if found}
    if not complete or len(complete) < len(centres):
        raise DataError(
            f"{path} does not hold whole sets of centres. Use {FILE_NAME} just as `biomarkers` wrote it, with a "
            "centre, a mean and a positive sd for every subtype and variable."
        )
    return complete


def _centres(rows: pl.DataFrame, stratum: Stratum) -> Centres | None:
    variables = VARIABLE_SETS.get(stratum.variable_set, ())
    found = {row[:2]: row[2:] for row in rows.select("subtype", "variable", "centre", "mean", "sd").rows()}
    wanted = [(subtype, variable) for subtype in SUBTYPES for variable in variables]
    if len(rows) != len(wanted) or found.keys() != set(wanted) or stratum not in strata(stratum.variable_set):
        return None
    numbers = np.array([found[key] for key in wanted], dtype=float).T.reshape(3, len(SUBTYPES), len(variables))
    centres, mean, sd = numbers
    sound = np.isfinite(numbers).all() and (sd > 0).all() and (numbers[1:] == numbers[1:, :1]).all()
    return Centres(centres, mean[0], sd[0], rows["people"][0]) if sound else None
