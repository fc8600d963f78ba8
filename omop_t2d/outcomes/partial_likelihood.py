"""Cox's partial likelihood with Efron's method for ties, in whole-array steps.

Reported hazard ratios come from lifelines. Cross-validation needs hundreds of fits whose coefficients are never shown,
and lifelines visits every person in Python on every iteration, so those fits are made here. lifelines also starts from
this solution, and has no joint test of proportional hazards.
"""

from dataclasses import dataclass

import numpy as np

MAX_STEPS = 25
LEAST_INFORMATION = 1e-3
"""Below this a standard error is over 30: columns are collinear, or a coefficient is running off to infinity."""
TOLERANCE = 1e-6
LAST_STEP = 1e-3
"""Newton's method squares its error, so a step this small leaves one of about `TOLERANCE`."""


@dataclass(frozen=True)
class Fit:
    """The maximum of the partial likelihood."""

    coefficients: np.ndarray
    log_likelihood: float


class PartialLikelihood:
    """The likelihood of right-censored times with at least one event. Columns of `design` should be of order 1.

    >>> likelihood = PartialLikelihood(np.array([[1.0], [0], [1], [0]]), np.arange(4), np.ones(4, bool))
    >>> likelihood.maximise().coefficients.round(3)
    array([0.941])
    """

    def __init__(self, design: np.ndarray, days: np.ndarray, event: np.ndarray) -> None:
        # Latest first, so that a risk set is a prefix. Events come last among equal days, so that ties are adjacent.
        order = np.lexsort((event, -days))
        self._design = (design - design.mean(axis=0))[order]
        self._events = np.flatnonzero(event[order])
        _, self._tie_starts, self._tie, ties = np.unique(
            -days[order][self._events], return_index=True, return_inverse=True, return_counts=True
        )
        self._risk_ends = self._events[self._tie_starts + ties - 1][self._tie]
        self._tie_share = (np.arange(len(self._events)) - self._tie_starts[self._tie]) / ties[self._tie]
        self._time_rank = 1 - (self._tie_starts + ties / 2)[self._tie] / len(self._events)

    def maximise(self, *, start: np.ndarray | None = None, ridge: float = 0.0) -> Fit | None:
        """Newton's method with step halving; None where there is no single finite maximum."""
        coefficients = np.zeros(self._design.shape[1]) if start is None else start
        step, best = np.zeros_like(coefficients), -np.inf
        for _ in range(MAX_STEPS):
            trial = coefficients + step
            value, gradient, information = self._evaluate(trial)
            penalised = value - ridge * trial @ trial / 2
            if not np.isfinite(penalised + information.sum()) or penalised < best - TOLERANCE:
                step = step / 2
                continue
            coefficients, best = trial, penalised
            information = information + ridge * np.eye(len(trial))
            if np.linalg.eigvalsh(information).min() < LEAST_INFORMATION:
                return None
            step = np.linalg.solve(information, gradient - ridge * trial)
            if np.abs(step).max() < LAST_STEP:
                return Fit(coefficients + step, value + gradient @ step / 2)
        return None

    def time_trend(self, coefficients: np.ndarray) -> float | None:
        """Chi-square, on one degree a column, against coefficients that change with the rank of the event's time.

        This is the score test of Grambsch and Therneau (Biometrika 81:515, 1994). None if time cannot show a trend.
        """
        _, _, plain = self._evaluate(coefficients)
        _, gradient, mixed = self._evaluate(coefficients, self._time_rank)
        _, _, squared = self._evaluate(coefficients, self._time_rank**2)
        variance = squared - mixed @ np.linalg.solve(plain, mixed)
        if np.linalg.eigvalsh(variance).min() < LEAST_INFORMATION:
            return None
        return float(gradient @ np.linalg.solve(variance, gradient))

    @np.errstate(all="ignore")
    def _evaluate(
        self, coefficients: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood; and its gradient and information, in which each event counts by its weight."""
        design, events = self._design, self._events
        weights = np.ones(len(events)) if weights is None else weights
        linear = design @ coefficients
        hazard = np.exp(linear)
        total = self._over_risk_sets(hazard[:, None])[:, 0]
        means = self._over_risk_sets(design * hazard[:, None]) / total[:, None]
        jumps = weights / total
        exposure = np.bincount(self._risk_ends, jumps, len(design))[::-1].cumsum()[::-1]
        exposure[events] -= np.bincount(self._tie, jumps * self._tie_share)[self._tie]
        information = (design.T * (hazard * exposure)) @ design - (means.T * weights) @ means
        return float(linear[events].sum() - np.log(total).sum()), weights @ (design[events] - means), information

    def _over_risk_sets(self, values: np.ndarray) -> np.ndarray:
        """For each event, the sum over those at risk, less Efron's share of the events tied with it."""
        tied = np.add.reduceat(values[self._events], self._tie_starts)[self._tie]
        return values.cumsum(axis=0)[self._risk_ends] - self._tie_share[:, None] * tied
