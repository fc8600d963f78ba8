"""Logistic regression that learns how far to shrink each weight.

Each group of columns gets its own prior, a mixture of centred normals fitted by empirical Bayes, so that it can be
sparse, dense or nil as the data say. Ridge fits alternate with updates of each weight's penalty towards a fixed point
of generalised approximate message passing (Rangan, ISIT 2011). Nothing is tuned on validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import optimize, special
from torch import Tensor

from omop_t2d.hypergraph.product import Incidence

PRIOR_VARIANCES = np.concatenate([[1e-6], np.geomspace(3e-5, 9, 19)])
FIRST_VARIANCE = 0.003
MIXTURE_STEPS = 100
MIXTURE_TOLL = 3.0
"""The log likelihood by which a mixture must beat the best single normal."""
SOLVER_STEPS = 25


class Group:
    """Columns that share a prior, with the state of their weights. `squares` is `matrix` with each entry squared."""

    def __init__(
        self, matrix: Incidence | Tensor, squares: Incidence | Tensor | None = None, *, variance: float | None = None
    ) -> None:
        self.matrix, self.squares = matrix, matrix if squares is None else squares
        people, columns = matrix.shape
        self.learns_prior = variance is None
        self.means = _times(matrix.T, np.ones(people)) / people
        self.weights = np.zeros(columns)
        self.variances = np.full(columns, variance or FIRST_VARIANCE)
        """Of the normal prior that shrinks each weight as far as the mixture does."""
        self.information = np.zeros(columns)
        """The precision that the data alone give each weight."""
        self.uncertainty = self.variances
        """Each weight's posterior variance."""

    def log_odds(self, weights: np.ndarray) -> np.ndarray:
        return _times(self.matrix, weights) - self.means @ weights

    def gradient(self, residuals: np.ndarray) -> np.ndarray:
        return _times(self.matrix.T, residuals) - self.means * residuals.sum()

    def log_odds_variance(self) -> np.ndarray:
        spread = _times(self.squares, self.uncertainty) - 2 * _times(self.matrix, self.means * self.uncertainty)
        return (spread + self.means**2 @ self.uncertainty).clip(0)

    def weigh(self, curvature: np.ndarray) -> None:
        """Set `information`, given how much each person tells."""
        centring = _times(self.matrix.T, curvature) ** 2 / curvature.sum()
        self.information = (_times(self.squares.T, curvature) - centring).clip(1e-3)

    def update_prior(self) -> None:
        self.uncertainty = 1 / (self.information + 1 / self.variances)
        if self.learns_prior:
            unshrunk = self.weights / (self.information * self.uncertainty)
            kept, self.uncertainty = _mixture_posterior(unshrunk, 1 / self.information)
            self.variances = kept / (1 - kept) / self.information


@dataclass
class Regression:
    """The fit so far."""

    groups: list[Group]
    labels: np.ndarray

    def __post_init__(self) -> None:
        self.level = float(special.logit(self.labels.mean()))
        """The log odds of the mean person."""
        self.log_odds = np.full(len(self.labels), self.level)
        self.left_out = self.log_odds
        """Each person's log odds, nearly as if they had been left out of the fit."""
        self._spread = np.zeros(len(self.labels))

    def add(self, group: Group, *, rounds: int) -> None:
        self.groups.append(group)
        self.refine(rounds)

    def refine(self, rounds: int) -> None:
        self._weigh()
        for turn in range(rounds):
            if turn:
                for group in self.groups:
                    group.update_prior()
            self._solve()
            self._spread = np.sum([group.log_odds_variance() for group in self.groups], axis=0)
            self._weigh()
        self.left_out = self.log_odds - self._spread * (self.labels - special.expit(self.log_odds))

    def _weigh(self) -> None:
        curvature = (special.expit(self.log_odds) * special.expit(-self.log_odds)).clip(1e-9)
        for group in self.groups:
            group.weigh(curvature / (1 + curvature * self._spread))

    def _solve(self) -> None:
        """A ridge fit under the present variances, in units that give each weight about the same curvature."""
        cuts = np.cumsum([1, *(len(group.weights) for group in self.groups[:-1])])
        penalty = np.concatenate([[0], *(1 / group.variances for group in self.groups)])
        unit = (
            penalty + np.concatenate([[len(self.labels) / 4], *(group.information for group in self.groups)])
        ) ** -0.5

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            weights = scaled * unit
            log_odds = self._log_odds(np.split(weights, cuts))
            residuals = special.expit(log_odds) - self.labels
            gradient = np.concatenate([[residuals.sum()], *(group.gradient(residuals) for group in self.groups)])
            loss = (np.logaddexp(0, log_odds) - log_odds * self.labels).sum() + (penalty * weights**2).sum() / 2
            return loss, (gradient + penalty * weights) * unit

        start = np.concatenate([[self.level], *(group.weights for group in self.groups)]) / unit
        options = {"maxiter": SOLVER_STEPS, "ftol": 1e-6}
        parts = np.split(
            optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x * unit, cuts
        )
        self.level, self.log_odds = parts[0].item(), self._log_odds(parts)
        for group, weights in zip(self.groups, parts[1:], strict=True):
            group.weights = weights

    def _log_odds(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        return parts[0] + sum(group.log_odds(weights) for group, weights in zip(self.groups, parts[1:], strict=True))


def _mixture_posterior(estimates: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of each estimate that its posterior mean keeps, and its posterior variance, under a fitted mixture."""
    total = PRIOR_VARIANCES + noise[:, None]
    likelihood = special.softmax(-(np.log(total) + estimates[:, None] ** 2 / total) / 2, axis=1).clip(1e-300)
    mixture = _fit_prior(likelihood)
    posterior = likelihood * mixture / (likelihood @ mixture)[:, None]
    shares = PRIOR_VARIANCES / total
    kept = (posterior * shares).sum(axis=1)
    return kept, kept * noise + estimates**2 * (posterior * (shares - kept[:, None]) ** 2).sum(axis=1)


def _fit_prior(likelihood: np.ndarray) -> np.ndarray:
    """The share of each variance, from the likelihood of each estimate under each."""
    mixture = np.ones(len(PRIOR_VARIANCES))
    for _ in range(MIXTURE_STEPS):
        mixture *= (1 / (likelihood @ mixture)) @ likelihood / len(likelihood)
    alone = np.log(likelihood).sum(axis=0)
    if np.log(likelihood @ mixture).sum() > alone.max() + MIXTURE_TOLL:
        return mixture
    return np.eye(len(mixture))[alone.argmax()]


def _times(matrix: Incidence | Tensor, vector: np.ndarray) -> np.ndarray:
    column = torch.as_tensor(vector[:, None], dtype=torch.float32, device=matrix.device)
    return (matrix @ column)[:, 0].cpu().numpy().astype(np.float64)
