"""Whether cases come in kinds, against the null that they differ only by degree.

Any cloud of cases can be cut up, and its parts will have "enriched" codes. What only subtypes give is exclusion: a
case with more of one subtype's codes has less of another's. It must show in two ways, each with its own null.

- Two signatures that are raised in cases by m and m' lose m m' of their covariance if they mark different people. They
  lose none if they vary independently, and gain along a shared gradient of severity or record length.
- Where risk factors simply add up, picking out the cases can lower that covariance too. But then two signatures
  together carry the sum of their log odds of being a case, where those of two subtypes carry less.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression

from omop_t2d.subtypes.model import SubtypeModel

NULL_EXCLUSION = 0.25
"""The share of full exclusion that is allowed to the null, so that a trace of it in a large study does not count."""
OVERLAP = 1.0
"""Two subtypes may share codes, up to a covariance of this many times m m'. Halves of one subtype have more."""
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
    scores = _standardized(model.signature_scores(codes))
    groups = scores[is_case], scores[~is_case]
    excess = (groups[0].mean(axis=0) - groups[1].mean(axis=0)).clip(0)
    centred = [group - group.mean(axis=0) for group in groups]

    def exclusion(first: np.ndarray, second: np.ndarray, allowed: float) -> float:
        among_cases, among_controls = (_cross_products(group, first, second) for group in centred)
        fall = among_controls.mean() - among_cases.mean() - allowed * _cross_products(excess, first, second)
        return float(
            fall / np.sqrt(among_cases.var() / len(among_cases) + among_controls.var() / len(among_controls) + TINY)
        )

    additive = np.column_stack(
        [scores, _standardized(np.column_stack([model.risk_score(codes), np.diff(codes.indptr)]))]
    )
    shortfall = _shortfall(_cross_products(scores, excess, excess), additive, is_case)
    each, standard_error = np.eye(len(excess)), np.sqrt(1 / len(groups[0]) + 1 / len(groups[1]))
    return Separation(
        min(exclusion(excess, excess, NULL_EXCLUSION), shortfall),
        min(*(exclusion(one, excess, NULL_EXCLUSION) for one in each), excess.min() / standard_error),
        min((exclusion(one, other, -OVERLAP) for place, one in enumerate(each) for other in each[:place]), default=0.0),
    )


def _cross_products(scores: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The sum over different subtypes a and b of first[a] * second[b] * scores[a] * scores[b]."""
    return (scores @ first) * (scores @ second) - scores**2 @ (first * second)


def _shortfall(product: np.ndarray, additive: np.ndarray, is_case: np.ndarray) -> float:
    """A robust score test for a negative coefficient of `product` in a logistic model of the `additive` terms."""
    risk = LogisticRegression(C=10, solver="newton-cholesky").fit(additive, is_case).predict_proba(additive)[:, 1]
    design = np.column_stack([np.ones(len(risk)), additive])
    weighted = design.T * (risk * (1 - risk))
    unexplained = product - design @ np.linalg.lstsq(weighted @ design, weighted @ product)[0]
    terms = unexplained * (risk - is_case)
    return float(terms.sum() / np.sqrt(terms @ terms + TINY))


def _standardized(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + TINY)
