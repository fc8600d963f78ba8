"""Whether cases come in kinds, against the null that they differ only by degree.

Any cloud of cases can be cut up, and its parts will have "enriched" codes. What only subtypes give is exclusion: a
case with more of one subtype's codes has less of another's. It must show in two ways, each with its own null.

- Two signatures that are raised in cases by m and m' lose m m' of their covariance if they mark different people. They
  lose none if they vary independently, and gain along a shared gradient of severity or record length.
- Where risk factors simply add up, picking out the cases can lower that covariance too. But then two signatures
  together carry the sum of their log odds of being a case, where those of two subtypes carry less. Where codes tell
  cases from controls almost without error this cannot be seen, and the first test is made stricter instead.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression

from omop_t2d.subtypes.model import SubtypeModel

NULL_EXCLUSION = 0.25
"""The share of full exclusion that is allowed to the null, so that a trace of it in a large study does not count."""
SHARED_CODES = 1.0
"""Two subtypes may share codes, up to a covariance of this many times m m'. Halves of one subtype have more."""
LEAST_DOUBT = 0.25
"""The share of the variance of being a case that the additive model must leave for its test to have any power."""
NEEDED = 2.5
"""Standard errors that count as beyond the null."""
TINY = 1e-12


@dataclass(frozen=True)
class Separation:
    """Exclusion between signatures, in standard errors."""

    overall: float
    """The lesser of the two tests, over all pairs of subtypes."""
    weakest: float
    """Of the subtype that is least set against all the others, or least raised over controls."""
    closest_pair: float
    """Of the two subtypes that are most alike. Far below 0 if they are halves of one."""

    @property
    def better_than_null(self) -> bool:
        return self.overall > NEEDED

    @property
    def all_distinct(self) -> bool:
        return self.weakest > NEEDED / 2 and self.closest_pair > -NEEDED

    @property
    def supported(self) -> bool:
        return self.better_than_null and self.all_distinct


def median_separation(found: Sequence[Separation]) -> Separation:
    """The typical separation of several refits."""
    return Separation(*np.median([astuple(one) for one in found], axis=0).tolist())


def separation(model: SubtypeModel, cases: csr_array, controls: csr_array) -> Separation:
    """Test the model's signatures on cases and controls who had no part in choosing them."""
    codes = vstack([cases, controls], format="csr")
    is_case = np.arange(codes.shape[0]) < cases.shape[0]
    terms = np.column_stack([model.signature_scores(codes), model.risk_score(codes), np.diff(codes.indptr)])
    terms = (terms - terms.mean(axis=0)) / (terms.std(axis=0) + TINY)
    scores = terms[:, :-2]
    excess = (scores[is_case].mean(axis=0) - scores[~is_case].mean(axis=0)).clip(0)
    groups = [group - group.mean(axis=0) for group in (scores[is_case], scores[~is_case])]

    def exclusion(first: np.ndarray, second: np.ndarray, allowed: float) -> float:
        among_cases, among_controls = (_cross_products(group, first, second) for group in groups)
        fall = among_controls.mean() - among_cases.mean() - allowed * _cross_products(excess, first, second)
        return float(fall / np.sqrt(sum(one.var() / len(one) for one in (among_cases, among_controls)) + TINY))

    shortfall = _shortfall(_cross_products(scores, excess, excess), terms, is_case)
    if shortfall is None:
        overall = exclusion(excess, excess, 2 * NULL_EXCLUSION)
    else:
        overall = min(exclusion(excess, excess, NULL_EXCLUSION), shortfall)
    each = np.eye(len(excess))
    least_raised = excess.min() / np.sqrt(sum(1 / len(group) for group in groups))
    return Separation(
        overall,
        min(least_raised, *(exclusion(one, excess, NULL_EXCLUSION) for one in each)),
        min(exclusion(one, other, -SHARED_CODES) for one, other in combinations(each, 2)),
    )


def _cross_products(scores: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The sum over different subtypes a and b of first[a] * second[b] * scores[a] * scores[b]."""
    return (scores @ first) * (scores @ second) - scores**2 @ (first * second)


def _shortfall(product: np.ndarray, additive: np.ndarray, is_case: np.ndarray) -> float | None:
    """A robust score test for a negative coefficient of `product` in a logistic model of the `additive` terms.

    None if that model all but separates cases from controls, which leaves nobody to learn from.
    """
    risk = LogisticRegression(C=10, solver="newton-cholesky").fit(additive, is_case).predict_proba(additive)[:, 1]
    doubt = risk * (1 - risk)
    if doubt.mean() < LEAST_DOUBT * is_case.var():
        return None
    design = np.column_stack([np.ones(len(risk)), additive])
    weighted = design.T * doubt
    unexplained = product - design @ np.linalg.lstsq(weighted @ design, weighted @ product)[0]
    terms = unexplained * (risk - is_case)
    return float(terms.sum() / np.sqrt(terms @ terms + TINY))
