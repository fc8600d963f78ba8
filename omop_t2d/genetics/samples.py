"""Who is in the genotype files, and which person each sample is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from omop_t2d.errors import DataError
from omop_t2d.genetics.files import Spec, open_filesets
from omop_t2d.genetics.identifiers import sample_key
from omop_t2d.genetics.readers.fileset import Fileset
from omop_t2d.genetics.sample_tables import dropped_keys
from omop_t2d.settings import Settings


@dataclass(frozen=True)
class Samples:
    """Some or all of the samples of the filesets."""

    people: pl.DataFrame
    """`person_id, sample_id, key, numbered`, ascending by person. `numbered`: the id is text, so we gave a number."""
    _keys: list[pl.Series]
    """Each fileset's samples in file order."""

    @classmethod
    def of(cls, filesets: Sequence[Fileset]) -> Self:
        """Everyone in any of `filesets`."""
        distinct: list[pl.DataFrame] = []
        keys = []
        for fileset in filesets:
            ids = pl.Series("sample_id", fileset.samples(), dtype=pl.String)
            if not distinct or not ids.equals(distinct[-1]["sample_id"]):  # Thousands of shards share one list.
                distinct.append(_keyed(ids, fileset.paths[0]))
            keys.append(distinct[-1]["key"])
        people = pl.concat(distinct).unique("key", keep="first").sort("key")
        number = pl.col("key").cast(pl.Int64, strict=False)
        given = pl.min_horizontal(number.min(), 0) - number.is_null().cum_sum().cast(pl.Int64)
        return cls(
            people.with_columns(person_id=number.fill_null(given), numbered=number.is_null()).sort("person_id"), keys
        )

    def where(self, condition: pl.Expr) -> Self:
        """Those of the people who meet `condition`."""
        return replace(self, people=self.people.filter(condition))

    def among(self, person_ids: pl.Series, what: str) -> Self:
        """Those who are in `person_ids`, which `what` describes. Stops if nobody is."""
        found = self.where(pl.col("person_id").is_in(person_ids.implode()) & ~pl.col("numbered"))
        if found.people.is_empty():
            raise self._no_person(f"No sample id in the genotype files is the person_id of {what}")
        return found

    def person_ids(self) -> pl.Series:
        """The ids that can be a CDM's. Stops if there is none."""
        ids = self.people.filter(~pl.col("numbered"))["person_id"]
        if ids.is_empty():
            raise self._no_person("No sample id in the genotype files can be a person_id of the cohort")
        return ids

    def places(self, fileset: int) -> tuple[np.ndarray, np.ndarray]:
        """The people's places in a fileset, ascending, and the row of `people` for each."""
        in_file = self._keys[fileset].to_frame().with_row_index("place")
        both = in_file.join(self.people.with_row_index("row"), on="key", maintain_order="left")
        return both["place"].to_numpy().astype(np.intp), both["row"].to_numpy().astype(np.intp)

    def _no_person(self, fact: str) -> DataError:
        cause = ": none is a whole number" if self.people["numbered"].all() else ""
        return DataError(f"{fact}{cause}. The sample id (PLINK's IID) must be the person_id: rename the samples.")


def sample_ids(genotypes: Spec, settings: Settings | None = None) -> pl.Series:
    """The `person_id` of each genotyped person, ascending. No call is read but from a plain table."""
    return Samples.of(open_filesets(genotypes, settings or Settings.of())).person_ids()


def dropped_ids(path: Path, settings: Settings | None = None) -> pl.Series:
    """The `person_id` of each sample on a list to drop, such as All of Us's `relatedness_flagged_samples.tsv`."""
    numbers = dropped_keys(path, settings or Settings.of()).cast(pl.Int64, strict=False)
    return numbers.drop_nulls().sort().alias("person_id")


def _keyed(ids: pl.Series, path: Path) -> pl.DataFrame:
    if ids.is_empty():
        raise DataError(f"{path} has no samples, so there is nobody to score. Give a file with genotypes.")
    keyed = ids.to_frame().with_columns(key=sample_key(pl.col("sample_id")))
    if keyed["key"].n_unique() < keyed.height:
        raise DataError(
            f"{path} has the same sample id more than once. Family ids are ignored: keep one sample a person."
        )
    return keyed
