"""How a saved model knows the extract that trained it, without holding anything on any one person."""

import hashlib
from typing import Self

import polars as pl
from pydantic import BaseModel


class StudyDigest(BaseModel):
    """Hashes of two whole lists. Each can be matched only by someone who already has all of its list."""

    cases: str
    """Every case with their index date. It is the same whoever was genotyped, dropped or matched."""
    members: str
    """The matched study with its split."""

    @classmethod
    def of(cls, person_status: pl.DataFrame, study_member: pl.DataFrame) -> Self:
        return cls(
            cases=_digest(person_status.filter(status="case").select("person_id", "index_date")),
            members=_digest(study_member.select("person_id", "match_set", "split")),
        )


def _digest(rows: pl.DataFrame) -> str:
    return hashlib.sha256(rows.sort("person_id").write_csv().encode()).hexdigest()
