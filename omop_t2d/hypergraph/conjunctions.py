"""Sets of codes that say more together than apart."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse, special
from scipy.sparse import csc_array

Conjunction = frozenset[int]

SCREENED_COLUMNS = 512
MOST_A_ROUND = 32
FALSE_FINDS = 0.2
"""How many conjunctions a round of screening is expected to find in pure noise."""


def carriers(codes: csc_array, conjunctions: Sequence[Conjunction]) -> csc_array:
    """People by conjunctions: who has all of the codes of each.

    >>> carriers(csc_array([[1, 1, 0], [1, 1, 1]]), [frozenset({0, 1}), frozenset({0, 2})]).toarray()
    array([[ True, False],
           [ True,  True]])
    """
    involved = sorted(frozenset().union(*conjunctions))
    has = dict(zip(involved, codes[:, involved].astype(bool).toarray(order="F").T, strict=True))
    people = [
        np.flatnonzero(np.logical_and.reduce([has[code] for code in one])).astype(np.int32) for one in conjunctions
    ]
    starts = np.cumsum([0, *map(len, people)], dtype=sparse.get_index_dtype(maxval=sum(map(len, people))))
    rows = np.concatenate([np.empty(0, np.int32), *people])
    return csc_array((np.ones(len(rows), bool), rows, starts), shape=(codes.shape[0], len(conjunctions)))


def screen(
    codes: csc_array, known: Sequence[Conjunction], labels: np.ndarray, log_odds: np.ndarray, device: torch.device
) -> list[Conjunction]:
    """New conjunctions, each of two codes or `known` conjunctions, whose product explains what `log_odds` gets wrong.

    The pairs of the commonest columns are tested all at once. The allowance of false finds is shared out by rank, so
    that common codes, whose pairs matter most, need the least evidence.
    """
    terms = [*(frozenset({code}) for code in range(codes.shape[1])), *known]
    columns = sparse.hstack([codes, carriers(codes, known)], format="csc")
    people = np.diff(columns.indptr)
    chosen = np.argsort(-np.minimum(people, len(labels) - people), kind="stable")[:SCREENED_COLUMNS]
    first, second = np.triu_indices(len(chosen), 1)
    present = torch.as_tensor(columns[:, chosen].toarray(order="C"), device=device)
    evidence = _score_statistics(present, labels, log_odds)[first, second]
    allowance = 1 / ((first + 10) * (second + 10))
    excess = evidence - 2 * special.erfcinv(FALSE_FINDS * allowance / allowance.sum()) ** 2
    best = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess > 0)]
    found = dict.fromkeys(terms[chosen[first[pair]]] | terms[chosen[second[pair]]] for pair in best)
    return [one for one in found if one not in known][:MOST_A_ROUND]


def _score_statistics(present: torch.Tensor, labels: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """For each pair of columns, the chi-squared statistic for adding their centred product to the logistic model."""
    risk = special.expit(log_odds.clip(-20, 20))
    variance, residual = (
        torch.as_tensor(vector[:, None], dtype=torch.float32, device=present.device)
        for vector in (risk * (1 - risk), labels - risk)
    )
    share = variance / variance.sum()
    residual = residual - share * residual.sum()
    centred = present.float()
    centred -= share.T @ centred
    scores = centred.T @ (centred * residual)
    means = centred.T @ (centred * share)
    # Half the model's variance and half the observed, or one surprising person would make a rare pair look real.
    spread = centred.square_().T @ (centred * ((variance + residual**2) / 2)) - means**2 * variance.sum()
    return (scores**2 / (spread.clamp_min(0) + 1)).cpu().numpy()
