"""What the estimator takes, and the hypergraph that each kind of matrix stands for.

A column of codes is one node. A SNP is three nodes, for 0, 1 and 2 risk alleles. A person is a hyperedge.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array
from sklearn.utils import check_array

from omop_t2d.incidence import MISSING_CALL, Genotypes

Matrix: TypeAlias = csr_array | Genotypes
People = dict[str, Matrix]
"""The same people in each modality."""

GENOTYPES_PER_SNP = 3
SNPS_PER_PATTERN = 4
CHUNK = 4096


@dataclass(frozen=True)
class Modality:
    """The shape of one input."""

    name: str
    columns: int
    genotypes: bool

    @property
    def nodes(self) -> int:
        return self.columns * GENOTYPES_PER_SNP if self.genotypes else self.columns

    def __str__(self) -> str:
        return f"{self.columns} {'SNPs' if self.genotypes else 'codes'} as `{self.name}`"


def as_people(X: Any, expected: Sequence[Modality] | None = None) -> People:
    """Check `X` and put it in standard form. A lone matrix is the one `expected`, or else `ehr` or `gene`.

    >>> as_people([[0, 3], [1, 0]])["ehr"].toarray()
    array([[False,  True],
           [ True, False]])
    """
    # A sparse matrix may be a dict too.
    if not isinstance(X, Mapping) or sparse.issparse(X):
        X = {expected[0].name if expected else "gene" if isinstance(X, Genotypes) else "ehr": X}
    people = {
        name: _as_genotypes(one) if isinstance(one, Genotypes) else _as_codes(one) for name, one in sorted(X.items())
    }
    if len({matrix.shape[0] for matrix in people.values()}) != 1:
        raise ValueError("X must hold one modality or more, each with a row for each of the same people.")
    if expected is not None and describe(people) != list(expected):
        given, wanted = (" and ".join(map(str, modalities)) for modalities in (describe(people), expected))
        raise ValueError(f"X has {given}, but the model takes {wanted}.")
    return people


def describe(people: People) -> list[Modality]:
    return [Modality(name, matrix.shape[1], isinstance(matrix, Genotypes)) for name, matrix in people.items()]


def count(people: People) -> int:
    return next(iter(people.values())).shape[0]


def take(people: People, rows: np.ndarray | slice) -> People:
    return {name: matrix[rows] for name, matrix in people.items()}


def chunks(people: People) -> Iterator[People]:
    """Runs of people few enough to score at once. No people make one empty run."""
    return (take(people, slice(start, start + CHUNK)) for start in range(0, max(count(people), 1), CHUNK))


def join(first: People, second: People) -> People:
    return {name: _stack([matrix, second[name]]) for name, matrix in first.items()}


def _stack(matrices: Sequence[Any]) -> Matrix:
    if isinstance(matrices[0], Genotypes):
        return Genotypes(np.vstack([matrix.counts for matrix in matrices]))
    return sparse.vstack(matrices, format="csr")


def factors(matrix: Matrix) -> list[csr_array]:
    """Sparse 0/1 matrices whose product is the incidence of people and nodes.

    >>> people, patterns = factors(Genotypes(np.array([[2, 0], [-1, 1]], dtype=np.int8)))
    >>> (people @ patterns).toarray().astype(int)
    array([[0, 0, 1, 1, 0, 0],
           [0, 0, 0, 0, 1, 0]])
    """
    return _pattern_factors(matrix.counts) if isinstance(matrix, Genotypes) else [matrix]


def with_own_edges(chain: list[csr_array]) -> list[csr_array]:
    """The factors with a further hyperedge for each node, after the people, that holds that node alone."""
    *outer, last = chain
    own = sparse.eye_array(last.shape[1], dtype=bool, format="csr")
    return [*(_block_diagonal(factor, own) for factor in outer), sparse.vstack([last, own], format="csr")]


def _block_diagonal(first: csr_array, second: csr_array) -> csr_array:
    # scipy's block_diag goes through coordinates, at several times the memory.
    columns = first.shape[1] + second.shape[1]
    blocks = ((first, 0), (second, first.shape[1]))
    return sparse.vstack(
        [csr_array((part.data, part.indices + shift, part.indptr), (part.shape[0], columns)) for part, shift in blocks],
        format="csr",
    )


def _pattern_factors(counts: np.ndarray) -> list[csr_array]:
    """People by patterns, and patterns by nodes, where a pattern is a person's calls at four neighbouring SNPs.

    Each pattern's sum is taken once and shared, which quarters the work (the "Four Russians" method).
    """
    people, snps = counts.shape
    groups, kinds = -(-snps // SNPS_PER_PATTERN), 4**SNPS_PER_PATTERN
    two_bits = np.full((people, groups * SNPS_PER_PATTERN), MISSING_CALL & 3, dtype=np.uint8)
    np.bitwise_and(counts.view(np.uint8), 3, out=two_bits[:, :snps])
    packed = sum(two_bits[:, place::SNPS_PER_PATTERN] << 2 * place for place in range(SNPS_PER_PATTERN))
    patterns = (packed + np.arange(groups, dtype=np.int32) * kinds).ravel()
    seen = np.zeros(groups * kinds, dtype=bool)
    seen[patterns] = True
    numbers = np.cumsum(seen, dtype=np.int32) - 1
    group, kind = np.divmod(np.flatnonzero(seen)[:, None], kinds)
    places = np.arange(SNPS_PER_PATTERN)
    calls = (kind >> 2 * places) & 3
    called = calls < GENOTYPES_PER_SNP
    nodes = (group * SNPS_PER_PATTERN + places) * GENOTYPES_PER_SNP + calls
    return [
        _from_rows(numbers[patterns], np.full(people, groups), len(calls)),
        _from_rows(nodes[called], called.sum(axis=1), snps * GENOTYPES_PER_SNP),
    ]


def _from_rows(indices: np.ndarray, lengths: np.ndarray, columns: int) -> csr_array:
    index_type = sparse.get_index_dtype(maxval=max(len(indices), columns))
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(index_type)
    ones = np.ones(len(indices), dtype=bool)
    return csr_array((ones, indices.astype(index_type, copy=False), starts), shape=(len(lengths), columns))


def _as_codes(matrix: Any) -> csr_array:
    checked = check_array(matrix, accept_sparse="csr", ensure_non_negative=True, ensure_min_samples=0, input_name="X")
    present = csr_array(checked, dtype=bool, copy=True)
    present.sum_duplicates()
    present.eliminate_zeros()
    return present


def _as_genotypes(genotypes: Genotypes) -> Genotypes:
    counts = np.asarray(genotypes.counts)
    sound = counts.ndim == 2 and counts.shape[1] > 0 and counts.dtype.kind in "iu"
    if not sound or counts.min(initial=0) < MISSING_CALL or counts.max(initial=0) >= GENOTYPES_PER_SNP:
        raise ValueError(
            "Genotypes must be integers, people by SNPs: 0, 1 or 2 risk alleles, or -1 for a missing call."
        )
    return Genotypes(counts.astype(np.int8, copy=False))
