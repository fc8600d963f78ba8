"""The codes and SNPs that drive the risk model, overall and for each person."""

import numpy as np
import polars as pl
from scipy import sparse

from omop_t2d.dataset import Dataset
from omop_t2d.hypergraph.classifier import HypergraphClassifier

BLOCK = 8192
"""People whose contributions are held at a time."""


def feature_names(dataset: Dataset, concepts: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """For each layer, a row on each column: `kind`, `concept_id` or `rsid`, and `name`."""
    names = {
        "ehr": concepts.select("concept_id", kind=pl.lit("code"), name="concept_name", rsid=pl.lit(None, pl.String))
    }
    if dataset.snps is not None:
        names["gene"] = dataset.snps.select("rsid", kind=pl.lit("snp"), name="cluster")
    return names


def overall_drivers(classifier: HypergraphClassifier, dataset: Dataset, names: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """`driver`, for the classifier of the fullest modality."""
    found = classifier.importance(dataset.inputs(dataset.modalities[-1], dataset.rows()))
    layers = [
        names[layer].with_columns(people=one.people, effect=one.effect, importance=one.magnitude)
        for layer, one in found.items()
    ]
    ranked = pl.concat(layers, how="diagonal").sort("importance", descending=True, maintain_order=True)
    return ranked.with_row_index("rank", offset=1)


def person_drivers(
    classifier: HypergraphClassifier, dataset: Dataset, names: dict[str, pl.DataFrame], *, listed: int
) -> pl.DataFrame:
    """`person_driver`: each study member's `listed` largest contributions."""
    study, parts = dataset.rows(), []
    for start in range(0, len(study), BLOCK):
        rows = study[start : start + BLOCK]
        found = classifier.attributions(dataset.inputs(dataset.modalities[-1], rows))
        layers = [_candidates(found[layer], listed) for layer in names]
        row, column, amount = largest_in_rows(sparse.hstack(layers, format="csr"), listed)
        parts.append(
            pl.DataFrame(
                {"person_id": dataset.people["person_id"][rows[row]], "column": column, "contribution": amount}
            )
        )
    largest = pl.concat(parts)
    features = pl.concat(names.values(), how="diagonal")[largest["column"]]
    return largest.hstack(features).with_columns(rank=pl.int_range(1, pl.len() + 1).over("person_id"))


def largest_in_rows(matrix: sparse.csr_array, listed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and value of each row's `listed` entries that lie furthest from zero, in that order.

    >>> largest_in_rows(sparse.csr_array([[1, -3, 2], [0, 0, 4]]), 2)[2].tolist()
    [-3, 2, 4]
    """
    cells = matrix.tocoo()
    order = np.lexsort((-np.abs(cells.data), cells.row))
    place = np.arange(len(order)) - matrix.indptr[cells.row]
    kept = order[(place < listed) & (cells.data[order] != 0)]
    return cells.row[kept], cells.col[kept], cells.data[kept]


def _candidates(contributions: sparse.csr_array | np.ndarray, listed: int) -> sparse.csr_array:
    """A layer's contributions as a sparse matrix, of a dense one's only those that could be listed."""
    if isinstance(contributions, np.ndarray) and contributions.shape[1] > listed:
        sizes = np.abs(contributions)
        contributions = contributions * (sizes >= np.partition(sizes, -listed, axis=1)[:, [-listed]])
    return sparse.csr_array(contributions)
