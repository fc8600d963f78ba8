"""Greedy nearest-neighbour matching without replacement, as MatchIt does it (Ho et al., J Stat Softw 42:8, 2011)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_FIRST_REACH = 64


@dataclass(frozen=True)
class Limit:
    """A control's value must lie within `tolerance` of its case's, both ends included."""

    cases: np.ndarray
    offers: np.ndarray
    tolerance: np.ndarray
    """One for each case."""


def match(
    case_scores: np.ndarray,
    offer_scores: np.ndarray,
    *,
    caliper: float,
    controls: int = 2,
    owners: np.ndarray | None = None,
    limits: Sequence[Limit] = (),
) -> np.ndarray:
    """Pairs of a case's and an offer's position, in the order in which they were made.

    The highest score chooses first, and every case gets a first control before any gets a second. Offers with the same
    owner are one person, who is used once. Ties go by position, so order the inputs by a seeded hash.

    >>> match(np.array([0.30, 0.32]), np.array([0.31, 0.27, 0.36, 0.90]), caliper=0.05).tolist()
    [[1, 0], [0, 1], [1, 2]]
    """
    pool = _Pool(offer_scores, np.arange(len(offer_scores)) if owners is None else owners, limits)
    starts = np.searchsorted(pool.scores, case_scores).tolist()
    scores = case_scores.tolist()
    waiting = np.argsort(-case_scores, kind="stable").tolist()
    pairs = []
    for _ in range(controls):
        served = []
        for case in waiting:
            if (offer := pool.take_nearest(case, scores[case], starts[case], caliper)) is not None:
                pairs.append((case, offer))
                served.append(case)
        waiting = served
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


class _Pool:
    """The offers in order of score. A search starts at the case's score and widens until nothing nearer can exist."""

    def __init__(self, scores: np.ndarray, owners: np.ndarray, limits: Sequence[Limit]) -> None:
        self._order = np.argsort(scores, kind="stable")
        self.scores = scores[self._order]
        self._free = np.ones(len(scores), dtype=bool)
        self._owners = np.unique(owners, return_inverse=True)[1][self._order]
        self._by_owner = np.argsort(self._owners)
        self._owner_starts = np.concatenate([[0], np.bincount(self._owners).cumsum()])
        self._limits = [
            (
                limit.offers[self._order],
                (limit.cases - limit.tolerance).tolist(),
                (limit.cases + limit.tolerance).tolist(),
            )
            for limit in limits
        ]

    def take_nearest(self, case: int, score: float, start: int, caliper: float) -> int | None:
        """The nearest offer that `case` may have, which leaves the pool with the rest of its owner's."""
        reach, scores = _FIRST_REACH, self.scores
        while True:
            low, high = max(start - reach, 0), min(start + reach, len(scores))
            allowed = self._allowed(case, low, high)
            sides = (allowed.rfind(1, 0, start - low), allowed.find(1, start - low))
            gap, best = min(
                ((abs(scores[low + at] - score), low + at) for at in sides if at >= 0), default=(np.inf, -1)
            )
            unseen_below = score - scores[low - 1] if low else np.inf
            unseen_above = scores[high] - score if high < len(scores) else np.inf
            if min(unseen_below, unseen_above) >= gap or min(unseen_below, unseen_above) > caliper:
                return self._take(best) if gap <= caliper else None
            reach *= 8

    def _allowed(self, case: int, low: int, high: int) -> bytes:
        allowed = self._free[low:high]
        for values, least, most in self._limits:
            window = values[low:high]
            allowed = allowed & (window >= least[case]) & (window <= most[case])
        return allowed.tobytes()

    def _take(self, position: int) -> int:
        owner = self._owners[position]
        self._free[self._by_owner[self._owner_starts[owner] : self._owner_starts[owner + 1]]] = False
        return self._order[position]
