"""Metrics of a classifier, for many weightings of the same people at once.

A bootstrap resample is a vector of whole-number weights, so one sort of the scores serves every resample.
"""

import numpy as np

RESAMPLES = 500
THRESHOLD = 0.5


def resample_weights(sets: np.ndarray, *, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """People by (1 + resamples): a column of ones, then how often each person's set is drawn in each resample."""
    names, member_of = np.unique(sets, return_inverse=True)
    generator = np.random.default_rng(seed)
    weights = np.ones((len(names), 1 + resamples), np.float32)
    for column in range(1, 1 + resamples):
        weights[:, column] = np.bincount(generator.integers(len(names), size=len(names)), minlength=len(names))
    return weights[member_of]


def weighted_metrics(is_case: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Each metric for each column of `weights`, as scikit-learn defines it; NaN where it is undefined.

    >>> found = weighted_metrics(np.array([True, False, True]), np.array([0.9, 0.6, 0.4]), np.ones((3, 1)))
    >>> float(found["auroc"][0]), float(found["f1"][0])
    (0.5, 0.5)
    """
    called = probability >= THRESHOLD
    cells = np.stack([is_case & called, ~is_case & called, is_case & ~called, ~is_case & ~called])
    hits, false_alarms, misses, rejections = (cells.astype(weights.dtype) @ weights).astype(np.float64)
    errors = false_alarms + misses
    total = hits + rejections + errors
    with np.errstate(invalid="ignore", divide="ignore"):
        f1 = 2 * hits / (2 * hits + errors)
        return {
            "accuracy": 1 - errors / total,
            **_ranking_metrics(is_case, probability, weights),
            "f1": f1,
            "f1_macro": (f1 + 2 * rejections / (2 * rejections + errors)) / 2,
            "brier": np.einsum("p,pr->r", (probability - is_case) ** 2, weights) / total,
        }


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """The estimate in the first place of `values`, and the 95% percentile interval of the resamples after it."""
    defined = values[1:][~np.isnan(values[1:])]
    lower, upper = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return float(values[0]), float(lower), float(upper)


def _ranking_metrics(is_case: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Both areas are means over cases of what lies above the case's score."""
    (case_scores, case_weights, cases_above), (control_scores, _, controls_above) = (
        _from_the_top(probability[arm], weights[arm]) for arm in (is_case, ~is_case)
    )
    higher_controls = controls_above[np.searchsorted(control_scores, case_scores, "left")]
    reached_controls = controls_above[np.searchsorted(control_scores, case_scores, "right")]
    reached_cases = cases_above[np.searchsorted(case_scores, case_scores, "right")]
    precision = reached_cases / np.maximum(reached_cases + reached_controls, 1)
    cases, controls = cases_above[-1], controls_above[-1]
    return {
        "auroc": 1 - (case_weights * (higher_controls + reached_controls)).sum(axis=0) / (2 * cases * controls),
        "aupr": (case_weights * precision).sum(axis=0) / cases,
    }


def _from_the_top(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Negated scores in order, their weights, and the weight before each place (with the total last)."""
    order = np.argsort(-scores, kind="stable")
    ordered = weights[order]
    above = np.zeros((len(scores) + 1, weights.shape[1]))
    np.cumsum(ordered, axis=0, out=above[1:])
    return -scores[order], ordered, above
