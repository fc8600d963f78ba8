"""How each arm of the study comes from everyone in the CDM."""

import polars as pl

from omop_t2d.cohort.tables import ATTRITION
from omop_t2d.rules.library import load_data

_COHORT_OF_ARM = {"case": 3, "control": 4}


def attrition(people: pl.DataFrame) -> pl.DataFrame:
    """The attrition table from the step `study_status`. A step that removes nobody is left out, but for the last."""
    rows = []
    for arm, cohort in _COHORT_OF_ARM.items():
        lost = dict(people[f"{arm}_fate"].value_counts().rows())
        *steps, last = load_data("attrition_steps").filter(pl.col("arm").is_in([arm, "both"])).rows(named=True)
        taken = [{"reason": "In the person table", "lost_as": None}, *(s for s in steps if s["lost_as"] in lost), last]
        left = len(people)
        for position, step in enumerate(taken, start=1):
            excluded = lost.get(step["lost_as"], 0)
            left -= excluded
            rows.append((cohort, position, step["reason"], left, excluded))
    return pl.DataFrame(rows, schema=ATTRITION.schema, orient="row")
