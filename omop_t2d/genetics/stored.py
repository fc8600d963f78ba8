"""Genotype calls as the results hold them: one list a person."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from omop_t2d.genetics.tables import GENOTYPE, PANEL_SNP
from omop_t2d.stage import Results

MISSING = -1


@dataclass(frozen=True)
class Calls:
    """Copies of the risk allele at the usable SNPs."""

    person_ids: np.ndarray
    """int64, ascending."""
    snps: pl.DataFrame
    """The matched rows of `panel_snp`, one for each column of `counts`."""
    counts: np.ndarray
    """int8, people by SNPs, `MISSING` where there is no call."""


def read_calls(results: Results) -> Calls:
    """The calls that the genotypes stage stored."""
    snps = usable_snps(results.read(PANEL_SNP))
    stored = results.read(GENOTYPE, "person_id", "risk_alleles")
    return Calls(stored["person_id"].to_numpy(), snps, as_matrix(stored["risk_alleles"]))


def usable_snps(panel_snp: pl.DataFrame) -> pl.DataFrame:
    """The rows of `panel_snp` that have calls, in the order of the calls."""
    return panel_snp.drop_nulls("snp_index").sort("snp_index")


def by_person(counts: np.ndarray) -> np.ndarray:
    """SNPs by people, as they are read, turned into people by SNPs. In blocks it is several times quicker."""
    turned = np.empty(counts.shape[::-1], dtype=counts.dtype)
    for start in range(0, len(counts), 256):
        turned[:, start : start + 256] = counts[start : start + 256].T
    return turned


def as_lists(matrix: np.ndarray) -> pl.Series:
    """A matrix as a column with one list a row.

    >>> as_lists(np.array([[0, 2], [1, -1]], dtype=np.int8)).to_list()
    [[0, 2], [1, -1]]
    """
    values = pl.Series(matrix.ravel())
    if values.is_empty():
        return values.implode().new_from_index(0, len(matrix)).head(len(matrix))
    return values.reshape(matrix.shape).arr.to_list()


def as_matrix(lists: pl.Series) -> np.ndarray:
    """A column of lists of one length as a matrix."""
    width = len(lists[0]) if len(lists) else 0
    return lists.list.to_array(width).to_numpy(writable=True) if width else np.empty((len(lists), 0))
