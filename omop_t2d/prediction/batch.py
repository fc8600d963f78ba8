"""People of another extract, in a saved model's vocabulary."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from omop_t2d.dataset import align_genotypes
from omop_t2d.evaluation.tables import HYPERGRAPH
from omop_t2d.genetics.stored import Calls
from omop_t2d.incidence import Genotypes, code_matrix
from omop_t2d.training.saved import SavedModel


@dataclass(frozen=True)
class Batch:
    """A frame of people, with a row each in the matrices."""

    people: pl.DataFrame
    codes: csr_array
    genotypes: Genotypes | None

    @classmethod
    def of(cls, model: SavedModel, people: pl.DataFrame, features: pl.DataFrame, calls: Calls | None) -> Self:
        ids = people["person_id"]
        genotyped = ids.is_in(pl.Series(calls.person_ids).implode()) if calls else False
        genotypes = align_genotypes(calls, ids) if calls else None
        return cls(people.with_columns(genotyped=genotyped), code_matrix(features, ids, model.concept_ids), genotypes)

    def where(self, condition: pl.Expr | str) -> "Batch":
        rows = np.flatnonzero(self.people.select(condition).to_series().to_numpy())
        return Batch(self.people[rows], self.codes[rows], None if self.genotypes is None else self.genotypes[rows])

    def risks(self, model: SavedModel) -> pl.DataFrame:
        """Rows of `prediction`: from codes for everyone, and from genotypes for those who have them."""
        batches = {name: self if name == "ehr" else self.where("genotyped") for name in model.classifiers}
        return pl.concat(
            batch.people.select(
                "person_id",
                model=pl.lit(HYPERGRAPH),
                modality=pl.lit(modality),
                repeat=0,
                probability=model.risk(batch.codes, batch.genotypes, modality=modality),
            )
            for modality, batch in batches.items()
            if batch.people.height
        )
