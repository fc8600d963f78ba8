"""A modality's matrices in the forms that the baselines take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from omop_t2d.incidence import MISSING_CALL, Genotypes


@dataclass(frozen=True)
class Features:
    """Sparse codes, dense measures, and genotypes as int8 dosages. Any may be absent."""

    others: list[Any]
    dosages: np.ndarray | None

    @classmethod
    def of(cls, inputs: Mapping[str, Any], *, training: np.ndarray) -> Self:
        """Count each SNP from its commonest genotype in the `training` rows, which also stands for a missing call.

        That centres the dosages roughly, and leaves over half of them zero.
        """
        others = [matrix for matrix in inputs.values() if not isinstance(matrix, Genotypes)]
        for matrix in inputs.values():
            if isinstance(matrix, Genotypes):
                seen = matrix.counts[training]
                commonest = np.argmax([(seen == count).sum(axis=0) for count in range(3)], axis=0).astype(np.int8)
                return cls(others, np.where(matrix.counts == MISSING_CALL, np.int8(0), matrix.counts - commonest))
        return cls(others, None)

    @property
    def is_mixed(self) -> bool:
        return bool(self.others) and self.dosages is not None

    def __getitem__(self, rows: np.ndarray) -> "Features":
        return Features([matrix[rows] for matrix in self.others], None if self.dosages is None else self.dosages[rows])

    def blocks(self, genotype_scale: float = 1.0) -> list[Any]:
        """The matrices apart, as float32."""
        dosages = [] if self.dosages is None else [self.dosages * np.float32(genotype_scale)]
        return [*(matrix.astype(np.float32, copy=False) for matrix in self.others), *dosages]

    def matrix(self, genotype_scale: float = 1.0) -> Any:
        """The matrices side by side. Alone, genotypes stay dense, on which trees are far faster."""
        blocks = self.blocks(genotype_scale)
        return blocks[0] if len(blocks) == 1 else sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
