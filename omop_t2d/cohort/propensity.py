"""The propensity score: an unpenalised logistic regression (Rosenbaum and Rubin, Biometrika 70:41, 1983)."""

import numpy as np
from threadpoolctl import threadpool_limits

_ITERATIONS = 25
_TOLERANCE = 1e-10


def fit_logits(covariates: np.ndarray, is_case: np.ndarray, *, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Each row's fitted log-odds of being a case, by Newton's method with an intercept, fitted on `rows`.

    Constant and collinear columns do no harm. Where a covariate separates the arms, the logits are large but finite.

    >>> exposed = np.array([[0.0], [0], [0], [0], [1], [1]])
    >>> probability(fit_logits(exposed, np.array([1, 0, 0, 0, 1, 0]))).round(6).tolist()
    [0.25, 0.25, 0.25, 0.25, 0.5, 0.5]
    """
    columns = [(column - column.mean()) / column.std() for column in covariates.T if np.ptp(column) > 0]
    design = np.array([np.ones(len(is_case)), *columns])
    # One thread, so that the sums, and with them the ties between scores, are the same on any number of cores.
    with threadpool_limits(1, user_api="blas"):
        coefficients = _newton(design[:, rows], is_case[rows].astype(float))
    # Column by column, because a matrix product can round two equal rows differently.
    return sum((coefficient * column for coefficient, column in zip(coefficients, design, strict=True)), np.zeros(1))


def probability(logits: np.ndarray) -> np.ndarray:
    """The probability that each logit stands for."""
    return 1 / (1 + np.exp(-logits.clip(-36, 36)))


def _newton(design: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    coefficients = np.zeros(len(design))
    coefficients[0] = np.log((outcome.sum() + 0.5) / ((1 - outcome).sum() + 0.5))
    logits = coefficients @ design
    loss = _loss(logits, outcome)
    for _ in range(_ITERATIONS):
        fitted = probability(logits)
        weighted = design * np.sqrt(fitted * (1 - fitted))
        step = np.linalg.lstsq(weighted @ weighted.T, design @ (outcome - fitted), rcond=1e-13)[0]
        # A full step can overshoot when a rare covariate has a large effect.
        while (new_loss := _loss(logits := (coefficients + step) @ design, outcome)) > loss * (1 + _TOLERANCE):
            step /= 2
        coefficients += step
        if loss - new_loss <= _TOLERANCE * (new_loss + 0.1):
            break
        loss = new_loss
    return coefficients


def _loss(logits: np.ndarray, outcome: np.ndarray) -> float:
    return float(np.sum(np.maximum(logits, 0) - outcome * logits + np.log1p(np.exp(-np.abs(logits)))))
