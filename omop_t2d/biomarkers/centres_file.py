"""Cluster centres as rows, to save them and to subtype other people by them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from omop_t2d.biomarkers.ahlqvist import Centres, andis_centres
from omop_t2d.biomarkers.homa2 import HORMONE_COLUMN, Hormone
from omop_t2d.biomarkers.tables import BIOMARKER_CENTRE, SEXES, SUBTYPES, VARIABLE_SETS
from omop_t2d.errors import DataError
from omop_t2d.settings.files import FileSettings
from omop_t2d.tabular.read import read_table

FILE_NAME = "biomarker_centres.csv"

_NEEDED = ("variable_set", "sex", "subtype", "variable", "centre", "mean", "sd")


class SavedCentres(NamedTuple):
    """Centres by variable set and sex, and the hormone that their HOMA2 came from."""

    centres: Mapping[tuple[str, str], Centres]
    hormone: Hormone | None


def centre_rows(centres: Mapping[tuple[str, str], Centres], hormone: Hormone | None) -> pl.DataFrame:
    """The table `biomarker_centre`, which is also the saved file."""
    rows = []
    for (variable_set, sex), fitted in centres.items():
        variables = VARIABLE_SETS[variable_set]
        andis, source = andis_centres(variables, sex), hormone if "homa2_ir" in variables else None
        for (row, column), centre in np.ndenumerate(fitted.centres):
            where = {"variable_set": variable_set, "sex": sex, "subtype": SUBTYPES[row], "variable": variables[column]}
            scale = {"mean": fitted.mean[column], "sd": fitted.sd[column], "people": fitted.people}
            rows.append({**where, **scale, "centre": centre, "andis": andis[row, column], "homa2_source": source})
    return BIOMARKER_CENTRE.of(rows)


def read_centres(path: Path, settings: FileSettings) -> SavedCentres:
    """Read a saved file, or the one in the results folder `path`."""
    path = path / FILE_NAME if path.is_dir() else path
    table = read_table(path, BIOMARKER_CENTRE.schema, required=_NEEDED, settings=settings).drop_nulls("variable_set")
    centres = {key: _centres(rows, *key) for key, rows in table.group_by("variable_set", "sex")}
    hormones = set(table["homa2_source"].drop_nulls())
    complete = {key: found for key, found in centres.items() if found}
    if not complete or len(complete) < len(centres) or len(hormones) > 1 or not hormones <= HORMONE_COLUMN.keys():
        raise DataError(
            f"{path} does not hold whole sets of centres. Use {FILE_NAME} just as `biomarkers` wrote it, with a "
            "centre, a mean and a positive sd for every subtype and variable."
        )
    return SavedCentres(complete, next(iter(hormones), None))


def _centres(rows: pl.DataFrame, variable_set: str, sex: str) -> Centres | None:
    variables = VARIABLE_SETS.get(variable_set, ())
    found = {row[:2]: row[2:] for row in rows.select("subtype", "variable", "centre", "mean", "sd").rows()}
    wanted = [(subtype, variable) for subtype in SUBTYPES for variable in variables]
    if sex not in SEXES or len(rows) != len(wanted) or found.keys() != set(wanted):
        return None
    numbers = np.array([found[key] for key in wanted], dtype=float).T.reshape(3, len(SUBTYPES), len(variables))
    centres, mean, sd = numbers
    sound = np.isfinite(numbers).all() and (sd > 0).all() and (numbers[1:] == numbers[1:, :1]).all()
    return Centres(centres, mean[0], sd[0], rows["people"][0]) if sound else None
