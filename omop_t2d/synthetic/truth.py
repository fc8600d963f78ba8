"""The table of what was planted."""

import numpy as np
import polars as pl

from omop_t2d.synthetic.diabetes import Diabetes
from omop_t2d.synthetic.genotypes import POPULATIONS
from omop_t2d.synthetic.layout import as_dates
from omop_t2d.synthetic.outcomes import Outcomes
from omop_t2d.synthetic.people import People
from omop_t2d.synthetic.recipe import AHLQVIST, SUBTYPES
from omop_t2d.synthetic.sampling import NO_SUBTYPE, Ints

DIABETES_TYPES = ("type 2", "type 1", "gestational")


def truth_table(people: People, diabetes: Diabetes, outcomes: Outcomes, person_ids: Ints) -> pl.DataFrame:
    """A row for each person. Dates and endpoints are null but for cases; docs/synthetic.md lists the columns."""
    kind = np.select([diabetes.case, diabetes.type_1, diabetes.gestational], range(3), NO_SUBTYPE)
    everyone = {
        "person_id": person_ids,
        "is_case": diabetes.case,
        "diabetes": _named(kind, DIABETES_TYPES),
        "subtype": _named(diabetes.subtype, SUBTYPES),
        "ahlqvist": _named(diabetes.ahlqvist, AHLQVIST),
        "ancestry": _named(people.population, tuple(POPULATIONS)),
        "male": people.male,
        "age": people.age,
        "bmi": people.levels["bmi"],
        "smoker": people.smoker,
        **{condition: people.has(condition) for condition in people.chronic_since},
    }
    cases = {
        "index_date": as_dates(people.turning_point),
        "diagnosis_date": as_dates(diabetes.diagnosis),
        "qualified_date": as_dates(diabetes.qualified),
        "baseline_date": as_dates(diabetes.baseline),
        "entry_date": as_dates(diabetes.entry),
        "coded": diabetes.coded,
        "gad_positive": diabetes.gad_positive,
        "insulin_user": diabetes.insulin_user,
    }
    for endpoint, day in outcomes.day.items():
        cases[f"{endpoint}_days"] = np.minimum(day, outcomes.end) - diabetes.entry
        cases[f"{endpoint}_event"] = day <= outcomes.end
    return pl.DataFrame(everyone | cases).with_columns(pl.when("is_case").then(pl.col(*cases)))


def _named(positions: Ints, names: tuple[str, ...]) -> pl.Series:
    return pl.Series(positions).replace_strict(dict(enumerate(names)), default=None, return_dtype=pl.String)
