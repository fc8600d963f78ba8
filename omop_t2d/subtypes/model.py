"""Subtypes once they are learned: weights that place any person, whoever else is placed."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from omop_t2d.incidence import MISSING_CALL
from omop_t2d.subtypes.contrast import scale_records

BLOCK = 8192
"""People whose genotypes are held as floats at a time."""


def centred_calls(counts: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Risk-allele counts less each SNP's mean, and 0 for a missing call."""
    return (counts - mean.astype(np.float32)) * (counts != MISSING_CALL)


@dataclass(frozen=True)
class SubtypeModel:
    """A subtype's log odds are its log share plus the evidence of a person's codes and of their SNPs."""

    shares: np.ndarray
    code_scale: np.ndarray
    typical_size: np.ndarray
    code_weights: np.ndarray
    """Codes by subtypes."""
    code_offsets: np.ndarray
    risk_weights: np.ndarray
    """Of each code in a score for being a case of any subtype."""
    snp_mean: np.ndarray | None = None
    snp_weights: np.ndarray | None = None
    """SNPs by subtypes; None if the subtypes were formed from codes alone."""
    snp_offsets: np.ndarray | None = None

    def signature_scores(self, codes: csr_array) -> np.ndarray:
        """How much of each subtype's codes each person has, beyond the background."""
        return self._weighted(codes, self.code_weights)

    def risk_score(self, codes: csr_array) -> np.ndarray:
        """How much like a case each person's record is, in no unit."""
        return self._weighted(codes, self.risk_weights)

    def probabilities(self, codes: csr_array, counts: np.ndarray | None = None) -> np.ndarray:
        """People by subtypes. An empty record, like a missing call, is no evidence for any subtype."""
        has_codes = np.diff(codes.indptr)[:, None] > 0
        log_odds = np.log(self.shares) + (self.signature_scores(codes) - self.code_offsets) * has_codes
        if counts is not None and self.snp_mean is not None and self.snp_weights is not None:
            for start in range(0, len(counts), BLOCK):
                block = counts[start : start + BLOCK]
                called = (block != MISSING_CALL).mean(axis=1, keepdims=True)
                evidence = centred_calls(block, self.snp_mean) @ self.snp_weights.astype(np.float64)
                log_odds[start : start + BLOCK] += evidence - called * self.snp_offsets
        return softmax(log_odds, axis=1)

    def _weighted(self, codes: csr_array, weights: np.ndarray) -> np.ndarray:
        return scale_records(codes, self.code_scale, self.typical_size.item()) @ weights.astype(np.float64)
