"""Why one person has their status."""

import polars as pl

from omop_t2d.cohort.tables import EVIDENCE, PERSON_STATUS, STUDY_MEMBER
from omop_t2d.errors import DataError
from omop_t2d.stage import Outcome, Results

_STATUS = {"case": "is a case", "control_pool": "may be a control", "excluded": "is excluded"}


def explain(results: Results, person_id: int) -> Outcome:
    """A person's status, their place in the study, and the records that decided them."""
    own = {
        table: results.read(table).filter(pl.col("person_id") == person_id)
        for table in (PERSON_STATUS, STUDY_MEMBER, EVIDENCE)
    }
    if own[PERSON_STATUS].is_empty():
        raise DataError("That person_id is not in these results. The table person_status lists everyone who is.")
    own[EVIDENCE] = own[EVIDENCE].sort("first_date", maintain_order=True)
    person = own[PERSON_STATUS].row(0, named=True)
    lines = [f"This person {_STATUS[person['status']]}: {person['reason']}."]
    if person["status"] == "case":
        lines.append(f"The index date is {person['index_date']}; the definition was met on {person['qualified_date']}.")
    if person["study_status"] == "matched":
        member = own[STUDY_MEMBER].row(0, named=True)
        lines.append(f"They are in matched set {member['match_set']}, in the {member['split']} split.")
    elif person["study_status"]:
        lines.append(f"They are not in the matched study: {person['study_status']}.")
    if own[EVIDENCE].is_empty():
        lines.append("They have no diabetes code, abnormal lab, glucose-lowering drug or self-report of diabetes.")
    return Outcome(own, lines)
