"""Harrell's concordance with each person's influence on it, from which come intervals for it and for differences."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """A statistic and its infinitesimal jackknife: how much it moves with each person's weight."""

    value: float
    influence: np.ndarray
    instability: np.ndarray | float = 0.0
    """For a cross-validated statistic: how much of each influence comes from chance in the fitted coefficients."""

    def __sub__(self, other: Self) -> Self:
        """The paired difference. Both must be of the same people in the same order."""
        return type(self)(
            self.value - other.value, self.influence - other.influence, self.instability - other.instability
        )

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval.

        In cross-validation everyone is both tested and trained on, so the variance that comes from the coefficients
        counts twice, and the influences hold it once. It is at most all of theirs, as it is for pure noise.
        """
        variance = np.sum(self.influence**2)
        margin = Z_95 * float(np.sqrt(variance + min(variance, np.sum(np.square(self.instability)))))
        return self.value - margin, self.value + margin


def concordance(
    risk: np.ndarray, days: np.ndarray, event: np.ndarray, *, folds: np.ndarray | None = None
) -> Estimate | None:
    """The share of comparable pairs in which the higher risk has the event first; None if there is no such pair.

    Equal risks count half. Two events on one day are not comparable; a person censored on that day outlasts both.
    With `folds`, pairs are formed within a fold only: pooling the predictions of different fits breaks the ties of a
    grouping against the held-out outcomes, and biases the result down.

    >>> concordance(np.array([3, 1, 2, 2]), np.array([1, 2, 3, 4]), np.array([True, True, True, False])).value
    0.5833333333333334
    """
    folds = np.zeros(len(risk), int) if folds is None else folds
    balance, pairs = np.zeros(len(risk)), np.zeros(len(risk))
    for fold in np.unique(folds):
        rows = folds == fold
        balance[rows], pairs[rows] = _pair_counts(risk[rows], days[rows], event[rows])
    if not pairs.any():
        return None
    somers_d = balance.sum() / pairs.sum()
    return Estimate(float(1 + somers_d) / 2, (balance - somers_d * pairs) / pairs.sum())


def _pair_counts(risk: np.ndarray, days: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each person: their concordant less their discordant pairs, and all their comparable pairs."""
    rank = np.unique(risk, return_inverse=True)[1]
    time = 2 * np.unique(days, return_inverse=True)[1] + ~event
    balance, pairs = _against_earlier(time, rank, time[event], rank[event])
    backwards = time.max() - time
    later_balance, later_pairs = _against_earlier(backwards[event], rank[event], backwards, rank)
    balance[event] -= later_balance
    pairs[event] += later_pairs
    return balance, pairs


def _against_earlier(
    time: np.ndarray, rank: np.ndarray, other_time: np.ndarray, other_rank: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each person: the earlier others who rank higher less those who rank lower, and all the earlier others.

    A wavelet matrix over the others in order of time: one pass for each bit of the rank, from the highest, narrows
    every person's range to the others whose rank agrees with theirs so far.
    """
    order = np.argsort(other_time)
    others = other_rank[order]
    earlier = np.searchsorted(other_time[order], time)
    start, end, lower = np.zeros_like(earlier), earlier, np.zeros_like(earlier)
    for bit in reversed(range(int(max(rank.max(initial=0), others.max(initial=0))).bit_length())):
        is_zero, is_one = (others >> bit) & 1 == 0, (rank >> bit) & 1 == 1
        zeros = np.concatenate(([0], is_zero.cumsum()))
        lower += is_one * (zeros[end] - zeros[start])
        start, end = (np.where(is_one, zeros[-1] + edge - zeros[edge], zeros[edge]) for edge in (start, end))
        others = np.concatenate((others[is_zero], others[~is_zero]))
    return earlier - (end - start) - 2 * lower, earlier
