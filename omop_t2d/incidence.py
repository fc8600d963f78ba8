"""The matrices that models take: people by codes, and people by SNPs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

if TYPE_CHECKING:
    import polars as pl

MISSING_CALL = -1


@dataclass(frozen=True)
class Genotypes:
    """Risk-allele counts, people by SNPs, as int8 with -1 for a missing call.

    As a hypergraph each SNP is three nodes, of which a person has one. That is a third full, so it is kept dense.
    """

    counts: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.counts.shape

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, rows: Any) -> Genotypes:
        return Genotypes(self.counts[rows])


def code_matrix(features: pl.DataFrame, person_ids: pl.Series, concept_ids: pl.Series) -> csr_array:
    """The 0/1 incidence of the distinct (`person_id`, `concept_id`) rows of `features`.

    Rows follow `person_ids` and columns `concept_ids`. Features of other people or concepts are left out.

    >>> import polars as pl
    >>> features = pl.DataFrame({"person_id": [7, 7, 9], "concept_id": [30, 10, 20]})
    >>> code_matrix(features, pl.Series([9, 8, 7]), pl.Series([10, 30])).toarray()
    array([[0., 0.],
           [0., 0.],
           [1., 1.]], dtype=float32)
    """
    rows = person_ids.to_frame("person_id").with_row_index("row").lazy()
    columns = concept_ids.to_frame("concept_id").with_row_index("column").lazy()
    cells = features.lazy().join(rows, on="person_id").join(columns, on="concept_id").select("row", "column").collect()
    # scikit-learn's linear solvers take 32-bit indices only.
    places = tuple(cells[name].to_numpy().astype(np.int32) for name in ("row", "column"))
    return csr_array((np.ones(cells.height, np.float32), places), shape=(len(person_ids), len(concept_ids)))
